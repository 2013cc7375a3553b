// Rancher's clusters and pools are ready when their nodes are, and gone when their nodes are.
import { nodesReady, remaining } from "../../kit/pool-size.ts";
import { ForbiddenError, get, list } from "./rancher2-api.ts";
import type { Departure, Readiness, RuleContext, Untyped } from "./rule.ts";

export function nodesOf(clusterId: string, context: RuleContext): Promise<Untyped[]> {
  return list("nodes", { clusterId }, context);
}

export function poolsOf(clusterId: string, context: RuleContext): Promise<Untyped[]> {
  return list("nodepools", { clusterId }, context);
}

/** An unschedulable node shows one of these in place of its state, even while it is down or being removed. */
const UNSCHEDULABLE = ["cordoned", "drained"];

function isUp({ state, transitioning }: Untyped): boolean {
  return state === "active" || (UNSCHEDULABLE.includes(state) && transitioning === "no");
}

export function readiness(nodes: readonly Untyped[], wanted: number): Readiness {
  const active = nodes.filter(isUp).length;
  const progress = nodesReady(active, wanted);
  const broken = nodes.find((node) => node.transitioning === "error" && node.state !== "removing" && !node.removed);
  if (broken) {
    const name = broken.requestedHostname ?? broken.id;
    return { status: "failed", detail: `${progress}; ${name} failed: ${broken.transitioningMessage}` };
  }
  if (active === wanted && nodes.length === wanted) return { status: "ready" };
  const leaving = nodes.length > wanted ? `; ${nodes.length - wanted} to go` : "";
  return { status: "pending", detail: progress + leaving };
}

/** `machines` is how many nodes the cluster's own spec asks for, beyond those of its node pools. */
export async function clusterReadiness(id: string, machines: number, context: RuleContext): Promise<Readiness> {
  const [cluster, nodes] = await Promise.all([get(`/v3/clusters/${id}`, context), nodesOf(id, context)]);
  // Rancher 2.12 dropped node pools, so they are asked for only where a node names one.
  const pools = nodes.some((node) => node.nodePoolId) ? await poolsOf(id, context) : [];
  const wanted = pools.reduce((sum, pool) => sum + pool.quantity, machines);
  const verdict = readiness(nodes, Math.max(wanted, nodes.length));
  if (verdict.status !== "ready" || cluster?.state === "active") return verdict;
  const reason = cluster?.transitioningMessage || (nodes.length === 0 && "it has no nodes yet");
  return { status: "pending", detail: `the cluster is ${cluster?.state ?? "not there"}${reason ? `: ${reason}` : ""}` };
}

export async function objectDeparture(path: string, context: RuleContext): Promise<Departure> {
  const object = await get(path, context);
  if (!object) return { status: "gone" };
  return { status: "pending", detail: typeof object.state === "string" ? `it is ${object.state}` : "it still exists" };
}

/** For a cluster, or what is in one: gone once its nodes are, and it is too. */
export async function departure(
  { path, clusterId, poolId }: { path: string; clusterId: string; poolId?: string },
  context: RuleContext,
): Promise<Departure> {
  try {
    const [own, all] = await Promise.all([objectDeparture(path, context), nodesOf(clusterId, context)]);
    const nodes = all.filter((node) => poolId === undefined || node.nodePoolId === poolId);
    const reason = nodes.find((node) => node.transitioningMessage)?.transitioningMessage;
    if (nodes.length === 0) return own;
    return { status: "pending", detail: remaining(nodes.length, "node") + (reason ? `: ${reason}` : "") };
  } catch (error) {
    // A limited user's rights go with the cluster. That is believed only just after Settle's own delete, and only if
    // a list of the clusters came back without it.
    if (!(error instanceof ForbiddenError && context.afterDelete)) throw error;
    if ((await list("clusters", { id: clusterId }, context)).length > 0) throw error;
    return { status: "gone" };
  }
}
