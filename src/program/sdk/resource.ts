import { inspect } from "node:util";
import type { Backing, ResourceDeclaration } from "../../model/declaration.ts";
import type { Site } from "../../model/diagnostic.ts";
import type { Traits } from "../../model/provider.ts";
import { captureSite, openFrame } from "../runtime/frame.ts";
import { EXPRESSION, toEntries } from "./expression.ts";
import { OPTION_NAMES, OptionReader, type ResourceOptions } from "./options.ts";
import { lift, UNENUMERABLE } from "./output.ts";
import type { Inputs, Lifted, Output, OutputMethods, Untyped } from "./output-types.ts";
import { checkName, claimAddress, place } from "./placement.ts";
import { chooseProvider, type ProviderFamily } from "./provider-instance.ts";
import { transformed } from "./transforms.ts";

export interface ResourceSpec {
  readonly type: string;
  /** Its instance is the `provider` option's, else an inherited one, else the default. */
  readonly provider: ProviderFamily;
  readonly name: string;
  readonly inputs: unknown;
  readonly options?: ResourceOptions<unknown>;
  /** @internal Its transforms have run already, or are not for it. */
  readonly final?: boolean;
  readonly traits?: Traits;
  /** @internal In place of `traits`, where they follow from the `rule` option, which a transform may set. */
  readonly traitsUnder?: (rule: Untyped) => Traits;
  readonly provides?: readonly string[];
  readonly needs?: readonly string[];
  /** @internal */
  readonly backing?: Backing;
  /** For a resource that was written somewhere other than the program, such as a YAML file. */
  readonly site?: Site;
}

/** A resource whose attributes are `A`. */
export type ResourceOf<A> = Resource<A> & Lifted<A>;

export type ResourceClass<I, O, R = ResourceOptions["rule"]> = new (
  name: string,
  inputs: Inputs<I>,
  options?: ResourceOptions<R>,
) => ResourceOf<{ [K in keyof (I & O)]: K extends keyof O ? O[K] : (I & O)[K] } & { id: string }>;

export interface Resource<A = Untyped> extends OutputMethods<A> {
  readonly id: Output<string>;
}

/** A declared resource. Any property that a subclass does not define is an `Output` of that attribute. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the proxy supplies what the interface declares.
export class Resource<A = Untyped> {
  declare private readonly attributeTypes: A;

  constructor(spec: ResourceSpec) {
    const declaration = declareResource(spec, spec.site ?? captureSite(new.target));
    Object.defineProperty(this, EXPRESSION, { value: declaration });
    // biome-ignore lint/correctness/noConstructorReturn: attribute names are not known until the provider runs.
    return new Proxy<this>(this, HANDLER);
  }

  /** @internal */
  [inspect.custom](): string {
    return `[Resource ${declarationOf(this).address}]`;
  }
}

const HANDLER: ProxyHandler<object> = {
  get(target, key, receiver) {
    const isDefined = key in target && (key === "constructor" || !(key in Object.prototype));
    return isDefined ? Reflect.get(target, key, receiver) : lift(declarationOf(target), key);
  },
  ...UNENUMERABLE,
};

function declarationOf(resource: object): ResourceDeclaration {
  return (resource as { [EXPRESSION]: ResourceDeclaration })[EXPRESSION];
}

function declareResource(spec: ResourceSpec, site: Site): ResourceDeclaration {
  const { type, name } = spec;
  const subject = `${type} "${checkName(name, `a ${type}`, site)}"`;
  const frame = openFrame(subject, site, { stored: true });
  const given = spec.final ? spec : transformed(type, name, spec.inputs, spec.options, site);
  const options = new OptionReader(given.options, OPTION_NAMES.resource, subject, site);
  const placement = place(frame, options);
  const { address, aliases } = claimAddress(frame, placement, type, name, options);
  const declaration: ResourceDeclaration = {
    kind: "resource",
    address,
    site,
    groups: placement.groups,
    type,
    provider: chooseProvider(frame, spec.provider, placement, options),
    inputs: toEntries(given.inputs, `the inputs of ${address}`, site),
    traits: spec.traitsUnder?.(options.raw("rule")) ?? spec.traits ?? {},
    provides: spec.provides,
    needs: spec.needs,
    backing: spec.backing,
    dependsOn: placement.dependsOn,
    aliases,
    protect: placement.protect ?? false,
    retainOnDelete: placement.retainOnDelete ?? false,
    createBeforeDelete: options.flag("createBeforeDelete") ?? false,
    ignoreChanges: options.paths("ignoreChanges"),
    replaceOnChanges: options.paths("replaceOnChanges"),
    replaceWith: options.resources("replaceWith"),
    importId: options.text("import"),
    timeouts: options.timeouts(),
    rule: options.raw("rule"),
  };
  frame.declarations.push(declaration);
  return declaration;
}
