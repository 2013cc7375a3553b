import assert from "node:assert/strict";
import { test } from "node:test";
import { RetryableError, UnreachableError } from "../../src/index.ts";
import { Rig } from "./rig.ts";

const fails =
  (message, Kind: any = Error) =>
  () =>
    Promise.reject(new Kind(message));

test("a create that is forbidden leaves no record, though looking for it is forbidden too", async () => {
  const rig = new Rig();
  const Role = rig.type("Role", { create: fails("403 Forbidden"), find: fails("403 Forbidden", UnreachableError) });
  assert.deepEqual([(await rig.run("up", () => void new Role("a", {}))).outcome, rig.records], ["failed", []]);
});

test("a create that fails for no stated reason keeps its record until it can be looked for", async () => {
  const rig = new Rig();
  const Role = rig.type("Role", { create: fails("500"), find: fails("403 Forbidden", UnreachableError) });
  await rig.run("up", () => void new Role("a", {}));
  assert.deepEqual(
    rig.records.map(({ status }) => status),
    ["creating"],
  );
});

test("a delete that fails after it took effect is done", async () => {
  const rig = new Rig();
  const Queue = rig.type("Queue", { delete: (plain) => plain() ?? Promise.reject(new Error("timed out waiting")) });
  await rig.up(() => void new Queue("a", {}));
  assert.deepEqual([(await rig.run("destroy", () => {})).ok, rig.live, rig.records], [true, [], []]);
});

for (const [startup, outcome, status] of [
  [0, "ok", "ready"],
  [60_000, "interrupted", "unready"],
]) {
  test(`a create that finishes after an interrupt is stored and reported as ${status}`, async () => {
    const rig = new Rig();
    const interrupt = new AbortController();
    const Thing = rig.type("Thing", { startup, create: (plain) => interrupt.abort() ?? plain() });
    const { events, counts } = await rig.run("up", () => void new Thing("a", {}), { signal: interrupt.signal });
    const done = events.find(({ type }) => type === "done");
    assert.deepEqual([done.outcome, rig.records[0].status, counts.create], [outcome, status, startup ? 0 : 1]);
    if (startup) assert.match(done.detail, /stored, and was not yet seen ready/);
  });
}

test("an interrupt between two tries of a create says nothing of looking for it", async () => {
  const rig = new Rig();
  const interrupt = new AbortController();
  const Thing = rig.type("Thing", { create: fails("slow down", RetryableError), find: () => undefined });
  const onEvent = ({ phase }) => phase === "parked" && interrupt.abort();
  const { events } = await rig.run("up", () => void new Thing("a", {}), { signal: interrupt.signal, onEvent });
  assert.deepEqual(
    events.flatMap(({ detail }) => detail ?? []),
    ["slow down", "interrupted"],
  );
});

test("forgetting a whole provider is suggested only when no server answers", async () => {
  const commandsAfter = async (message) => {
    const rig = new Rig();
    let down = false;
    const Thing = rig.type("Thing", { observe: (plain) => (down ? fails(message, UnreachableError)() : plain()) });
    const program = () => void new Thing("a", {});
    await rig.up(program);
    down = true;
    return (await rig.run("up", program)).diagnostics[0].next.commands;
  };
  for (const message of ["503 Service Unavailable", "403 Forbidden"])
    assert.equal(await commandsAfter(message), undefined);
  assert.match((await commandsAfter("connect ECONNREFUSED 127.0.0.1:6443"))[0], /state rm --provider/);
});

test("a thrown object that is no error is reported by its usual fields, and by no other's value", async () => {
  const thrown = [{ code: 429, message: "slow down", request: { token: "t0k3n" } }, { body: "t0k3n" }];
  const summaries = [];
  for (const each of thrown) {
    const rig = new Rig();
    const Thing = rig.type("Thing", { create: () => Promise.reject(each) });
    summaries.push((await rig.run("up", () => void new Thing("a", {}))).diagnostics[0].summary);
  }
  assert.deepEqual(summaries, ["429 slow down", "an object was thrown, with the fields: body"]);
});
