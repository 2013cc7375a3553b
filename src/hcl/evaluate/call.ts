import { didYouMean } from "../../model/suggest.ts";
import type { Fault } from "../fault.ts";
import { type Definition, invoke, parameterAt } from "../functions/define.ts";
import { builtIn, builtInNames } from "../functions/index.ts";
import type { Call, Expr } from "../syntax/ast.ts";
import { hidden } from "../values/marks.ts";
import { isSequence } from "../values/type.ts";
import {
  allMarks,
  DYNAMIC,
  FALSE,
  isSequenceVal,
  isWhollyKnown,
  marked,
  TRUE,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { type Bindings, type Evaluation, lowered } from "./evaluation.ts";

export function call(e: Evaluation, expr: Call, bindings: Bindings): Val {
  const { host } = e.environment;
  if (host.forbidsCalls) return e.fail(expr, "This must be a constant, so it cannot call a function");
  const name = expr.name.startsWith("core::") ? expr.name.slice("core::".length) : expr.name;
  if (name === "try" || name === "can") return guarded(e, name, expr, bindings);
  const definition = builtIn(name) ?? host.providerFunction?.(name);
  if (!definition) return e.fail(expr, `There is no function "${name}"`, () => didYouMean(name, builtInNames()));

  const before = e.faults.length;
  const args = expr.args.map((arg) => e.evaluate(arg, bindings));
  if (expr.spread) {
    const last = args.pop() as Val;
    if (e.faults.length > before) return DYNAMIC;
    if (last.kind === "null" || !(last.type === "dynamic" || isSequence(typeOf(last)))) {
      return e.fail(expr.args.at(-1) as Expr, 'Only a list, a set or a tuple can be spread with "..."');
    }
    if (!isSequenceVal(last)) return marked(DYNAMIC, hidden(last.marks));
    for (const item of last.data) args.push(marked(item, last.marks));
  }
  const wrongCount = countProblem(definition, args.length);
  if (wrongCount) return e.fail(expr, `${name}() takes ${wrongCount}, and was given ${args.length}`);

  // An argument of no type makes the result unknown, before those after it are looked at.
  let isDecided = false;
  for (const [at, arg] of args.entries()) {
    const parameter = parameterAt(definition, at);
    const range = expr.args[Math.min(at, expr.args.length - 1)] as Expr;
    if (arg.kind === "null" && !parameter.nullable && !isDecided)
      e.fail(range, `Argument ${at + 1} of ${name}() cannot be null`);
    else if (arg.type !== parameter.type) {
      args[at] = e.convert(arg, parameter.type, range, `Argument ${at + 1} of ${name}()`) ?? DYNAMIC;
    }
    isDecided ||= args[at]?.type === "dynamic" && !parameter.untyped;
  }
  if (e.faults.length > before) return DYNAMIC;
  try {
    const result = invoke(definition, args, host);
    if (isSequenceVal(result)) e.spend(result.data.length);
    return result;
  } catch (error) {
    return e.caught(error, expr, `${name}()`) ?? DYNAMIC;
  }
}

function countProblem({ parameters, rest, most }: Definition, count: number): string | undefined {
  const plural = (n: number): string => `${n} argument${n === 1 ? "" : "s"}`;
  if (count < parameters.length) return `${rest ? "at least " : ""}${plural(parameters.length)}`;
  const limit = rest ? (most ?? count) : parameters.length;
  return count > limit ? `${rest ? "at most " : ""}${plural(limit)}` : undefined;
}

/** `try` and `can`. What is partly unknown could still fail once it is known, so neither can answer for it. */
function guarded(e: Evaluation, name: "try" | "can", expr: Call, bindings: Bindings): Val {
  if (expr.spread || expr.args.length === 0 || (name === "can" && expr.args.length > 1)) {
    return e.fail(expr, name === "can" ? "can() takes one expression" : "try() takes a list of expressions");
  }
  const failures: Fault[] = [];
  for (const arg of expr.args) {
    const [value, [fault]] = e.apart(arg, bindings);
    if (fault) failures.push(fault);
    else if (isWhollyKnown(value)) return name === "can" ? TRUE : value;
    else return marked(name === "can" ? unknown("bool") : DYNAMIC, hidden(allMarks(value)));
  }
  if (name === "can") return FALSE;
  return e.fail(expr, "Every expression in this try() failed", () =>
    failures.map(({ summary }, at) => `${at + 1}: ${lowered(summary)}`).join("\n"),
  );
}
