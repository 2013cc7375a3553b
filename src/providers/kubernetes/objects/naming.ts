import { type Path, valueAt } from "../../../model/path.ts";
import type { Attributes, Value } from "../../../model/value.ts";
import { groupKind, groupOf } from "../connection/api.ts";

/** Listed, since projects such as the Gateway API also use `.k8s.io`, and since addresses must never change. */
const BUILT_IN_GROUPS = new Set([
  ...["", "apps", "autoscaling", "batch", "extensions", "policy"],
  ...[
    ...["admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization"],
    ...["certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver"],
    ...["networking", "node", "rbac.authorization", "resource", "scheduling", "storage", "storagemigration"],
  ].map((group) => `${group}.k8s.io`),
]);

export const PATCH_TYPE = "k8s.Patch";
export const GET_OBJECT = "k8s.getObject";
export const LIST_OBJECTS = "k8s.listObjects";

export function isBuiltIn(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}

export function typeOf(apiVersion: string, kind: string): string {
  const group = groupOf(apiVersion);
  return isBuiltIn(group) ? `k8s.${kind}` : `k8s.${group}.${kind}`;
}

/** `group` is undefined for the built-in ones, which a type does not tell apart. */
export function parseType(type: string): { group?: string; kind: string } {
  const parts = type.split(".").slice(1);
  return { kind: parts.pop() ?? "", group: parts.join(".") || undefined };
}

export function textAt(value: Value | undefined, ...path: Path): string | undefined {
  const found = valueAt(value, path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

/** What makes two declarations one object. Undefined for a generated name, or one that is not known yet. */
export function keyOf(inputs: Attributes): string | undefined {
  const name = textAt(inputs, "metadata", "name");
  const namespace = valueAt(inputs, ["metadata", "namespace"]) ?? "";
  if (name === undefined || typeof namespace !== "string") return undefined;
  return `${groupOf(String(inputs.apiVersion))}/${inputs.kind}/${namespace}/${name}`;
}

/** What a CustomResourceDefinition provides and its objects need. */
export function kindTag(group: string, kind: string): string {
  return `kind:${group}/${kind}`;
}

/** `Service`, `apps/Deployment`. */
export function kindOf(manifest: Attributes): string {
  return groupKind({ apiVersion: String(manifest.apiVersion), kind: String(manifest.kind) });
}

const CLUSTER_WIDE =
  /^(Namespace|Node|PersistentVolume|APIService|CustomResourceDefinition|CSIDriver|Cluster.*|.*Class|.*WebhookConfiguration|.*AdmissionPolicy(Binding)?)$/;

/** The common built-in kinds that have no namespace, for when there is no cluster to ask yet. */
export function isClusterWide(manifest: Attributes): boolean {
  return isBuiltIn(groupOf(String(manifest.apiVersion))) && CLUSTER_WIDE.test(String(manifest.kind));
}
