import { SettleError } from "../../model/diagnostic.ts";
import { RetryableError } from "../../model/errors.ts";
import { differences, parseImportId } from "../kit/live-inputs.ts";
import { checkSizes, clamp } from "../kit/pool-size.ts";
import { listInstances, listPools, retagged, tagged, tokenFilter, tokenIn } from "./api.ts";
import { Refusal } from "./errors.ts";
import { idsOf, observePool, readPool, settingsOf, warnOfMachines } from "./pool-observation.ts";
import { tencent } from "./provider.ts";
import { markHistory, setSecurityGroups } from "./scaling.ts";
import type { NodePoolArgs, NodePoolOutputs } from "./tke-types.ts";

/** A pool of nodes. It is ready when its desired number of nodes run, and gone when its machines are. */
export const NodePool = tencent.resource<NodePoolArgs, NodePoolOutputs>({
  type: "tencent.NodePool",
  inputs: {
    ClusterId: "string",
    Name: "string",
    AutoScalingGroupPara: {
      fields: {
        MinSize: "integer",
        MaxSize: "integer",
        DesiredCapacity: "integer?",
        VpcId: "string",
        SubnetIds: "strings",
        RetryPolicy: { oneOf: ["IMMEDIATE_RETRY", "INCREMENTAL_INTERVALS", "NO_RETRY"], optional: true },
        MultiZoneSubnetPolicy: { oneOf: ["PRIORITY", "EQUALITY"], optional: true },
      },
    },
    LaunchConfigurePara: "object",
    InstanceAdvancedSettings: "object?",
    EnableAutoscale: "boolean?",
    NodePoolOs: "string?",
    Labels: "list?",
    Annotations: "list?",
    Taints: "list?",
    Tags: "list?",
    DeletionProtection: "boolean?",
    KeepInstance: "boolean?",
  },
  replaceOn: [
    "ClusterId",
    "AutoScalingGroupPara.VpcId",
    "AutoScalingGroupPara.SubnetIds",
    "AutoScalingGroupPara.RetryPolicy",
    "AutoScalingGroupPara.MultiZoneSubnetPolicy",
    "InstanceAdvancedSettings",
  ],
  replaces({ path: [input, setting] }, _, { LaunchConfigurePara }) {
    if (input !== "LaunchConfigurePara") return false;
    // Auto Scaling can change the list of security groups, but cannot empty it.
    const groups = LaunchConfigurePara.SecurityGroupIds;
    return setting !== "SecurityGroupIds" || !groups || groups.length === 0;
  },
  stable: ["AutoscalingGroupId", "LaunchConfigurationId"],
  secrets: ["LaunchConfigurePara.LoginSettings.Password"],
  // Not `containedBy` its cluster: a cluster's delete would overrule `KeepInstance`, and end before the machines do.
  readLag: "30s",

  check({ AutoScalingGroupPara }) {
    checkSizes(AutoScalingGroupPara, ["MinSize", "DesiredCapacity", "MaxSize"], ["AutoScalingGroupPara"]);
  },

  async create({ KeepInstance, ...inputs }, { client, token }) {
    const { NodePoolId } = await client.call<{ NodePoolId: string }>("tke", "CreateClusterNodePool", {
      ...inputs,
      AutoScalingGroupPara: JSON.stringify(inputs.AutoScalingGroupPara),
      LaunchConfigurePara: JSON.stringify(inputs.LaunchConfigurePara),
      InstanceAdvancedSettings: inputs.InstanceAdvancedSettings ?? {},
      EnableAutoscale: inputs.EnableAutoscale ?? false,
      Tags: tagged(inputs.Tags, token),
    });
    return { id: NodePoolId };
  },

  async find({ ClusterId }, { client, token, signal }) {
    const pools = await listPools(client, ClusterId, tokenFilter(token), signal);
    const id = pools.find((pool) => tokenIn(pool.Tags) === token)?.NodePoolId;
    return id ? { id } : undefined;
  },

  observe: (pool, context) => observePool(pool, context),

  // Works from what is live, since a pool that is busy with one step makes the engine start the update again.
  async update({ id: NodePoolId, inputs: before }, next, context) {
    const { client, signal } = context;
    const ids = { ClusterId: before.ClusterId, NodePoolId };
    const pool = await readPool(client, ids.ClusterId, NodePoolId, signal);
    if (!pool) throw new SettleError({ code: "not-found", summary: `The pool ${NodePoolId} no longer exists` });
    if (pool.LifeState !== "normal") throw new RetryableError(`the pool is ${pool.LifeState}`);
    if (pool.AutoscalingGroupId) await markHistory(client, pool.AutoscalingGroupId, signal);
    // Before any resize, so that the machines which it launches get the new groups.
    const groups = next.LaunchConfigurePara.SecurityGroupIds;
    if (groups && String(groups) !== String(before.LaunchConfigurePara.SecurityGroupIds)) {
      await setSecurityGroups(pool, groups, context);
    }

    const { MinSize, MaxSize, DesiredCapacity: asked } = next.AutoScalingGroupPara;
    const { MinNodesNum = MinSize, MaxNodesNum = MaxSize, DesiredNodesNum = 0 } = pool;
    const autoscalerDecides = next.EnableAutoscale && asked === before.AutoScalingGroupPara.DesiredCapacity;
    const size = (autoscalerDecides ? undefined : asked) ?? clamp(DesiredNodesNum, MinSize, MaxSize);
    // The size must lie within the bounds at every moment, and no one call sets both.
    if (size < MinNodesNum || size > MaxNodesNum) {
      const wide = { MinNodesNum: Math.min(MinNodesNum, MinSize), MaxNodesNum: Math.max(MaxNodesNum, MaxSize) };
      await client.tke("ModifyClusterNodePool", { ...ids, ...wide });
      throw new RetryableError("widening the pool's bounds first");
    }
    if (size !== DesiredNodesNum) {
      await client.tke("ModifyNodePoolDesiredCapacityAboutAsg", { ...ids, DesiredCapacity: size });
    }

    // These are cleared when the program stops giving them.
    const wanted = {
      Name: next.Name,
      EnableAutoscale: next.EnableAutoscale ?? (before.EnableAutoscale && false),
      DeletionProtection: next.DeletionProtection ?? (before.DeletionProtection && false),
      Labels: next.Labels ?? (before.Labels && []),
      Annotations: next.Annotations ?? (before.Annotations && []),
      Taints: next.Taints ?? (before.Taints && []),
      Tags: next.Tags ?? (before.Tags && []),
    };
    const differs = differences(settingsOf(pool, next), { ...wanted, NodePoolOs: next.NodePoolOs });
    const changes = {
      ...Object.fromEntries(Object.entries(wanted).filter(([name]) => differs(name as keyof typeof wanted))),
      ...(differs("Tags") && { Tags: retagged(next.Tags, pool.Tags) }),
      ...(differs("NodePoolOs") && { OsName: next.NodePoolOs }),
      ...((MinNodesNum !== MinSize || MaxNodesNum !== MaxSize) && { MinNodesNum: MinSize, MaxNodesNum: MaxSize }),
    };
    if (Object.keys(changes).length === 0) return;
    await client.tke("ModifyClusterNodePool", { ...ids, ...changes }).catch((error: unknown) => {
      const busyResizing = size !== DesiredNodesNum && error instanceof Refusal && error.apiCode === "OperationDenied";
      throw busyResizing ? new RetryableError(error.message) : error;
    });
  },

  async delete({ id, inputs: { ClusterId, KeepInstance } }, context) {
    const { client, signal } = context;
    const pool = await readPool(client, ClusterId, id, signal);
    if (!pool || pool.LifeState === "deleting") return;
    const filters = { "nodepool-id": id, "nodepool-instance-type": "MANUALLY_ADDED" };
    const byHand = await listInstances(client, ClusterId, filters, signal);
    await client.tke("DeleteClusterNodePool", { ClusterId, NodePoolIds: [id], KeepInstance: KeepInstance ?? false });
    if (byHand.length > 0) warnOfMachines(context, idsOf(byHand), "They were added to it by hand.");
  },

  async import(importId, declared, context) {
    const { ClusterId, NodePoolId: id } = parseImportId(importId, ["ClusterId", "NodePoolId"], declared);
    const object = { id, inputs: declared as NodePoolArgs, outputs: {} };
    const seen = await observePool(object, { ...context, purpose: "refresh", elapsed: 0 }, ClusterId);
    return seen.status === "gone" ? undefined : { id, inputs: seen.inputs, outputs: seen.outputs };
  },
});
