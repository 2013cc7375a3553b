import { AbsentError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type ClusterRef, clusterPath, confirmGone, type KubeNode, poolPath } from "./api.ts";
import { NotFoundError, type OvhClient } from "./client.ts";
import { type ClusterReply, outputsOf, readKubeconfig } from "./clusters.ts";
import type { KubeNodePoolOutputs, KubeOutputs } from "./kube-types.ts";
import { listPools, type PoolReply } from "./pools.ts";
import { ovh } from "./provider.ts";

export interface PoolRef extends ClusterRef {
  /** The pool's name. */
  name: string;
}

export type FoundKube = KubeOutputs & Record<"id" | "name" | "region" | "status", string>;

export type FoundKubeNodePool = KubeNodePoolOutputs &
  Record<"id" | "name" | "flavor" | "status", string> &
  Record<"desiredNodes" | "minNodes" | "maxNodes", number> & { autoscale: boolean };

const POOL_ARGS = { serviceName: "string", kubeId: "string", name: "string" } as const;

export const getKube = ovh.lookup<ClusterRef, FoundKube>({
  type: "ovh.getKube",
  args: { serviceName: "string", kubeId: "string" },
  secrets: ["kubeconfig"],
  async read(ref, { client, signal }) {
    const cluster = await inCluster(client, ref, signal, client.get<ClusterReply>(clusterPath(ref), signal));
    const { id, name, region, status } = cluster;
    return { id, name, region, status, ...outputsOf(cluster), kubeconfig: await readKubeconfig(client, ref) };
  },
});

export const getKubeNodePool = ovh.lookup<PoolRef, FoundKubeNodePool>({
  type: "ovh.getKubeNodePool",
  args: POOL_ARGS,
  async read(ref, { client, signal }) {
    const pool = await poolNamed(client, ref, signal);
    return { ...pool, autoscale: pool.autoscale ?? false };
  },
});

/** A pool's nodes, in order of name. */
export const getKubeNodePoolNodes = ovh.lookup<PoolRef, { nodes: KubeNode[] }>({
  type: "ovh.getKubeNodePoolNodes",
  args: POOL_ARGS,
  async read(ref, { client, signal }) {
    const pool = await poolNamed(client, ref, signal);
    const listed = await client.list<KubeNode>(`${poolPath(ref, pool.id)}/nodes`, signal);
    const nodes = listed.map((node) => ({ ...node, instanceId: node.instanceId ?? null }));
    return { nodes: nodes.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  },
});

async function inCluster<T>(client: OvhClient, ref: ClusterRef, signal: AbortSignal, reading: Promise<T>): Promise<T> {
  return reading.catch(async (error: unknown) => {
    if (!(error instanceof NotFoundError)) throw error;
    await confirmGone(client, ref, signal);
    throw AbsentError.from(error);
  });
}

async function poolNamed(client: OvhClient, ref: PoolRef, signal: AbortSignal): Promise<PoolReply> {
  const pools = await inCluster(client, ref, signal, listPools(client, ref, signal));
  const pool = pools.find(({ name }) => name === ref.name);
  if (pool) return pool;
  const names = pools.map(({ name }) => name);
  throw new AbsentError({
    code: "not-found",
    summary: `Cluster ${ref.kubeId} has no pool named ${JSON.stringify(ref.name)}`,
    detail: didYouMean(ref.name, names),
    next: {
      text: "If this program makes the pool, pass the pool's own name property, so that the lookup waits for it.",
    },
  });
}
