import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { formatPath, type Path } from "../../model/path.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, attribute, Decimal, isAttributes, isList, Unknown, type Value } from "../../model/value.ts";
import { describe } from "../../program/sdk/expression.ts";

const every = (values: readonly Value[], type: string): boolean =>
  values.every((value) => value instanceof Unknown || typeof value === type);

const KINDS = {
  string: ["text", (value) => typeof value === "string"],
  number: ["a number", (value) => typeof value === "number" || typeof value === "bigint" || value instanceof Decimal],
  integer: ["a whole number", (value) => Number.isInteger(value) || typeof value === "bigint"],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  list: ["a list", isList],
  strings: ["a list of texts", (value) => isList(value) && every(value, "string")],
  object: ["an object", isAttributes],
  stringMap: ["an object of texts", (value) => isAttributes(value) && every(Object.values(value), "string")],
  any: ["anything", () => true],
} as const satisfies Record<string, readonly [string, (value: Value) => boolean]>;

type Kind = keyof typeof KINDS;

/** A kind, with `?` if it may be left out; one of some texts; or an object with fields of its own. */
type Field =
  | Kind
  | `${Kind}?`
  | { readonly oneOf: readonly string[]; readonly optional?: boolean }
  | { readonly fields: Fields; readonly optional?: boolean };

/** Every attribute that a `T` may have. */
export type Fields<T = Record<string, unknown>> = { readonly [K in keyof T]-?: Field };

/** Throws one `SettleError` with every unknown, missing and mistyped attribute. Unknown values pass. */
export function checkFields(subject: string, fields: Fields, given: Attributes): void {
  const [first, ...more] = problemsIn(subject, fields, given, []);
  if (first) throw new SettleError(first, ...more);
}

function* problemsIn(subject: string, fields: Fields, given: Attributes, base: Path): Generator<Problem> {
  const names = Object.keys(fields);
  for (const name of Object.keys(given).filter((each) => !names.includes(each))) {
    const path = [...base, name];
    const detail = didYouMean(name, names) ?? (names.length > 0 ? `It takes ${names.join(", ")}.` : "It takes none.");
    yield { code: "unknown-attribute", summary: `${subject} has no attribute "${formatPath(path)}"`, detail, path };
  }
  for (const [name, field] of Object.entries(fields)) {
    const path = [...base, name];
    const value = attribute(given, name) ?? null;
    const wrong = (expected: string, found = describe(value)): Problem => ({
      code: "wrong-type",
      summary: `In ${subject}: ${formatPath(path)} must be ${expected}, not ${found}`,
      path,
    });
    if (value instanceof Unknown) continue;
    if (value === null) {
      const optional = typeof field === "string" ? field.endsWith("?") : field.optional;
      if (!optional) yield { code: "missing-attribute", summary: `${subject} needs "${formatPath(path)}"`, path };
    } else if (typeof field === "string") {
      const [expected, accepts] = KINDS[field.replace("?", "") as Kind];
      if (!accepts(value)) yield wrong(expected);
    } else if ("oneOf" in field) {
      const found = typeof value === "string" ? JSON.stringify(value) : undefined;
      if (!field.oneOf.includes(value as string)) yield wrong(`one of ${field.oneOf.join(", ")}`, found);
    } else if (isAttributes(value)) yield* problemsIn(subject, field.fields, value, path);
    else yield wrong("an object");
  }
}
