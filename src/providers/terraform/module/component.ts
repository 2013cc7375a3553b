import type { Tree } from "../../../hcl/config/tree.ts";
import { fail } from "../../../hcl/fault.ts";
import { EPHEMERAL, has, type MaybeMarks, union } from "../../../hcl/values/marks.ts";
import { allMarks, DYNAMIC, isMappingVal, isSequenceVal, marked, object, type Val } from "../../../hcl/values/value.ts";
import type { Address } from "../../../model/address.ts";
import type { ComponentDeclaration, Expression } from "../../../model/declaration.ts";
import type { Site } from "../../../model/diagnostic.ts";
import type { Formula } from "../../../model/formula.ts";
import type { Path } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import {
  Component,
  currentProject,
  type GroupOptions,
  isPlainObject,
  misuse,
  OPTION_NAMES,
  OptionReader,
  type Output,
  openFrame,
  outputOf,
  type Placement,
  type ProviderInstance,
  placementOf,
  providerOf,
  type ResourceOptions,
  RunLocal,
  toEntries,
  type Untyped,
} from "../../kit/index.ts";
import { packageNameOf } from "../install/source.ts";
import type { Rule } from "../rules/rule.ts";
import { AddedModules } from "./added.ts";
import { declareRoot } from "./declare-root.ts";
import { fromProgram } from "./from-program.ts";
import { InnerOptions } from "./inner-options.ts";
import type { ModuleInstance, Placing } from "./instance.ts";
import { lift } from "./lift.ts";
import { lower, sourcesOf } from "./lower.ts";
import type { Edge, Order } from "./node.ts";
import { sourceNamed } from "./plugins.ts";
import { Providers } from "./providers.ts";

export type ModuleResourceOptions = Omit<ResourceOptions<Rule>, "parent" | "dependsOn" | "aliases" | "provider">;

export interface ModuleOptions extends GroupOptions {
  /** As `provider`; or by the module's own names for them, such as `aws` and `aws.peer`. */
  readonly providers?: readonly ProviderInstance[] | { readonly [name: string]: ProviderInstance };
  /** Options for what lies inside, by Terraform's address: `aws_vpc.this`, `aws_subnet.private[0]` or `module.kms`. */
  readonly resources?: { readonly [address: string]: ModuleResourceOptions };
}

const addedModules = new RunLocal(() => new AddedModules(currentProject()));

/** A Terraform module. Each of its resources is one of the stack's. Generated classes extend it. */
export class TerraformModule<Outputs = Untyped> extends Component {
  readonly outputs: Output<Outputs>;

  constructor(source: string, name: string, inputs: object = {}, options?: ModuleOptions) {
    super("module", name, groupOptions(options));
    const placement = placementOf(this) as Placement;
    const { address, site } = placement.groups.at(-1) as ComponentDeclaration;
    const reader = new OptionReader(
      options,
      [...OPTION_NAMES.group, "providers", "resources"],
      `module "${name}"`,
      site,
    );
    if (typeof source !== "string") throw reader.invalid("the source", "text", source);
    const frame = openFrame(reader.subject, site, { stored: true });
    const given = new Map(toEntries(inputs, `the inputs of ${address}`, site));
    const tree = addedModules.in(frame.run).load(source, (variable) => earlyValue(variable, given.get(variable)));
    checkInputs(tree, given, reader);

    const inner = new InnerOptions(tree, placement, reader);
    const instance = declareRoot(frame, tree, {
      placement,
      site,
      adjust: inner.adjust,
      providers: aliasedProviders(tree, reader),
      before: dependenciesOf(placement, address, site),
      caller: {
        mayGive: (variable) => given.has(variable.name),
        give: async (variable, context) => fromProgram(given.get(variable.name) ?? { kind: "absent" }, context),
        site,
      },
    });
    frame.declarations.push({
      kind: "formula",
      address,
      site,
      compute: (context) => inner.warnOfUnused(instance, context),
    });
    this.outputs = outputOf(outputsOf(instance, address, site));
  }
}

/**
 * A module with no generated class: a folder such as `./modules/net`, or a source that `settle add` has installed.
 *
 * @example
 * const net = terraformModule("terraform-aws-modules/vpc/aws", "net", { cidr: "10.0.0.0/16" });
 * export const vpcId = net.outputs.vpc_id;
 */
export function terraformModule(
  source: string,
  name: string,
  inputs?: object,
  options?: ModuleOptions,
): TerraformModule {
  return new TerraformModule(source, name, inputs, options);
}

/** Options that are not an object are returned unchanged, for `Component` to refuse. */
function groupOptions(options: ModuleOptions | undefined): GroupOptions | undefined {
  if (!isPlainObject(options)) return options;
  const { providers = [], provider = [] } = options as ModuleOptions;
  const defaults = isPlainObject(providers)
    ? Object.entries(providers).flatMap(([name, each]) => (name.includes(".") ? [] : [each]))
    : providers;
  const own = Object.entries(options).filter(([name]) => OPTION_NAMES.group.some((each) => each === name));
  return { ...Object.fromEntries(own), provider: [provider, defaults].flat() as ProviderInstance[] };
}

function aliasedProviders({ module }: Tree, options: OptionReader): Providers {
  const [given, providers] = [options.raw("providers"), new Providers()];
  for (const [written, instance] of isPlainObject(given) ? Object.entries(given) : []) {
    const [name = "", alias] = written.split(".");
    const [source, provider] = [sourceNamed(module, name), providerOf(instance)];
    if (provider?.package.name !== packageNameOf(source))
      throw options.invalid(`providers["${written}"]`, `a ${source.address} provider`, instance);
    if (alias) providers.set(source.address, alias, provider);
  }
  return providers;
}

function earlyValue(name: string, given: Expression | undefined): Val | undefined {
  if (!given || given.kind === "literal") return given && lift(given.value);
  return fail(`The input ${name} is needed before the plan, so it cannot hold an Output`);
}

function checkInputs(
  { module: { variables } }: Tree,
  given: ReadonlyMap<string, Expression>,
  { subject, site }: OptionReader,
): void {
  const stray = [...given.keys()].find((name) => !variables.has(name));
  if (stray !== undefined) {
    throw misuse(site, {
      code: "unknown-attribute",
      summary: `${subject} has no input "${stray}"`,
      detail: didYouMean(stray, variables.keys()),
    });
  }
  const missing = [...variables.values()].find((variable) => !variable.default && !given.has(variable.name));
  if (missing)
    throw misuse(site, { code: "missing-attribute", summary: `${subject} requires the input "${missing.name}"` });
}

function dependenciesOf({ dependsOn }: Placement, address: Address, site: Site): Placing["before"] {
  if (dependsOn.length === 0) return undefined;
  return {
    kind: "formula",
    address,
    site,
    async compute(context) {
      const all: Edge[] = [];
      for (const dependency of dependsOn) all.push({ provenance: await context.ready(dependency) });
      return { all, explicit: all };
    },
  };
}

/** Whoever reads one output waits only for that, and depends only on what made the part that it reads. */
function outputsOf(instance: ModuleInstance, address: Address, site: Site): Formula {
  return {
    kind: "formula",
    address,
    site,
    async compute(context, path = []) {
      const [members, orders]: [[string, Val][], Order[]] = [[], []];
      for (const [name, output] of instance.tree.module.outputs) {
        const node = path.length === 0 || path[0] === name ? await context.need(instance.local(output)) : undefined;
        members.push([name, node?.value ?? DYNAMIC]);
        orders.push(node?.order ?? []);
      }
      const [whole, after] = [object(members), orders.flat().map(({ provenance }) => provenance)];
      const part = partAt(whole, path);
      const { value, secretPaths } = lower(whole, "dynamic");
      return { value, secretPaths, from: sourcesOf(part), after, ephemeral: has(allMarks(part), EPHEMERAL) };
    },
  };
}

/** As far as the path can be followed, with the marks of all that it passes. */
function partAt(whole: Val, path: Path): Val {
  let [value, marks]: [Val, MaybeMarks] = [whole, undefined];
  for (const step of path) {
    const member = isMappingVal(value)
      ? value.data.get(String(step))
      : isSequenceVal(value)
        ? value.data[Number(step)]
        : undefined;
    if (!member) break;
    [value, marks] = [member, union(marks, value.marks)];
  }
  return marked(value, marks);
}
