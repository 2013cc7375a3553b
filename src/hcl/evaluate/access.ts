import { didYouMean } from "../../model/suggest.ts";
import type { Splat } from "../syntax/ast.ts";
import type { Range } from "../syntax/source.ts";
import { has, hidden, SECRET, SENSITIVE, union } from "../values/marks.ts";
import { isInteger, numText, sign } from "../values/number.ts";
import { isNeverNull, lengthBounds, refined } from "../values/refine.ts";
import {
  attributeType,
  isCollection,
  isMapping,
  isObject,
  isSequence,
  isTuple,
  kindOf,
  type Type,
} from "../values/type.ts";
import {
  DYNAMIC,
  describe,
  isMappingVal,
  isSequenceVal,
  list,
  marked,
  tuple,
  typeOf,
  unknown,
  type Val,
} from "../values/value.ts";
import type { Bindings, Evaluation } from "./evaluation.ts";

/** What a splat binds its element to. No name can be spelt so. */
export const ITEM = "*";

const isHushed = (value: Val): boolean => has(value.marks, SENSITIVE | SECRET);

/** `of.name` */
export function attribute(e: Evaluation, of: Val, name: string, range: Range): Val {
  if (isMappingVal(of)) {
    const member = of.data.get(name);
    return member ? marked(member, of.marks) : missing(e, of, name, range);
  }
  if (of.kind === "null") return e.fail(range, `Null has no attribute "${name}"`);
  const type = typeOf(of);
  if (type === "dynamic") return of;
  if (!isMapping(type)) {
    const advice = isSequence(type) ? `Pick one element, as in [0].${name}, or all with [*].${name}.` : undefined;
    return e.fail(range, `This is ${describe(of)}, which has no attribute "${name}"`, advice);
  }
  const inner = isObject(type) ? attributeType(type, name) : (type[1] as Type);
  return inner ? marked(unknown(inner), of.marks) : missing(e, of, name, range);
}

function missing(e: Evaluation, of: Val, name: string | undefined, range: Range): Val {
  const what = of.kind === "map" ? "map has no key" : "object has no attribute";
  return e.fail(range, `This ${what} ${name === undefined ? "of that name" : JSON.stringify(name)}`, () => {
    if (name === undefined || isHushed(of)) return undefined;
    return didYouMean(name, isMappingVal(of) ? of.data.keys() : Object.keys(typeOf(of)[1] as object));
  });
}

/** `of[key]` */
export function index(e: Evaluation, of: Val, given: Val, range: Range): Val {
  if (of.kind === "null") return e.fail(range, "Null cannot be indexed");
  if (given.kind === "null") return e.fail(range, "An index cannot be null");
  if (of.type === "dynamic" || given.type === "dynamic") return marked(DYNAMIC, union(of.marks, hidden(given.marks)));
  const kind = of.kind === "unknown" ? kindOf(typeOf(of)) : of.kind;
  if (kind === "set") return e.fail(range, "A set has no order to index by", "Convert it with tolist(), or use for.");
  const positional = kind === "list" || kind === "tuple";
  if (!positional && kind !== "map" && kind !== "object") {
    return e.fail(range, `This is ${describe(of)}, which cannot be indexed`);
  }
  const key = e.convert(given, positional ? "number" : "string", range, "This cannot be the index");
  if (!key) return DYNAMIC;

  const marks = union(of.marks, kind === "object" ? hidden(key.marks) : key.marks);
  if (key.kind === "string" && isMappingVal(of)) {
    const member = of.data.get(key.data);
    return member ? marked(member, marks) : missing(e, of, isHushed(key) ? undefined : key.data, range);
  }
  if (key.kind === "number" && isSequenceVal(of)) {
    const item = typeof key.data === "number" ? of.data[key.data] : undefined;
    return item ? marked(item, marks) : outOfRange(e, key, of.data.length, range);
  }
  const type = typeOf(of);
  if (key.kind === "number" && isTuple(type)) {
    const inner = typeof key.data === "number" ? type[1][key.data] : undefined;
    return inner ? marked(unknown(inner), marks) : outOfRange(e, key, type[1].length, range);
  }
  return marked(isCollection(type) ? unknown(type[1]) : DYNAMIC, union(of.marks, hidden(key.marks)));
}

function outOfRange(e: Evaluation, key: Val & { kind: "number" }, length: number, range: Range): Val {
  if (!isInteger(key.data) || sign(key.data) < 0) return e.fail(range, "An index is a whole number, from 0 up");
  return e.fail(range, `There is no element ${isHushed(key) ? "there" : numText(key.data)}: the length is ${length}`);
}

/** `of[*].each`. What is no sequence is taken as a tuple of one, and null as an empty one. */
export function splat(e: Evaluation, expr: Splat, bindings: Bindings): Val {
  const before = e.faults.length;
  const of = e.evaluate(expr.of, bindings);
  if (e.faults.length > before) return DYNAMIC;
  const type = typeOf(of);
  const single = !isSequence(type);
  if (of.kind === "null") {
    return single
      ? marked(tuple([]), of.marks)
      : e.fail(expr, "A splat cannot be applied to a null list, set or tuple");
  }
  if (type === "dynamic") return of;

  const each = (value: Val): Val => e.evaluate(expr.each, { name: ITEM, value, outer: bindings });
  const typeOfEach = (element: Type): Type => typeOf(each(unknown(element)));
  if (single) {
    const result = tuple([each(of)]);
    return marked(isNeverNull(of) ? result : DYNAMIC, of.marks);
  }
  if (!isSequenceVal(of)) {
    if (isTuple(type)) return marked(unknown(["tuple", type[1].map(typeOfEach)], { notNull: true }), of.marks);
    const [least, most] = lengthBounds(of);
    return marked(refined(["list", typeOfEach(type[1] as Type)], { notNull: true, least, most }), of.marks);
  }
  e.spend(of.data.length);
  const items = of.data.map(each);
  if (of.kind === "tuple") return marked(tuple(items), of.marks);
  try {
    return marked(list(items, items.length > 0 ? undefined : typeOfEach(type[1] as Type)), of.marks);
  } catch (error) {
    return e.caught(error, expr) ?? DYNAMIC;
  }
}
