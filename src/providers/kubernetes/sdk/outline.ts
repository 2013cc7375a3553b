import type { ResourceDeclaration } from "../../../model/declaration.ts";
import type { Site } from "../../../model/diagnostic.ts";
import { valueAt } from "../../../model/path.ts";
import { type Attributes, UNKNOWN, type Value } from "../../../model/value.ts";
import { misuse } from "../../../program/runtime/frame.ts";
import { expressionOf, isPlainObject } from "../../../program/sdk/expression.ts";

/** Deep enough for a CronJob's secret references. */
const OUTLINE_DEPTH = 13;

export function checkedOutline(name: string, inputs: unknown, site: Site): Attributes {
  const invalid = (complaint: string, next?: string) =>
    misuse(site, {
      code: "invalid-object",
      summary: `The Kubernetes object "${name}" ${complaint}`,
      next: next === undefined ? undefined : { text: next },
    });
  if (!isPlainObject(inputs)) throw invalid("needs its manifest as a plain object", "Its values may be Outputs.");
  const manifest = outline(inputs, OUTLINE_DEPTH) as Attributes;
  const { apiVersion, kind, metadata } = manifest;
  if (apiVersion === UNKNOWN || kind === UNKNOWN) {
    throw invalid("cannot take its apiVersion or kind from an Output", "Declare it inside expand().");
  }
  if (typeof apiVersion !== "string" || !/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9-]+$/.test(apiVersion)) {
    throw invalid('needs an apiVersion such as "v1" or "apps/v1"');
  }
  if (typeof kind !== "string" || !/^[A-Za-z][A-Za-z0-9-]*$/.test(kind))
    throw invalid('needs a kind such as "ConfigMap"');
  const field = (key: string) => valueAt(metadata, [key]);
  if (!field("name") && !field("generateName")) {
    throw invalid("has no name", "Set metadata.name, or metadata.generateName for a name with a random ending.");
  }
  const mistyped = ["name", "generateName", "namespace"].find((key) => /number|boolean|bigint/.test(typeof field(key)));
  if (mistyped) throw invalid(`needs text for metadata.${mistyped}`, "Put it in quotes.");
  const namespace = field("namespace");
  if (typeof namespace === "string" && !/^[a-z0-9-]{0,63}$/.test(namespace)) {
    throw invalid(`cannot be in a namespace called "${namespace}"`, "Use lower-case letters, digits and dashes.");
  }
  return manifest;
}

/** What is plain to see in inputs before the run: an unknown stands for each `Output` and promise. */
function outline(value: unknown, depth: number): Value {
  const expression = expressionOf(value);
  if (expression)
    return expression.kind === "secret" && expression.of.kind === "literal" ? expression.of.value : UNKNOWN;
  if (typeof value !== "object" || value === null) return (value ?? null) as Value;
  if (depth > 0 && Array.isArray(value)) return value.map((item) => outline(item, depth - 1));
  if (depth === 0 || !isPlainObject(value)) return UNKNOWN;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, outline(item, depth - 1)]));
}

/** Undefined where only the kubeconfig, or the run, can tell. */
export function defaultNamespaceOf({ provider }: ResourceDeclaration): string | undefined {
  const given = provider.config.find(([key]) => key === "namespace")?.[1];
  return given?.kind === "literal" && typeof given.value === "string" ? given.value : undefined;
}
