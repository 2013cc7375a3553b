import type { Attributes } from "../../../model/value.ts";
import { idOf } from "../connection/api.ts";
import { textAt } from "../objects/naming.ts";

/*
 * A chart's hooks are run by this provider, not by the Helm one, because a destroy renders no chart: it has only the
 * records, and the connection that they were made through.
 */
export const HOOKS_TYPE = "helm.Hooks";

/** The hooks of one event of one release. */
export type HooksInputs = {
  /** `namespace/name`. */
  readonly release: string;
  /** Such as `pre-install`. Those that end in `-delete` run when this resource is deleted. */
  readonly event: string;
  /** They run again when this changes. */
  readonly revision: number;
  /** In the order in which they run. Each namespaced one names its namespace. */
  readonly hooks: readonly Attributes[];
};

export function annotationOf(manifest: Attributes, name: string): string | undefined {
  return textAt(manifest, "metadata", "annotations", `helm.sh/${name}`);
}

/** An annotation that holds a comma-separated list. */
export function wordsOf(manifest: Attributes, name: string): string[] {
  return (annotationOf(manifest, name) ?? "")
    .split(",")
    .map((word) => word.trim().toLowerCase())
    .filter(Boolean);
}

export const DELETE_POLICIES = ["before-hook-creation", "hook-succeeded", "hook-failed"] as const;

export function hasPolicy(hook: Attributes, policy: (typeof DELETE_POLICIES)[number]): boolean {
  // Deleting a definition would delete every object of its kind, so Helm never does.
  if (hook.kind === "CustomResourceDefinition") return false;
  const policies = wordsOf(hook, "hook-delete-policy");
  return policies.length > 0 ? policies.includes(policy) : policy === "before-hook-creation";
}

export function isKept(manifest: Attributes): boolean {
  return wordsOf(manifest, "resource-policy").includes("keep");
}

/** `Job shop/migrate`. */
export function labelOf(manifest: Attributes): string {
  const name = textAt(manifest, "metadata", "name") ?? textAt(manifest, "metadata", "generateName") ?? "";
  return `${manifest.kind} ${idOf({ namespace: textAt(manifest, "metadata", "namespace"), name })}`;
}
