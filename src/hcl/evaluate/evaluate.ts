import { explained, Fault } from "../fault.ts";
import type { Host } from "../functions/define.ts";
import type { Expr, ObjectExpr, Traversal } from "../syntax/ast.ts";
import { type MaybeMarks, union } from "../values/marks.ts";
import { DYNAMIC, marked, object, tuple, type Val } from "../values/value.ts";
import { attribute, ITEM, index, splat } from "./access.ts";
import { call } from "./call.ts";
import { conditional } from "./conditional.ts";
import { type Bindings, type Environment, Evaluation, type Resolution } from "./evaluation.ts";
import { forExpression } from "./loops.ts";
import { binary, unary } from "./operators.ts";
import { repeat, template } from "./templates.ts";

/** Throws a `SettleError` that shows the first fault. */
export function evaluate(expr: Expr, environment: Environment, bindings?: Bindings): Val {
  return expr.kind === "literal" ? expr.value : explained(expr, () => evaluateOrFault(expr, environment, bindings));
}

export function evaluateOrFault(expr: Expr, environment: Environment, bindings?: Bindings): Val {
  const evaluation = new Evaluation(environment, step);
  const value = evaluation.evaluate(expr, bindings);
  if (evaluation.faults.length > 0) throw evaluation.faults[0];
  return value;
}

/** For an expression that may refer to nothing. With no `host`, it may call nothing either. */
export function evaluateConstant(expr: Expr, host: Host = NO_FUNCTIONS): Val {
  return evaluate(expr, {
    host,
    resolve: (traversal) => {
      throw new Fault("This must be a constant, so it cannot refer to anything", traversal);
    },
  });
}

const NO_FUNCTIONS: Host = {
  directory: ".",
  home: undefined,
  applying: false,
  forbidsCalls: true,
};

function step(this: Evaluation, expr: Expr, bindings: Bindings): Val {
  switch (expr.kind) {
    case "literal":
      return expr.value;
    case "traversal":
      return traverse(this, expr, bindings);
    case "group":
      return this.evaluate(expr.inner, bindings);
    case "item":
      return bound(ITEM, bindings) ?? DYNAMIC;
    case "access": {
      const of = this.evaluate(expr.of, bindings);
      if (expr.name !== undefined) return attribute(this, of, expr.name, expr);
      return index(this, of, this.evaluate(expr.key, bindings), expr);
    }
    case "tuple":
      return tuple(expr.items.map((item) => this.evaluate(item, bindings)));
    case "object":
      return objectOf(this, expr, bindings);
    case "splat":
      return splat(this, expr, bindings);
    case "call":
      return call(this, expr, bindings);
    case "unary":
      return unary(this, expr.operator, expr.operand, bindings);
    case "binary":
      return binary(this, expr, bindings);
    case "conditional":
      return conditional(this, expr, bindings);
    case "for":
      return forExpression(this, expr, bindings);
    case "template":
      return template(this, expr, bindings);
    case "repeat":
      return repeat(this, expr, bindings);
  }
}

function bound(name: string, bindings: Bindings): Val | undefined {
  for (let binding = bindings; binding; binding = binding.outer) if (binding.name === name) return binding.value;
  return undefined;
}

function traverse(e: Evaluation, expr: Traversal, bindings: Bindings): Val {
  const local = bound(expr.root, bindings);
  let start: Resolution;
  try {
    start = local ? { value: local, steps: 0 } : e.environment.resolve(expr);
  } catch (error) {
    return e.caught(error, expr) ?? DYNAMIC;
  }
  let { value } = start;
  for (let at = start.steps; at < expr.steps.length; at++) {
    const next = expr.steps[at] as Traversal["steps"][number];
    value = next.name === undefined ? index(e, value, next.key, next) : attribute(e, value, next.name, next);
  }
  return value;
}

function objectOf(e: Evaluation, expr: ObjectExpr, bindings: Bindings): Val {
  const members = new Map<string, Val>();
  let marks: MaybeMarks;
  let known = true;
  for (const entry of expr.entries) {
    if (entry.key.kind === "traversal") {
      return e.fail(
        entry.key,
        "This key is ambiguous",
        "Put a reference in parentheses, and a name with dots in quotes.",
      );
    }
    const given = e.evaluate(entry.key, bindings);
    const value = e.evaluate(entry.value, bindings);
    if (given.kind === "null") e.fail(entry.key, "The key of an attribute cannot be null");
    const key = e.convert(given, "string", entry.key, "This cannot be a key");
    marks = union(marks, given.marks);
    if (key?.kind !== "string") known = false;
    else if (expr.json && members.has(key.data)) e.fail(entry.key, "This key is given twice");
    else members.set(key.data, value);
  }
  return marked(known ? object(members) : DYNAMIC, marks);
}
