import type { Conditional } from "../syntax/ast.ts";
import { hidden, union, visible } from "../values/marks.ts";
import { compare } from "../values/number.ts";
import { isNeverNull, lengthBounds, numberBounds, refined } from "../values/refine.ts";
import { formatType, isCollection, sameType, type Type } from "../values/type.ts";
import { unify } from "../values/unify.ts";
import { allMarks, describe, marked, nullOf, typeOf, unknown, type Val } from "../values/value.ts";
import type { Bindings, Evaluation } from "./evaluation.ts";

/** Both arms are evaluated, since the result has the type that they share. Only the faults of the one taken count. */
export function conditional(e: Evaluation, expr: Conditional, bindings: Bindings): Val {
  const [yes, yesFaults] = e.apart(expr.whenTrue, bindings);
  const [no, noFaults] = e.apart(expr.whenFalse, bindings);
  const type = sharedType(yes, no);
  if (!type) {
    const summary = `The results of this conditional have no type in common: ${describe(yes)} and ${describe(no)}`;
    return e.fail(expr, summary, () => `They are ${formatType(typeOf(yes))} and ${formatType(typeOf(no))}.`);
  }

  const before = e.faults.length;
  const given = e.evaluate(expr.condition, bindings);
  if (given.kind === "null") e.fail(expr.condition, "A condition cannot be null");
  if (e.faults.length > before) return unknown(type);
  const marks = union(given.marks, union(visible(yes.marks), visible(no.marks)));
  if (given.kind === "unknown") {
    return marked(eitherOf(yes, no, type), union(marks, hidden(union(allMarks(yes), allMarks(no)))));
  }
  const condition = e.convert(given, "bool", expr.condition, "This cannot be a condition");
  if (!condition) return unknown(type);
  e.faults.push(...(condition.data ? yesFaults : noFaults));
  const [value, arm] = condition.data ? [yes, expr.whenTrue] : [no, expr.whenFalse];
  return marked(e.convert(value, type, arm, "This result does not fit the other") ?? unknown(type), marks);
}

function sharedType(yes: Val, no: Val): Type | undefined {
  const isBareNull = (value: Val): boolean =>
    value.kind === "null" && value.type === "dynamic" && !visible(value.marks);
  if (isBareNull(yes)) return typeOf(no);
  if (isBareNull(no)) return typeOf(yes);
  return yes.type === "dynamic" || no.type === "dynamic" ? "dynamic" : unify([typeOf(yes), typeOf(no)]);
}

/** What holds whichever arm is taken. */
function eitherOf(yes: Val, no: Val, type: Type): Val {
  if (yes.kind === "null" && no.kind === "null") return nullOf(type);
  const notNull = isNeverNull(yes) && isNeverNull(no);
  const measured = (type === "number" || isCollection(type)) && sameType(typeOf(yes), typeOf(no));
  if (!measured || yes.kind === "null" || no.kind === "null") return unknown(type, { notNull });
  const bounds = type === "number" ? numberBounds : lengthBounds;
  const [a, b] = [bounds(yes), bounds(no)];
  return refined(type, {
    notNull,
    least: compare(a[0], b[0]) < 0 ? a[0] : b[0],
    most: compare(a[1], b[1]) > 0 ? a[1] : b[1],
  });
}
