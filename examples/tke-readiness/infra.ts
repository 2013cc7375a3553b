import { config } from "settle-iac";
import * as tencent from "settle-iac/tencent";

const VpcId = config.get("vpc") ?? "vpc-example";

const cluster = new tencent.Cluster("cluster", {
  ClusterName: "demo",
  ClusterVersion: "1.32.2",
  VpcId,
  ClusterCIDR: "172.16.0.0/16",
});

const pool = new tencent.NodePool("pool", {
  ClusterId: cluster.id,
  Name: "workers",
  AutoScalingGroupPara: {
    MinSize: 1,
    MaxSize: 10,
    DesiredCapacity: Number(config.get("size") ?? 3),
    VpcId,
    SubnetIds: [config.get("subnet") ?? "subnet-example"],
  },
  LaunchConfigurePara: { InstanceType: "S5.MEDIUM4", SecurityGroupIds: [config.get("securityGroup") ?? "sg-example"] },
});

const { InstanceSet } = tencent.getClusterInstances({ ClusterId: cluster.id, NodePoolId: pool.id });

export const nodes = InstanceSet.apply((all) => all.map((node) => `${node.LanIP} ${node.InstanceState}`).sort());
