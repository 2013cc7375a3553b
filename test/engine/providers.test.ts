import assert from "node:assert/strict";
import { test } from "node:test";
import { expand } from "../../src/index.ts";
import { Rig } from "./rig.ts";

function prepare() {
  const rig = new Rig();
  const Thing = rig.type("Thing", { linger: 1000 });
  const through =
    (config, name = "p", options?) =>
    () => {
      new Thing("a", {}, { provider: new rig.Provider(name, config, options) });
    };
  return { rig, Thing, through };
}

test("a delete uses today's token wherever the program or the config gives one", async () => {
  const { rig, Thing, through } = prepare();
  await rig.up(through({ token: "t1" }));
  rig.validTokens.delete("t1");
  await rig.up(() => void new rig.Provider("p", { token: "t2" }));
  assert.deepEqual(rig.live, []);

  rig.config.set("cloud:token", { value: "t2", secret: true });
  await rig.up(() => void new Thing("b", {}));
  rig.validTokens = new Set(["t3"]);
  rig.config.set("cloud:token", { value: "t3", secret: true });
  const { ok, codes } = await rig.run("destroy", () => assert.fail("the program is broken"));
  assert.deepEqual([ok, codes, rig.live], [true, ["program-failed"], []]);
});

test("when only yesterday's token is left, the record is kept and the provider to restore is named", async () => {
  const { rig, through } = prepare();
  await rig.up(through({ token: "t1" }));
  rig.validTokens.delete("t1");
  const { outcome, diagnostics, actions } = await rig.run("up", () => {});
  assert.deepEqual([outcome, actions, rig.records.length], ["could-not-ask", ["held a"], 1]);
  assert.match(diagnostics[0].next.text, /stored config of cloud.Provider:p is left: declare that provider again/);
});

test("what cannot be asked is held with its dependents and what it uses, and the rest goes on", async () => {
  const { rig, Thing } = prepare();
  const program = (edited) => () => {
    const used = edited ? undefined : new Thing("used", {});
    const far = new Thing("far", { uses: used?.id }, { provider: new rig.Provider("p", { token: "t1" }) });
    new Thing("user", { edited, on: far.id });
    new Thing("apart", { edited });
  };
  await rig.up(program(false));
  rig.validTokens.delete("t1");
  const { outcome, actions } = await rig.run("up", program(true));
  assert.deepEqual([outcome, actions], ["could-not-ask", ["held far", "held used", "held user", "update apart"]]);
  assert.deepEqual(rig.only("update", "delete"), ["update apart"]);
});

test("renaming a provider changes state alone", async () => {
  const { rig, through } = prepare();
  await rig.up(through({ account: "x" }));
  for (const program of [through({ account: "x" }, "q", { aliases: ["p"] }), through({ account: "x" }, "r")]) {
    assert.deepEqual([(await rig.up(program)).actions, rig.calls], [["same a"], []]);
  }
  assert.deepEqual(
    rig.store
      .current()
      .filter(({ kind }) => kind === "provider")
      .map(({ address }) => address),
    ["cloud.Provider:r"],
  );
});

test("a provider that points elsewhere is refused, by every command, until it is rebound", async () => {
  const { rig, through } = prepare();
  await rig.up(through({ account: "x" }));
  for (const command of ["up", "refresh", "destroy"]) {
    const { codes } = await rig.run(command, through({ account: "y" }));
    assert.deepEqual([codes, rig.calls, rig.records.length], [["provider-identity-changed"], [], 1]);
  }
  await rig.up(through({ account: "y" }), { rebind: ["p"] });
  assert.deepEqual(
    [rig.calls, (await rig.up(through({ account: "y" }))).actions],
    [["create a", "ready a"], ["same a"]],
  );
});

test("a replaced cluster's contents are deleted through the old one first, those of a deferred scope too", async () => {
  const { rig, Thing } = prepare();
  const program = (zone) => () => {
    const cluster = new Thing("cluster", { zone });
    const provider = new rig.Provider("p", { account: cluster.id });
    new Thing("app", {}, { provider });
    expand("chart", cluster.id, () => void new Thing("pod", {}, { provider }));
  };
  await rig.up(program(1));
  const { actions, counts } = await rig.up(program(2));
  assert.deepEqual(actions, ["deferred chart", "replace app", "replace cluster", "replace pod"]);
  assert.deepEqual(rig.only("gone", "create").slice(2, 4), ["gone cluster", "create cluster"]);
  assert.deepEqual([counts.replace, rig.live.length], [3, 3]);
});

test("a cluster that is gone takes its contents along, even if that comes out only in a later run", async () => {
  const { rig, Thing } = prepare();
  const Inside = rig.type("Inside", {
    observe: (plain, _, { client }) =>
      rig.live.includes(client.account) ? plain() : assert.fail("connection refused"),
  });
  const program = (size) => () => {
    const provider = new rig.Provider("p", { account: new Thing("cluster", { size }).id });
    new Inside("app", {}, { provider });
  };
  await rig.up(program(1));
  await rig.run("up", program(2), { approve: () => void rig.objects.clear() });
  assert.equal((await rig.up(program(2))).step("app").gone, true);
  assert.equal(rig.live.length, 2);
});

test("a secret input is masked although its provider cannot be configured yet", async () => {
  const { rig, Thing } = prepare();
  const Login = rig.type("Login", { secrets: ["password"] });
  const { step } = await rig.run("preview", () => {
    const provider = new rig.Provider("p", { account: new Thing("cluster", {}).id });
    new Login("admin", { user: "root", password: "hunter22" }, { provider });
  });
  assert.deepEqual(
    step("admin").changes.map(({ after }) => after),
    ["root", { $secret: true }],
  );
});

test("replacing where a provider's token comes from replaces nothing under it", async () => {
  const { rig, Thing } = prepare();
  const program = (zone) => () => {
    const token = new Thing("key", { zone }).id.apply(() => `t${zone}`);
    new Thing("a", {}, { provider: new rig.Provider("p", { token }) });
  };
  await rig.up(program(1));
  assert.deepEqual((await rig.up(program(2))).actions, ["replace key", "same a"]);
});
