import { valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { groupOf } from "../connection/api.ts";
import { isBuiltIn, isClusterWide, kindOf, kindTag, textAt } from "../objects/naming.ts";
import { referencesIn } from "../objects/references.ts";

/** The kinds that others wait for. */
const NAMESPACED = ["ConfigMap", "Secret", "ServiceAccount", "Role"];
const CLUSTER_WIDE = ["Namespace", "PriorityClass", "ClusterRole", "StorageClass"];

/**
 * The tags that order objects which name each other in plain text, as YAML does. `manifest` has unknowns where the
 * program gave `Output`s; those order themselves.
 */
export function tagsOf(manifest: Attributes, defaultNamespace = "default"): { provides: string[]; needs: string[] } {
  const group = groupOf(String(manifest.apiVersion));
  const kind = String(manifest.kind);
  const namespace = valueAt(manifest, ["metadata", "namespace"]) ?? defaultNamespace;
  const tag = (of: string | undefined, name: string | undefined): string[] => {
    if (!of || !name) return [];
    if (CLUSTER_WIDE.includes(of)) return [`${of}:${name}`];
    // Namespaces that are not known yet are taken to be one. At worst, something waits a little longer.
    return NAMESPACED.includes(of) ? [`${of}:${typeof namespace === "string" ? namespace : "?"}/${name}`] : [];
  };
  const inNamespace = tag("Namespace", typeof namespace === "string" ? namespace : undefined);
  if (!isBuiltIn(group)) return { provides: [], needs: [...inNamespace, kindTag(group, kind)] };

  if (kind === "CustomResourceDefinition") {
    const [defines, called] = [textAt(manifest, "spec", "group"), textAt(manifest, "spec", "names", "kind")];
    return { provides: defines && called ? [kindTag(defines, called)] : [], needs: [] };
  }
  const tokenOwner = textAt(manifest, "metadata", "annotations", "kubernetes.io/service-account.name");
  const needs = [
    ...(isClusterWide(manifest) ? [] : inNamespace),
    ...[...referencesIn(manifest.spec)].flatMap(({ kind: of, name, optional }) => (optional ? [] : tag(of, name))),
    ...tag(textAt(manifest, "roleRef", "kind"), textAt(manifest, "roleRef", "name")),
    ...tag("StorageClass", textAt(manifest, "spec", "storageClassName")),
    // The token controller deletes a token whose account does not exist.
    ...(kindOf(manifest) === "Secret" ? tag("ServiceAccount", tokenOwner) : []),
  ];
  return { provides: tag(kind, textAt(manifest, "metadata", "name")), needs: [...new Set(needs)] };
}
