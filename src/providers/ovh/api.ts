// The Managed Kubernetes part of OVHcloud's API, as far as more than one type needs it.
import { SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import { type OvhClient, unlessMissing } from "./client.ts";

/** OVHcloud's own provider allows as long for a new pool to become readable. */
export const READ_LAG = "2m";

export interface ClusterRef {
  /** The id of the Public Cloud project. */
  serviceName: string;
  kubeId: string;
}

export interface KubeNode {
  id: string;
  name: string;
  nodePoolId: string;
  flavor: string;
  status: string;
  version: string;
  /** Null until the machine exists. */
  instanceId: string | null;
}

export function clustersPath(serviceName: string): string {
  return `/cloud/project/${encodeURIComponent(serviceName)}/kube`;
}

export function clusterPath({ serviceName, kubeId }: ClusterRef): string {
  return `${clustersPath(serviceName)}/${encodeURIComponent(kubeId)}`;
}

export function poolPath(cluster: ClusterRef, poolId: string): string {
  return `${clusterPath(cluster)}/nodepool/${encodeURIComponent(poolId)}`;
}

/** The list of statuses grows, so one that is not known here counts as work in progress. */
export function hasFailed(status: string): boolean {
  return /ERROR$|^SUSPENDED$|^USER_NODE_SUSPENDED_SERVICE$/.test(status);
}

export function isLeaving(status: string): boolean {
  return status === "DELETING" || status === "DELETED";
}

/** A project that cannot be seen answers 404 for everything in it, so a 404 alone does not prove a cluster gone. */
export async function confirmGone(client: OvhClient, cluster: ClusterRef, signal: AbortSignal): Promise<void> {
  const { serviceName } = cluster;
  if (await unlessMissing(client.list(clustersPath(serviceName), signal))) return;
  throw new UnreachableError(`OVHcloud shows these credentials no project ${serviceName}`);
}

/** A create carries no token, so it is recognised by its name, which must therefore have been free. */
export function nameTaken(what: string, importId: string): SettleError {
  return new SettleError({
    code: "already-exists",
    summary: `${what} already exists, and this stack does not manage it`,
    path: ["name"],
    next: { text: `Choose another name, or adopt it with the option { import: "${importId}" }.` },
  });
}
