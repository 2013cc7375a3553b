import { type Path, valueAt, withValueAt } from "../../model/path.ts";
import type { Attributes, Value } from "../../model/value.ts";
import { secret } from "../../program/sdk/combine.ts";
import { Resource, type ResourceOptions } from "../kit/index.ts";
import { idOf } from "../kubernetes/connection/api.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { HOOKS_TYPE, isKept } from "../kubernetes/hooks/hook.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { textAt } from "../kubernetes/objects/naming.ts";
import { declareObject, type ObjectOptions } from "../kubernetes/sdk/object.ts";
import { type Member, memberName } from "../kubernetes/sdk/object-set.ts";
import { tagsOf } from "../kubernetes/sdk/ordering.ts";
import { family } from "../kubernetes/sdk/provider.ts";
import type { Event } from "./hooks.ts";
import { liveObjectOf, type Release } from "./release.ts";
import { isFromCrdsFolder, type MarkedObject } from "./rendered.ts";
import { isIdentity, pathsHolding } from "./secrecy.ts";

/**
 * What workloads need without naming it, and what is ready without them. The rest is applied together: a Service, a
 * claim or a webhook may each be ready only once a workload is, so waiting for them in helm's order would deadlock.
 */
const GROUNDWORK = new Set([
  ...["Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "ServiceAccount", "CustomResourceDefinition"],
  ...["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "ConfigMap"],
]);

export interface Declaring {
  readonly cluster?: Cluster;
  readonly skipCrds: boolean;
  /** The texts of the values that are secret now, which they may not have been when the chart was rendered. */
  readonly secrets: readonly string[];
  readonly timeouts?: ResourceOptions["timeouts"];
  optionsFor(manifest: Attributes): ObjectOptions | undefined;
}

/** Declares a release's objects and hooks, in stages that each wait for those before. */
export async function declareRelease(release: Release, declaring: Declaring): Promise<Member[]> {
  const objects = await Promise.all(
    release.objects.map((object) => withKeepPolicy(object, release, declaring.cluster)),
  );
  const templated = objects.filter((object) => !isFromCrdsFolder(object));
  const members: Member[] = [];
  const earlier: Resource[] = [];

  const objectStage = (stage: typeof objects) => {
    const declared = stage.map((object) => declareMember(object, earlier, declaring));
    members.push(...declared);
    earlier.push(...declared.map(({ resource }) => resource));
  };
  const hookStage = (event: Event) => {
    const resource = declareHooks(release, event, earlier, declaring);
    if (resource) earlier.push(resource);
  };

  // Deletes run through these stages backwards, which is why the two delete events stand where they do.
  objectStage(declaring.skipCrds ? [] : objects.filter(isFromCrdsFolder));
  hookStage("pre-install");
  hookStage("pre-upgrade");
  hookStage("post-delete");
  objectStage(templated.filter(isGroundwork));
  objectStage(templated.filter((object) => !isGroundwork(object)));
  hookStage("post-install");
  hookStage("post-upgrade");
  hookStage("pre-delete");
  return members;
}

function isGroundwork({ manifest }: MarkedObject): boolean {
  return /^(v1|[a-z.]+\.k8s\.io\/v1)$/.test(String(manifest.apiVersion)) && GROUNDWORK.has(String(manifest.kind));
}

type Prepared = MarkedObject & { readonly importId?: string };

/** A kept object outlives its release. It is marked as helm marks it, so that the next install takes it back. */
async function withKeepPolicy(object: MarkedObject, release: Release, cluster?: Cluster): Promise<Prepared> {
  if (!isKept(object.manifest) || isFromCrdsFolder(object)) return object;
  const marks = Object.entries({
    "meta.helm.sh/release-name": release.name,
    "meta.helm.sh/release-namespace": release.namespace,
  });
  const mark = (marked: Attributes, [key, value]: [string, string]) =>
    withPatch(marked, ["metadata", "annotations", key], value);
  const live = cluster && (await liveObjectOf(object.manifest, cluster));
  const isOurs = live && marks.every(([key, value]) => live.metadata.annotations?.[key] === value);
  return {
    ...object,
    manifest: marks.reduce(mark, object.manifest),
    importId: isOurs ? idOf(live.metadata) : undefined,
  };
}

function declareMember(object: Prepared, after: readonly Resource[], declaring: Declaring): Member {
  const { manifest, importId } = object;
  const [name, prefix, namespace] = ["name", "generateName", "namespace"].map((key) =>
    textAt(manifest, "metadata", key),
  );
  const member = {
    apiVersion: String(manifest.apiVersion),
    kind: String(manifest.kind),
    namespace,
    name: name ?? prefix ?? object.source,
  };
  const createOnly = isFromCrdsFolder(object);
  const own = declaring.optionsFor(manifest);
  const options: ObjectOptions = {
    timeouts: declaring.timeouts,
    import: importId,
    retainOnDelete: createOnly || isKept(manifest) || undefined,
    ...own,
    dependsOn: [...after, ...[own?.dependsOn ?? []].flat()],
  };
  return {
    ...member,
    resource: declareObject(memberName(member), concealed(object, declaring), options, { createOnly }),
  };
}

function declareHooks(release: Release, event: Event, after: readonly Resource[], declaring: Declaring) {
  const set = release.hooks[event];
  if (!set) return undefined;
  // The stages order what the chart itself provides, and a hook that comes first must not wait for any of it.
  const own = new Set(release.objects.flatMap(({ manifest }) => tagsOf(manifest, release.namespace).provides));
  const needs = set.hooks.flatMap(({ manifest }) => tagsOf(manifest, release.namespace).needs);
  return new Resource({
    type: HOOKS_TYPE,
    provider: family,
    name: event,
    inputs: {
      release: `${release.namespace}/${release.name}`,
      event,
      revision: set.revision,
      hooks: set.hooks.map((hook) => concealed(hook, declaring)),
    },
    options: { dependsOn: after, timeouts: declaring.timeouts },
    // With a key, moving the chart in the program cannot be taken for deleting it.
    traits: {
      key: (inputs) => `${inputs.release}/${event}`,
      repeatable: true,
      readLag: 0,
      guardsScope: event === "pre-upgrade",
    },
    needs: [...new Set(needs)].filter((tag) => !own.has(tag)),
  });
}

function concealed({ manifest, secretPaths }: MarkedObject, { secrets }: Declaring): object {
  const paths = [...secretPaths, ...pathsHolding(manifest, secrets)].filter((path) => !isIdentity(path));
  const leaves = new Map(
    paths.flatMap((path) => leavesUnder(manifest, path)).map((path) => [JSON.stringify(path), path]),
  );
  const conceal = (marked: Value, path: Path) =>
    withValueAt(marked, path, secret(valueAt(manifest, path)) as unknown as Value);
  return [...leaves.values()].reduce(conceal, manifest) as object;
}

/** The shape stays visible, since ordering reads it. */
function leavesUnder(manifest: Attributes, path: Path): Path[] {
  const value = valueAt(manifest, path);
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [path];
  return Object.keys(value).flatMap((key) =>
    leavesUnder(manifest, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}
