import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.ts";

function keyOnATimer(more = {}) {
  const rig = new Rig();
  const [Timer, Key] = [rig.type("Timer", more), rig.type("Key")];
  const program =
    (inputs = {}, follows = true) =>
    () => {
      const timer = new Timer("timer", { days: 1, ...inputs });
      new Key("key", {}, { replaceWith: follows ? [timer] : [] });
    };
  return { rig, program, Timer, Key };
}

test("an update or a replacement of the other replaces it, once", async () => {
  const { rig, program } = keyOnATimer();
  await rig.up(program());
  for (const [inputs, action] of [
    [{ days: 2 }, "update"],
    [{ days: 2, zone: "b" }, "replace"],
  ]) {
    const result = await rig.up(program(inputs));
    assert.deepEqual(result.actions, ["replace key", `${action} timer`].sort());
    assert.match(result.step("key").reason, /follows cloud.Timer:timer/);
    assert.ok(rig.calls.includes("create key"));
    assert.equal((await rig.up(program(inputs))).plan.pending, false);
  }
});

test("adding the option replaces nothing", async () => {
  const { rig, program } = keyOnATimer();
  await rig.up(program({}, false));
  await rig.up(program({ days: 2 }, false));
  await rig.up(program({ days: 2 }));
  assert.deepEqual(rig.calls, []);
});

for (const refreshed of [false, true]) {
  test(`a timer that runs out replaces it${refreshed ? ", even if a refresh saw that first" : ""}`, async () => {
    const { rig, program } = keyOnATimer();
    await rig.up(program());
    rig.objects.delete("timer-1");
    if (refreshed) await rig.run("refresh", program());
    assert.deepEqual((await rig.up(program())).actions, ["create timer", "replace key"]);
    assert.ok(!rig.live.includes("key-2"));
  });
}

test("a run that changes only the other leaves the replacement owed", async () => {
  const { rig, program } = keyOnATimer();
  await rig.up(program());
  await rig.up(program({ days: 2 }), { targets: ["timer"] });
  assert.ok(rig.live.includes("key-2"));
  const result = await rig.up(program({ days: 2 }));
  assert.deepEqual(result.actions, ["replace key", "same timer"]);
  assert.match(result.step("key").reason, /has changed since/);
});

test("an update that was refused, and then taken back, replaces nothing", async () => {
  const update = () => Promise.reject(new Error("no such period"));
  const { rig, program } = keyOnATimer({ update });
  await rig.up(program());
  assert.equal((await rig.run("up", program({ days: -1 }))).ok, false);
  assert.ok(rig.live.includes("key-2"));
  assert.equal(rig.records.find(({ address }) => address.endsWith(":timer")).updates, undefined);
});

test("an update that turns out not to be needed replaces nothing", async () => {
  const { rig, Timer, Key } = keyOnATimer();
  const program = (size) => () => {
    const source = new Timer("source", { size });
    const timer = new Timer("timer", { days: source.revision.apply(() => 1) });
    new Key("key", {}, { replaceWith: [timer] });
  };
  await rig.up(program(1));
  assert.equal((await rig.up(program(2))).step("key").mayReplace, true);
  assert.deepEqual(rig.only("create", "delete", "update"), ["update source"]);
});

test("it takes resources, and not their attributes", async () => {
  const { rig, Timer, Key } = keyOnATimer();
  const { diagnostics } = await rig.run("preview", () => {
    new Key("key", {}, { replaceWith: [new Timer("timer", {}).id] });
  });
  assert.match(diagnostics[0].summary, /replaceWith must be a list of resources/);
});
