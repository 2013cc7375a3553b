import { isAttributes, isList, Unknown, type Value } from "../model/value.ts";
import { isNumber, numberText, parseNumber } from "./number.ts";

/* Terraform writes numbers of any size as bare JSON literals, which `JSON.parse` would round. */

const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;
const ALWAYS_EXACT = /^-?[\d.]{1,15}$/;

/** Throws `JSON.parse`'s own `SyntaxError` on bad text. */
export function parseExactJson(text: string): Value {
  const rounded: Value = JSON.parse(text);
  // Long numbers pass through the native parser as strings, behind a prefix that the text cannot contain.
  const prefix = crypto.randomUUID();
  let guarded = "";
  let copied = 0;
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let token = QUOTE_OR_NUMBER.exec(text); token; token = QUOTE_OR_NUMBER.exec(text)) {
    if (token[0] === '"') QUOTE_OR_NUMBER.lastIndex = endOfString(text, token.index);
    else if (!ALWAYS_EXACT.test(token[0])) {
      guarded += `${text.slice(copied, token.index)}"${prefix}${token[0]}"`;
      copied = QUOTE_OR_NUMBER.lastIndex;
    }
  }
  if (copied === 0) return rounded;
  return JSON.parse(guarded + text.slice(copied), (_, value) => {
    if (typeof value !== "string" || !value.startsWith(prefix)) return value;
    const literal = value.slice(prefix.length);
    return parseNumber(literal) ?? Number(literal);
  });
}

function endOfString(text: string, opening: number): number {
  let at = opening + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

export function stringifyExactJson(value: Value, indent = 0): string {
  const step = " ".repeat(indent);
  const write = (item: Value, margin: string): string => {
    if (item instanceof Unknown || item === Number.POSITIVE_INFINITY || item === Number.NEGATIVE_INFINITY) {
      throw new TypeError("JSON cannot hold an unknown or infinite value");
    }
    if (isNumber(item)) return numberText(item);
    if (!isList(item) && !isAttributes(item)) return JSON.stringify(item);
    const inner = margin + step;
    const members = isList(item)
      ? item.map((element) => write(element, inner))
      : Object.entries(item)
          .filter(([, member]) => member !== undefined)
          .map(([name, member]) => `${JSON.stringify(name)}:${step && " "}${write(member, inner)}`);
    const body = members.length === 0 ? "" : inner + members.join(`,${inner}`) + margin;
    return isList(item) ? `[${body}]` : `{${body}}`;
  };
  return write(value, step && "\n");
}
