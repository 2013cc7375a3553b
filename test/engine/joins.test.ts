import assert from "node:assert/strict";
import { test } from "node:test";
import { all, expand } from "../../src/index.ts";
import { Rig } from "./rig.ts";

const times = (count) => Array.from({ length: count }, (_, n) => n);
const edgesIn = (rig) => rig.records.reduce((sum, record) => sum + record.dependencies.length, 0);
const isBefore = (calls, first, second) =>
  calls.findLastIndex((call) => first.test(call)) < calls.findIndex((call) => second.test(call)) &&
  calls.some((call) => first.test(call));

function setUp(more = {}) {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 1000, ...more });
  const program =
    ({ sources = 40, readers = 40, zone = "a", input = "sees", scoped = false } = {}) =>
    () => {
      const ids = all(times(sources).map((n) => new Thing(`source${n}`, { zone: n === 0 ? zone : "a" }).id));
      const read = (value) => times(readers).map((n) => new Thing(`reader${n}`, { [input]: value }));
      if (scoped) expand("late", ids, (known) => void read(known[0]));
      else read(ids.apply((known) => known[0]));
    };
  return { rig, program };
}

for (const scoped of [false, true]) {
  test(`many readers of a value made from many others have an edge each, and go first${scoped ? ", in a scope" : ""}`, async () => {
    const { rig, program } = setUp();
    await rig.up(program({ scoped }));
    assert.equal(edgesIn(rig), 40);
    const again = await rig.up(program({ scoped }));
    assert.equal(again.plan.pending, false);
    assert.equal(again.step("reader0").dependencies.length, 1);

    await rig.run("destroy", () => {});
    assert.deepEqual(rig.live, []);
    assert.ok(isBefore(rig.calls, /^gone reader/, /^delete source/));
  });
}

test("with few readers, the plan and the state name each source", async () => {
  const { rig, program } = setUp();
  const { step } = await rig.up(program({ readers: 2 }));
  assert.deepEqual([step("reader0").dependencies.length, step("reader0").waitingFor.length], [40, 40]);
  assert.equal(edgesIn(rig), 80);
  assert.ok(rig.records.every(({ groups }) => groups === undefined));
});

test("a plan with positions names each source, for `why` to follow", async () => {
  const { rig, program } = setUp();
  const { step } = await rig.run("preview", program(), { positions: true });
  assert.equal(step("reader0").dependencies.length, 40);
});

test("readers that a source's replacement forces are deleted before it, and the plan names it", async () => {
  const { rig, program } = setUp();
  await rig.up(program({ input: "on" }));
  const { step } = await rig.up(program({ input: "on", zone: "b" }));
  assert.deepEqual(step("reader7").changes[0].from, ["cloud.Thing:source0"]);
  assert.equal(step("reader7").mayReplace, undefined);
  assert.ok(isBefore(rig.calls, /^gone reader/, /^delete source0/));
});

test("readers that are left out of a run still keep their sources", async () => {
  const { rig, program } = setUp();
  await rig.up(program());
  await rig.up(program({ sources: 41 }), { excludes: ["reader3"] });
  await rig.run("destroy", () => {}, { excludes: ["reader3"] });
  assert.equal(rig.live.filter((id) => id.startsWith("source")).length, 40);
});

test("a reader's container keeps an edge of its own", async () => {
  const { rig, program } = setUp({ containedBy: ["sees"] });
  await rig.up(program());
  const uidOf = (name) => rig.records.find(({ address }) => address.endsWith(name)).uid;
  const reader = rig.records.find(({ address }) => address.endsWith("reader0"));
  assert.deepEqual(reader.containers, [uidOf("source0")]);
  assert.ok(reader.dependencies.includes(uidOf("source0")));
});
