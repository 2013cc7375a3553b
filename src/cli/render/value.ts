import { formatPath } from "../../model/path.ts";
import type { Shown } from "../../model/plan.ts";
import { MASK } from "../../model/secrets.ts";
import { parseJson } from "../../support/parse-json.ts";
import { harmlessJson } from "./text.ts";

export const UNKNOWN_TEXT = "(known later)";

const WIDEST_INLINE = 60;
const DEEPEST_JSON_INDENT = 40;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

type Container = readonly Shown[] | { readonly [name: string]: Shown };

/** The text for `{ $unknown }`, `{ $secret }` or `{ $number }`; undefined for ordinary data. */
export function markerText(value: Shown | undefined): string | undefined {
  if (typeof value !== "object" || value === null || Object.keys(value).length !== 1) return undefined;
  if ("$unknown" in value && value.$unknown === true) return UNKNOWN_TEXT;
  if ("$secret" in value && value.$secret === true) return MASK;
  return "$number" in value && typeof value.$number === "string" ? value.$number : undefined;
}

export function isContainer(value: Shown | undefined): value is Container {
  return typeof value === "object" && value !== null && markerText(value) === undefined;
}

export function inline(value: Shown): string {
  if (!isContainer(value)) return markerText(value) ?? JSON.stringify(value);
  const items = membersOf(value).map(([label, item]) => label + inline(item));
  if (Array.isArray(value)) return `[${items.join(", ")}]`;
  return items.length === 0 ? "{}" : `{ ${items.join(", ")} }`;
}

/** A value as lines that are fit to compare with another's: one if it is short, and strings unquoted if not. */
export function valueLines(value: Shown): string[] {
  if (typeof value === "string") return stringLines(value) ?? [inline(value)];
  const short = inline(value);
  return !isContainer(value) || short.length <= WIDEST_INLINE ? [short] : containerLines(value);
}

/** A container with one member to a line, however short. */
export function containerLines(value: Container): string[] {
  const members = membersOf(value).flatMap(([label, item]) => {
    const block = typeof item === "string" ? stringLines(item) : undefined;
    if (block) return [`${label}|`, ...block.map((line) => `  ${line}`)];
    const [first, ...rest] = valueLines(item);
    return [label + first, ...rest];
  });
  const [open, close] = Array.isArray(value) ? ["[", "]"] : ["{", "}"];
  return [open, ...members.map((line) => `  ${line}`), close];
}

/** The lines of a JSON document or a multi-line text; undefined for any other string. */
export function stringLines(text: string): string[] | undefined {
  const isJson = /^\s*[[{]/.test(text) && parseJson(text) !== undefined;
  const lines = isJson ? reindentJson(text) : text.replace(/\n$/, "").split("\n");
  return lines.length > 1 ? lines.map((line) => line.replaceAll("\t", "→   ")) : undefined;
}

/** Ordinary JSON for other programs: a secret is the string `[secret]`, and a number keeps all its digits. */
export function plainJson(value: Shown, margin = ""): string {
  if (!isContainer(value)) {
    const marker = markerText(value);
    return marker !== undefined && JSON_NUMBER.test(marker) ? marker : harmlessJson(marker ?? value);
  }
  const isList = Array.isArray(value);
  const members = Object.entries(value).map(
    ([name, item]) => `\n${margin}  ${isList ? "" : `${harmlessJson(name)}: `}${plainJson(item, `${margin}  `)}`,
  );
  const body = members.length > 0 ? `${members.join(",")}\n${margin}` : "";
  return isList ? `[${body}]` : `{${body}}`;
}

function membersOf(value: Container): [label: string, item: Shown][] {
  if (Array.isArray(value)) return value.map((item) => ["", item]);
  return Object.entries(value).map(([name, item]) => [
    `${formatPath([name]) === name ? name : JSON.stringify(name)}: `,
    item,
  ]);
}

// Parsing and printing again would round large numbers, and so could hide the very change under review.
function reindentJson(json: string): string[] {
  let depth = 0;
  const newline = (): string => `\n${"  ".repeat(Math.min(depth, DEEPEST_JSON_INDENT))}`;
  const pieces = (json.match(JSON_TOKEN) ?? []).map((token) => {
    if (token === "{" || token === "[") depth++;
    else if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    if (token === ":") return ": ";
    return token.startsWith('"') ? token : token.replace(/\s/g, "");
  });
  return pieces.join("").split("\n");
}
