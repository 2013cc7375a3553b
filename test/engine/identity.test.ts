import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { identify, spelledAlike } from "../../src/engine/identity/identity.ts";
import { expand } from "../../src/index.ts";
import { Rig } from "./rig.ts";

test("two records are one object, two objects, or cannot be told apart", async () => {
  const record = (id, { identity, ...more }: any = {}) => ({
    type: "T",
    options: {},
    object: { id, identity },
    ...more,
  });
  const cases = [
    ["same", record("a"), record("a"), false],
    ["different", record("a"), record("a"), true],
    ["cannot-tell", record("a"), record("a"), undefined],
    ["different", record("a"), record("b"), false],
    ["same", record("a", { identity: "1" }), record("b", { identity: "1" }), true],
    ["different", record("a", { identity: "1" }), record("a", { identity: "2" }), false],
    ["same", record("./a", { key: "a" }), record("a", { key: "a" }), true],
    ["cannot-tell", record("a"), record("/srv/A"), true],
    ["cannot-tell", record("a"), record("a", { type: "U" }), false],
    ["different", record("7", { options: { repeatable: true } }), record("7"), false],
  ];
  for (const [expected, a, b, differ] of cases) {
    assert.equal(await identify(a, b, async () => differ), expected, JSON.stringify([a, b, differ]));
  }
});

test("a name is spelled like its path, URL or ARN, and not like a longer name", () => {
  const alike = ["Data", "./data", "data/", "/srv/data", "C:\\srv\\data", "https://host/data", "arn:aws:s3:::data"];
  for (const name of alike) assert.ok(spelledAlike("data", name), name);
  for (const name of ["", "metadata", "/srv/metadata", "team/data"]) assert.ok(!spelledAlike("data", name), name);
});

describe("objects that share an id", () => {
  const prepare = (more?) => {
    const [rig, grants] = [new Rig(), new Map()];
    const Grant = rig.slotted("Grant", grants, ({ on }) => on, { idOf: () => "AllowInvoke", ...more });
    return { rig, grants, Grant };
  };

  test("are each deleted, though another is protected", async () => {
    const { rig, grants, Grant } = prepare();
    const program = (names) => () => void names.map((on) => new Grant(on, { on }, { protect: on === "kept" }));
    await rig.up(program(["kept", "first", "second"]));
    await rig.up(program(["kept"]));
    assert.deepEqual([...grants.keys()], ["kept"]);
  });

  for (const createBeforeDelete of [false, true]) {
    test(`lose the old half of a replacement, created ${createBeforeDelete ? "first" : "last"}`, async () => {
      const { rig, grants, Grant } = prepare();
      const program = (on) => () =>
        void [new Grant("kept", { on: "kept" }), new Grant("a", { on }, { createBeforeDelete })];
      await rig.up(program("old"));
      await rig.up(program("new"));
      assert.deepEqual([...grants.keys()], ["kept", "new"]);
    });
  }

  test("can each be imported", async () => {
    const { rig, grants, Grant } = prepare();
    grants.set("theirs", { on: "theirs" });
    await rig.up(() => void new Grant("ours", { on: "ours" }));
    await rig.up(
      () => void [new Grant("ours", { on: "ours" }), new Grant("theirs", { on: "theirs" }, { import: "AllowInvoke" })],
    );
    assert.deepEqual([rig.calls, rig.records.length], [[], 2]);
  });

  test("of a type that cannot be observed are made again if the old half may have been the new one", async () => {
    const [rig, table] = [new Rig(), new Map()];
    const Blind = rig.slotted("Blind", table, () => "one", { observe: undefined });
    const program = (zone) => () => void new Blind("a", { zone }, { createBeforeDelete: true });
    await rig.up(program(1));
    await rig.up(program(2));
    assert.deepEqual([table.get("one"), rig.records.length], [{ zone: 2 }, 1]);
  });
});

test("one of two records of an object is forgotten, and both the plan and the result say so", async () => {
  const [rig, table] = [new Rig(), new Map()];
  const Setting = rig.slotted("Setting", table, ({ on }) => on);
  const program = (names) => () => void names.map((name) => new Setting(name, { on: "bucket" }));
  await rig.up(program(["a", "b"]));
  const { step, events, forgotten } = await rig.up(program(["a"]));
  assert.deepEqual([step("b").action, step("b").reason], ["forget", "the object lives on as cloud.Setting:a"]);
  assert.deepEqual([events.find(({ type }) => type === "done").outcome, forgotten, table.size], ["unneeded", 1, 1]);
});

describe("an object that is imported under another spelling", () => {
  const prepare = async () => {
    const [rig, files] = [new Rig(), new Map()];
    const slotOf = ({ on }) => on.replace("/srv/", "");
    const types = ["File", "Blob"].map((name) =>
      rig.slotted(name, files, slotOf, {
        idOf: ({ on }) => on,
        observe: (_, { id }) => ({ status: files.has(slotOf({ on: id })) ? "ready" : "gone" }),
      }),
    );
    await rig.up(() => void new types[0]("old", { on: "data" }));
    return { rig, files, types };
  };

  for (const [which, what] of ["its type", "another type"].entries()) {
    test(`of ${what} is not deleted under the old one`, async () => {
      const { rig, files, types } = await prepare();
      const { codes } = await rig.run(
        "up",
        () => void new types[which]("new", { on: "/srv/data" }, { import: "/srv/data" }),
      );
      assert.deepEqual([codes, files.size], [["may-be-same-object"], 1]);
    });
  }

  test("is not deleted by a second record of it, while the first is held", async () => {
    const { rig, files, types } = await prepare();
    const [File, Blob] = types;
    const [Quick, Slow] = [rig.type("Quick"), rig.type("Slow", { startup: 5000 })];
    const options = { createBeforeDelete: true, replaceOnChanges: ["on"] };
    await rig.up(() => void [new File("old", { on: "data" }), new Blob("blob", { on: "data" }, options)]);
    const { codes } = await rig.run("up", () => {
      expand("s", new Quick("quick", {}).id, () => void new File("new", { on: "data" }, { import: "data" }));
      new Blob("blob", { on: "other" }, { ...options, dependsOn: new Slow("slow", {}) });
    });
    assert.deepEqual([codes, files.has("data")], [["already-managed", "may-be-same-object"], true]);
  });

  test("in a deferred scope is not either", async () => {
    const { rig, files, types } = await prepare();
    const Gate = rig.type("Gate", { startup: 5000 });
    const { codes } = await rig.run("up", () => {
      expand(
        "s",
        new Gate("gate", {}).id,
        () => void new types[0]("new", { on: "/srv/data" }, { import: "/srv/data" }),
      );
    });
    assert.deepEqual([codes, files.size], [["may-be-same-object"], 1]);
  });

  test("and protected is not deleted by a later run", async () => {
    const { rig, files, types } = await prepare();
    const imported = () => void new types[0]("new", { on: "/srv/data" }, { import: "/srv/data", protect: true });
    await rig.up(() => void [new types[0]("old", { on: "data" }), imported()]);
    assert.deepEqual([(await rig.run("up", imported)).codes, files.size], [["may-be-same-object"], 1]);
  });
});

describe("a create that may be the object of a delete", () => {
  test("waits for it, and the plan says why", async () => {
    const [rig, table] = [new Rig(), new Map()];
    const Setting = rig.slotted("Setting", table, ({ on }) => on);
    await rig.up(() => void new Setting("old", { on: "bucket" }));
    const { step } = await rig.up(() => void new Setting("new", { on: "bucket" }));
    assert.deepEqual([rig.calls, table.size], [["delete old", "create new"], 1]);
    assert.deepEqual(step("new").after, [
      { address: "cloud.Setting:old", until: "deleted", reason: "it may be the same object" },
    ]);
  });

  test("waits though the two are of different types", async () => {
    const [rig, table] = [new Rig(), new Map()];
    const [All, Each] = ["All", "Each"].map((name) =>
      rig.slotted(name, table, ({ policy }) => policy, { idOf: () => name }),
    );
    await rig.up(() => void new All("all", { policy: "read" }));
    await rig.up(() => void new Each("each", { policy: "read" }));
    assert.deepEqual([rig.calls, table.size], [["delete all", "create each"], 1]);
  });

  test("goes first with createBeforeDelete, and then the old record is only forgotten", async () => {
    const [rig, table] = [new Rig(), new Map()];
    const Setting = rig.slotted("Setting", table, ({ on }) => on);
    await rig.up(() => void new Setting("old", { on: "bucket" }));
    const { forgotten } = await rig.up(() => void new Setting("new", { on: "bucket" }, { createBeforeDelete: true }));
    assert.deepEqual([rig.calls, forgotten], [["create new"], 1]);
  });

  test("does not wait for one with another name", async () => {
    const rig = new Rig();
    const Pool = rig.type("Pool", { linger: 60_000 });
    await rig.up(() => void new Pool("old", { on: "cluster", name: "old" }));
    await rig.up(() => void new Pool("new", { on: "cluster", name: "new" }));
    assert.deepEqual(rig.only("ready", "gone"), ["ready new", "gone old"]);
  });
});

test("a move to an account where a stranger has its name is refused before the old object is deleted", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  const program = (account) => () =>
    void new Named("a", { name: "web" }, { provider: new rig.Provider(account, { account }) });
  await rig.up(program("old"));
  const object = { id: "theirs", inputs: { name: "web" }, outputs: {} };
  rig.looks["cloud.Named"] = async () => ({ existing: { object, importId: "theirs" } });
  assert.deepEqual((await rig.run("up", program("new"))).codes, ["name-taken"]);
  assert.deepEqual(rig.calls, []);
});
