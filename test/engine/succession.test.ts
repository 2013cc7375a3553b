import assert from "node:assert/strict";
import { test } from "node:test";
import { expand, OutcomeUnknownError } from "../../src/index.ts";
import { Rig } from "./rig.ts";

const FIRST = { createBeforeDelete: true };

test("an old object outlasts its successor's start, though what it uses is ready to go sooner", async () => {
  const rig = new Rig();
  const [Base, Top] = [rig.type("Base"), rig.type("Top", { startup: 60_000 })];
  const program = (zone) => () => void new Top("top", { on: new Base("base", { zone }).id }, FIRST);
  await rig.up(program(1));
  await rig.up(program(2), { store: rig.slowStore });
  assert.deepEqual(rig.only("ready", "delete"), ["ready base", "ready top", "delete top", "delete base"]);
});

test("an old object outlasts its successor's start, though another resource wants its name", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name, replaceOn: ["name", "zone"], startup: 60_000 });
  const Gate = rig.type("Gate", { startup: 1000 });
  await rig.up(() => void [new Named("a", { name: "x", zone: 1 }, FIRST), new Named("b", { name: "z", zone: 1 })]);
  await rig.up(() => {
    new Named("a", { name: "y", zone: 1 }, FIRST);
    new Named("b", { name: new Gate("gate", {}).id.apply(() => "x"), zone: 2 });
  });
  assert.ok(rig.calls.indexOf("ready a") < rig.calls.indexOf("delete a"), rig.calls.join());
});

test("an old object is kept through later runs, until a successor is ready", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", {
    observe: (plain, { inputs }, { purpose }) =>
      inputs.zone === "bad" && purpose !== "gone" ? { status: "failed", detail: "it crashes" } : plain(),
    startup: 60_000,
  });
  const program = (zone) => () => void new Thing("a", { zone }, FIRST);
  await rig.up(program("good"));
  for (let tries = 0; tries < 2; tries++) {
    assert.equal((await rig.run("up", program("bad"))).outcome, "failed");
    assert.deepEqual(rig.live, ["a-1", "a-2"]);
  }
  await rig.up(program("better"));
  assert.deepEqual(rig.only("ready", "delete"), ["ready a", "delete a", "delete a"]);
  assert.deepEqual(rig.live, ["a-3"]);
});

test("an old object waits for a successor that a deferred scope has yet to declare", async () => {
  const rig = new Rig();
  const [Gate, Thing] = [rig.type("Gate", { startup: 1000 }), rig.type("Thing", { startup: 60_000 })];
  const program = (zone, size, create?) => () => {
    const options = { ...FIRST, timeouts: { create } };
    expand("later", new Gate("gate", { size }).revision, () => void new Thing("a", { zone }, options));
  };
  await rig.up(program(1, 1));
  assert.deepEqual((await rig.run("up", program(2, 1, "10s"))).codes, ["timeout"]);
  await rig.up(program(2, 2));
  assert.deepEqual(rig.only("ready", "delete"), ["ready gate", "ready a", "delete a"]);
});

test("an old object is held while its successor is in doubt, and the plan says so", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", {
    create: (plain, { zone }) => (zone === 2 ? Promise.reject(new OutcomeUnknownError("no answer")) : plain()),
  });
  const program = (zone) => () => void new Thing("a", { zone }, FIRST);
  await rig.up(program(1));
  await rig.run("up", program(2));
  const { actions, codes } = await rig.run("up", program(2));
  assert.deepEqual([actions, codes, rig.live], [["held a", "held a"], ["in-doubt"], ["a-1"]]);
});

test("a record on its way out does not take its address back from the one that moved there", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name, linger: 5000 });
  const Slow = rig.type("Slow", { create: (plain) => rig.clock.sleep(9000).then(plain) });
  const Gate = rig.type("Gate", { startup: 1000 });
  await rig.up(() => void [new Named("a", { name: "x" }), new Named("b", { name: "y" })]);
  const program = () => {
    const gate = new Gate("gate", {});
    new Slow("slow", {});
    new Named("a", { name: "y" }, { dependsOn: gate });
  };
  await rig.up(program, { parallel: 1 });
  assert.deepEqual(
    rig.records.filter(({ key }) => key).map(({ address, deposed }) => [address, deposed]),
    [["cloud.Named:a", undefined]],
  );
});

test("a replacement that turns out to keep its physical name deletes first, and warns that the plan said otherwise", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  const Source = rig.type("Source");
  const program = (zone) => () => {
    const name = new Source("source", { size: zone }).revision.apply(() => "x");
    new Named("a", { name, zone }, FIRST);
  };
  await rig.up(program(1));
  const { step, codes } = await rig.up(program(2));
  assert.deepEqual(rig.only("create", "delete"), ["delete a", "create a"]);
  assert.deepEqual([step("a").createBeforeDelete, codes], [true, ["deleted-before-successor"]]);
});

test("what may be replaced after such a replacement is kept, if its own values stay as they were", async () => {
  const rig = new Rig();
  const [Named, Source] = [rig.type("Named", { key: ({ name }) => name }), rig.type("Source")];
  const program = (zone) => () => {
    const name = new Source("source", { size: zone }).revision.apply(() => "x");
    new Source("data", { on: new Named("a", { name, zone }, FIRST).id.apply(() => "same") });
  };
  await rig.up(program(1));
  const { step } = await rig.up(program(2));
  assert.equal(step("data").mayReplace, true);
  assert.deepEqual(rig.only("create", "delete"), ["delete a", "create a"]);
});
