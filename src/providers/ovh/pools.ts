// Reading node pools, and judging whether they are ready.
import { nodesReady } from "../kit/pool-size.ts";
import { type ClusterRef, clusterPath, hasFailed, isLeaving, type KubeNode } from "./api.ts";
import type { OvhClient } from "./client.ts";
import type { KubeNodePoolArgs, KubeNodePoolOutputs } from "./kube-types.ts";

export type PoolReply = Omit<KubeNodePoolArgs, keyof ClusterRef | "flavorName"> &
  KubeNodePoolOutputs &
  Record<"id" | "flavor" | "status" | "sizeStatus", string> &
  Record<"desiredNodes" | "minNodes" | "maxNodes", number>;

export async function listPools(client: OvhClient, cluster: ClusterRef, signal: AbortSignal): Promise<PoolReply[]> {
  const pools = await client.list<PoolReply>(`${clusterPath(cluster)}/nodepool`, signal);
  return pools.filter((pool) => !isLeaving(pool.status));
}

/** The API wants every part of a template, once there is one. */
export function wholeTemplate(template: KubeNodePoolArgs["template"]): KubeNodePoolArgs["template"] {
  const { metadata, spec } = template ?? {};
  return {
    metadata: {
      annotations: metadata?.annotations ?? {},
      labels: metadata?.labels ?? {},
      finalizers: metadata?.finalizers ?? [],
    },
    spec: {
      taints: (spec?.taints ?? []).map((taint) => ({ ...taint, value: taint.value ?? "" })),
      unschedulable: spec?.unschedulable ?? false,
    },
  };
}

/** The pool's settings, spelt as inputs. */
export function settingsOf({ serviceName, kubeId }: ClusterRef, pool: PoolReply): KubeNodePoolArgs {
  const { name, desiredNodes, minNodes, maxNodes, autoscale, autoscaling, antiAffinity, monthlyBilled } = pool;
  return {
    serviceName,
    kubeId,
    name,
    flavorName: pool.flavor,
    desiredNodes,
    minNodes,
    maxNodes,
    autoscale,
    autoscaling,
    antiAffinity,
    monthlyBilled,
    availabilityZones: pool.availabilityZones,
    attachFloatingIps: { enabled: pool.attachFloatingIps?.enabled ?? false },
    template: wholeTemplate(pool.template),
  };
}

export function outputsOf({
  currentNodes,
  availableNodes,
  antiAffinity,
  monthlyBilled,
}: PoolReply): KubeNodePoolOutputs {
  return { currentNodes, availableNodes, antiAffinity, monthlyBilled };
}

/** `READY` may come before the nodes do, and a flavor that is out of stock shows only on a node. */
export function readiness(pool: PoolReply, nodes: readonly KubeNode[]) {
  const ready = nodes.filter((node) => node.status === "READY").length;
  const progress = nodesReady(ready, pool.desiredNodes);
  const broken = nodes.find((node) => hasFailed(node.status));
  if (hasFailed(pool.status)) return { status: "failed", detail: `the pool is ${pool.status}; ${progress}` } as const;
  // A pool that has to shrink may be about to drop the node that failed.
  if (broken && nodes.length <= pool.desiredNodes) {
    return { status: "failed", detail: `node ${broken.name} is ${broken.status}; ${progress}` } as const;
  }
  const counts = [ready, nodes.length, pool.availableNodes, pool.currentNodes];
  const settled = pool.status === "READY" && pool.sizeStatus === "CAPACITY_OK";
  if (settled && counts.every((count) => count === pool.desiredNodes)) return { status: "ready" } as const;
  return { status: "pending", detail: pool.status === "READY" ? progress : `${progress} (${pool.status})` } as const;
}
