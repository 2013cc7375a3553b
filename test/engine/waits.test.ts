import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { all, Component, defineLookup, InUseError } from "../../src/index.ts";
import { Rig } from "./rig.ts";

const waitsOf = (step) =>
  step.after?.map(({ address, until, reason }) => `${address.split(":")[1]} ${until}: ${reason}`);

test("a plan lists what each delete waits for, and why", async () => {
  const rig = new Rig();
  const [Thing, Plumbing] = [rig.type("Thing"), rig.type("Plumbing", { attachedTo: ["on"] })];
  await rig.up(() => {
    const net = new Thing("net", {});
    new Plumbing("gateway", { on: net.id });
    new Thing("server", { on: net.id });
    new Thing("monitor", { uses: net.id });
  });
  const { step } = await rig.run("preview", () => void new Thing("monitor", {}));
  assert.deepEqual(waitsOf(step("net")).sort(), [
    "gateway deleted: it depends on this",
    "monitor ready: it uses this, until it is updated",
    "server deleted: it depends on this",
  ]);
  assert.deepEqual(waitsOf(step("gateway")), ["server deleted: it uses what this is plumbing for"]);
  assert.equal(step("server").after, undefined);
});

test("an edit that allows no safe order is warned of at plan, once, with its cure", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  await rig.up(
    () => void new Thing("top", { uses: new Thing("middle", { uses: new Thing("base", { zone: 1 }).id }).id }),
  );
  const next = () => void new Thing("top", { uses: new Thing("base", { zone: 2 }).id });
  const { diagnostics } = await rig.run("preview", next);
  assert.deepEqual(
    diagnostics.map(({ code, address }) => [code, address]),
    [["deleted-before-user", "cloud.Thing:middle"]],
  );
  assert.match(diagnostics[0].next.text, /createBeforeDelete/);
  assert.deepEqual((await rig.up(next)).diagnostics, diagnostics);
});

describe("with app -> kubeconfig -> cluster", () => {
  const prepare = async () => {
    const rig = new Rig();
    const [Thing, App] = [rig.type("Thing"), rig.type("App", { linger: 9000 })];
    const base = (zone) => new Thing("kubeconfig", { uses: new Thing("cluster", { zone }).id });
    const program = () => void new App("app", { uses: base(1).id });
    await rig.up(program);
    return { rig, program, base };
  };

  for (const refreshed of [false, true]) {
    test(`the app goes first though the kubeconfig has vanished${refreshed ? " and left the state" : ""}`, async () => {
      const { rig, program } = await prepare();
      rig.objects.delete("kubeconfig-2");
      if (refreshed) await rig.run("refresh", program);
      await rig.run("destroy", program);
      assert.deepEqual(rig.calls, ["delete app", "gone app", "delete cluster", "gone cluster"]);
    });
  }

  test("excluding the app keeps the cluster though the kubeconfig has vanished", async () => {
    const { rig, program } = await prepare();
    rig.objects.delete("kubeconfig-2");
    await rig.run("destroy", program, { excludes: ["app"] });
    assert.deepEqual(rig.calls, []);
  });

  test("a removed app goes first though the kubeconfig outlives a replaced cluster", async () => {
    const { rig, base } = await prepare();
    const { step } = await rig.up(() => void base(2));
    assert.deepEqual(rig.calls.slice(0, 3), ["delete app", "gone app", "delete cluster"]);
    assert.match(step("cluster").notes[0], /deleted while in use by cloud.Thing:kubeconfig; createBeforeDelete/);
  });
});

describe("a replacement that deletes first leaves alone a dependent whose forcing input", () => {
  const lookUp = defineLookup({ type: "test.zone", read: () => ({ zone: "north" }) });
  const ways = {
    "is looked up after it": (release) => {
      const parent = new (class extends Component {})("test.Shop", "shop", { dependsOn: [release] });
      return [{ zone: lookUp({}, { parent }).zone }, { parent }];
    },
    "comes from its name, which stays": (release) => [{ zone: release.name.apply((name) => `${name}-data`) }],
    "comes from something that is updated after it": (release, Thing) => [
      { uses: release.id, zone: new Thing("middle", { uses: release.id }).revision.apply(() => "north") },
    ],
    "lies beside a value that comes from it": (release, Thing, version) => [
      { spec: { uses: release.id, zone: all([new Thing("other", { version }).revision]).apply(() => "north") } },
    ],
  };
  for (const [how, declare] of Object.entries(ways)) {
    test(how, async () => {
      const rig = new Rig();
      const Thing = rig.type("Thing", { replaceOn: ["zone", "spec.zone"] });
      const program = (version) => () =>
        void new Thing("db", ...declare(new Thing("release", { name: "r", zone: version }), Thing, version));
      await rig.up(program(1));
      const { step } = await rig.up(program(2));
      assert.deepEqual([step("db").mayReplace, rig.only("delete")], [true, ["delete release"]]);
    });
  }
});

describe("a replacement whose delete is refused while its dependent waits for it", () => {
  const prepare = async (more = {}) => {
    const rig = new Rig();
    const holder = (id) => rig.live.find((each) => rig.objects.get(each).inputs.uses === id);
    const Wall = rig.type("Wall", {
      delete: (plain, { id }) => (holder(id) ? Promise.reject(new InUseError("it is attached")) : plain()),
      ...more,
    });
    const Thing = rig.type("Thing");
    const program = (zone) => () => void new Thing("machine", { uses: new Wall("wall", { name: "x", zone }).id });
    await rig.up(program(1));
    const began = rig.clock.now();
    const result = await rig.run("up", program(2));
    assert.ok(rig.clock.now() - began < 60_000, "it waited out its timeout");
    return { rig, result, program };
  };

  test("creates first after all", async () => {
    const { rig, result } = await prepare();
    assert.deepEqual([result.ok, result.codes, result.counts.replace], [true, ["created-before-delete"], 1]);
    assert.deepEqual(rig.only("create", "update", "delete"), ["create wall", "update machine", "delete wall"]);
  });

  test("fails with nothing broken if it keeps its name", async () => {
    const { rig, result, program } = await prepare({ key: ({ name }) => name });
    assert.deepEqual([result.codes, rig.calls], [["still-in-use"], []]);
    assert.deepEqual((await rig.up(program(1))).actions, ["same machine", "same wall"]);
  });

  test("keeps the old object if the new one cannot be made", async () => {
    const { rig, result, program } = await prepare({
      create: (plain, { zone }) => (zone === 2 ? assert.fail("taken") : plain()),
    });
    assert.equal(result.outcome, "failed");
    assert.deepEqual((await rig.up(program(1))).actions, ["same machine", "same wall"]);
  });
});

test("a removed resource that reaches a replacement indirectly, and cannot go first, is warned of at plan", async () => {
  const rig = new Rig();
  const Thing = rig.type("Thing");
  const program = (zone) => () => {
    const base = new Thing("base", { zone });
    const middle = new Thing("middle", { uses: base.id });
    new Thing("top", { uses: zone === 1 ? new Thing("removed", { uses: middle.id }).id : base.id });
  };
  await rig.up(program(1));
  assert.deepEqual((await rig.run("preview", program(2))).codes, ["deleted-before-user"]);
});
