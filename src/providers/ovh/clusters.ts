// Reading clusters.
import { type ClusterRef, clusterPath, clustersPath, confirmGone, isLeaving } from "./api.ts";
import { type OvhClient, unlessMissing } from "./client.ts";
import type { KubeArgs, KubeOutputs } from "./kube-types.ts";

export type ClusterReply = Omit<KubeArgs, "serviceName"> &
  Omit<KubeOutputs, "kubeconfig"> & { id: string; status: string };

/** Undefined once it is proven gone. */
export async function readCluster(client: OvhClient, ref: ClusterRef, signal: AbortSignal) {
  const cluster = await unlessMissing(client.get<ClusterReply>(clusterPath(ref), signal));
  if (!cluster) await confirmGone(client, ref, signal);
  return cluster?.status === "DELETED" ? undefined : cluster;
}

export async function clustersNamed(
  client: OvhClient,
  { serviceName, name, region }: Pick<KubeArgs, "serviceName" | "name" | "region">,
  signal: AbortSignal,
): Promise<ClusterReply[]> {
  const ids = await client.list<string>(clustersPath(serviceName), signal);
  const read = (kubeId: string) =>
    unlessMissing(client.get<ClusterReply>(clusterPath({ serviceName, kubeId }), signal));
  return (await Promise.all(ids.map(read))).filter(
    (cluster): cluster is ClusterReply =>
      cluster?.name === name && cluster.region === region && !isLeaving(cluster.status),
  );
}

export async function readKubeconfig(client: OvhClient, ref: ClusterRef): Promise<string> {
  return (await client.send<{ content: string }>("POST", `${clusterPath(ref)}/kubeconfig`)).content;
}

/** The API takes `1.34` and gives back `1.34.2-1`. */
export function minorVersion(version: string): string {
  return version.split(".").slice(0, 2).join(".");
}

export function outputsOf(cluster: ClusterReply): Omit<KubeOutputs, "kubeconfig"> {
  const { url, nodesUrl, plan, kubeProxyMode } = cluster;
  const version = minorVersion(cluster.version);
  return { url, nodesUrl, version, plan, kubeProxyMode, nextUpgradeVersions: cluster.nextUpgradeVersions ?? [] };
}

/** The cluster's settings, spelt as inputs. */
export async function settingsOf(
  client: OvhClient,
  ref: ClusterRef,
  cluster: ClusterReply,
  signal: AbortSignal,
): Promise<Record<keyof KubeArgs, unknown>> {
  const { name, region, plan, updatePolicy, kubeProxyMode, ipAllocationPolicy, privateNetworkId } = cluster;
  const routing = `${clusterPath(ref)}/privateNetworkConfiguration`;
  return {
    serviceName: ref.serviceName,
    name,
    region,
    version: minorVersion(cluster.version),
    plan,
    updatePolicy,
    kubeProxyMode,
    ipAllocationPolicy,
    privateNetworkId: privateNetworkId ?? null,
    nodesSubnetId: cluster.nodesSubnetId ?? null,
    loadBalancersSubnetId: cluster.loadBalancersSubnetId ?? null,
    privateNetworkConfiguration: privateNetworkId ? await unlessMissing(client.get(routing, signal)) : undefined,
    // A duration of zero is sent as PT0S and comes back as P0D.
    customization: JSON.parse(JSON.stringify(cluster.customization ?? null).replaceAll('"P0D"', '"PT0S"')),
  };
}
