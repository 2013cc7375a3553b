import { fail } from "../fault.ts";
import { type MaybeMarks, union } from "./marks.ts";
import type { Num } from "./number.ts";
import { compareTexts, normalized } from "./text.ts";
import { describeType, objectType, sameType, type Type } from "./type.ts";

/** What is certain about an unknown. */
export interface Refinements {
  readonly notNull?: boolean;
  /** Of a string. */
  readonly prefix?: string;
  /** Of a number, or of a collection's length. Both are inclusive. */
  readonly least?: Num;
  readonly most?: Num;
}

/** Every kind has the same fields in the same order, which keeps the evaluator's property reads fast. */
interface Of<Kind, Data> {
  readonly kind: Kind;
  readonly data: Data;
  /** Read it with `typeOf`: that of a tuple or an object is worked out when first asked for. */
  type: Type | undefined;
  readonly marks: MaybeMarks;
  /** Whether an unknown or a mark lies anywhere inside. */
  readonly inner: number;
}

export type StringVal = Of<"string", string>;
export type UnknownVal = Of<"unknown", Refinements>;
/** A set's elements are in order, and its marks are all on the set. */
export type Sequence = Of<"list" | "set" | "tuple", readonly Val[]>;
/** Its keys are in order. */
export type Mapping = Of<"map" | "object", ReadonlyMap<string, Val>>;

/** A value of the language. */
export type Val =
  StringVal | Of<"number", Num> | Of<"bool", boolean> | Of<"null", null> | UnknownVal | Sequence | Mapping;

export type Entries = Iterable<readonly [string, Val]>;

const UNKNOWN_INSIDE = 1;
const MARK_INSIDE = 2;
const UNREFINED: Refinements = {};

function make(kind: Val["kind"], data: unknown, type: Type | undefined, marks?: MaybeMarks, inner = 0): Val {
  return { kind, data, type, marks, inner } as Val;
}

export const TRUE: Val = make("bool", true, "bool");
export const FALSE: Val = make("bool", false, "bool");
export const NULL: Val = make("null", null, "dynamic");
/** Not even its type is known. */
export const DYNAMIC: Val = make("unknown", UNREFINED, "dynamic");

export const string = (text: string): Val => make("string", normalized(text), "string");
export const number = (value: Num): Val => make("number", value, "number");
export const bool = (value: boolean): Val => (value ? TRUE : FALSE);
export const nullOf = (type: Type): Val => make("null", null, type);

export function unknown(type: Type, refinements: Refinements = UNREFINED): Val {
  return type === "dynamic" ? DYNAMIC : make("unknown", refinements, type);
}

function summarise(members: Iterable<Val>): number {
  let inner = 0;
  for (const member of members) {
    inner |= member.inner | (member.kind === "unknown" ? UNKNOWN_INSIDE : 0) | (member.marks ? MARK_INSIDE : 0);
  }
  return inner;
}

/** Trusts that the elements are of the right type and, for a set, in order and unmarked. */
export function sequence(kind: Sequence["kind"], items: readonly Val[], type: Type | undefined): Val {
  return make(kind, items, type, undefined, summarise(items));
}

/** Trusts that the members are of the right type and in order. */
export function mapping(kind: Mapping["kind"], members: ReadonlyMap<string, Val>, type: Type | undefined): Val {
  return make(kind, members, type, undefined, summarise(members.values()));
}

/** The last of a repeated key wins. */
export function inOrder(entries: Entries): Map<string, Val> {
  return new Map([...entries].sort(([a], [b]) => compareTexts(a, b)));
}

export const tuple = (items: readonly Val[]): Val => sequence("tuple", items, undefined);
export const object = (entries: Entries): Val => mapping("object", inOrder(entries), undefined);

/** `whenEmpty` is the element type if there is no element to take it from. */
export function list(items: readonly Val[], whenEmpty: Type = "dynamic"): Val {
  const element = elementType(items, whenEmpty);
  return sequence("list", items.map(adopter(element)), ["list", element]);
}

export function map(entries: Entries, whenEmpty: Type = "dynamic"): Val {
  const members = inOrder(entries);
  const element = elementType([...members.values()], whenEmpty);
  const adopt = adopter(element);
  for (const [key, member] of members) if (member.type === "dynamic") members.set(key, adopt(member));
  return mapping("map", members, ["map", element]);
}

export const strings = (texts: readonly string[]): Val => sequence("list", texts.map(string), ["list", "string"]);

export function elementType(items: readonly Val[], whenEmpty: Type): Type {
  let element: Type = items.length === 0 ? whenEmpty : "dynamic";
  for (const item of items) {
    const type = typeOf(item);
    if (element === "dynamic") element = type;
    else if (type !== "dynamic" && !sameType(element, type)) fail("All elements must have the same type");
  }
  return element;
}

/** A null or an unknown of no type takes that of its neighbours. */
export function adopter(element: Type): (item: Val) => Val {
  return (item) => (item.type === "dynamic" ? make(item.kind, item.data, element, item.marks) : item);
}

export function typeOf(value: Val): Type {
  value.type ??= isMappingVal(value)
    ? objectType(Array.from(value.data, ([name, member]) => [name, typeOf(member)]))
    : ["tuple", (value as Sequence).data.map(typeOf)];
  return value.type;
}

export function isSequenceVal(value: Val): value is Sequence {
  return value.kind === "tuple" || value.kind === "list" || value.kind === "set";
}

export function isMappingVal(value: Val): value is Mapping {
  return value.kind === "object" || value.kind === "map";
}

export function isWhollyKnown(value: Val): boolean {
  return value.kind !== "unknown" && (value.inner & UNKNOWN_INSIDE) === 0;
}

/** A set that holds an unknown beside something else may turn out shorter. */
export function hasKnownLength(value: Sequence | Mapping): boolean {
  return value.kind !== "set" || value.data.length < 2 || isWhollyKnown(value);
}

export function membersOf(value: Val): readonly Val[] {
  if (isSequenceVal(value)) return value.data;
  return isMappingVal(value) ? [...value.data.values()] : [];
}

/** The same container with other members, of the same types unless it is a tuple or an object. */
export function mapMembers(value: Val, change: (member: Val, key: string | number) => Val): Val {
  const type = value.kind === "tuple" || value.kind === "object" ? undefined : value.type;
  if (isSequenceVal(value)) return marked(sequence(value.kind, value.data.map(change), type), value.marks);
  if (!isMappingVal(value)) return value;
  const members = new Map<string, Val>();
  for (const [key, member] of value.data) members.set(key, change(member, key));
  return marked(mapping(value.kind, members, type), value.marks);
}

export function withMarks(value: Val, marks: MaybeMarks): Val {
  return marks === value.marks ? value : make(value.kind, value.data, value.type, marks, value.inner);
}

export function marked(value: Val, marks: MaybeMarks): Val {
  return marks ? withMarks(value, union(value.marks, marks)) : value;
}

/** By the data, which every marked copy of a container shares. */
const marksInside = new WeakMap<object, MaybeMarks>();
const strippedCopies = new WeakMap<object, Val>();

/** The marks of a value and of everything in it. */
export function allMarks(value: Val): MaybeMarks {
  if ((value.inner & MARK_INSIDE) === 0) return value.marks;
  let inside = marksInside.get(value.data as object);
  if (!inside) {
    for (const member of membersOf(value)) inside = union(inside, allMarks(member));
    marksInside.set(value.data as object, inside);
  }
  return union(value.marks, inside);
}

export function unmarked(value: Val): Val {
  if ((value.inner & MARK_INSIDE) === 0) return withMarks(value, undefined);
  let stripped = strippedCopies.get(value.data as object);
  if (stripped?.kind !== value.kind) {
    stripped = withMarks(mapMembers(value, unmarked), undefined);
    strippedCopies.set(value.data as object, stripped);
  }
  return stripped;
}

/** For messages. It never quotes the value, which may be secret. */
export function describe(value: Val): string {
  return value.kind === "null" ? "null" : describeType(typeOf(value));
}
