import assert from "node:assert/strict";
import { test } from "node:test";
import { explain, scenarioOf, violationOf } from "./explore.ts";
import { simulate } from "./simulate.ts";

const GENERATED = 800;
const CRASHED_EVERYWHERE = 25;

async function expectToHold(seed) {
  const violation = await violationOf(scenarioOf(seed));
  if (violation) assert.fail(await explain(seed, violation));
}

test(`the invariants hold in ${GENERATED} generated scenarios`, async () => {
  for (let seed = 1; seed <= GENERATED; seed++) await expectToHold(seed);
});

test("the invariants hold with a crash just before, and just after, every journal write of a run", async () => {
  let crashes = 0;
  for (let seed = 1; seed <= CRASHED_EVERYWHERE; seed++) {
    const { steps, ...rest } = scenarioOf(seed);
    const endingWith = (ending) => ({ ...rest, steps: [...steps.slice(0, -1), { ...steps.at(-1), ending }] });
    const writes = (await simulate(endingWith(undefined))).at(-1);
    for (let at = 0; at < writes; at++) {
      for (const how of ["crash", "crash after write"]) {
        assert.equal(await violationOf(endingWith({ how, at })), undefined, `seed ${seed}: ${how} ${at}`);
        crashes++;
      }
    }
  }
  assert.ok(crashes > 100, `only ${crashes} crashes were tried`);
});

test("a scenario plays the same every time", async () => {
  const play = async () => {
    const lines = [];
    await simulate(scenarioOf(7), (line) => lines.push(line));
    return lines;
  };
  assert.deepEqual(await play(), await play());
});
