import { type Path, valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { type ApiObject, type Location, objectPath } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import type { Reply } from "../connection/reply.ts";
import { withPatch } from "./manifest.ts";
import { project } from "./projection.ts";
import { type Conflict, conflictsIn } from "./refusal.ts";
import type { Tracked } from "./tracked.ts";

const FIELD_MANAGER = "settle";

/** Tools whose claim on an object ends when it is imported. */
const FORMER_MANAGERS = /^(kubectl|helm|terraform|hashicorp|pulumi|before-first-apply)/i;

interface ApplyOptions {
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Only for dry runs. A write that is cut short has an unknown outcome. */
  readonly signal?: AbortSignal;
}

/**
 * Answers 409 if the name is taken. Apply alone would take that object over, but it checks a `resourceVersion`
 * only against an object that exists, and none is ever at version 1.
 */
export function applyNew(cluster: Cluster, location: Location, manifest: Attributes, options?: ApplyOptions) {
  return apply(cluster, location, withPatch(manifest, ["metadata", "resourceVersion"], "1"), options);
}

export interface Update extends ApplyOptions {
  readonly location: Location;
  readonly manifest: Attributes;
  /** These keep whatever value they have in the cluster. */
  readonly ignored: readonly Path[];
}

/** Applies to this very object. Fields that were edited by hand are taken back; others' fields are a conflict. */
export async function applyExisting(
  cluster: Cluster,
  prior: Tracked,
  update: Update,
): Promise<{ reply: Reply; reclaimed: readonly Conflict[] }> {
  const { location, dryRun, signal } = update;
  // Without the UID, applying to a deleted object would quietly make a new one.
  const send = (manifest: Attributes, options: ApplyOptions, at = location) =>
    apply(cluster, at, withPatch(manifest, ["metadata", "uid"], prior.uid), { signal, ...options });
  const live = update.ignored.length > 0 ? await cluster.reader.get(location, signal) : undefined;
  const manifest = live ? withLiveValues(update.manifest, live, update.ignored) : update.manifest;

  if (prior.memory.adopted && !dryRun) {
    const claim = await send(prior.current, { force: true }, prior.location);
    if (claim.ok) await dismissFormerManagers(cluster, prior.location, claim.body());
  }
  const reply = await send(manifest, { dryRun, force: update.force || prior.memory.adopted });
  const conflicts = conflictsIn(reply);
  if (conflicts.length === 0 || conflicts.some(({ isDeclared }) => isDeclared)) return { reply, reclaimed: [] };

  // Whatever the previous manifest conflicts on too was ours before somebody wrote to it.
  const lost = conflictsIn(await send(prior.manifest, { dryRun: true }, prior.location)).map(({ field }) => field);
  if (!conflicts.every(({ field }) => lost.includes(field))) return { reply, reclaimed: [] };
  return { reply: await send(manifest, { dryRun, force: true }), reclaimed: conflicts };
}

/** Whether an update was refused because its object is gone, or another has its name. */
export function hasVanished(reply: Reply): boolean {
  const isAbsent = reply.code === 409 && /uid mismatch|UID in precondition/i.test(reply.message);
  const lostNamespace = reply.code === 404 && reply.status?.details?.kind === "namespaces";
  return isAbsent || lostNamespace || reply.causes.some(({ field }) => field === "metadata.uid");
}

async function apply(
  cluster: Cluster,
  location: Location,
  body: Attributes,
  options: ApplyOptions = {},
): Promise<Reply> {
  const reply = await cluster.client.send({
    method: "PATCH",
    path: objectPath(location),
    contentType: "application/apply-patch+yaml",
    query: {
      fieldManager: FIELD_MANAGER,
      force: options.force || undefined,
      dryRun: options.dryRun ? "All" : undefined,
    },
    body,
    signal: options.signal,
  });
  if (!options.dryRun) cluster.reader.forget();
  return reply;
}

function withLiveValues(manifest: Attributes, live: ApiObject, paths: readonly Path[]): Attributes {
  const ours = project(manifest, live);
  return paths
    .filter((path) => valueAt(manifest, path) !== undefined)
    .reduce((patched, path) => withPatch(patched, path, valueAt(ours, path)), manifest);
}

/** A field is removed only once its last manager drops it, so these would pin every field that they share with us. */
async function dismissFormerManagers(cluster: Cluster, location: Location, { metadata }: ApiObject): Promise<void> {
  const entries = metadata.managedFields ?? [];
  const managedFields = entries.filter((entry) => entry.subresource || !FORMER_MANAGERS.test(entry.manager ?? ""));
  if (managedFields.length === entries.length || managedFields.length === 0) return;
  const reply = await cluster.client.send({
    method: "PATCH",
    path: objectPath(location),
    contentType: "application/merge-patch+json",
    body: { metadata: { uid: metadata.uid, managedFields } },
  });
  if (!reply.ok) throw reply.failure();
}
