import type { DynamicTypes } from "../../../cty/dynamic.ts";
import { RefinedUnknown } from "../../../cty/msgpack-read.ts";
import { isNumber, numberText } from "../../../cty/number.ts";
import { type CtyType, isLoose, memberType } from "../../../cty/type.ts";
import { convert } from "../../../hcl/values/convert.ts";
import { flagged, SECRET, SENSITIVE, visible } from "../../../hcl/values/marks.ts";
import { parseNum } from "../../../hcl/values/number.ts";
import { refined } from "../../../hcl/values/refine.ts";
import { set } from "../../../hcl/values/set.ts";
import type { Type } from "../../../hcl/values/type.ts";
import {
  allMarks,
  bool,
  isMappingVal,
  isSequenceVal,
  list,
  map,
  mapMembers,
  marked,
  nullOf,
  number,
  object,
  string,
  tuple,
  type Val,
} from "../../../hcl/values/value.ts";
import type { Evaluated } from "../../../model/formula.ts";
import { child, type Path, relativeTo, startsWith } from "../../../model/path.ts";
import { isAttributes, isList, Unknown, type Value } from "../../../model/value.ts";
import type { Block, Field } from "../schema/types.ts";

/* Settle's plain values, as values of the language. */

/** With no type, a list is a tuple and an object is an object, as literals are. */
export function lift(value: Value, type: CtyType = "dynamic", types: DynamicTypes = [], path: Path = []): Val {
  const isHere = ([at]: DynamicTypes[number]): boolean => at.length === path.length && startsWith(at, path);
  const actual = isLoose(type) ? "dynamic" : type === "dynamic" ? (types.find(isHere)?.[1] ?? type) : type;
  if (value === null) return nullOf(actual as Type);
  if (value instanceof Unknown)
    return refined(actual as Type, value instanceof RefinedUnknown ? value.refinements : {});
  if (!isList(value) && !isAttributes(value)) return primitive(value, actual);

  const of = isLoose(type) ? type : actual;
  const member = (item: Value, step: string | number): Val =>
    lift(item, memberType(of, step) ?? "dynamic", types, types.length > 0 ? [...path, step] : path);
  const [kind, element] = actual as readonly [string, Type];
  if (isList(value)) {
    const items = value.map(member);
    return kind === "set" ? set(items, element) : kind === "list" ? list(items, element) : tuple(items);
  }
  const names = Object.keys(kind === "object" ? element : value);
  const members = names.map((name) => [name, member(child(value, name) ?? null, name)] as const);
  return kind === "map" ? map(members, element) : object(members);
}

function primitive(value: Value, type: CtyType): Val {
  const own = isNumber(value)
    ? number(Number.isSafeInteger(value) ? (value as number) : (parseNum(numberText(value)) ?? Number(value)))
    : typeof value === "string"
      ? string(value)
      : bool(value as boolean);
  // A record's id is text, whatever the schema says.
  return type === "number" || type === "string" ? convert(own, type) : own;
}

/** One attribute of an object that a provider gave. `read` holds the attribute alone. */
export function liftField(field: Field, read: Evaluated): Val {
  const { dynamic } = (read.about ?? {}) as { dynamic?: DynamicTypes };
  const value = withSensitive(lift(read.value ?? null, field.type, dynamic, [field.name]), field);
  return withSecrets(value, read.secretPaths);
}

export function liftBlock({ fields }: Block, { value, secretPaths, about }: Evaluated): Val {
  return object(
    Array.from(fields, ([name, field]) => [
      name,
      liftField(field, { value: child(value, name), secretPaths: relativeTo(secretPaths, [name]), about }),
    ]),
  );
}

function withSensitive(value: Val, { sensitive, nested }: Field): Val {
  if (sensitive) return marked(value, flagged(SENSITIVE));
  if (!nested || !holdsSensitive(nested.block)) return value;
  const inBlock = (block: Val): Val =>
    mapMembers(block, (member, name) => withSensitive(member, nested.block.fields.get(String(name)) as Field));
  if (nested.nesting === "single" || nested.nesting === "group") return inBlock(value);
  return value.kind === "set" ? set(value.data.map(inBlock), value.type?.[1] as Type) : mapMembers(value, inBlock);
}

const sensitiveInside = new WeakMap<Block, boolean>();

function holdsSensitive(block: Block): boolean {
  const holds =
    sensitiveInside.get(block) ??
    [...block.fields.values()].some(({ sensitive, nested }) => sensitive || (nested && holdsSensitive(nested.block)));
  sensitiveInside.set(block, holds);
  return holds;
}

export function withSecrets(value: Val, paths: readonly Path[]): Val {
  if (paths.length === 0) return value;
  const isDivisible = value.kind !== "set" && (isSequenceVal(value) || isMappingVal(value));
  if (!isDivisible || paths.some((path) => path.length === 0)) return marked(value, flagged(SECRET));
  return mapMembers(value, (member, step) => withSecrets(member, relativeTo(paths, [step])));
}

/** What was sensitive in an argument is sensitive in the attribute of that name. */
export function withMarksOf(given: Val, value: Val): Val {
  if (!visible(allMarks(given))) return value;
  if (value.kind === "set" || !(isSequenceVal(value) || isMappingVal(value))) {
    return marked(value, visible(allMarks(given)));
  }
  const inside = mapMembers(value, (member, step) => {
    const source = isMappingVal(given) ? given.data.get(String(step)) : (given.data as Val[] | null)?.[Number(step)];
    return source ? withMarksOf(source, member) : member;
  });
  return marked(inside, visible(given.marks));
}
