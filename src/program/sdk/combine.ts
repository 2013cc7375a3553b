import type { Expression } from "../../model/declaration.ts";
import { captureSite, misuse } from "../runtime/frame.ts";
import { describe, expressionOf, toExpression } from "./expression.ts";
import { outputOf } from "./output.ts";
import type { Input, Output, Resolved } from "./output-types.ts";

/** Makes one `Output` of a list or an object that holds some, at any depth. */
export function all<T extends readonly unknown[] | [] | object>(values: T): Output<Resolved<T>>;
export function all(values: unknown, ...extra: unknown[]): unknown {
  const site = captureSite(all);
  if (extra.length > 0) {
    throw misuse(site, {
      code: "invalid-argument",
      summary: "all takes one list or one object",
      next: { text: "Write all([a, b]) or all({ a, b })." },
    });
  }
  return outputOf(toExpression(values, "the values given to all", site));
}

/** A template literal whose parts may be `Output`s. */
export function interpolate(
  strings: TemplateStringsArray,
  ...values: Input<string | number | bigint | boolean>[]
): Output<string> {
  const site = captureSite(interpolate);
  if (!Array.isArray(strings)) {
    throw misuse(site, {
      code: "invalid-argument",
      summary: "interpolate is a template tag",
      next: { text: "Write interpolate`…`, with no parentheses." },
    });
  }
  const parts = strings.flatMap((text, index): Expression[] => {
    const literal: Expression = { kind: "literal", value: text ?? strings.raw[index] };
    if (index === values.length) return [literal];
    const value: unknown = values[index];
    const part = toExpression(value, "the template", site);
    const isText =
      part.kind === "literal" ? typeof value !== "object" : !["absent", "list", "object"].includes(part.kind);
    if (isText || expressionOf(value)) return [literal, part];
    throw misuse(site, {
      code: "invalid-value",
      summary: `Value ${index + 1} of the template is ${describe(value)}, which has no form as text`,
    });
  });
  return outputOf({ kind: "text", parts, site });
}

/** Marks a value as secret. Whatever is made from it is secret too. */
export function secret<T>(value: T): Output<Resolved<T>> {
  return outputOf({ kind: "secret", of: toExpression(value, "the value given to secret", captureSite(secret)) });
}
