import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { expand } from "../../src/index.ts";
import { Rig } from "./rig.ts";

test("a replacement that only an unknown forces shrinks to nothing when the value turns out the same", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (size, options?) => () => {
    new Thing("db", { zone: new Thing("source", { size }).revision.apply(() => "a") }, options);
  };
  await rig.up(program(1));

  const refused = await rig.run("up", program(2, { protect: true }));
  assert.deepEqual([refused.codes, rig.calls], [["protected"], []]);
  const { step, counts } = await rig.up(program(2));
  assert.deepEqual([step("db").mayReplace, counts.replace, rig.only("create", "delete")], [true, 0, []]);
});

test("a user that may be replaced for another reason is not deleted along with what it uses unless it has to be", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (version, zoneOf) => () => {
    const zone = new Thing("source", { version }).revision.apply(zoneOf);
    new Thing("db", { zone, uses: new Thing("firewall", { zone: version }).id });
  };
  await rig.up(program(1, () => "a"));
  await rig.up(program(2, () => "a"));
  assert.deepEqual(rig.only("delete"), ["delete firewall"]);
  await rig.up(program(3, () => "b"));
  assert.deepEqual(rig.only("delete"), ["delete db", "delete firewall"]);
});

describe("a delete that a deferred scope brings to light", () => {
  async function prepare() {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    const program = (size) => () => {
      expand("scope", new Thing("source", { size }).revision, (revision) => void new Thing(`r${revision}`, {}));
    };
    await rig.up(program(1));
    return { rig, next: program(2) };
  }

  test("is planned as undecided, then left undone, and fails the run", async () => {
    const { rig, next } = await prepare();
    const { actions, codes, step } = await rig.run("up", next);
    assert.deepEqual(actions, ["deferred r1", "deferred scope", "update source"]);
    assert.deepEqual(step("r1").waitingFor, ["cloud.Thing:source"]);
    assert.deepEqual([codes, rig.only("create", "delete")], [["not-approved"], ["create r2"]]);
    assert.deepEqual((await rig.up(next)).actions, ["delete r1", "same r2", "same source"]);
  });

  test("is asked about again", async () => {
    const { rig, next } = await prepare();
    const asked = [];
    await rig.up(next, { approveUnplanned: async (steps) => asked.push(...steps) > 0 });
    assert.deepEqual(
      [asked.map(({ address }) => address), rig.only("delete")],
      [["scope/cloud.Thing:r1"], ["delete r1"]],
    );
  });

  test("goes ahead with allowUnplanned", async () => {
    const { rig, next } = await prepare();
    assert.equal((await rig.up(next, { allowUnplanned: true })).counts.delete, 1);
  });
});

test("a plan that is declined changes nothing", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const { outcome } = await rig.run("up", () => void new Thing("a", {}), { approve: () => false });
  assert.deepEqual([outcome, rig.calls, rig.store.serial], ["declined", [], 0]);
});

test("renaming something protected is refused with the alias that makes it a move", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(() => void new Thing("old", {}, { protect: true }));
  const { diagnostics } = await rig.run("up", () => void new Thing("new", {}, { protect: true }));
  assert.match(diagnostics[0].next.text, /aliases: \["cloud.Thing:old"\]/);
  assert.deepEqual(rig.calls, []);

  const { step } = await rig.up(() => void new Thing("new", {}, { protect: true, aliases: ["old"] }));
  assert.deepEqual([step("new").movedFrom, rig.calls], ["cloud.Thing:old", []]);
  for (const refresh of [true, false])
    assert.deepEqual((await rig.run("destroy", () => {}, { refresh })).codes, ["protected"]);
});

test("a protected object is not replaced by way of another declaration that takes its physical name", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  await rig.up(() => void new Named("old", { name: "x", zone: 1 }, { protect: true }));
  const { codes } = await rig.run("up", () => void new Named("new", { name: "x", zone: 2 }));
  assert.deepEqual([codes, rig.calls], [["protected"], []]);
});

test("physical names that shift from one address to the next are moves", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name, replaceOn: ["name"] });
  const program = (names) => () => void names.map((name, index) => new Named(`n${index}`, { name }));
  await rig.up(program(["a", "b", "c"]));
  await rig.up(program(["c", "b"]));
  assert.deepEqual([rig.only("create", "update"), rig.live], [[], ["n1-2", "n2-3"]]);
  assert.deepEqual((await rig.run("up", program(["b", "b"]))).codes, ["duplicate-object"]);
});

test("a physical name that is known only later still makes a move", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  const Thing = rig.type("Thing", { startup: 5000 });
  await rig.up(() => void new Named("old", { name: "x" }));
  await rig.up(() => void new Named("new", { name: new Thing("source", {}).id.apply(() => "x") }));
  assert.deepEqual(rig.only("create", "delete"), ["create source"]);
});

test("an object that a live record holds is not deleted for another record", async () => {
  const rig = new Rig();
  const Upsert = rig.type("Upsert", { create: (plain) => (rig.live[0] ? { id: rig.live[0] } : plain()) });
  const program = (zone) => () => void new Upsert("a", { zone }, { createBeforeDelete: true });
  await rig.up(program(1));
  await rig.up(program(2));
  assert.deepEqual([rig.only("delete"), rig.records.length], [[], 1]);
});

test("what is retained is forgotten, and what is imported is not created", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(() => void new Thing("a", { size: 1 }, { retainOnDelete: true }));
  assert.deepEqual([(await rig.up(() => {})).actions, rig.live, rig.records], [["forget a"], ["a-1"], []]);
  await rig.up(() => void new Thing("b", { size: 1 }, { import: "a-1" }));
  assert.deepEqual([rig.calls, rig.records[0].object.id], [[], "a-1"]);
  const twice = () => void [new Thing("b", { size: 1 }), new Thing("c", {}, { import: "a-1" })];
  assert.deepEqual((await rig.run("up", twice)).codes, ["already-managed"]);
});

describe("targets", () => {
  const prepare = () => {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    const program = () => {
      new Thing("top", { on: new Thing("middle", { on: new Thing("base", {}).id }).id });
      new Thing("apart", {});
    };
    return { rig, program };
  };

  test("take in dependencies, and the run says what it left", async () => {
    const { rig, program } = prepare();
    const { actions, counts } = await rig.up(program, { targets: ["middle"] });
    assert.deepEqual([actions, counts.held], [["create base", "create middle", "held apart", "held top"], 2]);
  });

  test("promise no output that they leave out", async () => {
    const { rig, program } = prepare();
    const Other = rig.type("Other");
    const exporting = () => ({ none: program(), id: new Other("other", {}).id });
    assert.deepEqual((await rig.run("preview", exporting, { targets: ["base"] })).plan.outputs, []);
  });

  test("that are excluded hold their dependents", async () => {
    const { rig, program } = prepare();
    await rig.up(program, { excludes: ["middle"] });
    assert.deepEqual(rig.only("create").sort(), ["create apart", "create base"]);
  });

  test("of a destroy are refused while dependents remain", async () => {
    const { rig, program } = prepare();
    await rig.up(program);
    assert.deepEqual(
      [(await rig.run("destroy", program, { targets: ["middle"] })).codes, rig.calls],
      [["dependents-remain"], []],
    );
    const [refusal] = (await rig.run("destroy", program, { targets: ["base"] })).diagnostics;
    assert.deepEqual(refusal.next.text.match(/(?<=--target )[\w.:]+/g).sort(), [
      "cloud.Thing:middle",
      "cloud.Thing:top",
    ]);
    await rig.run("destroy", program, { targets: ["middle", "top"] });
    assert.deepEqual(rig.only("delete"), ["delete top", "delete middle"]);
  });

  test("that are mistyped get the nearest address", async () => {
    const { rig, program } = prepare();
    assert.match((await rig.run("up", program, { targets: ["midle"] })).diagnostics[0].detail, /cloud.Thing:middle/);
  });
});
