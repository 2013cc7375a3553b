// A pool's `LifeState` describes only its record. Whether it is ready, or gone, is a matter of its machines.
import type { ObserveContext } from "../../model/provider.ts";
import type { ClientContext, Existing, Observed, OperationContext } from "../kit/index.ts";
import { asDeclared, notYetApplied } from "../kit/live-inputs.ts";
import { nodesReady, remaining } from "../kit/pool-size.ts";
import { listInstances, listPools, type PoolReply, usersTags } from "./api.ts";
import type { TencentClient } from "./client.ts";
import { unlessClusterMissing } from "./errors.ts";
import { existingMachines, groupMachines, launchSettings, markHistory, scalingTrouble } from "./scaling.ts";
import type { ClusterInstance, NodePoolArgs, NodePoolOutputs } from "./tke-types.ts";

type Context = OperationContext & ClientContext<TencentClient> & Pick<ObserveContext, "purpose" | "elapsed">;
type Pool = Existing<NodePoolArgs, Partial<NodePoolOutputs>>;
type Seen = Observed<NodePoolArgs, NodePoolOutputs>;

export async function readPool(client: TencentClient, cluster: string, id: string, signal: AbortSignal) {
  const pools = await listPools(client, cluster, [{ Name: "NodePoolsId", Values: [id] }], signal);
  return pools.find(({ NodePoolId }) => NodePoolId === id);
}

export async function observePool(object: Pool, context: Context, cluster = object.inputs.ClusterId): Promise<Seen> {
  const { client, signal, purpose } = context;
  const { id, inputs: declared } = object;
  const pool = await readPool(client, cluster, id, signal);
  if (!pool || pool.LifeState === "deleting" || purpose === "gone")
    return observeLeaving(object, pool, context, cluster);
  const { AutoscalingGroupId, LaunchConfigurationId } = pool;
  if (!AutoscalingGroupId || !LaunchConfigurationId)
    return { status: "pending", detail: `the pool is ${pool.LifeState}` };

  const filters = { "nodepool-id": id, "nodepool-instance-type": "AUTOSCALING_ADDED" };
  const [nodes, launched, unechoed] = await Promise.all([
    listInstances(client, cluster, filters, signal),
    groupMachines(client, AutoscalingGroupId, signal),
    purpose === "refresh" ? launchSettings(client, AutoscalingGroupId, LaunchConfigurationId, signal) : undefined,
    purpose === "refresh" ? markHistory(client, AutoscalingGroupId, signal) : undefined,
  ]);
  const InstanceIds = union(launched, idsOf(nodes));
  const inputs = asDeclared<NodePoolArgs>(settingsOf(pool, declared, unechoed), declared);
  const seen = { inputs, outputs: { AutoscalingGroupId, LaunchConfigurationId, InstanceIds } };
  const unapplied = purpose === "ready" ? notYetApplied(inputs, declared) : undefined;
  if (unapplied) return { status: "pending", detail: unapplied, ...seen };

  const verdict = readiness(pool, nodes);
  if (verdict.status !== "pending" || InstanceIds.length >= (pool.DesiredNodesNum ?? 0)) return { ...verdict, ...seen };
  const retries = declared.AutoScalingGroupPara?.RetryPolicy !== "NO_RETRY";
  const trouble = await scalingTrouble(client, AutoscalingGroupId, { retries, elapsed: context.elapsed, signal });
  if (!trouble) return { ...verdict, ...seen };
  const detail = `${verdict.detail}; scaling out failed: ${trouble.reason}`;
  return { status: trouble.final ? "failed" : "pending", detail, ...seen };
}

/** `nodes` are those that the pool launched: machines added by hand do not count towards its size. */
function readiness(pool: PoolReply, nodes: readonly ClusterInstance[]) {
  const wanted = pool.DesiredNodesNum ?? 0;
  const running = nodes.filter((node) => node.InstanceState === "running").length;
  const progress = nodesReady(running, wanted);
  // `FailedReason` also has text while a node is starting. A pool that has to shrink may drop the node that failed.
  const broken = nodes.length <= wanted && nodes.find((node) => node.InstanceState === "failed");
  if (broken) {
    return { status: "failed", detail: `${progress}; ${broken.InstanceId} failed: ${broken.FailedReason}` } as const;
  }
  const { Normal = 0, Total = 0 } = pool.NodeCountSummary?.AutoscalingAdded ?? {};
  if (pool.LifeState !== "normal") return { status: "pending", detail: `${progress} (${pool.LifeState})` } as const;
  const complete = [running, nodes.length, Normal, Total].every((count) => count === wanted);
  return complete ? ({ status: "ready" } as const) : ({ status: "pending", detail: progress } as const);
}

/** Nothing links a deleted pool to its machines, so their ids are kept in the pool's outputs until they are gone. */
async function observeLeaving(
  object: Pool,
  pool: PoolReply | undefined,
  context: Context,
  cluster: string,
): Promise<Seen> {
  const { client, signal } = context;
  const group = pool?.AutoscalingGroupId ?? object.outputs.AutoscalingGroupId;
  const launched = group ? await groupMachines(client, group, signal) : [];
  const InstanceIds = union(object.outputs.InstanceIds ?? [], launched);
  const waitFor = (detail: string): Seen => ({ status: "pending", detail, outputs: { InstanceIds } });
  if (pool) return waitFor(`the pool is ${pool.LifeState}`);
  if (InstanceIds.length === 0) return { status: "gone" };

  const members = new Set(idsOf((await unlessClusterMissing(listInstances(client, cluster, {}, signal))) ?? []));
  const joined = InstanceIds.filter((id) => members.has(id));
  // Of a pool that was deleted outside Settle, the machines may have been kept: waiting for them would never end.
  const leftAlone = object.inputs.KeepInstance || context.purpose !== "gone";
  if (joined.length > 0 && context.purpose === "gone") return waitFor(remaining(joined.length, "node"));
  if (object.inputs.KeepInstance) return { status: "gone" };

  const machines = await existingMachines(client, InstanceIds, signal);
  const stays = machines.filter((machine) =>
    machine.InstanceState === "TERMINATING"
      ? false
      : leftAlone || machine.InstanceState === "SHUTDOWN" || machine.InstanceChargeType === "PREPAID",
  );
  if (machines.length > stays.length) return waitFor(remaining(machines.length - stays.length, "machine"));
  if (stays.length > 0)
    warnOfMachines(context, idsOf(stays), "The pool is gone, but these were kept, or are prepaid or stopped.");
  return { status: "gone" };
}

export function warnOfMachines(context: ClientContext<unknown>, ids: readonly string[], detail: string): void {
  context.warn({
    code: "left-behind",
    summary: `Machines outlive the pool: ${ids.join(", ")}`,
    detail,
    next: { text: "They may still be billed. Terminate them in CVM if they are not wanted." },
  });
}

/** The pool's settings, spelt as inputs. A size that the autoscaler chose is left out, since it is not drift. */
export function settingsOf(
  pool: PoolReply,
  declared: Partial<NodePoolArgs>,
  unechoed?: Awaited<ReturnType<typeof launchSettings>>,
): Partial<Record<keyof NodePoolArgs, unknown>> {
  const { Name, DeletionProtection, AutoscalingGroupStatus: autoscaler } = pool;
  const EnableAutoscale = autoscaler === "enabled" || autoscaler === "enabling";
  return {
    ClusterId: pool.ClusterInstanceId,
    Name,
    AutoScalingGroupPara: {
      ...declared.AutoScalingGroupPara,
      MinSize: pool.MinNodesNum,
      MaxSize: pool.MaxNodesNum,
      DesiredCapacity: EnableAutoscale && declared.EnableAutoscale ? undefined : pool.DesiredNodesNum,
      ...unechoed?.group,
    },
    LaunchConfigurePara: { ...declared.LaunchConfigurePara, ...unechoed?.launch },
    EnableAutoscale,
    // For a custom image, the pool's `NodePoolOs` names the system that it is built on.
    NodePoolOs: pool.ImageId || pool.NodePoolOs,
    Labels: pool.Labels ?? [],
    Annotations: pool.Annotations ?? [],
    Taints: pool.Taints ?? [],
    Tags: usersTags(pool.Tags),
    DeletionProtection,
  };
}

export function idsOf(machines: readonly { InstanceId: string }[]): string[] {
  return machines.map(({ InstanceId }) => InstanceId);
}

function union(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...a, ...b])].sort();
}
