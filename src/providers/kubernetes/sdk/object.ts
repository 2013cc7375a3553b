import type { ResourceDeclaration } from "../../../model/declaration.ts";
import { SettleError, type Site } from "../../../model/diagnostic.ts";
import { valueAt } from "../../../model/path.ts";
import type { Attributes } from "../../../model/value.ts";
import { captureSite, misuse, runningFrame } from "../../../program/runtime/frame.ts";
import { expressionOf, isPlainObject, toExpression } from "../../../program/sdk/expression.ts";
import { OPTION_NAMES, OptionReader, type ResourceOptions } from "../../../program/sdk/options.ts";
import { outputOf } from "../../../program/sdk/output.ts";
import type { Input, Inputs, Untyped } from "../../../program/sdk/output-types.ts";
import { surroundingsOf } from "../../../program/sdk/placement.ts";
import { Resource, type ResourceOf } from "../../../program/sdk/resource.ts";
import { transformed } from "../../../program/sdk/transforms.ts";
import { idOf } from "../connection/api.ts";
import { type Behavior, type Handling, settingsOf } from "../objects/behavior.ts";
import { takesClaimsAlong, typeHoldsData } from "../objects/data.ts";
import { isSecret } from "../objects/manifest.ts";
import { keyOf, kindOf, textAt, typeOf } from "../objects/naming.ts";
import { rollsPods } from "../objects/references.ts";
import type { ObjectMeta } from "./api.generated.ts";
import { type Declared, declaredObjects } from "./declared.ts";
import { tagsOf } from "./ordering.ts";
import { checkedOutline, defaultNamespaceOf } from "./outline.ts";
import { family } from "./provider.ts";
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

const BEHAVIORS = ["waitFor", "failAfter", "force", "rerunWhenMissing"];
const OPTIONS = [...OPTION_NAMES.resource.filter((name) => name !== "rule"), ...BEHAVIORS];

/** What an object and a patch have in common, once their transforms have run. */
export function prepare(name: string, written: unknown, given: unknown, site: Site, ownType?: string) {
  const typeFor = ({ apiVersion, kind }: Attributes) => ownType ?? typeOf(String(apiVersion), String(kind));
  const original = checkedOutline(name, written, site);
  const { inputs, options } = transformed(typeFor(original), name, written, given, site);
  const manifest = inputs === written ? original : checkedOutline(name, inputs, site);
  const type = typeFor(manifest);
  const reader = new OptionReader(options, OPTIONS, `${type} "${name}"`, site);
  const { waitFor, failAfter, force: _, rerunWhenMissing: __, ...common } = (options ?? {}) as ObjectOptions;
  const behavior: Handling = {
    waitFor,
    failAfter,
    force: reader.flag("force"),
    rerunWhenMissing: reader.flag("rerunWhenMissing"),
  };
  const ignoreChanges = reader
    .list("ignoreChanges")
    .map((path) => (typeof path === "string" ? withItemSteps(path) : path)) as string[];
  const frame = runningFrame(`${reader.subject} was declared`, site);
  return {
    manifest,
    behavior,
    settings: at(site, () => settingsOf(manifest, behavior)),
    objects: declaredObjects.in(frame.run),
    restarts: reader.flag("restartOnConfigChange") ?? surroundingsOf(frame, reader).restartOnConfigChange,
    spec: {
      type,
      provider: family,
      name,
      inputs,
      options: { ...common, ignoreChanges },
      site,
      final: true,
      traits: { readLag: 0, mayBeSecret: (input: string) => isSecret(manifest) && /^(data|stringData)$/.test(input) },
    },
  };
}

/** `containers[*]` and `containers[name=api]`, spelt as any other path is. */
function withItemSteps(path: string): string {
  return path.replace(/\["(?:[^"\\]|\\.)*"\]|\[(\*|\w+=[^\]]*)\]/g, (whole, step) =>
    step ? `[${JSON.stringify(step)}]` : whole,
  );
}

/** Which provider it has, and so which namespace it may fall into, is only decided by declaring it. */
export function declaredAs(resource: Resource, manifest: Attributes): Declared {
  const declaration = expressionOf(resource) as ResourceDeclaration;
  const namespace = valueAt(manifest, ["metadata", "namespace"]) ?? defaultNamespaceOf(declaration);
  return { declaration, manifest, namespace: typeof namespace === "string" ? namespace : undefined };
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

function at<T>(site: Site, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const problem = error instanceof SettleError && error.diagnostics[0];
    throw problem ? misuse(site, problem) : error;
  }
}
