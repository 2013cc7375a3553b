import assert from "node:assert/strict";
import { describe, test } from "node:test";
import * as ovh from "../../src/providers/ovh/index.ts";
import { OVH_KEYS, startOvh } from "../simulators/ovh/index.ts";
import { configFor, ovhScenario, serviceName } from "./ovh-scenario.ts";
import { Scenario } from "./scenario.ts";

const CLUSTER = "ovh.Kube:cluster";
const POOL = "ovh.KubeNodePool:pool";

describe("OVHcloud", { concurrency: true }, () => {
  test("a lookup of nodes waits for the cluster and the pool, and only while they change", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    const first = await stack.run("preview");
    assert.equal(cloud.count(/node|POST/), 0);
    assert.equal(first.step("getKubeNodePoolNodes").action, "deferred");
    assert.deepEqual(first.step("getKubeNodePoolNodes").waitingFor.toSorted(), [CLUSTER, POOL]);

    const up = await stack.run("up");
    assert.deepEqual(up.outputs, { nodes: ["READY", "READY"], kubeconfig: { $secret: true } });
    const [, key] = /client-key-data: "(.*?)"/.exec((await stack.outputs()).kubeconfig);
    for (const secret of [key, OVH_KEYS.applicationSecret]) {
      assert.deepEqual(stack.project.filesHolding(secret), []);
      assert.ok(!JSON.stringify(up.events).includes(secret));
    }

    const second = await stack.run("preview");
    assert.equal(second.step("getKubeNodePoolNodes").action, "read");
    assert.equal(second.plan.pending, false);
    await stack.run("destroy");
    assert.equal(cloud.clusters.size, 0);
  });

  test("the lookup also waits for a pool that is new, or resized, in a cluster that exists", async (t) => {
    const { stack, wanted } = await ovhScenario(t);
    wanted.pool = null;
    await stack.run("up");
    for (const desiredNodes of [2, 3, 0]) {
      wanted.pool = { desiredNodes };
      const { step, outputs } = await stack.run("up");
      assert.deepEqual(step("getKubeNodePoolNodes").waitingFor, [POOL]);
      assert.deepEqual(outputs.nodes, Array(desiredNodes).fill("READY"));
    }
  });

  test("one run renames, reconfigures and upgrades a cluster, and keeps its kubeconfig", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t);
    Object.assign(wanted, { cluster: { version: "1.33", privateNetworkId: "net" }, pool: null });
    const before = await stack.run("up").then(() => stack.outputs());
    const changes = {
      name: "renamed",
      version: "1.34",
      updatePolicy: "NEVER_UPDATE",
      privateNetworkConfiguration: { defaultVrackGateway: "10.0.0.1", privateNetworkRoutingAsDefault: true },
      customization: { kubeProxy: { iptables: { minSyncPeriod: "PT0S" } } },
    };
    Object.assign(wanted.cluster, changes, { kubeProxyMode: "iptables" });
    const up = await stack.run("up");
    assert.deepEqual(up.changes, [`update ${CLUSTER}`]);
    assert.deepEqual(up.plan.outputs, []);
    assert.deepEqual(cluster().settings, { ...cluster().settings, ...changes });
    assert.equal(cloud.count(/POST .*update$/), 1);
    assert.deepEqual(await stack.outputs(), before);

    cluster().settings.customization.kubeProxy.iptables.minSyncPeriod = "P0D";
    await stack.assertSettled();
  });

  test("what the cloud cannot do is refused at plan", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    Object.assign(wanted, { cluster: { version: "1.33" }, pool: null });
    await stack.run("up");
    cloud.calls.length = 0;
    for (const [cluster, pool, why] of [
      [{ version: "1.35" }, null, /runs 1\.33, and cannot go from there to 1\.35/],
      [{ version: "1.32" }, null, /never downgrades/],
      [{ version: "1.33.2" }, null, /must be a minor version/],
      [{ plan: "standard" }, null, /from the free plan to the standard plan/],
      [{}, { desiredNodes: 9 }, /maxNodes \(5\) is below desiredNodes \(9\)/],
      [{}, { name: "a_b" }, /underscore/],
      [{}, { desiredNode: 1 }, /Did you mean "desiredNodes"/],
    ]) {
      Object.assign(wanted, { cluster, pool });
      await stack.refused("up", why);
    }
    assert.equal(cloud.count(/^(POST|PUT|DELETE)/), 0);
  });

  test("a new flavor replaces the pool, and a new region the cluster with its pool", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    wanted.pool = { desiredNodes: 1 };
    await stack.run("up");
    wanted.pool.flavorName = "b3-8";
    assert.deepEqual((await stack.run("up")).changes, [`replace ${POOL}`]);
    wanted.cluster = { region: "SBG5" };
    assert.deepEqual((await stack.run("up")).changes, [`replace ${CLUSTER}`, `replace ${POOL}`]);
    const left = cloud.pools().map(({ cluster, settings }) => [cluster.settings.region, settings.flavor]);
    assert.deepEqual([cloud.clusters.size, left], [1, [["SBG5", "b3-8"]]]);
  });

  test("drift is shown and put right", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    const taints = [{ key: "gpu", effect: "NoSchedule" }];
    wanted.pool = { template: { metadata: { labels: { tier: "web" } }, spec: { taints } } };
    await stack.run("up");
    await stack.assertSettled();

    const { settings } = cloud.pools()[0];
    settings.desiredNodes = 1;
    settings.template.metadata.labels.stray = "yes";
    const drifted = (await stack.run("up")).step(POOL).drift.map(({ path }) => path.join("."));
    assert.deepEqual(drifted.sort(), ["desiredNodes", "template.metadata.labels.stray"]);
    assert.deepEqual([cloud.nodes().length, settings.template.metadata.labels], [2, { tier: "web" }]);

    wanted.pool = {};
    await stack.run("up");
    assert.deepEqual(settings.template.spec.taints, []);
  });

  test("a size that the autoscaler chose is not drift, and other updates leave it alone", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    wanted.pool = { autoscale: true, desiredNodes: 1 };
    await stack.run("up");
    cloud.pools()[0].settings.desiredNodes = 3;
    await stack.assertSettled();
    wanted.pool.maxNodes = 4;
    assert.equal((await stack.run("up")).outputs.nodes.length, 3);
  });

  test("a name that is taken is refused, and the error says how to import", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t);
    await stack.run("up");
    const other = new Scenario(configFor(cloud));
    other.program = stack.program;
    const importId = async () => /import: "(.*?)"/.exec((await other.refused("up", /already exists/)).said)[1];
    wanted.clusterOptions = { import: await importId() };
    wanted.poolOptions = { import: await importId() };
    assert.equal(wanted.poolOptions.import, `${serviceName}/${cluster().id}/${cloud.pools()[0].id}`);

    cloud.calls.length = 0;
    await other.run("up");
    assert.match((await other.outputs()).kubeconfig, /kind: Config/);
    await other.assertSettled();
    assert.equal(cloud.count(/^(PUT|DELETE)|POST .*(kube|nodepool)$/), 0);
  });

  test("lookups find a cluster and a pool, read every page, and suggest a near name", async (t) => {
    const { cloud, stack, cluster } = await ovhScenario(t, { pageSize: 1 });
    assert.equal((await stack.run("up")).outputs.nodes.length, 2);
    const reader = new Scenario(configFor(cloud));
    const ref = { serviceName, kubeId: cluster().id };
    reader.program = () => {
      const { version, kubeconfig } = ovh.getKube(ref);
      return { version, kubeconfig, flavor: ovh.getKubeNodePool({ ...ref, name: "pool" }).flavor };
    };
    assert.deepEqual((await reader.run("up")).outputs, {
      version: "1.34",
      kubeconfig: { $secret: true },
      flavor: "d2-4",
    });
    reader.program = () => ({ pool: ovh.getKubeNodePool({ ...ref, name: "pol" }) });
    await reader.refused("preview", /Did you mean "pool"/);
  });

  test("an optional lookup gives undefined for a cluster or pool that is absent, not for an unseen project", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t);
    wanted.pool = null;
    await stack.run("up");
    const reader = new Scenario(configFor(cloud));
    const optional = { optional: true };
    const [present, absent] = [cluster().id, "none"].map((kubeId) => ({ serviceName, kubeId }));
    reader.program = () => ({
      found: [
        ovh.getKube(present, optional).apply((found) => found?.version),
        ovh.getKube(absent, optional),
        ovh.getKubeNodePool({ ...present, name: "none" }, optional),
        ovh.getKubeNodePool({ ...absent, name: "pool" }, optional),
        ovh.getKubeNodePoolNodes({ ...present, name: "none" }, optional),
      ].map((lookup) => lookup.apply((found) => found !== undefined)),
    });
    await reader.run("up");
    assert.deepEqual((await reader.outputs()).found, [true, false, false, false, false]);
    reader.program = () => ({ cluster: ovh.getKube({ ...present, serviceName: "unseen" }, optional) });
    await reader.refused("preview", /no project unseen/);
  });

  test("another account is not taken for an empty one", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    wanted.pool = null;
    await stack.run("up");
    const elsewhere = await startOvh({ account: "zz99999-ovh" });
    t.after(elsewhere.close);
    stack.config = configFor(elsewhere);
    await stack.refused("up", /ab12345-ovh[\s\S]*zz99999-ovh|zz99999-ovh[\s\S]*ab12345-ovh/);
    assert.deepEqual([cloud.clusters.size, elsewhere.clusters.size], [1, 0]);
  });
});
