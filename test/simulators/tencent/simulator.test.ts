// Proves the simulator with Tencent's own SDK.
import assert from "node:assert/strict";
import { Agent } from "node:http";
import { describe, test } from "node:test";
import { CommonClient } from "tencentcloud-sdk-nodejs-common";
import { tke } from "tencentcloud-sdk-nodejs-tke";
import { startTencent, TENCENT_KEYS } from "./index.ts";

async function connect(t, credential = TENCENT_KEYS) {
  const cloud = await startTencent();
  t.after(cloud.close);
  // Without an agent of its own, the SDK sends even loopback calls to `http_proxy`.
  const httpProfile = { endpoint: new URL(cloud.url).host, protocol: "http://", agent: new Agent() };
  const config = { credential, region: "ap-guangzhou", profile: { httpProfile } };
  return { api: new tke.v20180525.Client(config), cvm: new CommonClient(httpProfile.endpoint, "2017-03-12", config) };
}

async function createPool(api, size) {
  const { ClusterId } = await api.CreateCluster({
    ClusterType: "MANAGED_CLUSTER",
    ClusterCIDRSettings: { ClusterCIDR: "172.16.0.0/16" },
    ClusterBasicSettings: { VpcId: "vpc-1", ClusterName: "集群" },
  });
  while ((await api.DescribeClusters({ ClusterIds: [ClusterId] })).Clusters[0].ClusterStatus !== "Running");
  const { NodePoolId } = await api.CreateClusterNodePool({
    ClusterId,
    AutoScalingGroupPara: JSON.stringify({ MinSize: 0, MaxSize: 50, DesiredCapacity: size }),
    LaunchConfigurePara: JSON.stringify({ InstanceType: "S5.MEDIUM4" }),
    InstanceAdvancedSettings: {},
    EnableAutoscale: false,
  });
  return { ClusterId, NodePoolId };
}

describe("the TKE simulator, called by Tencent's SDK", { concurrency: true }, () => {
  test("gives a client that trusts `normal` a pool with no nodes", async (t) => {
    const { api } = await connect(t);
    const pool = await createPool(api, 3);
    while ((await api.DescribeClusterNodePoolDetail(pool)).NodePool.LifeState !== "normal");
    assert.equal((await api.DescribeClusterInstances({ ClusterId: pool.ClusterId })).TotalCount, 0);
  });

  test("pages machines by 20, and keeps them after their pool is gone", async (t) => {
    const { api, cvm } = await connect(t);
    const pool = await createPool(api, 25);
    const { ClusterId, NodePoolId } = pool;
    while ((await api.DescribeClusterNodePoolDetail(pool)).NodePool.NodeCountSummary.AutoscalingAdded.Normal < 25);
    const first = await api.DescribeClusterInstances({ ClusterId });
    assert.deepEqual([first.TotalCount, first.InstanceSet.length], [25, 20]);
    assert.equal((await api.DescribeClusterInstances({ ClusterId, Offset: 20 })).InstanceSet.length, 5);

    await api.DeleteClusterNodePool({ ClusterId, NodePoolIds: [NodePoolId], KeepInstance: false });
    await assert.rejects(api.DescribeClusterNodePoolDetail(pool), { code: "FailedOperation.NodePoolQueryFailed" });
    assert.equal((await cvm.request("DescribeInstances", {})).TotalCount, 25);
    assert.equal((await cvm.request("DescribeInstances", {})).TotalCount, 0);
  });

  test("refuses a wrong key", async (t) => {
    const { api } = await connect(t, { ...TENCENT_KEYS, secretKey: "wrong" });
    await assert.rejects(api.DescribeClusters({}), { code: "AuthFailure.SignatureFailure" });
  });
});
