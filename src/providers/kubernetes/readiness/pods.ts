import { valueAt } from "../../../model/path.ts";
import { isAttributes } from "../../../model/value.ts";
import { type ApiObject, type Collection, groupKind, objectPath } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { textAt } from "../objects/naming.ts";
import { type Pod, type PodSpec, type Trouble, unprobedContainers } from "./trouble.ts";
import { holds } from "./verdict.ts";

const WORKLOADS = new Set([
  ...["apps/DaemonSet", "apps/Deployment", "apps/ReplicaSet", "apps/StatefulSet"],
  ...["batch/Job", "ReplicationController"],
]);
const REVISION = "deployment.kubernetes.io/revision";
const LOG_LINES = 15;
const LOG_PATIENCE = 3000;

export function isWorkload(object: { apiVersion: string; kind: string }): boolean {
  return WORKLOADS.has(groupKind(object));
}

/** Whether it keeps containers running that no probe vouches for. */
export function runsUnprobed(object: ApiObject): boolean {
  const isPod = groupKind(object) === "Pod";
  if (!isPod && !isWorkload(object)) return false;
  const spec = (isPod ? object.spec : valueAt(object.spec, ["template", "spec"])) as PodSpec | undefined;
  return spec?.restartPolicy === "Always" && unprobedContainers(spec).length > 0;
}

export function podsIn(namespace: string | undefined): Collection {
  return { apiVersion: "v1", plural: "pods", namespace };
}

/** Every pod of a workload carries these. */
export function podLabelsOf(workload: ApiObject): [name: string, value: string][] {
  const labels = valueAt(
    workload.spec,
    workload.kind === "ReplicationController" ? ["selector"] : ["selector", "matchLabels"],
  );
  return Object.entries(isAttributes(labels) ? labels : {}).map(([name, value]) => [name, String(value)]);
}

export function podsOf(cluster: Cluster, workload: ApiObject, signal: AbortSignal): Promise<Pod[]> {
  return listBeside(cluster, podsIn(workload.metadata.namespace), workload, signal) as Promise<Pod[]>;
}

/** The pods of the version being rolled out. The crashes of an earlier version must not fail its own fix. */
export async function currentPods(cluster: Cluster, object: ApiObject, signal: AbortSignal): Promise<Pod[]> {
  if (groupKind(object) === "Pod") return [object as Pod];
  if (!isWorkload(object)) return [];
  const { metadata, kind } = object;
  const [pods, owner] = await Promise.all([
    podsOf(cluster, object, signal),
    kind === "Deployment" ? currentReplicaSet(cluster, object, signal) : object,
  ]);
  const isCurrent = ({ metadata: { labels = {} } }: Pod) => {
    if (kind === "StatefulSet") return labels["controller-revision-hash"] === textAt(object.status, "updateRevision");
    if (kind !== "DaemonSet") return true;
    return labels["pod-template-generation"] === metadata.annotations?.["deprecated.daemonset.template.generation"];
  };
  return pods.filter((pod) => owner && isOwnedBy(pod, owner) && !pod.metadata.deletionTimestamp && isCurrent(pod));
}

/** An ordered rollout waits for every pod to be ready, even the broken one that it is meant to replace. */
export async function blockerOf(cluster: Cluster, set: ApiObject, signal: AbortSignal): Promise<Pod | undefined> {
  if (groupKind(set) !== "apps/StatefulSet" || set.spec?.podManagementPolicy === "Parallel") return undefined;
  const isOld = ({ metadata }: Pod) => metadata.labels?.["controller-revision-hash"] !== set.status?.updateRevision;
  const pods = await podsOf(cluster, set, signal);
  return pods.find((pod) => isOld(pod) && !pod.metadata.deletionTimestamp && !holds(pod, "Ready"));
}

export async function lastLogLines(cluster: Cluster, namespace: string | undefined, log: NonNullable<Trouble["log"]>) {
  const path = logPath(namespace, log.pod);
  // The container may have been restarted, or cleared away, since its status was read.
  for (const previous of [log.previous, !log.previous]) {
    const query = { container: log.container, previous, tailLines: LOG_LINES, limitBytes: 8192 };
    const reply = await cluster.client.send({ path, query, signal: AbortSignal.timeout(LOG_PATIENCE) });
    if (reply.ok && reply.text.trim() && !reply.text.startsWith("unable to retrieve")) return reply.text.trimEnd();
  }
  return undefined;
}

export function logPath(namespace: string | undefined, name: string): string {
  return `${objectPath({ ...podsIn(namespace), kind: "Pod", name })}/log`;
}

async function currentReplicaSet(cluster: Cluster, deployment: ApiObject, signal: AbortSignal) {
  const { namespace, annotations } = deployment.metadata;
  const sets = await listBeside(
    cluster,
    { apiVersion: "apps/v1", plural: "replicasets", namespace },
    deployment,
    signal,
  );
  return sets.find(
    (set) => isOwnedBy(set, deployment) && set.metadata.annotations?.[REVISION] === annotations?.[REVISION],
  );
}

function listBeside(cluster: Cluster, collection: Collection, workload: ApiObject, signal: AbortSignal) {
  const labelSelector = podLabelsOf(workload).map((label) => label.join("="));
  return cluster.reader.list(collection, { labelSelector: labelSelector.join(",") }, signal);
}

function isOwnedBy(object: ApiObject<unknown, unknown>, owner: ApiObject): boolean {
  return object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}
