import { Decimal, isAttributes, UNKNOWN, Unknown } from "./value.ts";

const TAG = "$settle";

/** JSON that keeps big integers, decimals, infinities and unknowns. Keys are sorted, so equal data is equal text. */
export function encode(data: unknown): string {
  return JSON.stringify(tagged(data));
}

export function decode(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  return text.includes(TAG) ? untagged(parsed) : parsed;
}

function tagged(data: unknown): unknown {
  if (typeof data === "bigint") return { [TAG]: ["integer", String(data)] };
  if (typeof data === "number" && !Number.isFinite(data)) return { [TAG]: ["number", String(data)] };
  if (typeof data !== "object" || data === null) return data;
  if (data instanceof Decimal) return { [TAG]: ["decimal", data.text] };
  if (data instanceof Unknown) return { [TAG]: ["unknown"] };
  if (Array.isArray(data)) return data.map(tagged);
  const entries = Object.entries(data)
    .filter(([, item]) => item !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, item]) => [name, tagged(item)]);
  return Object.hasOwn(data, TAG) ? { [TAG]: ["entries", entries] } : Object.fromEntries(entries);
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
