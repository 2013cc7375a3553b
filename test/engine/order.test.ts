import assert from "node:assert/strict";
import { test } from "node:test";
import { Component, expand, InUseError } from "../../src/index.ts";
import { expressionOf } from "../../src/program/sdk/expression.ts";
import { Rig } from "./rig.ts";

test("a dependent starts once what it reads is ready, and nothing else waits", async () => {
  const rig = new Rig();
  const [Slow, Quick] = [rig.type("Slow", { startup: 60_000 }), rig.type("Quick")];
  await rig.up(
    () => {
      new Quick("after", { on: new Slow("slow", {}).id });
      new Quick("apart", {});
    },
    { parallel: 1 },
  );
  assert.deepEqual(rig.only("ready"), ["ready apart", "ready slow", "ready after"]);
  assert.ok(rig.calls.indexOf("create after") > rig.calls.indexOf("ready slow"));
});

test("a usable output lets its readers start, while everything else waits for ready", async () => {
  const rig = new Rig();
  const Pool = rig.type("Pool");
  const Cluster = rig.type("Cluster", {
    observe: (plain) => (rig.live.length > 1 ? plain() : { status: "pending", usable: ["id"] }),
  });
  await rig.up(() => {
    const cluster = new Cluster("cluster", {});
    new Pool("app", { revision: cluster.revision });
    new Pool("pool", { on: cluster.id });
  });
  assert.deepEqual(rig.calls, [
    "create cluster",
    "create pool",
    "ready pool",
    "ready cluster",
    "create app",
    "ready app",
  ]);
});

test("the wait for something usable ends once all that could have made it ready have failed", async () => {
  const rig = new Rig();
  const Pool = rig.type("Pool", { create: () => assert.fail("no such flavour") });
  const Cluster = rig.type("Cluster", { observe: () => ({ status: "pending", usable: ["id"] }) });
  const { codes, counts } = await rig.run("up", () => void new Pool("pool", { on: new Cluster("cluster", {}).id }));
  assert.deepEqual([codes, counts.held, rig.records[0].status], [["operation-failed"], 1, "unready"]);
});

test("a removed resource goes after its former user was updated", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { startup: 5000 });
  await rig.up(() => void new Thing("b", { uses: new Thing("a", {}).id }));
  await rig.up(() => void new Thing("b", {}));
  assert.deepEqual(rig.calls, ["update b", "ready b", "delete a", "gone a"]);
});

const chain =
  (Thing, zone, options = {}) =>
  () => {
    const base = new Thing("base", { zone });
    new Thing("top", { on: base.id }, options);
  };

test("a replacement deletes first, from the top down", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 5000 });
  await rig.up(chain(Thing, 1));
  const { counts, step } = await rig.up(chain(Thing, 2));
  assert.deepEqual(rig.only("create", "delete", "gone"), [
    "delete top",
    "gone top",
    "delete base",
    "gone base",
    "create base",
    "create top",
  ]);
  assert.deepEqual([counts.replace, step("base").mayReplace, step("top").mayReplace], [2, undefined, undefined]);
  assert.match(step("top").reason, /has to go before cloud.Thing:base, which is deleted first/);
});

test("createBeforeDelete spreads to what a resource uses, and the plan says so", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(chain(Thing, 1));
  const { step } = await rig.up(chain(Thing, 2, { createBeforeDelete: true }));
  assert.deepEqual(rig.only("create", "delete"), ["create base", "create top", "delete top", "delete base"]);
  assert.match(step("base").notes[0], /cloud.Thing:top still needs/);
});

test("a create that fails gives the address back to the object that it was to replace", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", {
    create: (plain, { zone }) => (zone === 2 ? assert.fail("no such zone") : plain()),
  });
  const program = (zone) => () => void new Thing("a", { zone }, { createBeforeDelete: true });
  await rig.up(program(1));
  assert.equal((await rig.run("up", program(2))).outcome, "failed");
  assert.deepEqual((await rig.up(program(1))).actions, ["same a"]);
});

test("a replacement that keeps its physical name deletes first whatever was asked", async () => {
  const rig = new Rig();
  const Named = rig.type("Named", { key: ({ name }) => name });
  const program = (zone) => () => void new Named("a", { name: "x", zone }, { createBeforeDelete: true });
  await rig.up(program(1));
  await rig.up(program(2));
  assert.deepEqual(rig.only("create", "delete"), ["delete a", "create a"]);
});

test("a container's delete starts once its contents' are accepted, and what those used outlives them", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 9000 });
  const Pool = rig.type("Pool", { containedBy: ["on"], linger: 1e9 });
  const program = () =>
    void new Pool("pool", { on: new Thing("cluster", {}).id, template: new Thing("template", {}).id });
  await rig.up(program);
  assert.ok((await rig.run("destroy", program)).ok);
  assert.deepEqual(rig.calls, ["delete pool", "delete cluster", "gone cluster", "delete template", "gone template"]);
});

test("a sibling that passes on its container's id is not taken for the container", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const Pool = rig.type("Pool", { containedBy: ["on"] });
  await rig.up(() => void new Pool("second", { on: new Pool("first", { on: new Thing("cluster", {}).id }).on }));
  const [first, second] = ["first", "second"].map((name) => rig.records.find(({ address }) => address.endsWith(name)));
  assert.deepEqual([first.containers.length, second.containers], [1, undefined]);
});

test("plumbing is deleted after its host's other users", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 9000 });
  const Plumbing = rig.type("Plumbing", { attachedTo: ["on"] });
  const program = () => {
    const network = new Thing("network", {});
    new Plumbing("routes", { on: network.id, via: new Plumbing("gateway", { on: network.id }).id });
    new Thing("server", { on: new Thing("subnet", { on: network.id }).id });
  };
  await rig.up(program);
  await rig.run("destroy", program);
  assert.deepEqual(rig.only("gone"), ["gone server", "gone subnet", "gone routes", "gone gateway", "gone network"]);
});

test("a delete that is refused as in use is parked while the others go on", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 9000 });
  const Used = rig.type("Used", {
    delete: (plain) => (rig.live.length > 1 ? Promise.reject(new InUseError("a node has it")) : plain()),
  });
  const program = () => void [new Used("used", {}), new Thing("hidden", {})];
  await rig.up(program);
  const { ok, events } = await rig.run("destroy", program, { parallel: 1 });
  assert.deepEqual([ok, rig.live], [true, []]);
  assert.equal(events.find(({ phase }) => phase === "parked").detail, "a node has it");
});

test("a delete that stays in use fails at its timeout, and the object is kept as it was", async () => {
  const rig = new Rig();
  const Used = rig.type("Used", { delete: () => Promise.reject(new InUseError("a node has it")) });
  const program = () => void new Used("used", {}, { timeouts: { delete: "90s" } });
  await rig.up(program);
  const { diagnostics } = await rig.run("destroy", program);
  assert.equal(diagnostics[0].summary, "Not deleted after 1m30s: still in use: a node has it");
  assert.deepEqual((await rig.up(program)).actions, ["same used"]);
});

test("depending on a component orders after all of it, and its deletes the other way round", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { startup: 1000, linger: 1000 });
  const program = () => {
    const box = new (class extends Component {})("test.Box", "box");
    const first = new Thing("first", {}, { parent: box });
    expand("inner", first.id, () => void new Thing("late", {}), { parent: box });
    new Thing("user", {}, { dependsOn: [box] });
  };
  await rig.up(program);
  assert.deepEqual(rig.only("create"), ["create first", "create late", "create user"]);
  await rig.run("destroy", program);
  assert.deepEqual(rig.only("delete"), ["delete user", "delete late", "delete first"]);
});

test("a cycle is refused, naming its members", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const { diagnostics } = await rig.run("up", () => {
    const box = new (class extends Component {})("test.Box", "box");
    new Thing("inside", { on: new Thing("outside", {}, { dependsOn: [box] }).id }, { parent: box });
  });
  assert.deepEqual([diagnostics.length, diagnostics[0].code, rig.calls], [1, "dependency-cycle", []]);
  for (const name of ["outside", "inside", "test.Box:box"]) assert.ok(diagnostics[0].detail.includes(name));
});

test("a chain of 3,000 is made, replaced and destroyed without overflowing the stack", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (zone) => () => {
    let last = new Thing("0", { zone });
    for (let index = 1; index < 3000; index++) last = new Thing(String(index), { on: last.id });
  };
  assert.equal((await rig.up(program(1))).counts.create, 3000);
  assert.equal((await rig.up(program(2))).counts.replace, 3000);
  assert.equal((await rig.run("destroy", program(2))).counts.delete, 3000);
});

test("what a retained object uses stays until its dependents have moved to its replacement", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { startup: 5000 });
  const program = (withCluster) => () => {
    const on = withCluster ? new Thing("cluster", {}).id : undefined;
    new Thing("app", { uses: new Thing("volume", { on }, { retainOnDelete: true }).id });
  };
  await rig.up(program(true));
  await rig.up(program(false));
  assert.deepEqual(rig.only("update", "delete"), ["update app", "delete cluster"]);
});

test("what a retained object uses stays until the declaration that imports it again has let go", async () => {
  const rig = new Rig();
  // Any other type would be refused as already managed.
  const Thing = rig.type("Thing", { startup: 5000, repeatable: true, update: (plain) => void plain() });
  await rig.up(() => void new Thing("old", { uses: new Thing("first", {}).id }, { retainOnDelete: true }));
  const { id } = rig.records.find(({ address }) => address.endsWith(":old")).object;
  await rig.up(() => void new Thing("new", { uses: new Thing("second", {}).id }, { import: id }));
  assert.deepEqual(rig.only("update", "delete"), ["update new", "delete first"]);
});

test("a create from a deferred scope does not race the delete of its object, even with createBeforeDelete", async () => {
  const rig = new Rig();
  const table = new Map();
  const [Thing, Entry] = [rig.type("Thing"), rig.slotted("Entry", table, ({ name }) => name)];
  const entry = () => void new Entry("entry", { name: "a" }, { createBeforeDelete: true });
  await rig.up(entry);
  await rig.up(() => void expand("late", new Thing("thing", {}).id, entry));
  assert.deepEqual(rig.only("create", "delete"), ["create thing", "delete entry", "create entry"]);
});

test("a retained record that has to be forgotten before a deferred scope can claim it is warned of", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const options = { retainOnDelete: true, aliases: ["cloud.Thing:kept"] };
  await rig.up(() => void new Thing("kept", { uses: new Thing("base", { zone: "a" }).id }, { retainOnDelete: true }));
  const { codes } = await rig.run("preview", () => {
    expand("late", new Thing("base", { zone: "b" }).id, (uses) => void new Thing("kept", { uses }, options));
  });
  assert.deepEqual(codes, ["forgotten-before-claim"]);
});

test("a resource is made again after its supplier, where both turn out to be replaced", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing", { startup: 1000 });
  const program = () => {
    const on = new Thing("base", {}).id;
    const supplier = expressionOf(new Thing("supplier", { on }));
    Object.assign(expressionOf(new Thing("user", { on })), {
      backing: { resources: () => [supplier], comesAfter: true },
    });
  };
  await rig.up(program);
  rig.objects.delete(rig.live.find((id) => id.startsWith("base")));
  await rig.up(program);
  assert.deepEqual(rig.only("create", "ready").slice(2), [
    "create supplier",
    "ready supplier",
    "create user",
    "ready user",
  ]);
});
