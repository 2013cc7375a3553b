import { SettleError } from "../../../model/diagnostic.ts";
import { RetryableError } from "../../../model/errors.ts";
import { type ApiObject, describe, groupKind, groupOf, type Location, objectPath } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { isWorkload } from "../readiness/pods.ts";
import type { Settings } from "./behavior.ts";
import { isBuiltIn } from "./naming.ts";
import { refusal } from "./refusal.ts";

/**
 * Foreground deletion keeps an object until what it owns is gone. It goes through the garbage collector, at some
 * twenty objects a second, so it is kept for what can own something: workloads, and what a controller reports on.
 */
export function propagationFor(location: Location, hasStatus: boolean): NonNullable<Settings["propagation"]> {
  const ownsPods = isWorkload(location) || groupKind(location) === "batch/CronJob";
  const mayOwn = isBuiltIn(groupOf(location.apiVersion)) ? ownsPods : hasStatus;
  return mayOwn ? "Foreground" : "Background";
}

/** Deletes the object with this UID, and no other of its name. True if the reply shows that it is already gone. */
export async function remove(
  cluster: Cluster,
  location: Location,
  uid: string,
  propagationPolicy: NonNullable<Settings["propagation"]>,
): Promise<boolean> {
  const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid }, propagationPolicy };
  const reply = await cluster.client.send({ method: "DELETE", path: objectPath(location), body });
  cluster.reader.forget();
  // While anything holds the object, the reply is the object itself.
  if (reply.ok) return reply.body<{ kind: string }>().kind === "Status";
  if (reply.code === 404 || reply.code === 409) {
    const live = await cluster.reader.get(location);
    if (live?.metadata.uid !== uid || live.metadata.deletionTimestamp) return false;
    const { apiVersion } = live;
    if (apiVersion !== location.apiVersion) return remove(cluster, { ...location, apiVersion }, uid, propagationPolicy);
    throw new RetryableError(`${describe(location)}: ${reply.message}`);
  }
  if (reply.status && reply.code >= 500) throw new RetryableError(reply.message);
  throw reply.status && ![401, 429].includes(reply.code) ? new SettleError(refusal(location, reply)) : reply.failure();
}

export function removeLive(cluster: Cluster, location: Location, live: ApiObject): Promise<boolean> {
  return remove(cluster, location, live.metadata.uid, propagationFor(location, live.status !== undefined));
}
