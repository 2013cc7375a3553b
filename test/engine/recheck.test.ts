import assert from "node:assert/strict";
import { test } from "node:test";
import { effect, UnreachableError } from "../../src/index.ts";
import { Rig } from "./rig.ts";

/** Deleting the spoiler also does `harm` to the object of `victim`, which nothing in the program shows. */
async function prepare(harm, { options = {}, victim = {}, rest = (_types, _victim) => {} }: any = {}) {
  const rig = new Rig();
  const [Thing, Victim] = [rig.type("Thing"), rig.type("Victim", victim)];
  const Spoiler = rig.type("Spoiler", {
    delete: (plain) => {
      harm(
        [...rig.objects.values()].findLast(({ id }) => id.startsWith("victim")),
        rig,
      );
      plain();
    },
  });
  const program = () => rest(Thing, new Victim("victim", { size: 1 }, options));
  await rig.up(() => void [program(), new Spoiler("spoiler", {})]);
  return { rig, program };
}

const vanish = (object) => Object.assign(object, { goneAt: 0 });

test("what a delete takes along is made again in that run, and what reads it follows", async () => {
  const seen = [];
  const rest = (Thing, victim) => {
    new Thing("reader", { uses: victim.id });
    effect("note", victim.id, (id) => void seen.push(id));
    return { id: victim.id };
  };
  const { rig, program } = await prepare(vanish, { rest });
  const { counts, outputs } = await rig.up(program);
  const id = rig.live.find((each) => each.startsWith("victim"));
  const reader = rig.objects.get(rig.live.find((each) => each.startsWith("reader")));
  assert.deepEqual([reader.inputs.uses, outputs.id, seen.at(-1)], [id, id, id]);
  assert.deepEqual([counts.create, counts.update, counts.delete, counts.same], [1, 1, 1, 0]);
  assert.equal((await rig.run("preview", program)).plan.pending, false);
});

test("what a delete changes is changed back", async () => {
  const { rig, program } = await prepare((object) => Object.assign(object, { inputs: { size: 0 } }));
  await rig.up(program);
  assert.deepEqual(rig.objects.get(rig.live[0]).inputs, { size: 1 });
});

test("what a delete unsettles is waited for", async () => {
  const { rig, program } = await prepare((object, { clock }) =>
    Object.assign(object, { readyAt: clock.now() + 60_000 }),
  );
  await rig.up(program);
  assert.ok(rig.objects.get(rig.live[0]).readyAt <= rig.clock.now());
});

test("a protected object that a delete takes along fails the run, and is not made again", async () => {
  const { rig, program } = await prepare(vanish, { options: { protect: true } });
  assert.deepEqual([(await rig.run("up", program)).codes, rig.live], [["protected-vanished"], []]);
});

test("a repair replaces nothing that the plan did not show", async () => {
  const rest = (Thing, victim) => void new Thing("pinned", { on: victim.id });
  const { rig, program } = await prepare(vanish, { rest });
  assert.deepEqual([(await rig.run("up", program)).codes, rig.only("delete")], [["not-approved"], ["delete spoiler"]]);
});

test("a run that cannot ask after its deletes is not done", async () => {
  let down = false;
  const observe = (plain) => (down ? Promise.reject(new UnreachableError("503")) : plain());
  const { rig, program } = await prepare(() => (down = true), { victim: { observe } });
  assert.equal((await rig.run("up", program)).outcome, "could-not-ask");
});

test("a run that is interrupted after its last delete is not done", async () => {
  const { rig, program } = await prepare(vanish);
  const interrupt = new AbortController();
  const onEvent = ({ type }) => type === "done" && interrupt.abort();
  assert.equal((await rig.run("up", program, { signal: interrupt.signal, onEvent })).outcome, "interrupted");
});

test("a run that deletes nothing observes each unchanged object once", async () => {
  const rig = new Rig();
  let looks = 0;
  const Thing = rig.type("Thing", { observe: (plain) => ++looks && plain() });
  const program = () => void new Thing("a", {});
  await rig.up(program);
  looks = 0;
  await rig.up(program);
  assert.equal(looks, 1);
});
