import { Decimal } from "../model/value.ts";

export type CtyNumber = number | bigint | Decimal;

const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
const INFINITY = /^([+-]?)inf(?:inity)?$/i;
const LARGEST_EXPONENT = 10_000;

export function isNumber(value: unknown): value is CtyNumber {
  return typeof value === "number" || typeof value === "bigint" || value instanceof Decimal;
}

/** Each number has one form, so that `equal` can compare them: a `number` wherever that loses nothing. */
export function parseNumber(text: string): CtyNumber | undefined {
  const infinite = INFINITY.exec(text);
  if (infinite) return infinite[1] === "-" ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  const digits = withoutExponent(text);
  if (digits === undefined) return undefined;
  if (!digits.includes(".")) return fromInteger(BigInt(digits));
  const rounded = Number(digits);
  return withoutExponent(String(rounded)) === digits ? rounded : new Decimal(digits);
}

export function fromInteger(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** The one form of a number; undefined for NaN. */
export function canonicalNumber(value: CtyNumber): CtyNumber | undefined {
  if (typeof value === "number" && Number.isSafeInteger(value)) return value === 0 ? 0 : value;
  return parseNumber(String(value));
}

export function numberText(value: CtyNumber): string {
  return withoutExponent(String(value)) ?? String(value);
}

/** `-1.50e1` as `-15`. */
function withoutExponent(text: string): string | undefined {
  const [, sign, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (whole + fraction === "" || Math.abs(Number(exponent)) > LARGEST_EXPONENT) return undefined;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const split = Math.max(0, point);
  let end = digits.length;
  while (end > split && digits[end - 1] === "0") end--;
  const magnitude =
    (digits.slice(0, split).replace(/^0+/, "") || "0") + (end > split ? `.${digits.slice(split, end)}` : "");
  return sign === "-" && magnitude !== "0" ? `-${magnitude}` : magnitude;
}
