import assert from "node:assert/strict";
import fc from "fast-check";
import type { Call } from "../support/index.ts";
import { type Account, assertOneOfEach, killWhenHeld } from "./account.ts";
import { CATALOG } from "./catalog.ts";

export const QUICK = Object.keys(CATALOG).filter((type) => !CATALOG[type].slow);

const isWrite = ({ name }: Call) => !/:(?:Describe|Get|List|Head|Batch)/.test(name);

/** A kill at any call, or at one that changes something. Later runs have fewer of both. */
const kill = (calls: number) =>
  fc.record({
    writesOnly: fc.boolean(),
    skip: fc.nat(calls),
    when: fc.constantFrom("before" as const, "after" as const),
  });
const scenario = fc.record({
  types: fc.shuffledSubarray(QUICK, { minLength: 12, maxLength: 12 }),
  kills: fc.tuple(kill(9), kill(5), kill(3), kill(2)),
});

/** Kills a stack's `up` several times, lets one finish, and has moto say what was made and what a destroy leaves. */
export async function killAtRandom(account: Account, seed: number) {
  const [{ types, kills: moments }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
  const project = account.project(types);
  let kills = 0;
  for (const { writesOnly, skip, when } of moments) {
    const hold = account.proxy.hold(writesOnly ? isWrite : /./, { when, skip: writesOnly ? skip : skip * 6 });
    if (await killWhenHeld(project, [hold])) kills++;
  }

  const { code, diagnostics, output } = await project.run(["up", "--yes", "--json"]);
  const doubts = diagnostics.filter((diagnostic) => diagnostic.code === "in-doubt");
  assert.equal(code, doubts.length > 0 ? 1 : 0, `seed ${seed}:\n${output}`);
  for (const { address, next } of doubts) {
    const exists = address.split(":")[0] in (await account.added());
    await project.ok([...next.commands[exists ? 0 : 1].split(" ").slice(1), "--yes"]);
  }
  if (doubts.length > 0) await project.ok(["up", "--yes"]);
  assertOneOfEach(await account.added(), types);
  await project.ok(["destroy", "--yes"]);
  assert.deepEqual(await account.added(), {}, `seed ${seed}`);
  account.proxy.clear();
  return { kills, doubts: doubts.map(({ address }) => address) };
}
