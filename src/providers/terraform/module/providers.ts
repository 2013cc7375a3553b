import type { Module, ModuleCall, ProviderBlock, ProviderReference } from "../../../hcl/config/module.ts";
import { explained, fail, invalid } from "../../../hcl/fault.ts";
import { positionOf } from "../../../hcl/syntax/source.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { has, SENSITIVE } from "../../../hcl/values/marks.ts";
import type { Declaration, ProviderDeclaration } from "../../../model/declaration.ts";
import { type FormulaContext, GATE } from "../../../model/formula.ts";
import type { Path } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { addressAt, type InstanceKey } from "../../../model/terraform-address.ts";
import type { Value } from "../../../model/value.ts";
import { providerType } from "../package.ts";
import { namesSetBy } from "./arguments.ts";
import { entriesOf } from "./entries.ts";
import type { ModuleInstance } from "./instance.ts";
import { checkedCollection, elementOf, keysOf } from "./instances.ts";
import { plain } from "./lower.ts";
import { formula, joined, type Order, onlyOrder } from "./node.ts";
import { sourceNamed } from "./plugins.ts";
import { Viewpoint } from "./viewpoint.ts";

const FOR_EACH = { kind: "for_each" } as const;

/** One configuration, or under `for_each` one for each key. */
type Choice = ProviderDeclaration | Map<string, ProviderDeclaration>;

/** A block that sets nothing only says that the module expects to be given that provider. */
export function configures(block: ProviderBlock): boolean {
  return namesSetBy(block).size > 0 || block.forEach !== undefined;
}

/** The provider configurations that one instance of a module can use. They are matched by source, not by name. */
export class Providers {
  readonly #choices: Map<string, Choice>;

  constructor(inherited?: Providers) {
    this.#choices = new Map(inherited ? inherited.#choices : []);
  }

  set(source: string, alias: string | undefined, choice: Choice): void {
    this.#choices.set(`${source} ${alias ?? ""}`, choice);
  }

  choose(module: Module, reference: ProviderReference, key?: string | null): ProviderDeclaration {
    const { name, alias = "" } = reference;
    const source = sourceNamed(module, name).address;
    const choice = this.#choices.get(`${source} ${alias}`);
    if (!choice) {
      const aliases = [...this.#choices.keys()]
        .filter((each) => each.startsWith(`${source} `))
        .map((each) => each.slice(source.length + 1));
      const advice = didYouMean(alias, aliases) ?? "Declare it with that alias, or pass it in the module's providers.";
      throw invalid(reference, `There is no provider ${name}.${alias} here`, advice);
    }
    if (choice instanceof Map !== (typeof key === "string")) {
      throw invalid(
        reference,
        `The provider ${name}.${alias} has ${key ? "no for_each" : "for_each, so name one by its key"}`,
      );
    }
    const chosen = choice instanceof Map ? choice.get(key as string) : choice;
    if (!chosen) throw invalid(reference, `The provider ${name}.${alias} has no instance ${JSON.stringify(key)}`);
    return chosen;
  }

  /** A called module inherits the default configurations, and others only through `providers`. */
  passedBy(call: ModuleCall, caller: Module, called: Module, keys: readonly (string | null)[] = []): Providers {
    const passed = new Providers();
    for (const [name, choice] of this.#choices) if (name.endsWith(" ")) passed.#choices.set(name, choice);
    for (const [index, { inner, outer }] of call.providers.entries()) {
      const source = sourceNamed(caller, outer.name).address;
      const wanted = called.requirements.has(inner.name) ? sourceNamed(called, inner.name).address : source;
      if (source !== wanted) throw invalid(outer, `The module's ${inner.name} is ${wanted}, and this is ${source}`);
      passed.set(sourceNamed(called, inner.name).address, inner.alias, this.choose(caller, outer, keys[index]));
    }
    return passed;
  }

  /** Adds the module's own `provider` blocks. */
  declare(owner: ModuleInstance, into: Declaration[]): this {
    const { module, early } = owner.tree;
    for (const block of module.providers) {
      const { alias, forEach } = block;
      const source = sourceNamed(module, block.name).address;
      if (!configures(block) && this.#choices.has(`${source} ${alias ?? ""}`)) continue;
      const all = forEach && explained(forEach, () => checkedCollection(FOR_EACH, early.evaluateOrFault(forEach)));
      const make = (key: InstanceKey): ProviderDeclaration => {
        const turn = all && {
          block: { repetition: { ...FOR_EACH, expr: forEach } },
          key,
          each: async () => elementOf(all, key as string),
        };
        const declaration = declareProvider(new Viewpoint(owner, turn), block, key);
        into.push(declaration);
        return declaration;
      };
      this.set(
        source,
        alias,
        all ? new Map(keysOf(FOR_EACH, all)?.map((key) => [key as string, make(key)])) : make(undefined),
      );
    }
    return this;
  }
}

function declareProvider(view: Viewpoint, block: ProviderBlock, key: InstanceKey): ProviderDeclaration {
  const { root, tree, prefix } = view.module;
  const { source } = root.plugins.named(tree.module, block.name);
  const address = addressAt(prefix, { type: providerType(source), name: block.alias ?? "default", key });
  const compiled = root.compiled(tree.module, block);
  const order = formula(address, block, async (context) => {
    const orders: Order[] = [];
    for (const reference of (await context.need(compiled)).references)
      orders.push((await view.nodeOf(reference, context)).order);
    return onlyOrder(joined(orders));
  });
  return {
    kind: "provider",
    address,
    site: (path?: Path) => positionOf(namesSetBy(block).get(String(path?.[0])) ?? block),
    package: root.packageOf(source),
    config: [[GATE, order], ...entriesOf(address, block, compiled, view)],
    dependsOn: [],
    aliases: [],
  };
}

/** The key in each reference, such as `each.key` in `aws.by_region[each.key]`. */
export async function providerKeys(
  references: readonly ProviderReference[],
  view: Viewpoint,
  context: FormulaContext,
): Promise<Value[]> {
  const keys: Value[] = [];
  for (const { key } of references) {
    const node =
      key &&
      (await view.evaluate(key, context, (given) =>
        given.kind === "null" || has(given.marks, SENSITIVE)
          ? fail("A provider's key cannot be null or sensitive")
          : convert(given, "string"),
      ));
    keys.push(node ? plain(node.value) : null);
  }
  return keys;
}
