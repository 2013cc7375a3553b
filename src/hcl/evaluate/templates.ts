import type { Template, TemplateFor } from "../syntax/ast.ts";
import { type MaybeMarks, union } from "../values/marks.ts";
import { some, startingWith } from "../values/refine.ts";
import { allMarks, marked, string, unknown, type Val } from "../values/value.ts";
import type { Bindings, Evaluation } from "./evaluation.ts";

export function template(e: Evaluation, expr: Template, bindings: Bindings): Val {
  const before = e.faults.length;
  let text = "";
  let known = true;
  let marks: MaybeMarks;
  for (const part of expr.parts) {
    const value = e.evaluate(part, bindings);
    marks = union(marks, value.marks);
    if (value.kind === "null") e.fail(part, "Null cannot be part of a string");
    else if (value.kind === "unknown") known = false;
    else {
      const piece = e.convert(value, "string", part, "This cannot be part of a string");
      if (known && piece) text += piece.data;
    }
  }
  if (known) return marked(string(text), marks);
  return marked(e.faults.length > before ? some("string") : startingWith(text), marks);
}

/** `%{ for }` */
export function repeat(e: Evaluation, expr: TemplateFor, bindings: Bindings): Val {
  const rounds = e.evaluate(expr.loop, bindings);
  const known = rounds.kind === "tuple" && rounds.data.every(({ kind }) => kind === "string");
  return marked(known ? string(rounds.data.map(({ data }) => data).join("")) : unknown("string"), allMarks(rounds));
}
