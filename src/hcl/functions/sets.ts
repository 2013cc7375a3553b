import { fail } from "../fault.ts";
import { MAX_STEPS } from "../limits.ts";
import { convert } from "../values/convert.ts";
import { lengthBounds, refined } from "../values/refine.ts";
import { identityOf, set } from "../values/set.ts";
import { isTuple, type Type } from "../values/type.ts";
import { unify } from "../values/unify.ts";
import {
  hasKnownLength,
  isSequenceVal,
  isWhollyKnown,
  list,
  marked,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { type Definition, type Definitions, items, type Parameter } from "./define.ts";
import { kindIn, marksOn, requireSequence } from "./lists.ts";

const SET: Parameter = { type: ["set", "dynamic"] };
/** Past these, nothing is said of how long an unknown product will be. */
const BOUNDED_FACTOR = 1024;
const BOUNDED_PRODUCT = 2048;

/** An empty set of no type has no say in the type of the result. */
function sharedSetType(sets: readonly Val[]): Type {
  const elements = sets.flatMap((each) => {
    const element = typeOf(each)[1] as Type;
    return element === "dynamic" && each.kind === "set" && each.data.length === 0 ? [] : [element];
  });
  return [
    "set",
    elements.length === 0 ? "dynamic" : (unify(elements) ?? fail("The sets must have elements of one type")),
  ];
}

/** Keeps the elements of the first set that are, or are not, in each of the others. */
function filtering(wanted: boolean): Pick<Definition, "returns" | "run"> {
  return {
    returns: sharedSetType,
    run: (args, type) => {
      const [first = [], ...others] = args.map((arg) => items(convert(arg, type)));
      if (!args.every(isWhollyKnown)) return unknown(type);
      const members = others.map((other) => new Set(other.map(identityOf)));
      const kept = first.filter((item) => members.every((other) => other.has(identityOf(item)) === wanted));
      return set(kept, type[1] as Type);
    },
  };
}

function productType(args: readonly Val[]): Type {
  if (args.length < 2) fail("It needs at least two arguments");
  const factors = args.map((arg): Type => {
    requireSequence(arg);
    const type = typeOf(arg);
    if (!isTuple(type)) return type[1] as Type;
    return type[1].length === 0
      ? "dynamic"
      : (unify(type[1]) ?? fail("All elements of a list must have the same type"));
  });
  return [args.some((arg) => kindIn(arg) === "set") ? "set" : "list", ["tuple", factors]];
}

function product(args: readonly Val[], type: Type): Val {
  const lengths = args.map((arg) => lengthBounds(arg)[1]);
  const most = lengths.reduce((total, length) => total * length, 1);
  if (!args.every((arg) => isSequenceVal(arg) && hasKnownLength(arg))) {
    const bounded = most <= BOUNDED_PRODUCT && lengths.every((length) => length <= BOUNDED_FACTOR);
    return bounded ? refined(type, { least: Math.min(1, most), most }) : unknown(type);
  }
  if (most > MAX_STEPS) throw new RangeError("too many combinations");
  const row = type[1] as Type;
  let rows: Val[][] = [[]];
  for (const [index, arg] of args.entries()) {
    const factor = most === 0 ? [] : items(arg).map((item) => convert(item, (row[1] as Type[])[index] as Type));
    rows = rows.flatMap((earlier) => factor.map((item) => [...earlier, item]));
  }
  return (type[0] === "set" ? set : list)(rows.map(tuple), row);
}

export const SETS: Definitions = {
  setunion: {
    parameters: [SET],
    rest: SET,
    returns: sharedSetType,
    run: (args, type) =>
      set(
        args.flatMap((arg) => items(convert(arg, type))),
        type[1] as Type,
      ),
  },
  setintersection: { parameters: [SET], rest: SET, ...filtering(true) },
  setsubtract: { parameters: [SET, SET], ...filtering(false) },
  setproduct: {
    parameters: [],
    rest: { type: "dynamic", unknown: true, marked: true },
    returns: productType,
    run: (args, type) => marked(product(args, type), marksOn(args)),
  },
};
