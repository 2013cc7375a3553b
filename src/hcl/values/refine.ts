import { compare, type Num } from "./number.ts";
import { graphemes } from "./text.ts";
import { isCollection, isObject, isTuple, kindOf, type Type } from "./type.ts";
import {
  hasKnownLength,
  isMappingVal,
  isSequenceVal,
  mapping,
  marked,
  number,
  type Refinements,
  sequence,
  typeOf,
  unknown,
  type Val,
} from "./value.ts";

export type Bounds = readonly [least: Num, most: Num];

const NOT_NULL: Refinements = { notNull: true };
const MAX_PREFIX = 128;
/** After one of these, nothing that follows can change what the text starts with. */
const DELIMITER = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** An unknown that is not null. */
export function some(type: Type): Val {
  return unknown(type, NOT_NULL);
}

/** An unknown, or the known value that is all that its refinements leave. */
export function refined(type: Type, refinements: Refinements): Val {
  const { notNull, least = isCollection(type) ? 0 : undefined, most } = refinements;
  if (notNull && least !== undefined && most !== undefined && compare(least, most) === 0) {
    if (type === "number") return number(least);
    if (isCollection(type)) {
      const [kind, element] = type;
      if (kind === "map" && least === 0) return mapping(kind, new Map(), type);
      if (kind === "list" || (kind === "set" && (least as number) < 2)) {
        return sequence(kind, new Array(least as number).fill(unknown(element)), type);
      }
    }
  }
  return unknown(type, refinements);
}

export function notNull(value: Val): Val {
  if (value.kind !== "unknown" || value.data.notNull) return value;
  return marked(refined(typeOf(value), { ...value.data, notNull: true }), value.marks);
}

export function isNeverNull(value: Val): boolean {
  return value.kind === "unknown" ? value.data.notNull === true : value.kind !== "null";
}

/** An unknown string that starts with `text`, less a last character that an accent could still join. */
export function startingWith(text: string): Val {
  const start = text.slice(0, MAX_PREFIX).normalize();
  return unknown("string", {
    notNull: true,
    prefix: DELIMITER.test(start) ? start : graphemes(start).slice(0, -1).join(""),
  });
}

export function numberBounds(value: Val): Bounds {
  if (value.kind === "number") return [value.data, value.data];
  const { least, most } = value.kind === "unknown" ? value.data : NOT_NULL;
  return [least ?? Number.NEGATIVE_INFINITY, most ?? Number.POSITIVE_INFINITY];
}

export function lengthBounds(value: Val): readonly [least: number, most: number] {
  if (isMappingVal(value)) return [value.data.size, value.data.size];
  if (isSequenceVal(value)) return [hasKnownLength(value) ? value.data.length : 1, value.data.length];
  const type = typeOf(value);
  if (isTuple(type) || isObject(type)) return [Object.keys(type[1]).length, Object.keys(type[1]).length];
  const { least, most } = value.kind === "unknown" && kindOf(type) !== "number" ? value.data : NOT_NULL;
  return [(least ?? 0) as number, (most ?? Number.POSITIVE_INFINITY) as number];
}

export function lengthOf(value: Val): Val {
  const [least, most] = lengthBounds(value);
  return least === most ? number(least) : unknown("number", { notNull: true, least, most });
}
