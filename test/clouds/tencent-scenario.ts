import * as tencent from "../../src/providers/tencent/index.ts";
import { startTencent, TENCENT_KEYS } from "../simulators/tencent/index.ts";
import { Scenario } from "./scenario.ts";

export function configFor({ url }, region = "ap-guangzhou") {
  return {
    "tencent:endpoint": url,
    "tencent:region": region,
    "tencent:secretId": TENCENT_KEYS.secretId,
    "tencent:secretKey": { secret: TENCENT_KEYS.secretKey },
  };
}

/** A cluster, a pool of three and a lookup of its nodes. A test changes `wanted`; null leaves a resource out. */
export async function tencentScenario(t, faults = {}) {
  const cloud = await startTencent({ faults });
  t.after(cloud.close);
  const stack = new Scenario(configFor(cloud));
  const wanted = { cluster: {}, pool: {}, group: {}, endpoint: null, options: {} };
  stack.program = () => {
    const { id: ClusterId } = new tencent.Cluster(
      "cluster",
      {
        ClusterName: "demo",
        ClusterVersion: "1.30.0",
        VpcId: "vpc-1",
        ClusterCIDR: "172.16.0.0/16",
        ...wanted.cluster,
      },
      wanted.options.cluster,
    );
    if (!wanted.pool) return {};
    const group = { MinSize: 0, MaxSize: 5, DesiredCapacity: 3, VpcId: "vpc-1", SubnetIds: ["subnet-1"] };
    const pool = new tencent.NodePool(
      "pool",
      {
        ClusterId,
        Name: "pool",
        AutoScalingGroupPara: { ...group, ...wanted.group },
        LaunchConfigurePara: { InstanceType: "S5.MEDIUM4" },
        ...wanted.pool,
      },
      wanted.options.pool,
    );
    const access = { ClusterId, IsExtranet: true, SecurityGroup: "sg-1", ...wanted.endpoint };
    const endpoint = wanted.endpoint && new tencent.ClusterEndpoint("public", access, wanted.options.endpoint);
    const { InstanceSet } = tencent.getClusterInstances({ ClusterId, NodePoolId: pool.id });
    return {
      running: InstanceSet.apply((nodes) => nodes.filter((node) => node.InstanceState === "running").length),
      kubeconfig: endpoint ? endpoint.Kubeconfig : null,
    };
  };
  return { cloud, stack, wanted, cluster: () => [...cloud.clusters.values()][0] };
}
