import { type Path, valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { type ApiObject, type Location, objectPath } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import type { Reply } from "../connection/reply.ts";
import { leftoversInTheWay, withoutAccountCopy } from "./defaults.ts";
import { counterpart, withValuesOf } from "./item-paths.ts";
import { withPatch } from "./manifest.ts";
import { filledIn, hasPlaceholder } from "./ownership.ts";
import { project } from "./projection.ts";
import { type Conflict, conflictsIn } from "./refusal.ts";
import type { Tracked } from "./tracked.ts";

const FIELD_MANAGER = "settle";

/** Tools whose claim on an object ends when it is imported. */
const FORMER_MANAGERS = /^(kubectl|helm|terraform|hashicorp|pulumi|before-first-apply)/i;

interface ApplyOptions {
  readonly manager?: string;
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
  /** What helm has applied since. Its fields become ours, so that those which the manifest lacks are removed. */
  readonly byHelm?: Attributes;
}

interface Applied {
  readonly reply: Reply;
  readonly reclaimed?: readonly Conflict[];
  /** The leftovers that a dry run was refused for, and that the real one removes. */
  readonly cleared?: readonly Path[];
}

/** Applies to this very object. Fields that were edited by hand are taken back; others' fields are a conflict. */
export async function applyExisting(cluster: Cluster, prior: Tracked, update: Update): Promise<Applied> {
  const { location, dryRun, signal, manager, ignored, byHelm } = update;
  // Without the UID, applying to a deleted object would quietly make a new one.
  const send = (manifest: Attributes, options: ApplyOptions, at = location) =>
    apply(cluster, at, withPatch(manifest, ["metadata", "uid"], prior.uid), { signal, manager, ...options });
  const isTakeover = prior.memory.adopted || byHelm !== undefined;
  const needsLive = isTakeover || ignored.length > 0 || hasPlaceholder(update.manifest);
  const live = needsLive ? await cluster.reader.get(location, signal) : undefined;
  const written = withoutAccountCopy(update.manifest, prior.manifest);
  const manifest = live ? leaving(withValuesOf(written, project(written, live), ignored), live) : written;

  let held = prior.current;
  if (isTakeover && live && !dryRun) {
    held = byHelm ? project(leaving(byHelm, live), live) : leaving(held, live);
    const claim = await send(held, { force: true }, prior.location);
    // A field is removed only once its last manager drops it, so these would pin every field that they share with us.
    if (claim.ok) await dismissManagers(cluster, prior.location, claim.body(), (name) => FORMER_MANAGERS.test(name));
  }
  const { outputs } = prior.object;
  let cleared: readonly Path[] = [];
  const reach = async (force: boolean | undefined): Promise<Reply> => {
    const reply = await send(manifest, { dryRun, force });
    const obstacles = leftoversInTheWay(reply, manifest, outputs);
    if (obstacles.length === 0) return reply;
    if (dryRun) {
      // Clearing the leftovers takes two writes, which a dry run cannot chain. It has shown that nothing else is wrong.
      cleared = obstacles;
      return reply;
    }
    const withObstacles = obstacles.reduce((all, path) => {
      const place = counterpart(outputs, path, all);
      return place ? withPatch(all, place, valueAt(outputs, path)) : all;
    }, held);
    const claim = await send(withObstacles, {}, prior.location);
    return claim.ok ? send(manifest, { force }) : reply;
  };
  const reply = await reach(update.force || isTakeover);
  const conflicts = conflictsIn(reply);
  if (conflicts.length === 0 || conflicts.some(({ isDeclared }) => isDeclared)) return { reply, cleared };

  // If the previous manifest conflicts on a field too, that field was ours until somebody edited it. Take it back.
  const lost = conflictsIn(await send(prior.manifest, { dryRun: true }, prior.location)).map(({ field }) => field);
  if (!conflicts.every(({ field }) => lost.includes(field))) return { reply };
  return { reply: await reach(true), reclaimed: conflicts, cleared };
}

/** Without the fields that a controller has filled in, which applying would empty again. */
function leaving(manifest: Attributes, live: ApiObject): Attributes {
  return filledIn(manifest, live).reduce((all, path) => withPatch(all, path, undefined), manifest);
}

/** Whether an update was refused because its object is gone, or another has its name. */
export function hasVanished(reply: Reply): boolean {
  const isAbsent = reply.code === 409 && /uid mismatch|UID in precondition/i.test(reply.message);
  const lostNamespace = reply.code === 404 && reply.status?.details?.kind === "namespaces";
  return isAbsent || lostNamespace || reply.causes.some(({ field }) => field === "metadata.uid");
}

export async function apply(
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
      fieldManager: options.manager ?? FIELD_MANAGER,
      force: options.force || undefined,
      dryRun: options.dryRun ? "All" : undefined,
      // Apply refuses unknown fields whatever this says. The default only adds a second parse of the body, to warn of
      // duplicate keys, which ours cannot have. That is a third of the server's work on a large object.
      fieldValidation: "Ignore",
    },
    body,
    signal: options.signal,
  });
  if (!options.dryRun) cluster.reader.forget();
  return reply;
}

/** Ends the claims of some managers, and leaves their fields as they are. */
export async function dismissManagers(
  cluster: Cluster,
  location: Location,
  { metadata }: ApiObject,
  isDismissed: (manager: string) => boolean,
): Promise<void> {
  const entries = metadata.managedFields ?? [];
  const kept = entries.filter((entry) => entry.subresource || !isDismissed(entry.manager ?? ""));
  if (kept.length === entries.length) return;
  const reply = await cluster.client.send({
    method: "PATCH",
    path: objectPath(location),
    contentType: "application/merge-patch+json",
    // An empty list would mean "as they are".
    body: { metadata: { uid: metadata.uid, managedFields: kept.length > 0 ? kept : [{}] } },
  });
  if (!reply.ok) throw reply.failure();
}
