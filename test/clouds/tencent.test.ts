import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { getClusterInstances } from "../../src/providers/tencent/index.ts";
import { Scenario, whenDone } from "./scenario.ts";
import { configFor, tencentScenario } from "./tencent-scenario.ts";

const CLUSTER = "tencent.Cluster:cluster";
const POOL = "tencent.NodePool:pool";
const WRITES = /^(Create|Modify|Update|Delete|Enable|Disable)/;

describe("Tencent TKE", { concurrency: true }, () => {
  test("a pool is done when its nodes run, on create and on resize, and deleted when its machines are gone", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t, { listingsWithOrphans: 2 });
    const created = await stack.run("up");
    assert.equal(created.outputs.running, 3);
    assert.match(created.progress, /^0\/3 nodes ready$[\s\S]*^2\/3 nodes ready$/m);

    // Both sizes lie outside the bounds that were in force before.
    for (const group of [
      { MinSize: 6, MaxSize: 8, DesiredCapacity: 6 },
      { MinSize: 1, MaxSize: 2, DesiredCapacity: 2 },
    ]) {
      wanted.group = group;
      const { changes, outputs } = await stack.run("up");
      assert.deepEqual([changes, outputs.running], [[`update ${POOL}`], group.DesiredCapacity]);
      await stack.assertSettled();
    }

    const machinesWhenDone = [];
    const look = whenDone("pool", () => machinesWhenDone.push(cloud.machines().length + cloud.loose.size));
    assert.match((await stack.run("destroy", look)).progress, /2 machines remain/);
    assert.deepEqual([machinesWhenDone, cloud.clusters.size], [[0], 0]);
  });

  test("an empty pool is ready, and deleting it asks about nobody else's machines", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { DesiredCapacity: 0 };
    assert.equal((await stack.run("up")).outputs.running, 0);
    await stack.run("destroy");
    assert.equal(cloud.count(/^DescribeInstances/), 0);
  });

  test("kept machines are not waited for; one added by hand is not counted, and is reported", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    Object.assign(wanted, { pool: { KeepInstance: true }, group: { DesiredCapacity: 1 } });
    await stack.run("up");
    cloud.pools()[0].addMachine(true);
    const byHand = cloud.machines()[1].InstanceId;
    wanted.group.DesiredCapacity = 2;
    assert.equal((await stack.run("up")).outputs.running, 3);
    assert.match((await stack.run("destroy")).said, new RegExp(`Machines outlive the pool: ${byHand}\n`));
    assert.equal(cloud.loose.size, 3);
  });

  test("a cluster is updated and upgraded in place, never downgraded, and obeys deletion protection", async (t) => {
    const { stack, wanted, cluster } = await tencentScenario(t);
    wanted.pool = null;
    await stack.run("up");
    const changes = {
      ClusterName: "生产",
      ClusterDescription: "new",
      ClusterVersion: "1.32.2",
      DeletionProtection: true,
    };
    wanted.cluster = { ...changes, Tags: [{ Key: "team", Value: "web" }], MaxNodePodNum: 256 };
    assert.deepEqual((await stack.run("up")).changes, [`update ${CLUSTER}`]);
    assert.deepEqual(cluster().record, { ...cluster().record, ...changes, ClusterStatus: "Running" });
    await stack.assertSettled();
    await stack.refused("destroy", /ClusterInDeletionProtection/);

    wanted.cluster = { ClusterVersion: "1.4.0" };
    await stack.refused("preview", /cannot downgrade/);
  });

  test("a new instance type replaces the pool, and a new network the cluster with its pool", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { DesiredCapacity: 1 };
    await stack.run("up");
    wanted.pool = { LaunchConfigurePara: { InstanceType: "S5.LARGE8", LoginSettings: { Password: "correct-horse" } } };
    const replaced = await stack.run("up");
    assert.deepEqual(replaced.changes, [`replace ${POOL}`]);
    assert.ok(!JSON.stringify(replaced.events).includes("correct-horse"));
    wanted.cluster = { ClusterCIDR: "172.20.0.0/16" };
    assert.deepEqual((await stack.run("up")).changes, [`replace ${CLUSTER}`, `replace ${POOL}`]);
    assert.deepEqual([cloud.clusters.size, cloud.machines().length, cloud.loose.size], [1, 1, 0]);
  });

  test("a cluster gets a runtime that its version supports, and writing that down replaces nothing", async (t) => {
    const { cloud, stack, wanted, cluster } = await tencentScenario(t);
    Object.assign(wanted, { pool: null, cluster: { ContainerRuntime: "docker" } });
    await stack.refused("up", /1\.30\.0 cannot run on docker/);
    assert.equal(cloud.count(WRITES), 0);

    wanted.cluster = {};
    await stack.run("up");
    assert.equal(cluster().record.ContainerRuntime, "containerd");
    wanted.cluster = { ContainerRuntime: "containerd" };
    assert.deepEqual((await stack.run("up")).changes, [`update ${CLUSTER}`]);

    await stack.run("destroy");
    wanted.cluster = { ClusterVersion: "1.22.5" };
    await stack.run("up");
    assert.equal(cluster().record.ContainerRuntime, "docker");
    wanted.cluster = { ClusterVersion: "1.22.5", ContainerRuntime: "containerd" };
    assert.deepEqual((await stack.run("up")).changes, [`replace ${CLUSTER}`]);
    assert.equal(cluster().record.ContainerRuntime, "containerd");
  });

  test("a CiliumOverlay cluster needs a subnet, and is made in it", async (t) => {
    const { stack, wanted, cluster } = await tencentScenario(t);
    Object.assign(wanted, { pool: null, cluster: { NetworkType: "CiliumOverlay" } });
    await stack.refused("preview", /needs "SubnetId"/);
    wanted.cluster.SubnetId = "subnet-1";
    await stack.run("up");
    assert.equal(cluster().record.ClusterNetworkSettings.SubnetId, "subnet-1");
    await stack.assertSettled();
    wanted.cluster.SubnetId = "subnet-2";
    assert.deepEqual((await stack.run("preview")).changes, [`replace ${CLUSTER}`]);
  });

  test("a custom image is told from the system that it is built on", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    const image = "img-0custom0";
    Object.assign(wanted, {
      cluster: { ClusterOs: image },
      pool: { NodePoolOs: image },
      group: { DesiredCapacity: 1 },
    });
    await stack.run("up");
    await stack.assertSettled();
    const { record } = cloud.pools()[0];
    assert.equal(record.ImageId, image);

    wanted.pool = { NodePoolOs: record.NodePoolOs };
    assert.deepEqual((await stack.run("up")).changes, [`update ${POOL}`]);
    assert.equal(record.ImageId, "");
    wanted.cluster = { ClusterOs: record.NodePoolOs };
    assert.ok((await stack.run("preview")).changes.includes(`replace ${CLUSTER}`));
  });

  test("security groups are changed in place, whether the console or the program moved them", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    const use = (...SecurityGroupIds) => ({ LaunchConfigurePara: { InstanceType: "S5.MEDIUM4", SecurityGroupIds } });
    Object.assign(wanted, { pool: use("sg-1"), group: { DesiredCapacity: 1 } });
    await stack.run("up");
    const [{ launch }] = cloud.pools();
    const machines = structuredClone(cloud.machines());
    launch.SecurityGroupIds.push("sg-console");
    assert.deepEqual((await stack.run("up")).changes, [`update ${POOL}`]);
    assert.deepEqual([launch.SecurityGroupIds, cloud.machines()], [["sg-1"], machines]);

    // Widening the bounds starts the update a second time.
    Object.assign(wanted, { pool: use("sg-2", "sg-1"), group: { MaxSize: 6, DesiredCapacity: 6 } });
    const { diagnostics } = await stack.run("up");
    assert.deepEqual([launch.SecurityGroupIds, cloud.count(/ModifyLaunch/)], [["sg-2", "sg-1"], 2]);
    assert.deepEqual(
      diagnostics.map(({ code }) => code),
      ["new-machines-only"],
    );
    await stack.assertSettled();

    wanted.pool = use();
    assert.deepEqual((await stack.run("preview")).changes, [`replace ${POOL}`]);
  });

  test("drift is shown and put right, but an autoscaled size and the order of labels are not drift", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    const Labels = ["a", "b"].map((Name) => ({ Name, Value: "yes" }));
    Object.assign(wanted, { pool: { Labels, EnableAutoscale: true }, group: { DesiredCapacity: 1 } });
    await stack.run("up");
    const { record } = cloud.pools()[0];
    record.DesiredNodesNum = 2;
    record.Labels.reverse();
    await stack.assertSettled();

    record.Labels = [];
    const mended = await stack.run("up");
    assert.deepEqual(mended.step(POOL).drift[0].path, ["Labels"]);
    assert.deepEqual([record.Labels, mended.outputs.running], [Labels, 2]);

    wanted.pool = {};
    assert.equal((await stack.run("up")).outputs.running, 1);
    assert.deepEqual([record.Labels, record.AutoscalingGroupStatus], [[], "disabled"]);
  });

  test("an endpoint waits for a node, and keeps its secret kubeconfig through an update", async (t) => {
    const { stack, wanted, cluster } = await tencentScenario(t);
    wanted.endpoint = {};
    const created = await stack.run("up");
    assert.match(created.progress, /to have a running node/);
    assert.deepEqual(created.outputs.kubeconfig, { $secret: true });
    const before = await stack.outputs();

    wanted.endpoint = { SecurityGroup: "sg-2" };
    assert.deepEqual((await stack.run("up")).changes, ["update tencent.ClusterEndpoint:public"]);
    assert.deepEqual([cluster().endpoints.get(true).SecurityGroup, await stack.outputs()], ["sg-2", before]);
    wanted.endpoint = null;
    await stack.run("up");
    assert.equal(cluster().endpoints.size, 0);
  });

  test("a cluster, a pool and an endpoint are imported without a write", async (t) => {
    const { cloud, stack, wanted, cluster } = await tencentScenario(t);
    Object.assign(wanted, { endpoint: {}, group: { DesiredCapacity: 1 } });
    await stack.run("up");
    const other = new Scenario(configFor(cloud));
    other.program = stack.program;
    const { id } = cluster();
    wanted.options = { cluster: { import: id }, pool: { import: `${id}/${cloud.pools()[0].id}` } };
    await other.refused("preview", /is already open/);

    wanted.options.endpoint = { import: `${id}/extranet` };
    cloud.calls.length = 0;
    await other.run("up");
    assert.match((await other.outputs()).kubeconfig, /127\.0\.0\.1/);
    await other.assertSettled();
    assert.equal(cloud.count(WRITES), 0);
  });

  test("an optional lookup gives undefined for a cluster that is absent, not for a refusal", async (t) => {
    const { cloud } = await tencentScenario(t);
    const reader = new Scenario(configFor(cloud));
    const lookUp = (optional: boolean) => () => ({
      absent: getClusterInstances({ ClusterId: "cls-none" }, { optional }).apply((found) => found === undefined),
    });
    reader.program = lookUp(false);
    await reader.refused("preview", /ClusterNotFound/);
    reader.program = lookUp(true);
    assert.equal((await reader.run("preview")).outputs.absent, true);
    reader.config["tencent:secretKey"] = { secret: "not the key" };
    await reader.refused("preview", /AuthFailure/);
  });

  test("another region is not taken for an empty one", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { DesiredCapacity: 1 };
    await stack.run("up");
    stack.config = configFor(cloud, "ap-singapore");
    await stack.refused("up", /ap-guangzhou/);
    assert.equal(cloud.clusters.size, 1);
  });
});
