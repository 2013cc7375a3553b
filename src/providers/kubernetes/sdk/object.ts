import type { Site } from "../../../model/diagnostic.ts";
import { valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { captureSite } from "../../../program/runtime/frame.ts";
import { isPlainObject, toExpression } from "../../../program/sdk/expression.ts";
import type { ResourceOptions } from "../../../program/sdk/options.ts";
import { outputOf } from "../../../program/sdk/output.ts";
import type { Input, Inputs, Untyped } from "../../../program/sdk/output-types.ts";
import { Resource, type ResourceOf } from "../../../program/sdk/resource.ts";
import { idOf } from "../connection/api.ts";
import type { Behavior, Handling } from "../objects/behavior.ts";
import { takesClaimsAlong, typeHoldsData } from "../objects/data.ts";
import { keyOf, kindOf, textAt } from "../objects/naming.ts";
import { rollsPods } from "../objects/references.ts";
import type { ObjectMeta } from "./api.generated.ts";
import type { Declared } from "./declared.ts";
import { tagsOf } from "./ordering.ts";
import { defaultNamespaceOf } from "./outline.ts";
import { declaredAs, prepare } from "./prepare.ts";
import { withConfigDigests } from "./restart.ts";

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
export interface Origin extends Pick<Handling, "createOnly" | "chart"> {
  /** Where it was written. Left out: the program's line. */
  readonly site?: Site;
  /** Adopts the object of its name, if there is one. An `import` among its options outranks this. */
  readonly importsIfFound?: boolean;
}

class KubernetesObject extends Resource {
  constructor(name: string, written: unknown, options?: ObjectOptions, origin?: Origin) {
    const site = origin?.site ?? captureSite(new.target);
    const { manifest, behavior, settings, objects, restarts, spec } = prepare(name, written, options, site);
    const { createOnly, chart } = origin ?? {};
    const expires = kindOf(manifest) === "batch/Job" && valueAt(manifest, ["spec", "ttlSecondsAfterFinished"]) != null;
    const isImportGiven = spec.options.import !== undefined;
    const foundAs = origin?.importsIfFound && !isImportGiven ? importIdOf(manifest) : undefined;
    const handling: Handling = {
      ...behavior,
      createOnly,
      inSet: origin !== undefined,
      chart: chart && isImportGiven ? { ...chart, marks: undefined } : chart,
    };
    const provides: string[] = [];
    const needs: string[] = [];
    const self = (): Declared => declared;
    const followed = restarts && rollsPods(manifest) && toExpression(spec.inputs.spec, `the spec of "${name}"`, site);
    super({
      ...spec,
      inputs: followed
        ? { ...spec.inputs, spec: outputOf(withConfigDigests(followed, objects, self, site)) }
        : spec.inputs,
      options: { ...spec.options, ...(foundAs && { import: foundAs }), rule: handling },
      traits: {
        ...spec.traits,
        [createOnly ? "sharedKey" : "key"]: keyOf,
        runsOnce: expires && !settings.rerunWhenMissing,
        holdsData: typeHoldsData(spec.type) || takesClaimsAlong(manifest),
        importsIfFound: foundAs !== undefined,
      },
      provides,
      needs,
      backing: objects.backingOf(manifest, self),
    });

    const declared = declaredAs(this, manifest);
    const tags = tagsOf(manifest, defaultNamespaceOf(declared.declaration));
    provides.push(...tags.provides);
    needs.push(...tags.needs);
    objects.add(declared);
  }
}

function importIdOf(manifest: Attributes): string | undefined {
  const name = textAt(manifest, "metadata", "name");
  return name && idOf({ name, namespace: textAt(manifest, "metadata", "namespace") });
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
