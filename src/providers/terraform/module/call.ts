import type { ModuleCall, OutputBlock } from "../../../hcl/config/module.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { positionOf } from "../../../hcl/syntax/source.ts";
import { object, type Val } from "../../../hcl/values/value.ts";
import { childPrefix } from "../../../model/address.ts";
import type { ComponentDeclaration, Declaration, Group } from "../../../model/declaration.ts";
import type { Formula, FormulaContext, Provenance } from "../../../model/formula.ts";
import { addressAt, blockAddressAt, type InstanceKey, MODULE } from "../../../model/terraform-address.ts";
import { ModuleInstance, type Placing } from "./instance.ts";
import { Instances, type Particulars } from "./instances.ts";
import { cached, type Edge, formula, joined, type Node, type Order } from "./node.ts";
import { providerKeys } from "./providers.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** A `module` block in one instance of the module that holds it. */
export class Call {
  readonly #tree: Tree;
  readonly #address: string;
  readonly #instances: Instances<ModuleInstance>;
  readonly #before: NonNullable<Placing["before"]>;
  readonly #reads = new Map<string, Formula<Node>>();
  /** The component of its only instance. Used only where the call has no scope. */
  #component: ComponentDeclaration | undefined;

  constructor(
    private readonly owner: ModuleInstance,
    private readonly call: ModuleCall,
    into: Declaration[],
  ) {
    this.#tree = owner.tree.children.get(call.name) as Tree;
    this.#address = blockAddressAt(owner.prefix, call.id);
    this.#before = formula(this.#address, call, async (context) => {
      const outer = await owner.before(context);
      const explicit = joined([outer.explicit, await owner.awaitAll(call.dependsOn, context)]);
      return { explicit, all: joined([outer.all, explicit, await this.#instances.order(context)]) };
    });
    const passed = call.providers.map(({ outer }) => outer);
    this.#instances = new Instances(
      owner,
      call,
      {
        particulars: passed.some(({ key }) => key)
          ? async (view, _, context) => ({ providerKeys: await providerKeys(passed, view, context) })
          : undefined,
        make: (...args) => this.#make(...args),
      },
      into,
    );
  }

  /** With a `part`, each instance has only that output. */
  read(part: string | undefined, whole: boolean, context: FormulaContext): Promise<Node> {
    const { outputs } = this.#tree.module;
    const only = part === undefined ? undefined : outputs.get(part);
    const compute = (own: FormulaContext): Promise<Node> =>
      this.#read(only ? [only] : [...outputs.values()], whole, own);
    return context.need(
      cached(this.#reads, `${whole} ${only?.name ?? ""}`, () => formula(this.#address, this.call, compute)),
    );
  }

  open(context: FormulaContext): ReturnType<Instances<ModuleInstance>["open"]> {
    return this.#instances.open(context);
  }

  async ready(context: FormulaContext): Promise<Order> {
    const own = this.#instances.edge(await context.ready(this.#group));
    return joined([[own], await this.awaitLookups(context), (await context.need(this.#before)).all]);
  }

  async awaitLookups(context: FormulaContext): Promise<Order> {
    const orders: Order[] = [];
    for (const member of (await this.#instances.open(context)).members) orders.push(await member.awaitLookups(context));
    return this.#spanned(joined(orders), context);
  }

  get #group(): Group {
    return this.#instances.scope ?? (this.#component as ComponentDeclaration);
  }

  async #read(outputs: readonly OutputBlock[], whole: boolean, context: FormulaContext): Promise<Node> {
    const { members, deferred } = await this.#instances.open(context);
    const values: Val[] = [];
    const orders: Order[] = [];
    for (const member of members) {
      const entries: [string, Val][] = [];
      for (const output of outputs) {
        const { value, order } = await context.need(member.local(output));
        entries.push([output.name, value]);
        orders.push(order);
      }
      values.push(object(entries));
    }
    // OpenTofu waits for the whole module here, and fails if that makes a cycle. Settle drops the wait instead.
    const all = deferred
      ? context.grouped(this.#group, [deferred])
      : whole && (await context.readyIfPossible(this.#group));
    const order = joined([
      this.#spanned(joined(orders), context),
      all ? [this.#instances.edge(all)] : [],
      (await context.need(this.#before)).all,
    ]);
    return { value: this.#instances.gather(values, deferred), order };
  }

  /** Merges the edges that lead into this call's instances, into one for each block of the module. */
  #spanned(order: Order, context: FormulaContext): Order {
    if (!this.call.repetition) return order;
    const [outside, inside] = [[] as Edge[], new Map<string, Provenance[]>()];
    for (const edge of order) {
      const path = this.#pathTo(edge);
      if (path === undefined) outside.push(edge);
      else cached(inside, path, () => []).push(edge.provenance);
    }
    const { owner } = this;
    const spans = Array.from(inside, ([id, parts]) => ({
      block: { owner, id },
      provenance: context.grouped(owner.spanning(id), parts),
    }));
    return [...outside, ...spans];
  }

  #pathTo({ block }: Edge): string | undefined {
    let path = block?.id;
    for (let at = block?.owner.placing.parent; at; at = at.module.placing.parent) {
      path = `${at.call.id}.${path}`;
      if (at.module === this.owner) return at.call === this.call ? path : undefined;
    }
    return undefined;
  }

  #make(
    view: Viewpoint,
    key: InstanceKey,
    { providerKeys }: Particulars,
    groups: readonly Group[],
    into: Declaration[],
  ): ModuleInstance {
    const { owner, call } = this;
    const step = { type: MODULE, name: call.name, key };
    const address = addressAt(owner.prefix, step);
    this.#component = { kind: "component", address, site: () => positionOf(call), groups };
    into.push(this.#component);
    const placing: Placing = {
      prefix: childPrefix(address),
      steps: [...owner.placing.steps, step],
      groups: [...groups, this.#component],
      parent: { module: owner, call },
      before: this.#before,
      providers: owner.providers.passedBy(call, owner.tree.module, this.#tree.module, providerKeys),
      caller: {
        mayGive: ({ name }) => call.arguments.has(name),
        async give({ name }, context) {
          const expr = call.arguments.get(name)?.expr;
          return expr && { range: expr, ...(await view.evaluate(expr, context)) };
        },
      },
    };
    return new ModuleInstance(owner.root, this.#tree, placing, into);
  }
}
