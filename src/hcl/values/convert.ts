import { formatPath } from "../../model/path.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Advice, Fault } from "../fault.ts";
import { numText, parseNum } from "./number.ts";
import { isNeverNull, lengthBounds, refined } from "./refine.ts";
import { set } from "./set.ts";
import {
  attributeType,
  type CollectionType,
  describeType,
  hasDynamic,
  isCollection,
  isMapping,
  isObject,
  isTuple,
  kindOf,
  mapAttributeTypes,
  memberTypes,
  type ObjectType,
  plainType,
  sameType,
  type Type,
} from "./type.ts";
import { canConvert, elementFor, unify } from "./unify.ts";
import {
  bool,
  describe,
  hasKnownLength,
  isMappingVal,
  isSequenceVal,
  list,
  type Mapping,
  map,
  marked,
  membersOf,
  nullOf,
  number,
  object,
  type Sequence,
  string,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "./value.ts";

/** Where in a value the conversion is. It is read only when that fails. */
type Trail = { readonly step: string | number; readonly up: Trail } | undefined;

/** Throws a `Fault` that says which part does not fit. An object's surplus attributes are dropped. */
export function convert(value: Val, to: Type, trail?: Trail): Val {
  if (to === "dynamic" || value.type === to) return value;
  if (typeof to !== "string" && value.kind === to[0] && sameType(typeOf(value), plainType(to))) return value;
  return marked(converted(value, to, trail), value.marks);
}

function mismatch(trail: Trail, problem: string, advice?: Advice): never {
  const path: (string | number)[] = [];
  for (let link = trail; link; link = link.up) path.unshift(link.step);
  throw new Fault(path.length > 0 ? `At ${formatPath(path)}: ${problem}` : problem, undefined, advice);
}

function converted(value: Val, to: Type, trail: Trail): Val {
  if (value.kind === "unknown" || value.kind === "null") {
    const from = typeOf(value);
    if (!canConvert(from, to)) mismatch(trail, `Expected ${describeType(to)}, and got ${describeType(from)}`);
    const type = resolved(from, plainType(to));
    return value.kind === "null" ? nullOf(type) : convertedUnknown(value, type);
  }
  if (to === "string" && value.kind === "number") return string(numText(value.data));
  if (to === "string" && value.kind === "bool") return string(String(value.data));
  if (to === "number" && value.kind === "string") {
    return number(parseNum(value.data) ?? mismatch(trail, "Expected a number, and got a string that is not one"));
  }
  if (to === "bool" && value.kind === "string") {
    if (/^(?:true|false|1|0)$/.test(value.data)) return bool(value.data === "true" || value.data === "1");
    mismatch(trail, 'Expected a bool, and got a string other than "true" and "false"');
  }
  if (isObject(to) && isMappingVal(value)) return toObject(value, to, trail);
  if (isTuple(to) && value.kind === "tuple" && value.data.length === to[1].length) {
    return tuple(value.data.map((item, step) => convert(item, to[1][step] as Type, { step, up: trail })));
  }
  if (isCollection(to) && (to[0] === "map" ? isMappingVal(value) : isSequenceVal(value))) {
    return toCollection(value as Sequence | Mapping, to, trail);
  }
  return mismatch(trail, `Expected ${describeType(to)}, and got ${describe(value)}`);
}

/** `to`, with each "dynamic" in it filled in from `from`. */
function resolved(from: Type, to: Type): Type {
  if (from === "dynamic" || !hasDynamic(to)) return to;
  if (typeof to === "string") return from;
  if (isCollection(to)) return [to[0], resolved(unify(memberTypes(from)) ?? "dynamic", to[1])];
  if (isTuple(to)) return ["tuple", to[1].map((member, at) => resolved(memberTypes(from)[at] ?? "dynamic", member))];
  return mapAttributeTypes(to, (member, name) =>
    resolved((isObject(from) ? attributeType(from, name) : memberTypes(from)[0]) ?? "dynamic", member),
  );
}

function convertedUnknown(value: Val, type: Type): Val {
  const notNull = isNeverNull(value);
  if (!isCollection(type) || value.type === "dynamic") return unknown(type, { notNull });
  const [least, most] = lengthBounds(value);
  return refined(type, { notNull, least: type[0] === "set" ? Math.min(least, 1) : least, most });
}

function toObject(value: Mapping, to: ObjectType, trail: Trail): Val {
  return object(
    Object.entries(to[1]).map(([name, type]) => {
      const member = value.data.get(name);
      if (member) return [name, convert(member, type, { step: name, up: trail })];
      if (to[2]?.has(name)) return [name, nullOf(plainType(type))];
      return mismatch(trail, `The attribute "${name}" is required`, () => {
        const slip = [...value.data.keys()].find((key) => !attributeType(to, key) && didYouMean(key, [name]));
        return slip && `Did you mean "${name}" for "${slip}"?`;
      });
    }),
  );
}

function toCollection(value: Sequence | Mapping, to: CollectionType, trail: Trail): Val {
  const [kind, wanted] = to;
  const from = typeOf(value);
  const mixed = (): never => mismatch(trail, `All elements of a ${kind} must have the same type`);
  if (isCollection(from) && !canConvert(from[1], wanted)) {
    mismatch(trail, `Expected ${describeType(to)}, and got ${describeType(from)}`);
  }
  const element = isCollection(from) ? wanted : (elementFor(from, wanted) ?? mixed());
  const whenEmpty = isCollection(from) && wanted === "dynamic" ? from[1] : plainType(element);
  if (kind === "list" && !hasKnownLength(value)) return unknown(["list", whenEmpty]);

  const keys = isMappingVal(value) ? [...value.data.keys()] : undefined;
  const each = (items: readonly Val[], type: Type): Val[] =>
    items.map((item, index) => convert(item, type, { step: keys?.[index] ?? index, up: trail }));
  let items = each(membersOf(value), element);
  // With `any` deeper in the constraint, the elements may have come out as different types.
  const reconciled =
    kind === "map" ? isCollection(element) || isMapping(element) : kindOf(from) === "tuple" && kind === "list";
  if (reconciled && items.length > 1 && hasDynamic(element)) items = each(items, unify(items.map(typeOf)) ?? mixed());
  if (keys) {
    return map(
      keys.map((key, index) => [key, items[index] as Val]),
      whenEmpty,
    );
  }
  return kind === "set" ? set(items, whenEmpty) : list(items, whenEmpty);
}
