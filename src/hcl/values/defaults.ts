import { attempt, Fault } from "../fault.ts";
import { convert } from "./convert.ts";
import { set } from "./set.ts";
import { attributeType, isCollection, isObject, memberTypes, plainType, type Type } from "./type.ts";
import { unify } from "./unify.ts";
import { isMappingVal, isSequenceVal, list, map, marked, object, tuple, typeOf, type Val } from "./value.ts";

/** A value as a variable of this type sees it: with the defaults of its optional attributes, and converted. */
export function conform(value: Val, constraint: Type): Val {
  return convert(withDefaults(value, constraint), constraint);
}

/** A default also replaces an explicit null, and defaults apply inside it in turn. */
function withDefaults(value: Val, constraint: Type): Val {
  if (plainType(constraint) === constraint) return value;
  const typeAt = (key: string | number): Type | undefined => {
    if (isCollection(constraint)) return constraint[1];
    return isObject(constraint) ? attributeType(constraint, String(key)) : memberTypes(constraint)[Number(key)];
  };
  const fill = (member: Val, key: string | number): Val => withDefaults(member, typeAt(key) ?? "dynamic");

  if (isSequenceVal(value) && value.data.length > 0) {
    const items = value.data.map(fill);
    const alike = value.kind === "tuple" ? undefined : unified(items);
    return marked(alike ? (value.kind === "set" ? set : list)(alike) : tuple(items), value.marks);
  }
  if (!isMappingVal(value)) return value;
  const members = new Map(value.data);
  for (const [name, fallback] of (isObject(constraint) && constraint[2]) || []) {
    const given = members.get(name);
    if (fallback && (!given || given.kind === "null")) members.set(name, fallback);
  }
  if (members.size === 0) return value;
  const filled = Array.from(members, ([key, member]) => [key, fill(member, key)] as const);
  const alike = value.kind === "map" && isCollection(constraint) && unified(filled.map(([, member]) => member));
  return marked(alike ? map(filled.map(([key], at) => [key, alike[at] as Val])) : object(filled), value.marks);
}

function unified(items: readonly Val[]): Val[] | undefined {
  const type = unify(items.map(typeOf));
  const converted = type && attempt(() => items.map((item) => convert(item, type)));
  return converted instanceof Fault ? undefined : converted;
}
