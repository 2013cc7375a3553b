import type { Local, ModuleCall, OutputBlock, ResourceBlock } from "../../../hcl/config/module.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { errorAt } from "../../../hcl/fault.ts";
import type { Traversal } from "../../../hcl/syntax/ast.ts";
import { EPHEMERAL, has } from "../../../hcl/values/marks.ts";
import { allMarks } from "../../../hcl/values/value.ts";
import { formatAddress } from "../../../model/address.ts";
import type { ComponentDeclaration, Declaration, Group } from "../../../model/declaration.ts";
import type { Formula, FormulaContext } from "../../../model/formula.ts";
import { blockAddressAt, type Step } from "../../../model/terraform-address.ts";
import { asError } from "../plugin/diagnostics.ts";
import { Block } from "./block.ts";
import { Call } from "./call.ts";
import { cached, formula, joined, type Node, type Order } from "./node.ts";
import { Providers } from "./providers.ts";
import type { Root } from "./root.ts";
import { type Caller, Variables, withOwnMarks } from "./variables.ts";
import { Viewpoint } from "./viewpoint.ts";

/** What a caller hands down to one instance of a module. */
export interface Placing {
  readonly prefix: string;
  /** From the root module. */
  readonly steps: readonly Step[];
  readonly groups: readonly Group[];
  readonly caller: Caller;
  readonly providers: Providers;
  readonly parent?: { readonly module: ModuleInstance; readonly call: ModuleCall };
  /** The dependencies of everything in the module. `explicit` is the part that `depends_on` names. */
  readonly before?: Formula<{ readonly all: Order; readonly explicit: Order }>;
}

/** One instance of a module. Each variable, local and output is a formula, so modules may refer to each other. */
export class ModuleInstance {
  readonly prefix: string;
  readonly view: Viewpoint = new Viewpoint(this);
  readonly variables: Variables;
  readonly providers: Providers;
  readonly #values = new Map<Local, Formula<Node>>();
  readonly #blocks = new Map<ResourceBlock, Block>();
  readonly #calls = new Map<ModuleCall, Call>();
  readonly #spanning = new Map<string, ComponentDeclaration>();

  /** Adds what it declares to `into`. */
  constructor(
    readonly root: Root,
    readonly tree: Tree,
    readonly placing: Placing,
    into: Declaration[],
  ) {
    const { module } = tree;
    const at = (kind: string, name: string): string => formatAddress(placing.prefix, kind, name);
    this.prefix = placing.prefix;
    this.providers = new Providers(placing.providers).declare(this, into);
    this.variables = new Variables(this, placing.caller, into);
    for (const local of module.locals.values()) {
      this.#values.set(
        local,
        formula(at("local", local.name), local, (context) => this.view.evaluate(local.value, context)),
      );
    }
    for (const output of module.outputs.values()) {
      this.#values.set(
        output,
        formula(at("output", output.name), output, (context) => this.#output(output, context)),
      );
    }
    for (const value of this.#values.values()) into.push(value);
    for (const check of module.checks) {
      into.push(
        formula(at("check", check.name), check, async (context) => {
          const { problems } = await this.view.broken(check.assertions, "check-failed", context);
          for (const problem of problems) context.warn({ ...problem, address: at("check", check.name) });
        }),
      );
    }
    for (const block of module.resources.values()) this.#blocks.set(block, new Block(this, block, into));
    for (const call of module.calls.values()) this.#calls.set(call, new Call(this, call, into));
  }

  /** The formula of a local value or of an output. */
  local(local: Local): Formula<Node> {
    return this.#values.get(local) as Formula<Node>;
  }

  block(block: ResourceBlock): Block {
    return this.#blocks.get(block) as Block;
  }

  call(call: ModuleCall): Call {
    return this.#calls.get(call) as Call;
  }

  async before(context: FormulaContext): Promise<{ all: Order; explicit: Order }> {
    return this.placing.before ? context.need(this.placing.before) : { all: [], explicit: [] };
  }

  /** Waits for what a `depends_on` names to be ready as a whole. */
  async awaitAll(named: readonly Traversal[], context: FormulaContext): Promise<Order> {
    const orders: Order[] = [];
    for (const reference of named.flatMap((node) => this.view.referencesOf(node))) {
      if (reference.kind === "resource") orders.push(await this.block(reference.block).ready(context));
      else if (reference.kind === "module") orders.push(await this.call(reference.call).ready(context));
      else orders.push((await this.view.nodeOf(reference, context)).order);
    }
    return joined(orders);
  }

  /** Waiting for a module's group covers only its resources. `depends_on` must wait for its data sources too. */
  async awaitLookups(context: FormulaContext): Promise<Order> {
    const orders: Order[] = [];
    for (const [{ mode, check }, block] of this.#blocks)
      if (mode === "data" && !check) orders.push(await block.ready(context));
    for (const call of this.#calls.values()) orders.push(await call.awaitLookups(context));
    return joined(orders);
  }

  /** The groups that the instances of a block here lie in. */
  groupsAround(id: string, into: Declaration[]): readonly Group[] {
    const groups = [...this.placing.groups];
    let path = id;
    for (let at = this.placing.parent; at; at = at.module.placing.parent) {
      path = `${at.call.id}.${path}`;
      if (at.call.repetition) groups.push(at.module.spanning(path, into));
    }
    return groups;
  }

  /**
   * The group of one block in all the instances of a module that this one calls, such as `module.net.aws_vpc.this`.
   * What reads an output of 500 instances then has one edge, and not 500.
   */
  spanning(path: string, into?: Declaration[]): ComponentDeclaration {
    return cached(this.#spanning, path, () => {
      const { prefix, groups } = this.placing;
      const group = {
        kind: "component",
        address: blockAddressAt(prefix, path),
        site: () => undefined,
        groups,
      } as const;
      into?.push(group);
      return group;
    });
  }

  async #output(output: OutputBlock, context: FormulaContext): Promise<Node> {
    const awaited = await this.awaitAll(output.dependsOn, context);
    const checked = await this.view.broken(output.preconditions, "precondition-failed", context);
    const error = asError(checked.problems);
    if (error) throw error;
    const { value, order } = await this.view.evaluate(output.value, context);
    if (!output.ephemeral && has(allMarks(value), EPHEMERAL)) {
      const advice = "Only an output of a child module can be ephemeral, with ephemeral = true.";
      throw errorAt(output.value, "ephemeral-value", `The output "${output.name}" has an ephemeral value`, advice);
    }
    return { value: withOwnMarks(output, value), order: joined([awaited, checked.order, order]) };
  }
}
