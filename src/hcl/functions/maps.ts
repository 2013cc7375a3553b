import { didYouMean } from "../../model/suggest.ts";
import { fail } from "../fault.ts";
import { convert } from "../values/convert.ts";
import { has, SECRET, SENSITIVE, union } from "../values/marks.ts";
import { sortedTexts } from "../values/text.ts";
import {
  attributeType,
  isCollection,
  isMapping,
  isObject,
  isTuple,
  objectType,
  sameType,
  type Type,
} from "../values/type.ts";
import {
  allMarks,
  describe,
  isMappingVal,
  isWhollyKnown,
  list,
  type Mapping,
  map,
  marked,
  membersOf,
  object,
  string,
  strings,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { ANY_AT_ALL, ANY_MARKED, type Args, type Definitions, items, STRINGS, text } from "./define.ts";
import { kindIn, marksOn, requireOrdered } from "./lists.ts";

const LISTS_BY_KEY: Type = ["map", STRINGS];

function requireMapping(value: Val): void {
  if (!isMappingVal(value) && !isMapping(typeOf(value)))
    fail(`Expected a map or an object, and got ${describe(value)}`);
}

function keys(of: Val): Val {
  requireMapping(of);
  if (of.kind === "map") return strings([...of.data.keys()]);
  if (of.kind === "object") return tuple([...of.data.keys()].map(string));
  const type = typeOf(of);
  return isObject(type) ? tuple(sortedTexts(Object.keys(type[1])).map(string)) : unknown(STRINGS);
}

function noSuchKey([of, key]: Args): never {
  if (has(union(of.marks, key.marks), SENSITIVE | SECRET)) fail("There is no such key");
  return fail(`There is no key ${JSON.stringify(key.data)}`, () =>
    isMappingVal(of) ? didYouMean(text(key), of.data.keys()) : undefined,
  );
}

function lookedUpType(args: Args): Type {
  const [of, key, fallback] = args;
  requireMapping(of);
  if (kindIn(of) === "map") {
    const element = typeOf(of)[1] as Type;
    if (fallback) convert(fallback, element);
    return element;
  }
  if (key.kind === "unknown" || of.kind === "object") return "dynamic";
  const type = typeOf(of);
  return (isObject(type) && attributeType(type, text(key))) || (fallback ? typeOf(fallback) : noSuchKey(args));
}

function mergedType(args: readonly Val[]): Type {
  if (args.length === 0) return objectType([]);
  for (const arg of args) {
    if (arg.type === "dynamic") return "dynamic";
    requireMapping(arg);
  }
  // Working out the type of each object costs more than the merge, and only an unknown result needs it.
  if (args.some(({ kind }) => kind === "object") && args.every(({ kind }) => kind !== "unknown")) return "dynamic";
  const [first, ...others] = args.map(typeOf) as [Type, ...Type[]];
  if (others.every((type) => sameType(type, first))) return first;
  if (args.some((arg) => arg.kind === "unknown" && kindIn(arg) === "map")) return "dynamic";
  return objectType(
    args.flatMap((arg): (readonly [string, Type])[] => {
      if (isMappingVal(arg)) return Array.from(arg.data, ([key, member]) => [key, typeOf(member)]);
      return arg.kind === "null" ? [] : Object.entries(typeOf(arg)[1] as Record<string, Type>);
    }),
  );
}

function merge(args: readonly Val[], type: Type): Val {
  const present = args.filter(({ kind }) => kind !== "null");
  const members = new Map<string, Val>();
  for (const arg of present) {
    requireMapping(arg);
    for (const [key, member] of (arg as Mapping).data) members.set(key, member);
  }
  return marked(isCollection(type) ? map(members, type[1]) : object(members), marksOn(present));
}

function transpose(lists: Mapping): Val {
  const keysOf = new Map<string, string[]>();
  for (const [key, values] of lists.data) {
    if (values.kind === "null" || items(values).some(({ kind }) => kind === "null"))
      fail("A list or an element is null");
    for (const value of items(values).map(text)) {
      if (!keysOf.get(value)?.push(key)) keysOf.set(value, [key]);
    }
  }
  return map(
    Array.from(keysOf, ([value, all]) => [value, strings(all)]),
    STRINGS,
  );
}

function zipped(names: Val, values: readonly unknown[]): string[] {
  if (items(names).length !== values.length) fail(`There are ${items(names).length} keys and ${values.length} values`);
  return items(names).map((name) => (name.kind === "null" ? fail("A key is null") : text(name)));
}

export const MAPS: Definitions = {
  keys: {
    parameters: [{ type: "dynamic", unknown: true, marked: true }],
    returns: "dynamic",
    run: ([of]) => marked(keys(of), of.marks),
  },
  values: {
    parameters: [ANY_MARKED],
    returns: ([of]) => {
      requireMapping(of);
      const type = typeOf(of);
      if (!isObject(type)) return ["list", type[1] as Type];
      return ["tuple", sortedTexts(Object.keys(type[1])).map((name) => type[1][name] as Type)];
    },
    run: ([of], type) => marked(isTuple(type) ? tuple(membersOf(of)) : list(membersOf(of), type[1] as Type), of.marks),
  },
  lookup: {
    parameters: [ANY_MARKED, { type: "string", marked: true }],
    rest: ANY_AT_ALL,
    most: 3,
    returns: lookedUpType,
    mayBeNull: true,
    run: (args, type) => {
      const [of, key, fallback] = args;
      const found = (of as Mapping).data.get(text(key)) ?? (fallback ? convert(fallback, type) : noSuchKey(args));
      return marked(found, union(of.marks, key.marks));
    },
  },
  merge: { parameters: [], rest: { ...ANY_AT_ALL, unknown: false }, returns: mergedType, run: merge },
  transpose: {
    parameters: [{ type: LISTS_BY_KEY }],
    returns: LISTS_BY_KEY,
    run: ([lists]) => (isWhollyKnown(lists) ? transpose(lists as Mapping) : unknown(LISTS_BY_KEY)),
  },
  zipmap: {
    parameters: [{ type: STRINGS, marked: true }, ANY_MARKED],
    returns: ([names, values]) => {
      requireOrdered(values);
      const type = typeOf(values);
      if (!isTuple(type)) return ["map", type[1] as Type];
      if (!isWhollyKnown(names)) return "dynamic";
      return objectType(zipped(names, type[1]).map((name, index) => [name, type[1][index] as Type]));
    },
    run: ([names, values], type) => {
      if (!isWhollyKnown(names)) return unknown(type);
      const entries = zipped(names, items(values)).map((name, index) => [name, items(values)[index] as Val] as const);
      return marked(
        isObject(type) ? object(entries) : map(entries, type[1] as Type),
        union(allMarks(names), values.marks),
      );
    },
  },
};
