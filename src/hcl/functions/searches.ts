import { fail } from "../fault.ts";
import { convert } from "../values/convert.ts";
import { equals } from "../values/equal.ts";
import { lengthOf } from "../values/refine.ts";
import { graphemes } from "../values/text.ts";
import { sameType, type Type } from "../values/type.ts";
import { unify } from "../values/unify.ts";
import {
  bool,
  describe,
  FALSE,
  isWhollyKnown,
  list,
  marked,
  number,
  TRUE,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { ANY, ANY_UNMARKED, type Args, type Definitions, items } from "./define.ts";
import { LIST, requireOrdered, requireSequence } from "./lists.ts";

function length(of: Val): Val {
  if (of.kind === "string") return number(graphemes(of.data).length);
  if (of.kind === "unknown" && of.type === "string") {
    return unknown("number", { least: graphemes(of.data.prefix ?? "").length });
  }
  if (of.type === "number" || of.type === "bool") fail(`This is ${describe(of)}, which has no length`);
  return of.type === "dynamic" ? unknown("number") : lengthOf(of);
}

function firstPresent(args: readonly Val[], type: Type): Val {
  for (const arg of args) {
    const value = convert(arg, type);
    if (value.kind === "unknown") return unknown(type);
    if (value.kind !== "null" && !(type === "string" && value.data === "")) return value;
  }
  return fail("Every argument is null or an empty string");
}

function sharedListType(args: readonly Val[]): Type {
  if (args.length === 0) fail("It needs at least one list");
  for (const arg of args) {
    if (arg.kind === "unknown") return "dynamic";
    requireOrdered(arg);
  }
  const [first, ...others] = args.map(typeOf) as [Type, ...Type[]];
  return others.every((type) => sameType(type, first)) ? first : "dynamic";
}

function keyType([, keys, wanted]: Args): Type {
  return unify([typeOf(keys), typeOf(wanted)]) ?? fail("The keys and the search set must have the same type");
}

function matchKeys(args: Args, type: Type): Val {
  const [values] = args;
  const [keys = [], wanted = []] = args.slice(1).map((arg) => items(convert(arg, keyType(args))));
  if (items(values).length !== keys.length) fail("There must be as many keys as values");
  if (wanted.length > 0 && !(isWhollyKnown(values) && keys.every(isWhollyKnown))) return unknown(type);
  const chosen: Val[] = [];
  for (const [index, key] of keys.entries()) {
    const first = wanted.find((each) => equals(key, each) !== false);
    if (first && !equals(key, first)) return unknown(type);
    if (first) chosen.push(items(values)[index] as Val);
  }
  return list(chosen, type[1] as Type);
}

export const SEARCHES: Definitions = {
  length: {
    parameters: [{ type: "dynamic", unknown: true, untyped: true, marked: true }],
    returns: "number",
    run: ([of]) => marked(length(of), of.marks),
  },
  alltrue: {
    parameters: [{ type: ["list", "bool"] }],
    returns: "bool",
    run: ([of]) => {
      const first = items(of).find(({ data }) => data !== true);
      return first?.kind === "unknown" ? unknown("bool") : bool(!first);
    },
  },
  anytrue: {
    parameters: [{ type: ["list", "bool"] }],
    returns: "bool",
    run: ([of]) => (items(of).some(({ data }) => data === true) ? TRUE : isWhollyKnown(of) ? FALSE : unknown("bool")),
  },
  coalesce: {
    parameters: [],
    rest: ANY_UNMARKED,
    returns: (args) => unify(args.map(typeOf)) ?? fail("All arguments must have the same type"),
    run: firstPresent,
  },
  coalescelist: {
    parameters: [],
    rest: ANY_UNMARKED,
    returns: sharedListType,
    run: (args, type) => {
      const first = args.find((arg) => arg.kind === "unknown" || (arg.kind !== "null" && items(arg).length > 0));
      return first?.kind === "unknown" ? unknown(type) : (first ?? fail("Every list is empty"));
    },
  },
  contains: {
    parameters: [ANY, ANY],
    returns: "bool",
    run: ([of, wanted]) => {
      requireSequence(of);
      const verdicts = items(of).map((item) => equals(wanted, item));
      return verdicts.includes(true) ? TRUE : verdicts.includes(undefined) ? unknown("bool") : FALSE;
    },
  },
  index: {
    parameters: [ANY, ANY],
    returns: "number",
    run: ([of, wanted]) => {
      requireOrdered(of);
      const position = items(of).findIndex((item) => equals(item, wanted) !== false);
      if (position < 0) fail("The list has no such element");
      return equals(items(of)[position] as Val, wanted) ? number(position) : unknown("number");
    },
  },
  matchkeys: {
    parameters: [{ type: LIST }, { type: LIST }, { type: LIST }],
    returns: (args) => keyType(args) && typeOf(args[0]),
    run: matchKeys,
  },
};
