import { fail } from "../fault.ts";
import { convert } from "../values/convert.ts";
import { type MaybeMarks, union } from "../values/marks.ts";
import { lengthBounds, refined } from "../values/refine.ts";
import { identityOf } from "../values/set.ts";
import { sortedTexts } from "../values/text.ts";
import { isCollection, isSequence, isTuple, kindOf, memberTypes, type Type } from "../values/type.ts";
import { unify } from "../values/unify.ts";
import {
  DYNAMIC,
  describe,
  hasKnownLength,
  isSequenceVal,
  isWhollyKnown,
  list,
  marked,
  nullOf,
  type Sequence,
  strings,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import { ANY_MARKED, type Args, type Definitions, integer, items, NUMBER, STRINGS, text } from "./define.ts";

export const LIST: Type = ["list", "dynamic"];

export function kindIn(value: Val): string {
  return value.kind === "unknown" || value.kind === "null" ? kindOf(typeOf(value)) : value.kind;
}

export function requireOrdered(value: Val): void {
  const kind = kindIn(value);
  const advice = kind === "set" ? "Convert it with tolist() or sort()." : undefined;
  if (kind !== "list" && kind !== "tuple") fail(`Expected a list or a tuple, and got ${describe(value)}`, advice);
}

export function requireSequence(value: Val): void {
  if (!isSequenceVal(value) && !isSequence(typeOf(value)))
    fail(`Expected a list, a set or a tuple, and got ${describe(value)}`);
}

export function marksOn(values: readonly Val[]): MaybeMarks {
  return values.reduce<MaybeMarks>((marks, value) => union(marks, value.marks), undefined);
}

const elementOf = (value: Val): Type => typeOf(value)[1] as Type;

/** A tuple for a tuple, and otherwise a list. */
function like(original: Val, elements: readonly Val[]): Val {
  return marked(original.kind === "tuple" ? tuple(elements) : list(elements, elementOf(original)), original.marks);
}

function concatenatedType(args: readonly Val[]): Type {
  if (args.length === 0) fail("It needs at least one list");
  const shared = args.every((arg) => kindIn(arg) === "list") && unify(args.map(typeOf));
  if (shared) return shared;
  const members: (readonly Type[])[] = [];
  for (const arg of args) {
    requireOrdered(arg);
    if (arg.kind === "unknown" && kindIn(arg) === "list") return "dynamic";
    members.push(arg.kind === "list" ? arg.data.map(typeOf) : memberTypes(typeOf(arg)));
  }
  return ["tuple", members.flat()];
}

function wrapped(index: Val, length: number): number {
  const position = integer(index, "index");
  return length === 0 ? fail("The list is empty") : ((position % length) + length) % length;
}

function elementType([of, index]: Args): Type {
  requireOrdered(of);
  const type = typeOf(of);
  if (!isTuple(type)) return elementOf(of);
  return index.kind === "unknown" ? "dynamic" : (type[1][wrapped(index, type[1].length)] as Type);
}

function flatten(nested: Sequence): Val {
  const flat: Val[] = [];
  let marks: MaybeMarks;
  let known = true;
  const visit = (value: Val): void => {
    if (isSequenceVal(value)) {
      marks = union(marks, value.marks);
      if (hasKnownLength(value)) for (const item of value.data) visit(item);
      else known = false;
    } else if (value.kind === "unknown" && (value.type === "dynamic" || isSequence(typeOf(value)))) known = false;
    else flat.push(value);
  };
  visit(nested);
  return marked(known ? tuple(flat) : DYNAMIC, marks);
}

function sliceBounds([of, ...ends]: Args): (number | undefined)[] {
  requireOrdered(of);
  const length = of.kind === "list" || kindIn(of) === "tuple" ? lengthBounds(of)[1] : Number.POSITIVE_INFINITY;
  const [start, end] = ends.map((each) => (each.kind === "unknown" ? undefined : integer(each, "index")));
  if ([start ?? 0, end ?? 0].some((index) => index < 0 || index > length)) fail("An index is outside the list");
  if (start !== undefined && end !== undefined && start > end) fail("The start is after the end");
  return [start, end];
}

function chunks(of: Val, size: number): Val {
  if (size < 0) fail("The size cannot be negative");
  const all = items(of);
  const step = size || all.length;
  const count = all.length === 0 ? 0 : Math.ceil(all.length / step);
  return list(
    Array.from({ length: count }, (_, index) => list(all.slice(index * step, (index + 1) * step))),
    typeOf(of),
  );
}

export const LISTS: Definitions = {
  chunklist: {
    parameters: [{ type: LIST, marked: true }, NUMBER],
    returns: ([of]) => ["list", typeOf(of)],
    run: ([of, size]) => marked(chunks(of, integer(size, "size")), of.marks),
  },
  compact: {
    parameters: [{ type: STRINGS }],
    returns: STRINGS,
    run: ([of]) =>
      isWhollyKnown(of)
        ? list(
            items(of).filter(({ data }) => data),
            "string",
          )
        : unknown(STRINGS),
  },
  concat: {
    parameters: [],
    rest: ANY_MARKED,
    returns: concatenatedType,
    run: (args, type) => {
      const joined = isCollection(type)
        ? list(
            args.flatMap((arg) => items(convert(arg, type))),
            type[1],
          )
        : tuple(args.flatMap(items));
      return marked(joined, marksOn(args));
    },
  },
  distinct: {
    parameters: [{ type: LIST }],
    returns: ([of]) => typeOf(of),
    run: ([of], type) =>
      isWhollyKnown(of)
        ? like(of, [...new Map(items(of).map((item) => [identityOf(item), item])).values()])
        : unknown(type),
  },
  element: {
    parameters: [ANY_MARKED, NUMBER],
    returns: elementType,
    mayBeNull: true,
    run: ([of, index]) => marked(items(of)[wrapped(index, items(of).length)] as Val, of.marks),
  },
  flatten: {
    parameters: [ANY_MARKED],
    returns: "dynamic",
    run: ([nested]) => {
      requireSequence(nested);
      return flatten(nested as Sequence);
    },
  },
  one: {
    parameters: [{ type: "dynamic" }],
    returns: ([of]) => {
      requireSequence(of);
      const [only = "dynamic", second] = memberTypes(typeOf(of));
      return second ? fail("It has more than one element") : only;
    },
    mayBeNull: true,
    run: ([of], type) => {
      if (!hasKnownLength(of as Sequence)) return unknown(type);
      return items(of).length > 1 ? fail("It has more than one element") : (items(of)[0] ?? nullOf(type));
    },
  },
  reverse: {
    parameters: [ANY_MARKED],
    returns: ([of]) => {
      requireSequence(of);
      const type = typeOf(of);
      return isTuple(type) ? ["tuple", type[1].toReversed()] : ["list", elementOf(of)];
    },
    run: ([of]) => like(of, items(of).toReversed()),
  },
  slice: {
    parameters: [ANY_MARKED, NUMBER, NUMBER],
    returns: (args) => {
      const [start, end] = sliceBounds(args);
      const type = typeOf(args[0]);
      if (!isTuple(type)) return type;
      return start === undefined || end === undefined ? "dynamic" : ["tuple", type[1].slice(start, end)];
    },
    run: (args) => like(args[0], items(args[0]).slice(...sliceBounds(args))),
  },
  sort: {
    parameters: [{ type: STRINGS, unknown: true }],
    returns: STRINGS,
    run: ([of]) => {
      const [least, most] = lengthBounds(of);
      if (!isWhollyKnown(of)) return refined(STRINGS, { least, most });
      return strings(
        sortedTexts(items(of).map((item) => (item.kind === "null" ? fail("An element is null") : text(item)))),
      );
    },
  },
};
