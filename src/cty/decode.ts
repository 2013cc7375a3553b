import { formatPath } from "../model/path.ts";
import { attribute, isAttributes, isList, Unknown, type Value } from "../model/value.ts";
import { box, boxWithin } from "./dynamic.ts";
import { parseExactJson } from "./exact-json.ts";
import { parseMsgpack } from "./msgpack-read.ts";
import { canonicalNumber, isNumber, parseNumber } from "./number.ts";
import { canonicalSet } from "./set.ts";
import { type CtyType, describeType, isLoose, memberType } from "./type.ts";

/* Decoded values are canonical: strings in NFC, one form per number, sets in order. So `equal` compares them. */

export function fromMsgpack(bytes: Uint8Array, type: CtyType): Value {
  return typed(parseMsgpack(bytes) as Value, type, []);
}

export function fromJson(text: string, type: CtyType): Value {
  return typed(parseExactJson(text), type, []);
}

/** `path` is one array, grown and shrunk on the way, since it is only read when something is wrong. */
function typed(data: Value, type: CtyType, path: (string | number)[]): Value {
  const value = data === null || data instanceof Unknown ? data : convert(data, type, path);
  if (value === undefined) throw new TypeError(`${formatPath(path) || "the value"} is not ${describeType(type)}`);
  return value;
}

function convert(data: Value, type: CtyType, path: (string | number)[]): Value | undefined {
  if (type === "string") return typeof data === "string" ? data.normalize() : undefined;
  if (type === "bool") return typeof data === "boolean" ? data : undefined;
  if (type === "number") {
    if (typeof data === "string") return parseNumber(data);
    return isNumber(data) ? canonicalNumber(data) : undefined;
  }
  if (type === "dynamic" || isLoose(type)) {
    const [actual, inner] = typeAndValue(data);
    if (actual === undefined) return undefined;
    const value = typed(inner ?? null, actual, path);
    return type === "dynamic" ? box(value, actual) : boxWithin(value, actual, type);
  }
  const member = (item: Value, step: string | number): Value => {
    path.push(step);
    const value = typed(item, memberType(type, step) as CtyType, path);
    path.pop();
    return value;
  };
  if (type[0] === "object" || type[0] === "map") {
    if (!isAttributes(data)) return undefined;
    const names = type[0] === "object" ? Object.keys(type[1]) : Object.keys(data).sort();
    const members: Record<string, Value> = {};
    for (const name of names) define(members, name.normalize(), member(attribute(data, name) ?? null, name));
    return members;
  }
  if (!isList(data) || (type[0] === "tuple" && type[1].length !== data.length)) return undefined;
  return type[0] === "set" ? canonicalSet(data.map(member)) : data.map(member);
}

/** Assignment is much quicker than `Object.fromEntries`, but would take `__proto__` for the prototype. */
function define(members: Record<string, Value>, name: string, value: Value): void {
  if (name !== "__proto__") members[name] = value;
  else Object.defineProperty(members, name, { value, enumerable: true, writable: true, configurable: true });
}

/** A dynamic value is `[type as text, value]` in msgpack and `{ type, value }` in JSON. */
function typeAndValue(data: Value): [CtyType?, Value?] {
  if (isList(data) && typeof data[0] === "string") return [JSON.parse(data[0]), data[1]];
  return isAttributes(data) ? [data.type as CtyType | undefined, data.value] : [];
}
