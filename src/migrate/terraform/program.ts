import type { SecretRegistry } from "../../model/secrets.ts";
import { camelCase, exportNames, Names, pascalCase, withoutProvider } from "../../providers/terraform/codegen/names.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { Call, Code, comment, construction, type Draft, type DraftObject, print, quote } from "../program/code.ts";
import type { ConfigKeys } from "../program/config-keys.ts";
import { type Drafting, draftInputs, draftValue } from "../program/drafting.ts";
import { exportStatement, type Import, programText, SDK_NAMES } from "../program/text.ts";
import type { Carried, CarriedModule } from "./carry.ts";
import { lifecycleOf } from "./lifecycle.ts";
import type { BlockGraph } from "./order.ts";
import { type CarriedProvider, DEFAULT } from "./providers.ts";
import type { StateOutput } from "./read.ts";
import { type Part, References, type Sources } from "./references.ts";
import type { Tracer } from "./tracing.ts";

/** More instances than this are given a list of their own, rather than being named by each dependent. */
const MOST_LISTED = 3;

export interface ProgramParts {
  readonly carried: readonly Carried[];
  readonly graph: BlockGraph;
  readonly tracer: Tracer;
  /** Those that the program must configure. */
  readonly providers: readonly CarriedProvider[];
  readonly outputs: readonly StateOutput[];
  /** By source. */
  readonly imports: ReadonlyMap<string, Import>;
  readonly keys: ConfigKeys;
  readonly secrets: SecretRegistry;
}

/** What one object uses, and through which argument if through any. */
export type Uses = readonly { readonly to: Carried; readonly argument?: string }[];

/** Writes the program that declares what was carried over. */
export class ProgramWriter {
  readonly uses: Map<Carried, Uses> = new Map();
  readonly references: References<Carried> = new References();
  private readonly names: Names;
  private readonly namespaces = new Map<string, string>();
  private readonly variables = new Map<Carried | CarriedModule | CarriedProvider | string, string>();
  private readonly classes = new Map<string, ReadonlyMap<string, string>>();
  private readonly byBlock = new Map<string, Carried[]>();
  private readonly drafting: Drafting<Carried>;
  /** Printed last, when it is known which objects need a variable. */
  private readonly statements: (() => string)[] = [];

  constructor(private readonly parts: ProgramParts) {
    this.names = new Names(SDK_NAMES);
    for (const [source, { namespace }] of parts.imports) this.namespaces.set(source, this.names.take(namespace));
    for (const object of parts.carried.filter(({ instance }) => !instance.deposed)) {
      const { block, object: live, inputs } = object.examined;
      this.references.add(object, block, live.outputs, inputs);
      cached(this.byBlock, object.block, () => []).push(object);
    }
    this.drafting = {
      keys: parts.keys,
      secrets: parts.secrets,
      variableOf: (object) => this.variableOf(object),
    };
  }

  write(header: string): string {
    const { carried, providers, outputs, imports } = this.parts;
    // An output's name is fixed, so those are taken before any other.
    const exported = outputs.map(({ name }) => this.names.take(name, `${camelCase(name)}Output`));
    for (const provider of providers) this.declareProvider(provider);
    for (const object of carried) {
      if (object.instance.deposed)
        this.uses.set(
          object,
          this.prerequisites(object, []).flatMap((block) => this.usesOf(block)),
        );
      else this.declareResource(object);
    }
    const exports = outputs.map((output, index) => this.exportOf(output, exported[index] as string));

    const body = [...this.statements.map((statement) => statement()), exports.join("\n")].filter(Boolean).join("\n\n");
    const specifiers = [...imports].map(
      ([source, { specifier }]): Import => ({ specifier, namespace: this.namespaces.get(source) as string }),
    );
    return programText(header, specifiers, body);
  }

  private declareProvider(provider: CarriedProvider): void {
    const { source, name, settings } = provider;
    const namespace = this.namespaces.get(source.address);
    if (name !== DEFAULT) this.variables.set(provider, this.names.take(`${namespace}${pascalCase(name)}`));
    this.statements.push(() => construction(this.callee(provider, `${namespace}.Provider`), name, settings.draft));
  }

  private declareResource(object: Carried): void {
    const { examined, instance, provider, parent, name, address } = object;
    const uses: Uses[number][] = [];
    const onlooker = { name: address, order: object.order, dependencies: new Set(instance.dependencies) };
    const sources = this.parts.tracer.sourcesOf(object) ?? this.references.sourcesFor(onlooker);
    const owner = { name: address, secretPaths: object.secretPaths, sources: declaredBefore(object, sources) };
    const inputs = draftInputs(examined, owner, this.drafting, ({ to }, [argument]) =>
      uses.push({ to, argument: String(argument) }),
    );

    const blocks = this.prerequisites(object, uses);
    this.uses.set(object, [...uses, ...blocks.flatMap((block) => this.usesOf(block))]);
    const options: DraftObject = {
      ...(parent && { parent: new Code(this.componentOf(parent)) }),
      ...(provider.name !== DEFAULT && { provider: new Code(this.variables.get(provider) as string) }),
      ...(blocks.length > 0 && { dependsOn: this.listOfAll(blocks) }),
      ...lifecycleOf(object),
    };
    const remark = instance.tainted
      ? `${comment("Terraform had marked this one tainted, so the next `up` replaces it.")}\n`
      : "";
    this.statements.push(() => remark + construction(this.callee(object, this.classOf(object)), name, inputs, options));
  }

  /** The blocks that it must wait for, beyond those that its references imply. */
  private prerequisites({ block, instance }: Carried, uses: Uses): string[] {
    const present = instance.dependencies.filter((dependency) => this.byBlock.has(dependency));
    return this.parts.graph.remaining(block, present, new Set(uses.map(({ to }) => to.block)));
  }

  private usesOf(block: string): Uses {
    return (this.byBlock.get(block) ?? []).map((to) => ({ to }));
  }

  private listOfAll(blocks: readonly string[]): Draft {
    const items = blocks.flatMap((block) => this.listOf(block));
    const spread = items.length === 1 ? /^\.\.\.(.*)/.exec(items[0]?.text ?? "")?.[1] : undefined;
    return spread === undefined ? items : new Code(spread);
  }

  private listOf(block: string): Code[] {
    const members = this.byBlock.get(block) ?? [];
    const each = (): Code[] => members.map((member) => new Code(this.variableOf(member)));
    if (members.length <= MOST_LISTED) return each();
    if (!this.variables.has(block)) {
      const { instance, type } = members[0] as Carried;
      const variable = this.names.take(`all${pascalCase(nameFor(instance.name, type))}`);
      this.variables.set(block, variable);
      const opening = `const ${variable} = `;
      const list = each();
      this.statements.push(() => `${opening}${print(list, opening.length)};`);
    }
    return [new Code(`...${this.variables.get(block)}`)];
  }

  private componentOf(module: CarriedModule): string {
    const known = this.variables.get(module);
    if (known) return known;
    const options = module.parent ? `, { parent: ${this.componentOf(module.parent)} }` : "";
    const variable = this.names.take(
      camelCase(`${module.name}_module`),
      camelCase(`${module.parent?.name ?? ""}_${module.name}_module`),
    );
    this.variables.set(module, variable);
    this.statements.push(
      () => `const ${variable} = new Component(${quote(module.type)}, ${quote(module.name)}${options});`,
    );
    return variable;
  }

  private variableOf(object: Carried): string {
    const { instance, type, parent, key } = object;
    // A module's resources are mostly called `this` or `main`, so its own name must tell them apart.
    const given =
      parent && /^(?:this|main|default)$/.test(instance.name) ? parent.name : [parent?.name, instance.name].join("_");
    const variable =
      this.variables.get(object) ??
      this.names.take(camelCase(`${nameFor(given, type)}_${String(key ?? "").slice(0, 40)}`));
    this.variables.set(object, variable);
    return variable;
  }

  private callee(declared: Carried | CarriedProvider, type: string): string {
    const variable = this.variables.get(declared);
    return `${variable ? `const ${variable} = ` : ""}new ${type}(`;
  }

  private classOf({ provider: { source, schemas }, type }: Carried): string {
    const classes = this.classes.get(source.address) ?? exportNames(Object.keys(schemas.index.resources), []).classes;
    this.classes.set(source.address, classes);
    return `${this.namespaces.get(source.address)}.${classes.get(type)}`;
  }

  private exportOf({ name, value, sensitive }: StateOutput, variable: string): string {
    const owner = { name: `output.${name}`, order: Number.POSITIVE_INFINITY };
    const sources = this.parts.tracer.sourcesOfOutput(name) ?? this.references.sourcesFor(owner);
    const draft = draftValue(value, { ...owner, sources, secretPaths: sensitive ? [[]] : [] }, this.drafting);
    const whole: Draft = sensitive ? new Call("secret(", draft, ")") : draft;
    return exportStatement(name, variable, whole);
  }
}

/** The files may have gained a reference since the state was written, to what the program declares further down. */
function declaredBefore({ order }: Carried, sources: Sources<Carried>): Sources<Carried> {
  const isUsable = (part: Part<Carried> | undefined): boolean => typeof part !== "object" || part.to.order < order;
  return {
    split: (text, path) => [sources.split(text, path)].find((parts) => parts.every(isUsable)) ?? [text],
    originOfNumber: (value, path) => [sources.originOfNumber(value, path)].find(isUsable),
  };
}

/** `main` and `aws_vpc` make `main_vpc`; `logs_bucket` and `aws_s3_bucket` stay `logs_bucket`. */
function nameFor(name: string, type: string): string {
  const noun = withoutProvider(type);
  const last = noun.split("_").at(-1) ?? noun;
  return name.toLowerCase().includes(last) ? name : `${name}_${noun}`;
}
