import { didYouMean } from "../../model/suggest.ts";
import { invalid } from "../fault.ts";
import { string } from "../values/value.ts";
import type { Attribute, Block, Body, Expr } from "./ast.ts";
import { type JsonNode, type JsonProperty, parseJson } from "./json.ts";
import { parseBody, parseExpression, parseTemplate } from "./parse.ts";
import { placeOf, type Range, type Source } from "./source.ts";

/* Reads a body the same way, whichever syntax it is in and whatever overrides it. */

export interface Content {
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: readonly Block[];
}

/** How many labels a type of block has. Undefined for a name that is no block. */
export type LabelCount = (type: string) => number | undefined;

export const EMPTY_BODY: Body = { attributes: [], blocks: [] };

/** The syntax follows from the file's name. */
export function parseFile(source: Source): Body {
  if (!source.file.endsWith(".json")) return parseBody(source);
  return jsonBody(propertiesOf(parseJson(source)));
}

function jsonBody(properties: readonly JsonProperty[]): Body {
  return { attributes: properties.filter(({ name }) => name !== "//"), blocks: [] };
}

/** An array of objects is read as one object, which is how JSON keeps blocks in order. */
function propertiesOf(node: JsonNode): readonly JsonProperty[] {
  return objectsIn(node).flat();
}

function objectsIn(node: JsonNode): (readonly JsonProperty[])[] {
  if (node.kind === "json-scalar" && node.value.kind === "null") return [];
  return (node.kind === "json-array" ? node.items : [node]).map((item) => {
    if (item.kind !== "json-object") throw invalid(item, "Expected a JSON object, or an array of objects");
    return item.properties;
  });
}

export function isJson(value: Expr | JsonNode): value is JsonNode {
  return value.kind.startsWith("json-");
}

/** An override replaces arguments by name, and blocks by type. */
export function contentOf(body: Body, labelCount: LabelCount): Content {
  const attributes = new Map<string, Attribute>();
  const blocks = [...body.blocks];
  for (const attribute of body.attributes) {
    const { name, value } = attribute;
    const labels = labelCount(name);
    const earlier = attributes.get(name);
    if (labels !== undefined && isJson(value)) blocks.push(...jsonBlocks(attribute, name, [], labels, value));
    else if (earlier) throw invalid(attribute, `"${name}" is set twice`, `It was first set at ${placeOf(earlier)}.`);
    else attributes.set(name, attribute);
  }
  for (const block of body.blocks) {
    const wanted = labelCount(block.type) ?? block.labels.length;
    if (block.labels.length === wanted) continue;
    throw invalid(block, `A ${block.type} block takes ${["no label", "one label", "two labels"][wanted]}`);
  }
  if (!body.base) return { attributes, blocks };
  const base = contentOf(body.base, labelCount);
  const replaced = new Set(blocks.map(generatedType));
  return {
    attributes: new Map([...base.attributes, ...attributes]),
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...blocks],
  };
}

/** A `dynamic` block stands for blocks of the type that its label names. */
export function generatedType({ type, labels }: Block): string {
  return type === "dynamic" ? (labels[0] ?? type) : type;
}

function jsonBlocks(at: Range, type: string, labels: readonly string[], wanted: number, node: JsonNode): Block[] {
  const { source, start, end } = at;
  if (labels.length === wanted) {
    return objectsIn(node).map((properties) => ({ source, start, end, type, labels, body: jsonBody(properties) }));
  }
  return propertiesOf(node).flatMap((each) => jsonBlocks(each, type, [...labels, each.name], wanted, each.value));
}

export interface BodySchema {
  readonly required?: readonly string[];
  readonly optional?: readonly string[];
  /** The number of labels, by type. */
  readonly blocks?: Readonly<Record<string, number>>;
}

export function labelCountIn({ blocks = {} }: BodySchema): LabelCount {
  return (type) => (Object.hasOwn(blocks, type) ? blocks[type] : undefined);
}

/** The content of a body that may hold nothing but what `schema` lists. */
export function strictContent(body: Body, schema: BodySchema, owner: Range | undefined, what: string): Content {
  const content = contentOf(body, labelCountIn(schema));
  const { required = [], optional = [], blocks = {} } = schema;
  checkNames(content, [...required, ...optional], Object.keys(blocks), what);
  const missing = required.find((name) => !content.attributes.has(name));
  if (missing) throw invalid(owner, `The argument "${missing}" is required in ${what}`);
  return content;
}

export function checkNames(content: Content, names: readonly string[], types: readonly string[], what: string): void {
  for (const [name, attribute] of content.attributes) {
    if (names.includes(name)) continue;
    const advice = types.includes(name)
      ? `It is a block: write ${name} { … }.`
      : didYouMean(name, [...names, ...types]);
    throw invalid(attribute, `There is no argument "${name}" in ${what}`, advice);
  }
  for (const block of content.blocks) {
    const type = types.includes("dynamic") ? generatedType(block) : block.type;
    if (types.includes(type)) continue;
    const advice = names.includes(type)
      ? `It is an argument: write ${type} = …`
      : didYouMean(type, [...types, ...names]);
    throw invalid(block, `There is no block "${type}" in ${what}`, advice);
  }
}

/**
 * What a JSON string means depends on the argument. In most it is a template. In a constant, such as a variable's
 * default, it is plain text. Where a type or an address belongs, it is code.
 */
export type JsonStrings = "template" | "text" | "code";

export function expressionOf({ value }: Attribute, strings: JsonStrings = "template"): Expr {
  return isJson(value) ? fromJson(value, strings) : value;
}

export function fromJson(node: JsonNode, strings: JsonStrings): Expr {
  const { source, start, end } = node;
  switch (node.kind) {
    case "json-scalar":
      return { kind: "literal", source, start, end, value: node.value };
    case "json-string":
      return fromJsonString(node, node.text, strings);
    case "json-array":
      return { kind: "tuple", source, start, end, items: node.items.map((item) => fromJson(item, strings)) };
    case "json-object": {
      const entries = node.properties.map((property) => ({
        key: fromJsonString(property, property.name, strings === "code" ? "text" : strings),
        value: fromJson(property.value, strings),
      }));
      return { kind: "object", source, start, end, entries, json: true };
    }
  }
}

function fromJsonString(within: Range, text: string, strings: JsonStrings): Expr {
  const { source, start, end } = within;
  if (strings === "code") return parseExpression({ file: source.file, text, within });
  if (strings === "template" && /[$%]\{/.test(text)) return parseTemplate({ file: source.file, text, within });
  return { kind: "literal", source, start, end, value: string(text) };
}
