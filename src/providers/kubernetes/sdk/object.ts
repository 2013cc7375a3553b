import type { ResourceDeclaration } from "../../../model/declaration.ts";
import { SettleError, type Site } from "../../../model/diagnostic.ts";
import { valueAt } from "../../../model/path.ts";
import { type Attributes, UNKNOWN, type Value } from "../../../model/value.ts";
import { captureSite, misuse } from "../../../program/runtime/frame.ts";
import { expressionOf, isPlainObject } from "../../../program/sdk/expression.ts";
import { OPTION_NAMES, OptionReader, type ResourceOptions } from "../../../program/sdk/options.ts";
import type { Input, Inputs, Untyped } from "../../../program/sdk/output-types.ts";
import { Resource, type ResourceOf } from "../../../program/sdk/resource.ts";
import { type Behavior, type Handling, settingsOf } from "../objects/behavior.ts";
import { keyOf, kindOf, typeOf } from "../objects/naming.ts";
import type { ObjectMeta } from "./api.generated.ts";
import { tagsOf } from "./ordering.ts";
import { family } from "./provider.ts";

export interface ObjectOptions<T = Untyped> extends Omit<ResourceOptions, "rule">, Behavior<T> {}

export interface ObjectInputs {
  /** These two are part of its address, so they cannot be `Output`s. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Input<ObjectMeta>;
  readonly [field: string]: unknown;
}

/** An object as the cluster holds it. Its `id` is `namespace/name`, or just the name. */
export type Live<T> = T & {
  id: string;
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta & { name: string; uid: string };
};

export type KindClass<T> = new (
  name: string,
  inputs: Inputs<Omit<T, "status"> & { metadata: ObjectMeta }> & { apiVersion?: string; kind?: string },
  options?: ObjectOptions<Live<T>>,
) => ResourceOf<Live<T>>;

/** For objects that a provider's own scope declares. */
export interface Origin extends Pick<Handling, "createOnly"> {
  /** Where it was written. Left out: the program's line. */
  readonly site?: Site;
}

const BEHAVIORS = ["waitFor", "failAfter", "force", "rerunWhenMissing"];
const OPTIONS = [...OPTION_NAMES.resource.filter((name) => name !== "rule"), ...BEHAVIORS];
/** Deep enough for a CronJob's secret references. */
const OUTLINE_DEPTH = 13;

class KubernetesObject extends Resource {
  constructor(name: string, inputs: unknown, options?: ObjectOptions, origin: Origin = {}) {
    const site = origin.site ?? captureSite(new.target);
    const manifest = checkedOutline(name, inputs, site);
    const type = typeOf(String(manifest.apiVersion), String(manifest.kind));
    const reader = new OptionReader(options, OPTIONS, `${type} "${name}"`, site);
    const { waitFor, failAfter, force: _, rerunWhenMissing: __, ...common } = options ?? {};
    const [force, rerunWhenMissing] = [reader.flag("force"), reader.flag("rerunWhenMissing")];
    const handling: Handling = { waitFor, failAfter, force, rerunWhenMissing, createOnly: origin.createOnly };
    const expires = kindOf(manifest) === "batch/Job" && valueAt(manifest, ["spec", "ttlSecondsAfterFinished"]) != null;
    const runsOnce = !at(site, () => settingsOf(manifest, handling)).rerunWhenMissing && expires;
    const provides: string[] = [];
    const needs: string[] = [];
    const mayBeSecret = (input: string): boolean => type === "k8s.Secret" && /^(data|stringData)$/.test(input);
    const traits = { key: origin.createOnly ? undefined : keyOf, readLag: 0, runsOnce, mayBeSecret };
    super({
      type,
      provider: family,
      name,
      inputs,
      options: { ...common, rule: handling },
      traits,
      provides,
      needs,
      site,
    });

    // Which provider it has, and so which namespace it may fall into, is only decided by declaring it.
    const tags = tagsOf(manifest, defaultNamespaceOf(expressionOf(this) as ResourceDeclaration));
    provides.push(...tags.provides);
    needs.push(...tags.needs);
  }
}

/** An object of any kind. Give `T` to type what it holds. */
export const AnyObject = KubernetesObject as unknown as new <T = Untyped>(
  name: string,
  inputs: ObjectInputs,
  options?: ObjectOptions<T>,
) => ResourceOf<T>;

/** One object from a manifest whose leaves may be `Output`s. */
export function declareObject(name: string, manifest: object, options?: ObjectOptions, origin?: Origin): Resource {
  return new KubernetesObject(name, manifest, options, origin);
}

export function kindClass<T>(apiVersion: string, kind: string): KindClass<T> {
  class Kind extends KubernetesObject {
    constructor(name: string, inputs: unknown, options?: ObjectOptions) {
      super(name, isPlainObject(inputs) ? { apiVersion, kind, ...inputs } : inputs, options);
    }
  }
  return Object.defineProperty(Kind, "name", { value: kind }) as unknown as KindClass<T>;
}

function checkedOutline(name: string, inputs: unknown, site: Site): Attributes {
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

function defaultNamespaceOf({ provider }: ResourceDeclaration): string {
  const given = provider.config.find(([key]) => key === "namespace")?.[1];
  return given?.kind === "literal" && typeof given.value === "string" ? given.value : "default";
}

function at<T>(site: Site, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const problem = error instanceof SettleError && error.diagnostics[0];
    throw problem ? misuse(site, problem) : error;
  }
}
