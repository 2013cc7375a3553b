/** A value that is decided later. `known` holds the properties that are already certain. */
export class Unknown {
  constructor(readonly known?: Attributes) {}
}

export const UNKNOWN: Unknown = new Unknown();

/** A non-integer with more digits than a JavaScript number holds. Large integers are `bigint`. */
export class Decimal {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export type Value = null | boolean | number | bigint | string | Decimal | Unknown | readonly Value[] | Attributes;

export interface Attributes {
  readonly [name: string]: Value;
}

export function isList(value: unknown): value is readonly Value[] {
  return Array.isArray(value);
}

export function isAttributes(value: unknown): value is Attributes {
  return (
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof Unknown) &&
    !(value instanceof Decimal)
  );
}

/** Reads an own property, so that names such as `constructor` are ordinary keys. */
export function attribute(attributes: Attributes, name: string): Value | undefined {
  return Object.hasOwn(attributes, name) ? attributes[name] : undefined;
}

export function mapAttributes<T>(attributes: Attributes, map: (value: Value, name: string) => T): Record<string, T> {
  // `fromEntries` defines `__proto__` as a key, where assignment would change the prototype.
  return Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, map(value, name)]));
}

export function isKnown(value: Value | undefined): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (value instanceof Unknown) return false;
  return value instanceof Decimal || Object.values(value).every(isKnown);
}

/** Deep equality. An unknown equals nothing, not even itself. */
export function equal(a: Value | undefined, b: Value | undefined): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  if (a instanceof Decimal) return b instanceof Decimal && a.text === b.text;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isAttributes(a) || !isAttributes(b)) return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => equal(a[name], attribute(b, name)));
}

export function* stringsIn(value: Value | undefined): Generator<string> {
  if (typeof value === "string") yield value;
  else if (isList(value) || isAttributes(value)) for (const item of Object.values(value)) yield* stringsIn(item);
}
