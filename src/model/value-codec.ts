import { Decimal, isAttributes, UNKNOWN, Unknown } from "./value.ts";

const TAG = "$settle";
const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

/** JSON that keeps big integers, decimals, infinities and unknowns. Keys are sorted, so equal data is equal text. */
export function encode(data: unknown): string {
  if (typeof data === "string") return quoted(data);
  if (typeof data === "bigint") return tag("integer", `"${data}"`);
  if (typeof data === "number" && !Number.isFinite(data)) return tag("number", `"${data}"`);
  if (typeof data !== "object" || data === null) return JSON.stringify(data) ?? "null";
  if (Array.isArray(data)) return data.length === 0 ? "[]" : `[${data.map(encode).join(",")}]`;
  if (data instanceof Decimal) return tag("decimal", quoted(data.text));
  if (data instanceof Unknown) return `{"${TAG}":["unknown"]}`;
  const fields = data as Record<string, unknown>;
  const names = Object.keys(fields).sort();
  if (Object.hasOwn(fields, TAG)) {
    return tag("entries", encode(names.flatMap((name) => (fields[name] === undefined ? [] : [[name, fields[name]]]))));
  }
  let body = "";
  for (const name of names) {
    if (fields[name] !== undefined) body += `${body && ","}${quoted(name)}:${encode(fields[name])}`;
  }
  return `{${body}}`;
}

/** Most of a record is names and ids, and starting `JSON.stringify` costs more than testing one. */
function quoted(text: string): string {
  return NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : JSON.stringify(text);
}

function tag(kind: string, body: string): string {
  return `{"${TAG}":["${kind}",${body}]}`;
}

export function decode(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  return text.includes(TAG) ? untagged(parsed) : parsed;
}

function untagged(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(untagged);
  if (!isAttributes(data)) return data;
  if (!Object.hasOwn(data, TAG)) return fromEntries(Object.entries(data));
  const [kind, body] = data[TAG] as [string, never];
  switch (kind) {
    case "integer":
      return BigInt(body);
    case "number":
      return Number(body);
    case "decimal":
      return new Decimal(body);
    case "unknown":
      return UNKNOWN;
    case "entries":
      return fromEntries(body);
    default:
      throw new SyntaxError(`unrecognised value tag ${JSON.stringify(kind)}`);
  }
}

function fromEntries(entries: [string, unknown][]): object {
  return Object.fromEntries(entries.map(([name, item]) => [name, untagged(item)]));
}
