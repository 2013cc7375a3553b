import type { ResourceBlock } from "../../../hcl/config/module.ts";
import type { Reference } from "../../../hcl/config/references.ts";
import type { Val } from "../../../hcl/values/value.ts";
import type { Declaration } from "../../../model/declaration.ts";
import type { Formula, FormulaContext, Provenance } from "../../../model/formula.ts";
import { blockAddressAt } from "../../../model/terraform-address.ts";
import type { Value } from "../../../model/value.ts";
import type { Compiled } from "./entries.ts";
import type { ModuleInstance } from "./instance.ts";
import { Instances, type Maker } from "./instances.ts";
import { Member } from "./member.ts";
import { cached, formula, joined, type Node, type Order } from "./node.ts";
import { providerKeys } from "./providers.ts";

/** A `resource`, `data` or `ephemeral` block in one instance of a module. */
export class Block {
  readonly compiled: Formula<Compiled>;
  /** What all its instances come after: everything that its syntax refers to. */
  readonly order: Formula<Order>;
  readonly #address: string;
  readonly #instances: Instances<Member>;
  readonly #reads = new Map<string, Formula<Node>>();

  constructor(
    readonly owner: ModuleInstance,
    readonly config: ResourceBlock,
    into: Declaration[],
  ) {
    this.#address = blockAddressAt(owner.prefix, config.id);
    this.compiled = owner.root.compiled(owner.tree.module, config);
    this.order = formula(this.#address, config, (context) => this.#order(context));
    const imports = owner.root.imports?.into(owner, config);
    const particulars: Maker<Member>["particulars"] = async (view, key, context): Promise<Value> => {
      const importId = await imports?.idOf(key, context);
      return {
        providerKeys: await providerKeys([config.provider], view, context),
        ...(importId !== undefined && { importId }),
      };
    };
    this.#instances = new Instances(
      owner,
      config,
      {
        particulars: imports || config.provider.key ? particulars : undefined,
        checkKeys: imports?.check,
        make: (...args) => new Member(this, ...args),
      },
      into,
    );
  }

  /**
   * With a `part`, each instance has only that attribute. The block's own postconditions read it with `checked` false,
   * since they would otherwise wait for themselves.
   */
  read(part: string | undefined, context: FormulaContext, checked = true): Promise<Node> {
    const compute = (own: FormulaContext): Promise<Node> => this.#read(part, checked, own);
    return context.need(
      cached(this.#reads, `${checked} ${part ?? ""}`, () => formula(this.#address, this.config, compute)),
    );
  }

  async ready(context: FormulaContext): Promise<Order> {
    if (this.config.mode !== "managed") return (await this.read(undefined, context)).order;
    const { members } = await this.#instances.open(context);
    for (const member of members) await member.awaitPostconditions(context);
    const own = this.#instances.edge(await this.changes(context));
    return members.length > 0 ? [own] : joined([[own], await context.need(this.order)]);
  }

  /** Says whether any instance itself changes. Changes to what the instances depend on do not count. */
  async changes(context: FormulaContext): Promise<Provenance> {
    return context.ready(this.#instances.scope ?? ((await this.open(context)).members[0] as Member).declaration);
  }

  open(context: FormulaContext): ReturnType<Instances<Member>["open"]> {
    return this.#instances.open(context);
  }

  find(key: string | number, context: FormulaContext): Promise<Member | undefined> {
    return this.#instances.find(key, context);
  }

  /** What its arguments, its `count` and its `depends_on` name. */
  async references(context: FormulaContext): Promise<readonly Reference[]> {
    const { repetition, dependsOn } = this.config;
    const own = [...(repetition ? [repetition.expr] : []), ...dependsOn].flatMap((expr) =>
      this.owner.view.referencesOf(expr),
    );
    return [...own, ...(await context.need(this.compiled)).references];
  }

  async #read(part: string | undefined, checked: boolean, context: FormulaContext): Promise<Node> {
    const { schema } = await context.need(this.compiled);
    const { members, deferred } = await this.#instances.open(context);
    const values: Val[] = [];
    const provenances: Provenance[] = deferred ? [deferred] : [];
    for (const member of members) {
      if (checked) await member.awaitPostconditions(context);
      const { value, provenance } = await member.read(
        schema,
        part === undefined ? part : schema.fields.get(part),
        context,
      );
      values.push(value);
      provenances.push(provenance);
    }
    return {
      value: this.#instances.gather(values, deferred),
      order: await this.#orderAfter(provenances, members.length, context),
    };
  }

  /** A data source or a block with no instance has no record to depend on, so its readers follow what it refers to. */
  async #orderAfter(provenances: readonly Provenance[], count: number, context: FormulaContext): Promise<Order> {
    const { scope } = this.#instances;
    const [first] = provenances;
    if (!first) return context.need(this.order);
    // The first instance brings in the provider's dependencies. All others are the same for each, and in `order`.
    if (this.config.mode !== "managed") return joined([[{ provenance: first }], await context.need(this.order)]);
    const own = [this.#instances.edge(scope ? context.grouped(scope, provenances) : first)];
    return count > 0 ? own : joined([own, await context.need(this.order)]);
  }

  async #order(context: FormulaContext): Promise<Order> {
    const { owner, config } = this;
    const { references } = await context.need(this.compiled);
    const orders = [
      (await owner.before(context)).all,
      await this.#instances.order(context),
      await owner.awaitAll(config.dependsOn, context),
    ];
    for (const reference of [...references, ...owner.root.lifecycleReferences(owner.tree.module, config)]) {
      const isOwn =
        reference.kind === "self" ||
        reference.kind === "context" ||
        (reference.kind === "resource" && reference.block === config);
      if (!isOwn) orders.push((await owner.view.nodeOf(reference, context)).order);
    }
    return joined(orders);
  }
}
