import { didYouMean } from "../../model/suggest.ts";
import { evaluateConstant } from "../evaluate/evaluate.ts";
import { explained, invalid } from "../fault.ts";
import type { Expr } from "../syntax/ast.ts";
import { conform } from "../values/defaults.ts";
import type { Type } from "../values/type.ts";
import type { Val } from "../values/value.ts";

const WORDS: Readonly<Record<string, Type>> = { string: "string", number: "number", bool: "bool", any: "dynamic" };
const CONSTRUCTORS = ["list", "set", "map", "tuple", "object"];

/** A variable's `type`. There, a bare `list` or `map` holds anything. */
export function variableType(expr: Expr): Type {
  const word = wordOf(expr);
  return word === "list" || word === "map" ? [word, "dynamic"] : typeOf(expr);
}

function wordOf(expr: Expr): string | undefined {
  return expr.kind === "traversal" && expr.steps.length === 0 ? expr.root : undefined;
}

function typeOf(expr: Expr): Type {
  const word = wordOf(expr);
  if (word !== undefined && Object.hasOwn(WORDS, word)) return WORDS[word] as Type;
  const [only, surplus] = expr.kind === "call" ? expr.args : [];
  const name = expr.kind === "call" ? expr.name : word;
  if (only && !surplus) {
    if (name === "list" || name === "set" || name === "map") return [name, typeOf(only)];
    if (name === "tuple" && only.kind === "tuple") return ["tuple", only.items.map(typeOf)];
    if (name === "object" && only.kind === "object") return objectType(only.entries);
  }
  const known = [...Object.keys(WORDS), ...CONSTRUCTORS];
  const near = name !== undefined && !known.includes(name) ? didYouMean(name, known) : undefined;
  const examples = "Write it without quotes, like string, list(number) or object({ port = optional(number, 80) }).";
  throw invalid(expr, "This is not a type", near ?? examples);
}

function objectType(entries: readonly { key: Expr; value: Expr }[]): Type {
  const attributes = new Map<string, Type>();
  const optional = new Map<string, Val | undefined>();
  for (const { key, value } of entries) {
    if (key.kind !== "literal" || key.value.kind !== "string") throw invalid(key, "Expected the name of an attribute");
    const name = key.value.data;
    if (attributes.has(name)) throw invalid(key, `The attribute "${name}" is named twice`);
    const isOptional = value.kind === "call" && value.name === "optional";
    const [written, fallback, surplus] = isOptional ? value.args : [value];
    if (!written || surplus) throw invalid(value, "optional() takes a type, and perhaps a default");
    const type = typeOf(written);
    attributes.set(name, type);
    if (isOptional)
      optional.set(name, fallback && explained(fallback, () => conform(evaluateConstant(fallback), type)));
  }
  const named = Object.fromEntries(attributes);
  return optional.size > 0 ? ["object", named, optional] : ["object", named];
}
