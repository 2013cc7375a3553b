import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.ts";

const times = (count: number) => Array.from({ length: count }, (_, n) => n);

const logDone = (rig: Rig) => (event) => event.type === "done" && rig.calls.push(`done ${event.address.split(":")[1]}`);

test("a large stack is begun only a little ahead of its slots, and keeps them full", async () => {
  const rig = new Rig();
  let [evaluated, ended, inFlight, furthestAhead] = [0, 0, 0, 0];
  const Thing = rig.type("Thing", {
    // Asked for whenever a resource's inputs have been evaluated.
    key: ({ n }) => {
      furthestAhead = Math.max(furthestAhead, ++evaluated - ended);
      return `${n}`;
    },
    create: async (plain) => {
      assert.ok(++inFlight <= 4);
      await rig.clock.sleep(1000);
      inFlight--;
      ended++;
      return plain();
    },
  });
  const approve = () => {
    [evaluated, furthestAhead] = [0, 0];
  };
  const began = rig.clock.now();
  await rig.up(() => void times(200).map((n) => new Thing(`t${n}`, { n })), { parallel: 4, approve });
  assert.equal(evaluated, 200);
  assert.ok(furthestAhead <= 20, `${furthestAhead} were begun and not done`);
  assert.equal(Math.round((rig.clock.now() - began) / 1000), 200 / 4);
});

test("a crowd that waits, for one resource or for the cloud, holds back nothing declared after it", async () => {
  const rig = new Rig();
  const [Slow, Quick] = [rig.type("Slow", { startup: 60_000 }), rig.type("Quick")];
  const program = () => {
    const [{ id }] = times(30).map((n) => new Slow(`slow${n}`, {}));
    for (const n of times(30)) new Quick(`reader${n}`, { on: id });
    new Quick("last", {});
  };
  await rig.up(program, { parallel: 1 });
  assert.equal(rig.only("ready")[0], "ready last");
});

test("a reader plans while its source is being saved, and changes nothing until that is durable", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { check: ({ on }) => void (on === "a-1" && rig.calls.push("plan b")) });
  const watched = { store: rig.slowStore, onEvent: logDone(rig) };
  await rig.up(() => void new Thing("b", { on: new Thing("a", {}).id }), watched);
  assert.deepEqual(rig.only("create", "plan", "saved", "done"), [
    ...["create a", "plan b", "saved a", "done a"],
    ...["create b", "saved b", "done b"],
  ]);
});

test("a delete is sent once its user's removal is durable, also when its own intent is there already", async () => {
  for (const status of ["ready", "deleting"]) {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    const program = () => void new Thing("b", { on: new Thing("a", {}).id });
    await rig.up(program);
    await rig.store.write({ put: rig.records.map((record) => ({ ...record, status }) as any) });
    await rig.run("destroy", program, { store: rig.slowStore, onEvent: logDone(rig) });
    const expected = ["delete b", "forgot b", "done b", "delete a", "forgot a", "done a"];
    assert.deepEqual(rig.only("delete", "forgot", "done"), expected, status);
  }
});
