import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { OutcomeUnknownError } from "../../src/index.ts";
import { Rig } from "./rig.ts";

test("a failure stops its dependents and nothing else, and never turns green by itself", async () => {
  const rig = new Rig();
  let healthy = false;
  const Thing = rig.type("Thing");
  const Flaky = rig.type("Flaky", {
    observe: (plain) => (healthy ? plain() : { status: "failed", detail: "no capacity" }),
  });
  const program = () => void [new Thing("user", { on: new Flaky("flaky", {}).id }), new Thing("apart", {})];

  const first = await rig.run("up", program);
  assert.equal(first.diagnostics[0].summary, "Failed to become ready: no capacity");
  assert.deepEqual([first.counts.create, first.counts.failed, first.counts.held], [1, 1, 1]);
  const second = await rig.run("up", program);
  assert.deepEqual([second.outcome, second.step("flaky").action, rig.only("create")], ["failed", "resume", []]);
  healthy = true;
  await rig.up(program);
  assert.deepEqual(rig.only("create"), ["create user"]);
});

test("something unchanged that has fallen sick is a warning, and blocks nothing", async () => {
  const rig = new Rig();
  let sick = false;
  const Thing = rig.type("Thing");
  const Base = rig.type("Base", { observe: (plain) => (sick ? { status: "failed", detail: "disk full" } : plain()) });
  const program = (size) => () => void new Thing("fix", { size, on: new Base("base", {}).id });
  await rig.up(program(1));
  sick = true;
  assert.deepEqual([(await rig.up(program(2))).codes, rig.only("update")], [["unhealthy"], ["update fix"]]);
});

test("a create that outlasts its timeout is kept, and resumed rather than replaced", async () => {
  const rig = new Rig();
  const Slow = rig.type("Slow", { startup: 100_000 });
  const program = () => void new Slow("db", {}, { timeouts: { create: "90s" } });
  assert.equal((await rig.run("up", program)).diagnostics[0].summary, "Not ready after 1m30s: starting");
  await rig.up(program);
  assert.deepEqual([rig.calls, rig.live], [["ready db"], ["db-1"]]);
});

test("reads that lag behind a create lose nothing, in that run or the next", async () => {
  const rig = new Rig();
  const started = rig.clock.now();
  const hidden = () => rig.clock.now() - started < 4000;
  const Lagging = rig.type("Lagging", {
    readLag: "10s",
    observe: (plain) => (hidden() ? { status: "gone" } : plain()),
  });
  const program = () => void new Lagging("a", {});
  const interrupt = new AbortController();
  await rig.run("up", program, {
    signal: interrupt.signal,
    onEvent: ({ phase }) => phase === "waiting" && interrupt.abort(),
  });
  assert.ok(hidden());
  assert.ok((await rig.run("destroy", program)).ok);
  assert.deepEqual([rig.only("delete"), rig.live], [["delete a"], []]);
});

test("an object that vanishes between plan and update is created again", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(() => void new Thing("a", { size: 1 }));
  const { counts } = await rig.up(() => void new Thing("a", { size: 2 }), { approve: () => void rig.objects.clear() });
  assert.deepEqual([counts.create, rig.live], [1, ["a-2"]]);
});

test("an update whose result never came is sent again, even if the program went back", async () => {
  const rig = new Rig();
  let lose = true;
  const Thing = rig.type("Thing", {
    observe: () => ({ status: "ready" }),
    update: (plain) => (plain() && lose ? Promise.reject(new Error("reset")) : {}),
  });
  await rig.up(() => void new Thing("a", { size: 1 }));
  await rig.run("up", () => void new Thing("a", { size: 2 }));
  lose = false;
  await rig.up(() => void new Thing("a", { size: 1 }));
  assert.equal(rig.objects.get("a-1").inputs.size, 1);
});

describe("a create whose result could not be saved", () => {
  const cutOff = (store) => ({
    ...store,
    write: (change) =>
      change.put.some((record) => record.object?.id) ? Promise.reject(new Error("store down")) : store.write(change),
  });

  async function leaveOpen(traits) {
    const rig = new Rig();
    const Thing = rig.type("Thing", traits(rig));
    const program = () => void new Thing("user", { on: new Thing("a", {}).id });
    const { outcome } = await rig.run("up", program, { store: cutOff });
    assert.deepEqual([outcome, rig.live], ["failed", ["a-1"]]);
    return { rig, program };
  }

  test("is found by its token", async () => {
    const { rig, program } = await leaveOpen((rig) => ({
      find: (_, { token }) =>
        [...rig.objects.values()].filter((object) => object.token === token).map(({ id }) => ({ id }))[0],
    }));
    await rig.up(program);
    assert.deepEqual(rig.live, ["a-1", "user-2"]);
  });

  test("is simply done again if that is harmless", async () => {
    const { rig, program } = await leaveOpen(() => ({ repeatable: true }));
    await rig.up(program);
    assert.deepEqual(rig.only("create"), ["create a", "create user"]);
  });

  test("is otherwise in doubt until it is imported", async () => {
    const { rig, program } = await leaveOpen(() => ({}));
    const { outcome, diagnostics } = await rig.run("up", program);
    assert.deepEqual([outcome, rig.calls], ["failed", []]);
    assert.deepEqual(diagnostics[0].next.commands, ["settle import cloud.Thing:a ID", "settle state rm cloud.Thing:a"]);
    await rig.up(() => {}, { adopt: { address: "cloud.Thing:a", id: "a-1" } });
    await rig.up(program);
    assert.deepEqual(rig.live, ["a-1", "user-2"]);
  });
});

test("a create that was refused leaves nothing, and one whose reply was lost is in doubt", async () => {
  const rig = new Rig();
  const reset = new Error("fetch failed", { cause: Object.assign(new Error("read"), { code: "ECONNRESET" }) });
  const errors = { refused: new Error("quota"), lost: new OutcomeUnknownError("timed out"), reset };
  const Thing = rig.type("Thing", { create: (_, { name }) => Promise.reject(errors[name]) });
  const { codes } = await rig.run("up", () => void Object.keys(errors).map((name) => new Thing(name, { name })));
  assert.deepEqual(codes.sort(), ["in-doubt", "in-doubt", "operation-failed"]);
  assert.deepEqual(
    rig.records.map(({ address }) => address),
    ["cloud.Thing:lost", "cloud.Thing:reset"],
  );
});

test("an interrupt lets the call in flight finish, starts no other, and stops waiting", async () => {
  const rig = new Rig();
  const interrupt = new AbortController();
  const Thing = rig.type("Thing", {
    startup: 1e9,
    async create(plain) {
      interrupt.abort();
      await rig.clock.sleep(5000);
      return plain();
    },
  });
  const program = () => void [new Thing("a", {}), new Thing("b", {})];
  const { outcome } = await rig.run("up", program, { signal: interrupt.signal, parallel: 1 });
  assert.deepEqual(
    [outcome, rig.records.map(({ status, object }) => `${status} ${object.id}`)],
    ["interrupted", ["unready a-1"]],
  );
});

test("a replacement that is interrupted while its old object is going comes back when the program is reverted", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 60_000 });
  await rig.up(() => void new Thing("a", { zone: 1 }));
  const interrupt = new AbortController();
  const onEvent = ({ phase }) => phase === "waiting" && interrupt.abort();
  await rig.run("up", () => void new Thing("a", { zone: 2 }), { signal: interrupt.signal, onEvent });
  await rig.up(() => void new Thing("a", { zone: 1 }));
  assert.deepEqual(rig.live, ["a-2"]);
});

test("a delete that was refused does not condemn the object", async () => {
  const rig = new Rig();
  const Guarded = rig.type("Guarded", { delete: () => assert.fail("deletion protection is on") });
  const program = () => void new Guarded("db", {});
  await rig.up(program);
  assert.equal((await rig.run("destroy", program)).outcome, "failed");
  assert.deepEqual([rig.records[0].status, (await rig.up(program)).actions], ["ready", ["same db"]]);
});

test("an object that is imported while it is still starting is waited for", async () => {
  const rig = new Rig();
  const Slow = rig.type("Slow");
  rig.objects.set("db", { id: "db", inputs: {}, readyAt: rig.clock.now() + 60_000, goneAt: Infinity });
  await rig.up(() => void new Slow("user", { on: new Slow("db", {}, { import: "db" }).id }));
  assert.deepEqual(rig.calls, ["ready db", "create user", "ready user"]);
});

test("what did not change is not written, but a changed option is", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (protect) => () => ({ id: new Thing("a", { on: new Thing("b", {}).id }, { protect }).id });
  await rig.up(program(false));
  const { serial } = rig.store;
  await rig.up(program(false));
  assert.equal(rig.store.serial, serial);
  await rig.up(program(true));
  assert.deepEqual([rig.store.serial, rig.calls], [serial + 1, []]);
});
