import { type Path, valueAt, withValueAt } from "../../model/path.ts";
import { type Attributes, isAttributes, type Value } from "../../model/value.ts";
import { secret } from "../../program/sdk/combine.ts";
import { captureSite, Resource, type ResourceOptions, transformed } from "../kit/index.ts";
import { groupOf } from "../kubernetes/connection/api.ts";
import { HOOKS_TYPE, type HooksInputs, isKept } from "../kubernetes/hooks/hook.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { isBuiltIn, keyOf, textAt, typeOf } from "../kubernetes/objects/naming.ts";
import type { ReleaseContent } from "../kubernetes/releases/release-type.ts";
import { RELEASE_TYPE } from "../kubernetes/releases/store.ts";
import { isGate } from "../kubernetes/sdk/declared.ts";
import { declareObject, type ObjectOptions, type Origin } from "../kubernetes/sdk/object.ts";
import { type Member, memberName } from "../kubernetes/sdk/object-set.ts";
import { tagsOf } from "../kubernetes/sdk/ordering.ts";
import { family } from "../kubernetes/sdk/provider.ts";
import type { Event } from "./hooks.ts";
import type { ReleaseRecord } from "./record.ts";
import type { Release } from "./release.ts";
import { isFromCrdsFolder, type MarkedObject } from "./rendered.ts";
import { isIdentity, pathsHolding } from "./secrecy.ts";

/**
 * The kinds that are applied first: workloads may need them without naming them, and they need no workload to be ready.
 * The rest is applied together. A Service or a claim may be ready only once a workload is, so waiting for them in
 * helm's order would deadlock.
 */
const GROUNDWORK = new Set([
  ...["Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "ServiceAccount", "CustomResourceDefinition"],
  ...["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "ConfigMap"],
]);

export interface Declaring {
  readonly crds: "create" | "apply" | "skip";
  /** The texts of the values that are secret now, which they may not have been when the chart was rendered. */
  readonly secrets: readonly string[];
  readonly timeouts?: ResourceOptions["timeouts"];
  /** The release is this stack's, or is being taken over, and so are the objects that are marked as its own. */
  readonly owns: boolean;
  readonly imports: boolean;
  /** The manifests that helm itself last applied, by `keyOf`. */
  readonly byHelm: ReadonlyMap<string, Attributes>;
  optionsFor(manifest: Attributes): ObjectOptions;
}

/** Declares a release's objects and hooks, in stages that each wait for those before. */
export function declareRelease(release: Release, declaring: Declaring): Member[] {
  const templated = release.objects.filter((object) => !isFromCrdsFolder(object));
  const members: Member[] = [];
  const earlier: Resource[] = [];

  const objectStage = (stage: readonly MarkedObject[], after: readonly Resource[] = earlier) => {
    const declared = stage.map((object) => declareMember(object, release, after, declaring));
    members.push(...declared);
    earlier.push(...declared.map(({ resource }) => resource));
  };
  const hookStage = (event: Event) => {
    const resource = declareHooks(release, event, earlier, declaring);
    if (resource) earlier.push(resource);
  };

  // Deletes run through these stages backwards, which is why the two delete events stand where they do.
  objectStage(declaring.crds === "skip" ? [] : release.objects.filter(isFromCrdsFolder));
  hookStage("pre-install");
  hookStage("pre-upgrade");
  hookStage("post-delete");
  objectStage(templated.filter(isGroundwork));
  objectStage(templated.filter((object) => !isGroundwork(object) && !isGate(object.manifest)));
  // Webhooks come last, but do not wait for custom objects, which may be ready only once a webhook has seen them.
  const custom = new Set(
    members.filter(({ apiVersion }) => !isBuiltIn(groupOf(apiVersion))).map(({ resource }) => resource),
  );
  objectStage(
    templated.filter(({ manifest }) => isGate(manifest)),
    earlier.filter((resource) => !custom.has(resource)),
  );
  hookStage("post-install");
  hookStage("post-upgrade");
  if (release.record) earlier.push(declareRecord(release, release.record, earlier, declaring));
  hookStage("pre-delete");
  return members;
}

function isGroundwork({ manifest }: MarkedObject): boolean {
  return /^(v1|[a-z.]+\.k8s\.io\/v1)$/.test(String(manifest.apiVersion)) && GROUNDWORK.has(String(manifest.kind));
}

function declareMember(
  object: MarkedObject,
  release: Release,
  after: readonly Resource[],
  declaring: Declaring,
): Member {
  const isDefinition = isFromCrdsFolder(object);
  const isKeptBack = !isDefinition && isKept(object.manifest);
  const marks = { "meta.helm.sh/release-name": release.name, "meta.helm.sh/release-namespace": release.namespace };
  // helm recognises a release's objects by these marks. A kept object has them so that the next install can adopt it.
  const annotations = !isDefinition && (release.record || isKeptBack) ? marks : {};
  const labels: Attributes = !isDefinition && release.record ? { "app.kubernetes.io/managed-by": "Helm" } : {};
  const manifest = withMetadata(withMetadata(object.manifest, "annotations", annotations), "labels", labels);
  const [name, prefix, namespace] = ["name", "generateName", "namespace"].map((key) =>
    textAt(manifest, "metadata", key),
  );
  const member = {
    apiVersion: String(manifest.apiVersion),
    kind: String(manifest.kind),
    namespace,
    name: name ?? prefix ?? object.source,
  };
  const createOnly = isDefinition && declaring.crds === "create";
  const own = declaring.optionsFor(manifest);
  const options: ObjectOptions = {
    retainOnDelete: isDefinition || isKeptBack || undefined,
    // Definitions are commonly applied by hand or by another tool, which then holds their fields.
    force: (isDefinition && !createOnly) || undefined,
    ...own,
    dependsOn: [...after, ...[own.dependsOn ?? []].flat()],
  };
  const origin: Origin = {
    createOnly,
    importsIfFound: isDefinition
      ? !createOnly || declaring.imports
      : isKeptBack || (declaring.owns && !!release.record),
    chart: {
      isDefinition,
      marks: isDefinition ? undefined : marks,
      byHelm: declaring.byHelm.get(keyOf(manifest) ?? ""),
    },
  };
  const inputs = concealed({ ...object, manifest }, declaring);
  return { ...member, resource: declareObject(memberName(member), inputs, options, origin) };
}

function withMetadata(manifest: Attributes, field: string, entries: Attributes): Attributes {
  if (Object.keys(entries).length === 0) return manifest;
  const own = valueAt(manifest, ["metadata", field]);
  return withPatch(manifest, ["metadata", field], { ...(isAttributes(own) && own), ...entries });
}

function declareRecord(
  release: Release,
  record: ReleaseRecord,
  after: readonly Resource[],
  declaring: Declaring,
): Resource {
  const id = `${release.namespace}/${release.name}`;
  const rule: ReleaseContent = { record: record.encoded, notes: record.notes, continues: declaring.owns };
  return new Resource({
    type: RELEASE_TYPE,
    provider: family,
    name: "release",
    inputs: { release: id, chart: record.chart, revision: record.revision },
    options: { dependsOn: after, rule, import: declaring.imports ? id : undefined },
    final: true,
    traits: { key: (inputs) => String(inputs.release), readLag: 0, importsIfFound: true },
    needs: [`Namespace:${release.namespace}`],
  });
}

function declareHooks(release: Release, event: Event, after: readonly Resource[], declaring: Declaring) {
  const set = release.hooks[event];
  if (!set) return undefined;
  const id = `${release.namespace}/${release.name}`;
  // The stages order what the chart itself provides, and a hook that comes first must not wait for any of it.
  const own = new Set(release.objects.flatMap(({ manifest }) => tagsOf(manifest, release.namespace).provides));
  const needs = set.hooks.flatMap(({ manifest }) => tagsOf(manifest, release.namespace).needs);
  return new Resource({
    type: HOOKS_TYPE,
    provider: family,
    name: event,
    inputs: {
      release: id,
      event,
      revision: set.revision,
      hooks: set.hooks.map((hook) => transformedHook(hook, declaring)),
    },
    options: { dependsOn: after, timeouts: declaring.timeouts, import: set.takenOver ? `${id}/${event}` : undefined },
    final: true,
    // With a key, moving the chart in the program cannot be taken for deleting it.
    traits: {
      key: (inputs) => `${inputs.release}/${event}`,
      repeatable: true,
      readLag: 0,
      guardsScope: event === "pre-upgrade",
      partsOf: (inputs) =>
        (inputs as HooksInputs).hooks.map((hook) => ({
          type: typeOf(String(hook.apiVersion), String(hook.kind)),
          inputs: hook,
        })),
    },
    needs: [...new Set(needs)].filter((tag) => !own.has(tag)),
  });
}

/** A hook is no resource, but a transform that moves images to another registry has to reach it too. */
function transformedHook(hook: MarkedObject, declaring: Declaring): object {
  const { apiVersion, kind, metadata } = hook.manifest;
  const name = textAt(metadata, "name") ?? textAt(metadata, "generateName") ?? hook.source;
  const member = memberName({ name, namespace: textAt(metadata, "namespace") });
  return transformed(typeOf(String(apiVersion), String(kind)), member, concealed(hook, declaring), {}, captureSite())
    .inputs;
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

/** Only leaves are made secret, because ordering has to read the structure around them. */
function leavesUnder(manifest: Attributes, path: Path): Path[] {
  const value = valueAt(manifest, path);
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [path];
  return Object.keys(value).flatMap((key) =>
    leavesUnder(manifest, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}
