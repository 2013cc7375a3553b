import type { Binary, Expr, Operator } from "../syntax/ast.ts";
import { equals } from "../values/equal.ts";
import { union } from "../values/marks.ts";
import { add, compare, divide, multiply, type Num, negate, remainder, sameNum, subtract } from "../values/number.ts";
import { numberBounds, some } from "../values/refine.ts";
import { allMarks, bool, marked, number, unknown, type Val } from "../values/value.ts";
import type { Bindings, Evaluation } from "./evaluation.ts";

const ARITHMETIC: Partial<Record<Operator, (a: Num, b: Num) => Num>> = {
  "+": add,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "%": remainder,
};

export function answer(known: boolean | undefined): Val {
  return known === undefined ? some("bool") : bool(known);
}

function operand(e: Evaluation, given: Val, type: "bool" | "number", expr: Expr): Val | undefined {
  if (given.kind !== "null") return e.convert(given, type, expr, "This cannot be an operand");
  e.fail(expr, `Expected a ${type}, and got null`);
  return undefined;
}

export function unary(e: Evaluation, operator: "-" | "!", expr: Expr, bindings: Bindings): Val {
  const type = operator === "-" ? "number" : "bool";
  const value = operand(e, e.evaluate(expr, bindings), type, expr);
  if (!value) return unknown(type);
  if (value.kind === "number") return marked(number(negate(value.data)), value.marks);
  return marked(value.kind === "bool" ? bool(!value.data) : some(type), value.marks);
}

export function binary(e: Evaluation, expr: Binary, bindings: Bindings): Val {
  const { operator } = expr;
  if (operator === "&&" || operator === "||") return logical(e, expr, bindings);
  const before = e.faults.length;
  const [first, second] = [e.evaluate(expr.left, bindings), e.evaluate(expr.right, bindings)];
  if (operator === "==" || operator === "!=") {
    if (e.faults.length > before) return unknown("bool");
    const same = equals(first, second);
    return marked(
      answer(same === undefined ? same : same === (operator === "==")),
      union(allMarks(first), allMarks(second)),
    );
  }

  const calculate = ARITHMETIC[operator];
  const [left, right] = [operand(e, first, "number", expr.left), operand(e, second, "number", expr.right)];
  if (!left || !right || e.faults.length > before) return unknown(calculate ? "number" : "bool");
  const marks = union(left.marks, right.marks);
  if (!calculate) return marked(answer(ordered(operator, left, right)), marks);
  if (left.kind !== "number" || right.kind !== "number") return marked(some("number"), marks);
  try {
    return marked(number(calculate(left.data, right.data)), marks);
  } catch (error) {
    return e.caught(error, expr) ?? unknown("number");
  }
}

function ordered(operator: Operator, left: Val, right: Val): boolean | undefined {
  const [low, high] = operator[0] === "<" ? [left, right] : [right, left];
  if (low.kind === "number" && high.kind === "number") {
    return compare(low.data, high.data) < 0 || (operator.length === 2 && sameNum(low.data, high.data));
  }
  const [lows, highs] = [numberBounds(low), numberBounds(high)];
  if (compare(lows[1], highs[0]) < 0) return true;
  if (compare(lows[0], highs[1]) > 0) return operator.length === 1 || equals(low, high) === false ? false : undefined;
  return undefined;
}

/** A side that settles the answer excuses the other's faults, so `x != null && x.on` is safe. */
function logical(e: Evaluation, expr: Binary, bindings: Bindings): Val {
  const decisive = expr.operator === "||";
  const [first, firstFaults] = e.apart(expr.left, bindings);
  const [second, secondFaults] = e.apart(expr.right, bindings);
  const left = e.convert(first, "bool", expr.left, "This cannot be an operand");
  const right = e.convert(second, "bool", expr.right, "This cannot be an operand");
  if (!left || !right) return unknown("bool");
  const marks = union(left.marks, right.marks);
  const truth = (side: Val): boolean | undefined => (side.kind === "unknown" ? undefined : side.data === true);
  const [a, b] = [truth(left), truth(right)];
  const settled = (result: boolean | undefined, faults: typeof firstFaults): Val => {
    e.faults.push(...faults);
    return marked(answer(result), marks);
  };
  if (a === decisive) return settled(decisive, firstFaults);
  if (b === decisive) return settled(decisive, secondFaults);
  if (a === undefined) return settled(undefined, firstFaults);
  if (b === undefined) return settled(undefined, secondFaults);
  if (left.kind === "null" || right.kind === "null") e.fail(expr, "Expected a bool, and got null");
  return settled(!decisive, [...firstFaults, ...secondFaults]);
}
