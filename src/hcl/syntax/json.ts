import { parseNum } from "../values/number.ts";
import { bool, NULL, number, type Val } from "../values/value.ts";
import { Scanner } from "./scanner.ts";
import type { Range, Source } from "./source.ts";

/** JSON with its ranges, its exact numbers, and its repeated keys. */
export type JsonNode = Range &
  (
    | { readonly kind: "json-string"; readonly text: string }
    | { readonly kind: "json-scalar"; readonly value: Val }
    | { readonly kind: "json-array"; readonly items: readonly JsonNode[] }
    | { readonly kind: "json-object"; readonly properties: readonly JsonProperty[] }
  );

/** The range is that of the name. */
export interface JsonProperty extends Range {
  readonly name: string;
  readonly value: JsonNode;
}

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const LONE_SURROGATE = /\p{Surrogate}/gu;

class JsonScanner extends Scanner {
  override peek(): string {
    SPACE.lastIndex = this.at;
    SPACE.test(this.text);
    this.at = SPACE.lastIndex;
    return this.text[this.at] ?? "";
  }
}

export function parseJson(source: Source): JsonNode {
  const s = new JsonScanner(source);
  const parsed = node(s);
  if (s.peek() !== "") throw s.expected("the end of the JSON");
  return parsed;
}

function node(s: Scanner): JsonNode {
  const first = s.peek();
  const start = s.at;
  if (first === '"') return { kind: "json-string", text: quotedText(s), ...s.from(start) };
  if (s.take("[")) return { kind: "json-array", items: members(s, "]", node), ...s.from(start) };
  if (s.take("{")) return { kind: "json-object", properties: members(s, "}", property), ...s.from(start) };
  const word = s.match(SCALAR);
  if (word === undefined) throw s.expected("a JSON value");
  if (/^[tfn]/.test(word)) {
    return { kind: "json-scalar", value: word === "null" ? NULL : bool(word === "true"), ...s.from(start) };
  }
  const parsed = parseNum(word);
  if (parsed === undefined) throw s.error("This number is too large", start);
  return { kind: "json-scalar", value: number(parsed), ...s.from(start) };
}

function members<T>(s: Scanner, closing: string, member: (s: Scanner) => T): T[] {
  const found: T[] = [];
  if (s.take(closing)) return found;
  s.descend();
  do found.push(member(s));
  while (s.take(","));
  s.depth--;
  if (!s.take(closing)) throw s.expected(`"," or "${closing}"`);
  return found;
}

function property(s: Scanner): JsonProperty {
  if (s.peek() !== '"') throw s.expected("the name of a property, in quotes");
  const start = s.at;
  const name = quotedText(s);
  const range = s.from(start);
  s.expect(":", "after the name");
  return { ...range, name, value: node(s) };
}

function quotedText(s: Scanner): string {
  const { text, at: start } = s;
  let end = start + 1;
  while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
  try {
    const parsed: string = JSON.parse(text.slice(start, end + 1));
    s.advance(end + 1 - start);
    return parsed.replace(LONE_SURROGATE, "\uFFFD");
  } catch {
    throw s.error("This string is not closed, or holds a bad escape or a line break", start);
  }
}
