import { sortedTexts } from "./text.ts";
import type { Val } from "./value.ts";

/** Spelt as `CtyType` is, so that a provider's types serve as they are. "dynamic" is the language's `any`. */
export type Type = "string" | "number" | "bool" | "dynamic" | CollectionType | TupleType | ObjectType;

export type CollectionKind = "list" | "set" | "map";
export type CollectionType = readonly [CollectionKind, Type];
export type TupleType = readonly ["tuple", readonly Type[]];
/** Only a constraint has optional attributes, each with its default if it has one. */
export type ObjectType = readonly ["object", Attributes, ReadonlyMap<string, Val | undefined>?];
type Attributes = { readonly [name: string]: Type };

export type Kind = Extract<Type, string> | CollectionKind | "tuple" | "object";

export function kindOf(type: Type): Kind {
  return typeof type === "string" ? type : type[0];
}

export function isCollection(type: Type): type is CollectionType {
  return typeof type !== "string" && type[0] !== "tuple" && type[0] !== "object";
}

export function isTuple(type: Type): type is TupleType {
  return kindOf(type) === "tuple";
}

export function isObject(type: Type): type is ObjectType {
  return kindOf(type) === "object";
}

export function isSequence(type: Type): boolean {
  const kind = kindOf(type);
  return kind === "list" || kind === "set" || kind === "tuple";
}

export function isMapping(type: Type): boolean {
  const kind = kindOf(type);
  return kind === "map" || kind === "object";
}

export function attributeType(type: ObjectType, name: string): Type | undefined {
  return Object.hasOwn(type[1], name) ? type[1][name] : undefined;
}

/** The types directly inside. */
export function memberTypes(type: Type): readonly Type[] {
  if (typeof type === "string") return [];
  if (isCollection(type)) return [type[1]];
  return isTuple(type) ? type[1] : Object.values(type[1]);
}

export function objectType(entries: Iterable<readonly [string, Type]>): ObjectType {
  return ["object", Object.fromEntries(entries)];
}

export function mapAttributeTypes(type: ObjectType, map: (member: Type, name: string) => Type): ObjectType {
  return objectType(Object.entries(type[1]).map(([name, member]) => [name, map(member, name)]));
}

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (typeof a === "string" || typeof b === "string" || a[0] !== b[0]) return false;
  if (isCollection(a)) return sameType(a[1], b[1] as Type);
  if (isTuple(a)) {
    const others = (b as TupleType)[1];
    return a[1].length === others.length && a[1].every((member, index) => sameType(member, others[index] as Type));
  }
  const names = Object.keys(a[1]);
  return (
    names.length === Object.keys(b[1]).length &&
    names.every((name) => {
      const other = attributeType(b as ObjectType, name);
      return other !== undefined && sameType(a[1][name] as Type, other);
    })
  );
}

function remembered<T>(compute: (type: Exclude<Type, string>) => T): (type: Exclude<Type, string>) => T {
  const answers = new WeakMap<object, T>();
  return (type) => {
    if (!answers.has(type)) answers.set(type, compute(type));
    return answers.get(type) as T;
  };
}

const dynamicInside = remembered((type): boolean => memberTypes(type).some(hasDynamic));

export function hasDynamic(type: Type): boolean {
  return typeof type === "string" ? type === "dynamic" : dynamicInside(type);
}

const withoutOptions = remembered((type): Type => {
  const members = memberTypes(type);
  if (!(isObject(type) && type[2]) && members.every((member) => plainType(member) === member)) return type;
  if (isCollection(type)) return [type[0], plainType(type[1])];
  return isTuple(type) ? ["tuple", members.map(plainType)] : mapAttributeTypes(type, plainType);
});

/** The type of the values that meet a constraint. */
export function plainType(type: Type): Type {
  return typeof type === "string" ? type : withoutOptions(type);
}

/** As it is written in a variable's `type`. */
export function formatType(type: Type): string {
  if (typeof type === "string") return type === "dynamic" ? "any" : type;
  if (isCollection(type)) return `${type[0]}(${formatType(type[1])})`;
  if (isTuple(type)) return `tuple([${type[1].map(formatType).join(", ")}])`;
  const attributes = sortedTexts(Object.keys(type[1])).map((name) => `${name} = ${formatType(type[1][name] as Type)}`);
  return `object({${attributes.join(", ")}})`;
}

/** For messages: `a list of string`. */
export function describeType(type: Type): string {
  if (type === "dynamic") return "a value of any type";
  if (isTuple(type)) return `a tuple of ${type[1].length}`;
  if (isCollection(type)) return type[1] === "dynamic" ? `a ${type[0]}` : `a ${type[0]} of ${kindOf(type[1])}`;
  return isObject(type) ? "an object" : `a ${type}`;
}
