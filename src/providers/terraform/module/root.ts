import { homedir } from "node:os";
import type { Configurable, Module, ProviderBlock, ResourceBlock } from "../../../hcl/config/module.ts";
import { type Place, type Reference, referencesOf } from "../../../hcl/config/references.ts";
import { expressionsOf } from "../../../hcl/config/settings.ts";
import { modulesIn, type Tree } from "../../../hcl/config/tree.ts";
import { errorAt, invalid } from "../../../hcl/fault.ts";
import type { Host } from "../../../hcl/functions/define.ts";
import { MAX_ALL_INSTANCES } from "../../../hcl/limits.ts";
import type { Expr } from "../../../hcl/syntax/ast.ts";
import type { Range } from "../../../hcl/syntax/source.ts";
import type { Declaration, ResourceDeclaration } from "../../../model/declaration.ts";
import type { Formula } from "../../../model/formula.ts";
import type { ConnectContext, ProviderPackage, Traits } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { blockAddressAt, type Step } from "../../../model/terraform-address.ts";
import type { ProviderSource } from "../install/source.ts";
import { ruleFor, traitsFor } from "../rules/defined.ts";
import { KIND_OF_MODE, NOUNS } from "../schema/types.ts";
import { argumentsOf, namesSetBy } from "./arguments.ts";
import type { Compiled } from "./entries.ts";
import type { Imports } from "./imports.ts";
import { cached, formula } from "./node.ts";
import { Plugins } from "./plugins.ts";

export type Project = Pick<ConnectContext, "projectDir" | "stack" | "env">;

export type Options = Pick<
  ResourceDeclaration,
  | "traits"
  | "protect"
  | "retainOnDelete"
  | "createBeforeDelete"
  | "ignoreChanges"
  | "replaceOnChanges"
  | "replaceWith"
  | "timeouts"
  | "rule"
  | "importId"
>;

export interface RootSettings {
  readonly project: Project;
  readonly prefix: string;
  readonly imports?: Imports;
  packageOf(source: ProviderSource): ProviderPackage;
  /** Lays a program's options over those of an instance's block. */
  adjust?(options: Options, steps: readonly Step[]): Options;
  /** Runs a program's transforms. What they declare goes `into` the list. */
  readonly transform?: (declaration: ResourceDeclaration, into: Declaration[]) => ResourceDeclaration;
}

export function hostOf({ projectDir, env }: Project): Host {
  return { directory: projectDir, home: env.HOME || homedir(), applying: false };
}

/** What all the instances under one root module share. Make it from the running program. */
export class Root {
  readonly project: Project;
  readonly host: Host;
  readonly plugins: Plugins;
  readonly imports: Imports | undefined;
  readonly packageOf: RootSettings["packageOf"];
  readonly #references = new Map<Expr, readonly Reference[]>();
  readonly #names = new Map<Configurable, ReturnType<typeof namesSetBy>>();
  readonly #compiled = new Map<Configurable, Formula<Compiled>>();
  readonly #options = new Map<ResourceBlock, Options>();
  readonly #pure = new Set<ResourceBlock>();
  #instances = 0;

  constructor(
    readonly tree: Tree,
    private readonly settings: RootSettings,
  ) {
    ({ project: this.project, imports: this.imports, packageOf: this.packageOf } = settings);
    this.host = hostOf(this.project);
    this.plugins = new Plugins(tree);
    // Rules that the program defined can be read only while it runs, and scopes are expanded after it has ended.
    const traits = new Map<string, Traits>();
    for (const { module } of modulesIn(tree)) {
      for (const block of module.resources.values()) {
        const { source } = this.plugins.named(module, block.provider.name);
        this.compiled(module, block);
        if (block.mode === "data" && ruleFor(source, block.type).pure) this.#pure.add(block);
        if (block.mode !== "managed") continue;
        this.#options.set(block, {
          traits: cached(traits, `${source.address} ${block.type}`, () => traitsFor(source, block.type, undefined)),
          protect: block.preventDestroy,
          retainOnDelete: block.retain,
          createBeforeDelete: block.createBeforeDestroy,
          ignoreChanges: block.ignoreChanges,
          replaceOnChanges: [],
          timeouts: {},
        });
      }
    }
  }

  get isFolder(): boolean {
    return this.settings.prefix === "";
  }

  /** One for each block, so that even a block with no instance is checked. */
  get checks(): Iterable<Formula<Compiled>> {
    return this.#compiled.values();
  }

  referencesOf(expr: Expr, place: Place): readonly Reference[] {
    return cached(this.#references, expr, () => referencesOf(expr, place));
  }

  /** What a block's conditions and provisioners name. */
  lifecycleReferences(module: Module, block: ResourceBlock): Reference[] {
    const place = { module, within: block };
    const afterwards = [
      ...expressionsOf(block.postconditions),
      ...block.provisioners.flatMap((each) => [...each.arguments.values()]),
    ];
    return [
      ...[...expressionsOf(block.preconditions), ...block.triggers].flatMap((expr) => this.referencesOf(expr, place)),
      ...afterwards.flatMap((expr) => this.referencesOf(expr, { ...place, self: true })),
    ];
  }

  namesSetBy(block: Configurable): ReturnType<typeof namesSetBy> {
    return cached(this.#names, block, () => namesSetBy(block));
  }

  optionsOf(block: ResourceBlock, steps: readonly Step[]): Options {
    const own = this.#options.get(block) as Options;
    return this.settings.adjust?.(own, steps) ?? own;
  }

  transformed(declaration: ResourceDeclaration, into: Declaration[]): ResourceDeclaration {
    return this.settings.transform?.(declaration, into) ?? declaration;
  }

  isPure(block: ResourceBlock): boolean {
    return this.#pure.has(block);
  }

  count(instances: number, range: Range): void {
    this.#instances += instances;
    if (this.#instances <= MAX_ALL_INSTANCES) return;
    throw errorAt(range, "too-large", `There are more instances than the limit of ${MAX_ALL_INSTANCES}`);
  }

  compiled(module: Module, block: ResourceBlock | ProviderBlock): Formula<Compiled> {
    return cached(this.#compiled, block, () => {
      let compiled: Promise<Compiled> | undefined;
      const address = blockAddressAt(this.settings.prefix, "id" in block ? block.id : `provider.${block.name}`);
      return formula(address, block, async (context) => {
        // One formula for each provider, so that one that is missing is reported once.
        await context.need(this.plugins.named(module, ("id" in block ? block.provider : block).name).loading);
        compiled ??= this.#compile(module, block);
        return compiled;
      });
    });
  }

  async #compile(module: Module, block: ResourceBlock | ProviderBlock): Promise<Compiled> {
    const isProvider = !("id" in block);
    const plugin = this.plugins.named(module, (isProvider ? block : block.provider).name);
    const schemas = await plugin.schemas();
    const schema = isProvider ? schemas.provider : schemas.of(KIND_OF_MODE[block.mode], block.type)?.block;
    if (!schema) {
      const { mode, type } = block as ResourceBlock;
      const kind = KIND_OF_MODE[mode];
      throw invalid(
        block,
        `The provider ${plugin.source.address} has no ${NOUNS[kind]} ${type}`,
        didYouMean(type, schemas.namesOf(kind)),
      );
    }
    const transient = isProvider || block.mode === "ephemeral";
    const within = isProvider
      ? { repetition: block.forEach && { kind: "for_each" as const, expr: block.forEach } }
      : block;
    const subject = isProvider ? `the provider ${block.name}` : block.type;
    const all = argumentsOf(block, block.body, schema.fields, {
      module,
      within,
      subject,
      transient,
      lenient: isProvider,
    });
    const references = [...all.values()].flatMap((argument) => argument.references);
    const own = references.find((reference) => reference.kind === "resource" && reference.block === block);
    if (own) throw invalid(own.node, "A block cannot refer to itself");
    return { schema, arguments: all, references, transient };
  }
}
