import type { SettleError } from "../../model/diagnostic.ts";
import { evaluateConstant } from "../evaluate/evaluate.ts";
import { errorAt, explained, invalid } from "../fault.ts";
import type { Attribute, Block, Expr, Traversal } from "../syntax/ast.ts";
import { type Content, expressionOf, strictContent } from "../syntax/body.ts";
import { parseExpression } from "../syntax/parse.ts";
import { isName } from "../syntax/scanner.ts";
import type { Range } from "../syntax/source.ts";
import { convert } from "../values/convert.ts";
import type { Condition, ProviderReference, Repetition } from "./module.ts";

/* Readers for the arguments that the language itself gives a meaning. */

export function unsupported(range: Range, what: string, advice?: string): SettleError {
  return errorAt(range, "unsupported", `Settle does not support ${what}`, advice);
}

function constant({ attributes }: Content, name: string, type: "string" | "bool"): unknown {
  const attribute = attributes.get(name);
  const expr = attribute && expressionOf(attribute, "text");
  return expr && (explained(expr, () => convert(evaluateConstant(expr), type).data) ?? undefined);
}

export const textIn = (content: Content, name: string): string | undefined =>
  constant(content, name, "string") as string | undefined;
export const flagIn = (content: Content, name: string): boolean | undefined =>
  constant(content, name, "bool") as boolean | undefined;

export function expressionIn({ attributes }: Content, name: string): Expr | undefined {
  const attribute = attributes.get(name);
  return attribute && expressionOf(attribute);
}

/** An argument that is code rather than a value. Files older than Terraform 0.12 put it in quotes. */
export function codeOf(attribute: Attribute): Expr {
  return unquoted(expressionOf(attribute, "code"));
}

function unquoted(expr: Expr): Expr {
  if (expr.kind !== "literal" || expr.value.kind !== "string" || expr.value.data === "*") return expr;
  return parseExpression({ file: expr.source.file, text: expr.value.data, within: expr });
}

export function listIn({ attributes }: Content, name: string): Expr[] {
  const attribute = attributes.get(name);
  const list = attribute && expressionOf(attribute, "code");
  if (list && list.kind !== "tuple") throw invalid(list, `${name} must be a list that is written out`);
  return list?.items.map(unquoted) ?? [];
}

export function dependsOnIn(content: Content): Traversal[] {
  return listIn(content, "depends_on").map((item) => {
    if (item.kind === "traversal") return item;
    throw invalid(item, "depends_on takes plain references, such as aws_vpc.main or module.net");
  });
}

export function labelOf(block: Block, index = 0): string {
  const label = block.labels[index] as string;
  if (isName(label)) return label;
  const advice = "A name starts with a letter or an underscore, and holds letters, digits, underscores and dashes.";
  throw invalid(block, `${JSON.stringify(label)} cannot be the name of a ${block.type} block`, advice);
}

export function blocksIn({ blocks }: Content, type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

export function conditionsIn(content: Content, type: string): Condition[] {
  return blocksIn(content, type).map((block) => {
    const inner = strictContent(block.body, { required: ["condition", "error_message"] }, block, `a ${type} block`);
    const [condition, message] = ["condition", "error_message"].map((name) => expressionIn(inner, name) as Expr);
    return { ...rangeOf(block), condition: condition as Expr, message: message as Expr };
  });
}

export function expressionsOf(conditions: readonly Condition[]): Expr[] {
  return conditions.flatMap(({ condition, message }) => [condition, message]);
}

/** Spread it last in a large object: V8 is slow to add many properties after a spread. */
export function rangeOf({ source, start, end }: Range): Range {
  return { source, start, end };
}

export function repetitionOf(content: Content, lifecycle: Content): Repetition | undefined {
  const [first, second] = (["count", "for_each", "enabled"] as const).flatMap((kind) => {
    const expr = expressionIn(kind === "enabled" ? lifecycle : content, kind);
    return expr ? [{ kind, expr }] : [];
  });
  if (first && second) throw invalid(second.expr, `A block cannot have both ${first.kind} and ${second.kind}`);
  return first;
}

export function providerReference(written: Expr): ProviderReference {
  const expr = written.kind === "group" ? written.inner : unquoted(written);
  const [named, dynamic] = expr.kind === "access" && !expr.name ? [expr.of, expr.key] : [expr];
  const [alias, index, ...rest] = named.kind === "traversal" ? named.steps : [];
  const key = index ? ({ kind: "literal", ...rangeOf(index), value: index.key } as const) : dynamic;
  if (named.kind !== "traversal" || rest.length > 0 || ((alias || key) && !alias?.name)) {
    throw invalid(written, "Expected a provider, such as aws or aws.west");
  }
  return { ...rangeOf(written), name: named.root, alias: alias?.name, key };
}
