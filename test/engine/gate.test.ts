import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { planLines } from "../../src/cli/render/plan.ts";
import { plain } from "../../src/cli/render/text.ts";
import { expand } from "../../src/index.ts";
import { Rig } from "./rig.ts";

describe("destroy, of an object that the program has moved and state has not", () => {
  const moves = { "by an alias": { aliases: ["old"] }, "by its physical name": {} };
  for (const [how, move] of Object.entries(moves)) {
    for (const guard of ["protect", "retainOnDelete", "--exclude"]) {
      test(`${how}, heeds ${guard}`, async () => {
        const rig = new Rig();
        const Thing = rig.type("Thing", "aliases" in move ? {} : { key: ({ name }) => name });
        await rig.up(() => void new Thing("old", { name: "x" }));
        const [options, flags] = guard === "--exclude" ? [{}, { excludes: ["new"] }] : [{ [guard]: true }, {}];
        await rig.run("destroy", () => void new Thing("new", { name: "x" }, { ...move, ...options }), flags);
        assert.deepEqual(rig.live, ["old-1"]);
      });
    }
  }
});

test("excluding the old address of a move holds it", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(() => void new Thing("old", { zone: 1 }));
  await rig.up(() => void new Thing("new", { zone: 2 }, { aliases: ["old"] }), { excludes: ["old"] });
  assert.deepEqual(rig.calls, []);
});

test("a protected object is not deleted because another has taken its address", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  await rig.up(() => void [new Named("n0", { name: "a" }, { protect: true }), new Named("n1", { name: "b" })]);
  assert.deepEqual(
    [(await rig.run("up", () => void new Named("n0", { name: "b" }))).codes, rig.calls],
    [["protected"], []],
  );
});

for (const guard of ["protect", "retainOnDelete"]) {
  test(`${guard} is stored though the resource is held behind a failure`, async () => {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    const Server = rig.type("Server", {
      update: (plain, _, { size }) => (size === 2 ? assert.fail("refused") : plain()),
    });
    const program = (size, options?) => () =>
      void new Thing("data", { uses: new Server("s", { size }).revision }, options);
    await rig.up(program(1));
    assert.equal((await rig.run("up", program(2, { [guard]: true }))).outcome, "failed");
    await rig.run("up", () => void new Server("s", { size: 1 }));
    assert.deepEqual(rig.only("delete"), []);
  });
}

test("a protected object that vanishes under an approved update stops the run, and the next plan says so", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (size) => () => void new Thing("a", { size }, { protect: true });
  await rig.up(program(1));
  const { codes } = await rig.run("up", program(2), { approve: () => void rig.objects.clear() });
  assert.deepEqual([codes, rig.live], [["protected-vanished"], []]);
  assert.equal((await rig.run("preview", program(2))).step("a").gone, true);
});

describe("a record that moves into a deferred scope", () => {
  const prepare = async (more = {}) => {
    const rig = new Rig();
    const [Gate, Thing] = [rig.type("Gate", { startup: 5000, ...more }), rig.type("Thing")];
    await rig.up(() => void new Thing("db", {}));
    const program = (options) => () =>
      void expand("s", new Gate("gate", {}).id, () => void new Thing("db", {}, options));
    return { rig, program, Gate, Thing };
  };

  test("by an alias is claimed before it can be deleted", async () => {
    const { rig, program } = await prepare();
    const { step } = await rig.up(program({ aliases: ["cloud.Thing:db"] }));
    assert.deepEqual(
      [rig.only("delete"), rig.records.find(({ object }) => object.id === "db-1").address],
      [[], "s/cloud.Thing:db"],
    );
    assert.deepEqual(
      step("db").after.map(({ until }) => until),
      ["expanded"],
    );
  });

  test("by an import is kept, and the run names the alias to use", async () => {
    const { rig, program } = await prepare();
    assert.deepEqual(
      [(await rig.run("up", program({ import: "db-1" }))).codes, rig.only("delete")],
      [["already-managed"], []],
    );
  });

  test("is kept when the scope never opens", async () => {
    const { rig, program } = await prepare({ create: () => assert.fail("no quota") });
    await rig.run("up", program({ aliases: ["cloud.Thing:db"] }));
    assert.deepEqual(rig.live, ["db-1"]);
  });

  test("is refused at plan when the scope waits for its delete, and the cure works", async () => {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    await rig.up(() => void new Thing("db", { uses: new Thing("net", { zone: 1 }).id }));
    const next = () => void expand("s", new Thing("net", { zone: 2 }).id, () => {});
    const { diagnostics } = await rig.run("up", next);
    assert.deepEqual([diagnostics.map(({ code }) => code), rig.calls], [["unsafe-order"], []]);
    assert.deepEqual(diagnostics[0].next.commands, ["settle up --target cloud.Thing:db"]);
    await rig.up(next, { targets: ["cloud.Thing:db"] });
    await rig.up(next);
  });
});

describe("a container", () => {
  const prepare = async (options = {}) => {
    const rig = new Rig();
    const [Box, Item] = [rig.type("Box"), rig.type("Item", { containedBy: ["on"] })];
    const program = (zone) => () => void new Item("item", { on: new Box("box", { zone }).id }, options);
    await rig.up(program(1));
    return { rig, program, Item };
  };

  test("is neither destroyed nor replaced around something retained", async () => {
    const { rig, program } = await prepare({ retainOnDelete: true });
    assert.deepEqual([(await rig.run("destroy", program(1))).codes, rig.calls], [["delete-would-cascade"], []]);
    assert.deepEqual([(await rig.run("up", program(2))).codes, rig.calls], [["delete-would-cascade"], []]);
  });

  test("is not deleted around something retained in a deferred scope, in that run or the next", async () => {
    const rig = new Rig();
    const [Box, Gate, Item] = [rig.type("Box"), rig.type("Gate"), rig.type("Item", { containedBy: ["on"] })];
    const program = (size) => () => {
      const box = size === 1 && new Box("box", {});
      const inScope = () => void (box && new Item("item", { on: box.id }, { retainOnDelete: true }));
      expand("s", new Gate("gate", { size }).revision, inScope);
    };
    await rig.up(program(1));
    for (let runs = 0; runs < 2; runs++) {
      const { codes } = await rig.run("up", program(2), { allowUnplanned: true });
      assert.deepEqual([codes, rig.only("delete")], [["delete-would-cascade"], []]);
    }
  });

  test("is not deleted around something that now names it by a pasted id", async () => {
    const { rig, Item } = await prepare();
    const { codes } = await rig.run("up", () => void new Item("item", { on: "box-1" }));
    assert.deepEqual([codes, rig.calls], [["delete-would-cascade"], []]);
  });
});

test("destroying what a provider points into warns of the objects retained there", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = () => {
    const provider = new rig.Provider("inner", { account: new Thing("cluster", {}).id });
    new Thing("kept", {}, { provider, retainOnDelete: true });
  };
  await rig.up(program);
  assert.deepEqual((await rig.run("preview", program, { previewOf: "destroy" })).codes, ["retained-may-go"]);
});

describe("a veto", () => {
  test("sees retained objects as staying", async () => {
    const rig = new Rig();
    const [Box, Thing] = [rig.type("Box"), rig.type("Thing")];
    rig.vetoes["cloud.Box"] = async (_, others) =>
      others.find(({ stays }) => stays) && { code: "vetoed", summary: "No" };
    const program = () => void [new Box("box", {}), new Thing("kept", {}, { retainOnDelete: true })];
    await rig.up(program);
    assert.deepEqual([(await rig.run("destroy", program)).codes, rig.calls], [["vetoed"], []]);
  });

  test("is asked again just before the call", async () => {
    const rig = new Rig();
    const Thing = rig.type("Thing");
    let approved = false;
    rig.vetoes["cloud.Thing"] = async () => (approved ? { code: "vetoed", summary: "No" } : undefined);
    await rig.up(() => void new Thing("a", {}));
    const { codes } = await rig.run("destroy", () => {}, { approve: () => (approved = true) });
    assert.deepEqual([codes, rig.calls], [["vetoed"], []]);
  });

  for (const [what, inScope] of Object.entries({
    delete: () => {},
    replacement: (Thing) => void new Thing("a", { zone: 2 }, { createBeforeDelete: true }),
  })) {
    test(`stops a ${what} that a deferred scope brings up`, async () => {
      const rig = new Rig();
      const [Gate, Thing] = [rig.type("Gate"), rig.type("Thing")];
      rig.vetoes["cloud.Thing"] = async () => ({ code: "vetoed", summary: "No" });
      const program = (size, body) => () => void expand("s", new Gate("gate", { size }).revision, () => body(Thing));
      await rig.up(program(1, () => void new Thing("a", { zone: 1 })));
      const { codes } = await rig.run("up", program(2, inScope), { allowUnplanned: true });
      assert.deepEqual([codes, rig.only("create", "delete")], [["vetoed"], []]);
    });
  }
});

describe("a retained object", () => {
  const program = (Named, name, zone) => () => void new Named("a", { name, zone }, { retainOnDelete: true });

  test("is not replaced under the name that it keeps", async () => {
    const rig = new Rig();
    const Named = rig.type("Named", { key: ({ name }) => name });
    await rig.up(program(Named, "x", 1));
    assert.deepEqual([(await rig.run("up", program(Named, "x", 2))).codes, rig.records.length], [["name-not-free"], 1]);
  });

  test("is shown and reported as forgotten when it is replaced", async () => {
    const rig = new Rig();
    const Named = rig.type("Named", { key: ({ name }) => name });
    await rig.up(program(Named, "x", 1));
    const { step, events } = await rig.up(program(Named, "y", 2));
    assert.match(step("a").notes[0], /forgotten, not deleted \(retained/);
    assert.equal(events.find(({ operation }) => operation === "delete").outcome, "unneeded");
    assert.equal(rig.live.length, 2);
  });
});

test("a plan that removes everything because the program declares nothing says so before its steps", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(() => void new Thing("a", {}));
  const { plan } = await rig.run("preview", () => {});
  assert.match(plain(planLines(plan, "/")[0]), /^The program declares no resources, so this plan removes everything/);
  assert.equal((await rig.run("preview", () => void new Thing("b", {}))).plan.notice, undefined);
});
