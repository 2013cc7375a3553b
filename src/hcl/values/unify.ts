import {
  attributeType,
  type CollectionKind,
  isCollection,
  isObject,
  isTuple,
  type Kind,
  kindOf,
  mapAttributeTypes,
  memberTypes,
  type ObjectType,
  sameType,
  type Type,
} from "./type.ts";

/** Which kind a mixture prefers to become. */
const PREFERENCE: readonly Kind[] = ["string", "number", "bool", "list", "set", "tuple", "map", "object", "dynamic"];

/** The one type that values of all these types can be converted to, if there is one. */
export function unify(all: readonly Type[]): Type | undefined {
  const types = all.filter((type, index) => index === 0 || !sameType(type, all[index - 1] as Type));
  if (types.length < 2) return types[0];
  const kinds = new Set(types.map(kindOf));
  const untyped = kinds.delete("dynamic");
  const [first] = types as [Type];
  if (kinds.size === 1 && types.some((type) => typeof type !== "string")) {
    if (untyped) return "dynamic";
    if (isCollection(first)) return asCollection(first[0], types);
    return memberByMember(types);
  }
  if (kinds.has("object") && kinds.has("tuple")) return undefined;
  const merged =
    kinds.size === 2 && (amongCollections("map", "object", types) ?? amongCollections("list", "tuple", types));
  return merged || types.toSorted(byPreference).find((wanted) => types.every((type) => canConvert(type, wanted)));
}

function asCollection(kind: CollectionKind, types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  return element && types.every((type) => canConvert(type, [kind, element])) ? [kind, element] : undefined;
}

/** Tuples of one length stay tuples, and objects with the same attributes stay objects. */
function memberByMember(types: readonly Type[]): Type | undefined {
  const [first] = types as [Type];
  const size = memberTypes(first).length;
  const sameSize = types.every((type) => memberTypes(type).length === size);
  let result: Type;
  let failed = false;
  const common = (members: readonly Type[]): Type => {
    const member = unify(members);
    failed ||= !member;
    return member ?? "dynamic";
  };
  if (isObject(first)) {
    const objects = types as readonly ObjectType[];
    const sameNames = Object.keys(first[1]).every((name) => objects.every((type) => attributeType(type, name)));
    if (!sameSize || !sameNames) return asCollection("map", types);
    result = mapAttributeTypes(first, (_, name) => common(objects.map((type) => type[1][name] as Type)));
  } else {
    if (!sameSize) return asCollection("list", types);
    result = ["tuple", memberTypes(first).map((_, at) => common(types.map((type) => memberTypes(type)[at] as Type)))];
  }
  if (failed) return undefined;
  return types.every((type) => canConvert(type, result))
    ? result
    : asCollection(isObject(first) ? "map" : "list", types);
}

/** Objects among maps are first made one map, and tuples among lists one list. */
function amongCollections(kind: CollectionKind, literal: Kind, types: readonly Type[]): Type | undefined {
  const literals = types.filter((type) => kindOf(type) === literal);
  if (literals.length === 0 || !types.some((type) => kindOf(type) === kind)) return undefined;
  const gathered = asCollection(kind, literals);
  const result = gathered && unify(types.map((type) => (kindOf(type) === literal ? gathered : type)));
  return result && kindOf(result) === kind ? result : undefined;
}

function byPreference(a: Type, b: Type): number {
  const order = PREFERENCE.indexOf(kindOf(a)) - PREFERENCE.indexOf(kindOf(b));
  return order === 0 && isCollection(a) && isCollection(b) ? byPreference(a[1], b[1]) : order;
}

/** The element type that the members of a tuple or an object take in a collection of `wanted`. */
export function elementFor(from: Type, wanted: Type): Type | undefined {
  const members = memberTypes(from);
  if (wanted !== "dynamic" || members.length === 0) return wanted;
  const element = unify(members);
  return element === "dynamic" && isTuple(from) && members.some((type) => type !== "dynamic") ? undefined : element;
}

/** Whether some value of one type could be converted to the other. A string may still turn out to be no number. */
export function canConvert(from: Type, to: Type): boolean {
  if (from === to || from === "dynamic" || to === "dynamic") return true;
  if (typeof from === "string" || typeof to === "string") {
    return typeof from === typeof to && (from === "string" || to === "string");
  }
  if (isTuple(to)) {
    return (
      isTuple(from) &&
      from[1].length === to[1].length &&
      from[1].every((type, at) => canConvert(type, to[1][at] as Type))
    );
  }
  if (isObject(to)) {
    if (!isObject(from) && from[0] !== "map") return false;
    return Object.entries(to[1]).every(([name, wanted]) => {
      const given = isObject(from) ? attributeType(from, name) : (from[1] as Type);
      return (given && canConvert(given, wanted)) || ((!given || !isObject(from)) && to[2]?.has(name) === true);
    });
  }
  if ((to[0] === "map") !== (from[0] === "map" || from[0] === "object")) return false;
  const element = isCollection(from) ? to[1] : elementFor(from, to[1]);
  return element !== undefined && memberTypes(from).every((type) => canConvert(type, element));
}
