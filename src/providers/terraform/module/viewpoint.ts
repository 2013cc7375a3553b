import type { Condition, Repeatable } from "../../../hcl/config/module.ts";
import type { ContextName, Reference } from "../../../hcl/config/references.ts";
import { evaluateOrFault } from "../../../hcl/evaluate/evaluate.ts";
import type { Environment, Resolution } from "../../../hcl/evaluate/evaluation.ts";
import { explained, fail, problemAt } from "../../../hcl/fault.ts";
import { withSlashes } from "../../../hcl/functions/files.ts";
import type { Expr, Traversal } from "../../../hcl/syntax/ast.ts";
import type { Range } from "../../../hcl/syntax/source.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { EPHEMERAL, flagged, has, NEVER_SHOWN } from "../../../hcl/values/marks.ts";
import { bool, marked, number, string, type Val } from "../../../hcl/values/value.ts";
import type { Problem } from "../../../model/diagnostic.ts";
import type { FormulaContext } from "../../../model/formula.ts";
import type { InstanceKey } from "../../../model/terraform-address.ts";
import { FunctionHost } from "./function-host.ts";
import type { ModuleInstance } from "./instance.ts";
import { lift } from "./lift.ts";
import { cached, joined, type Node, type Order } from "./node.ts";

/** One instance of a block, as `count` and `each` show it. */
export interface Turn {
  readonly block: Pick<Repeatable, "repetition">;
  readonly key: InstanceKey;
  each(context: FormulaContext): Promise<Val>;
}

/** The value of `self`. It is handed in, since a postcondition or provisioner cannot wait for its own resource. */
export interface Self {
  readonly id: string;
  readonly value: Val;
}

/** The place from which expressions are evaluated: an instance of a module, and perhaps of a block in it. */
export class Viewpoint {
  /** What impure functions gave, by call. */
  #remembered: Map<Range, Map<string, Val>> | undefined;

  constructor(
    readonly module: ModuleInstance,
    private readonly turn?: Turn,
    private readonly self?: Self,
    /** In a validation, variables are read as they were given. */
    private readonly unvalidated = false,
  ) {}

  withSelf(self: Self): Viewpoint {
    return new Viewpoint(this.module, this.turn, self);
  }

  referencesOf(expr: Expr): readonly Reference[] {
    const { tree, root } = this.module;
    return root.referencesOf(expr, { module: tree.module, within: this.turn?.block, self: this.self !== undefined });
  }

  /** `finish` checks or converts the value, and may throw a `Fault`. */
  async evaluate(expr: Expr, context: FormulaContext, finish = (value: Val): Val => value): Promise<Node> {
    if (expr.kind === "literal") return { value: explained(expr, () => finish(expr.value)), order: [] };
    const work = (environment: Environment): Val => finish(evaluateOrFault(expr, environment));
    return this.compute(expr, this.referencesOf(expr), context, work);
  }

  /** Waits for what `references` name, and then does `work`. A fault with no range of its own is reported at `range`. */
  async compute(
    range: Range,
    references: readonly Reference[],
    context: FormulaContext,
    work: (environment: Environment) => Val,
  ): Promise<Node> {
    const values = new Map<Traversal, Resolution>();
    const orders: Order[] = [];
    for (const reference of references) {
      const { value, order } = await this.nodeOf(reference, context);
      values.set(reference.node, { value, steps: reference.steps });
      orders.push(order);
    }
    const host = new FunctionHost(this.module, context, () => {
      this.#remembered ??= new Map();
      return cached(this.#remembered, range, () => new Map());
    });
    const environment = { host, resolve: (node: Traversal) => values.get(node) as Resolution };
    return { value: await host.run(() => explained(range, () => work(environment))), order: joined(orders) };
  }

  nodeOf(reference: Reference, context: FormulaContext): Node | Promise<Node> {
    const { module, self } = this;
    switch (reference.kind) {
      case "variable":
        return module.variables.read(reference.variable, context, this.unvalidated);
      case "local":
        return context.need(module.local(reference.local));
      case "module":
        return module.call(reference.call).read(reference.part, reference.whole, context);
      case "self":
        return { value: self?.value as Val, order: [] };
      case "resource": {
        const { block, part } = reference;
        if (self?.id !== block.id) return module.block(block).read(part, context);
        return block.repetition ? module.block(block).read(part, context, false) : { value: self.value, order: [] };
      }
      case "context":
        if (reference.name === "each.value")
          return (this.turn as Turn).each(context).then((value) => ({ value, order: [] }));
        return { value: contextValue(reference.name, module, this.turn?.key, context.final), order: [] };
    }
  }

  /** The conditions that are known not to hold. One that is unknown is judged in the pass that acts. */
  async broken(
    conditions: readonly Condition[],
    code: string,
    context: FormulaContext,
  ): Promise<{ problems: Problem[]; order: Order }> {
    const problems: Problem[] = [];
    const orders: Order[] = [];
    for (const { condition, message } of conditions) {
      const { value, order } = await this.evaluate(condition, context, (given) =>
        given.kind === "null" ? fail("A condition cannot be null") : convert(given, "bool"),
      );
      orders.push(order);
      if (value.data !== false) continue;
      const text = (await this.evaluate(message, context, (given) => convert(given, "string"))).value;
      const isHidden = has(text.marks, NEVER_SHOWN);
      const why = isHidden ? "it holds a sensitive value" : "it is not known yet";
      const isShown = text.kind === "string" && !isHidden;
      const summary = isShown ? text.data.trim() : `A condition does not hold. Its message is not shown: ${why}`;
      problems.push(problemAt(condition, code, summary));
    }
    return { problems, order: joined(orders) };
  }
}

export function contextValue(
  name: Exclude<ContextName, "each.value">,
  { root, tree }: Pick<ModuleInstance, "root" | "tree">,
  key: InstanceKey,
  applying: boolean,
): Val {
  switch (name) {
    case "count.index":
      return number(key as number);
    case "each.key":
      return lift(key as string);
    case "path.module":
      return string(tree.dir);
    case "path.root":
      return string(".");
    case "path.cwd":
      return string(withSlashes(root.host.directory));
    case "terraform.workspace":
      return string(root.project.stack);
    case "terraform.applying":
      return marked(bool(applying), flagged(EPHEMERAL));
  }
}
