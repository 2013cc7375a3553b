import type { Expr, ForExpr } from "../syntax/ast.ts";
import { has, SECRET, SENSITIVE, union } from "../values/marks.ts";
import {
  DYNAMIC,
  describe,
  isMappingVal,
  isSequenceVal,
  type Mapping,
  marked,
  number,
  object,
  type Sequence,
  string,
  tuple,
  typeOf,
  type Val,
} from "../values/value.ts";
import type { Bindings, Evaluation } from "./evaluation.ts";

/** Keys and values in order. A set's elements are their own keys. */
export function pairsOf(collection: Sequence | Mapping): (readonly [Val, Val])[] {
  if (isMappingVal(collection)) return Array.from(collection.data, ([key, member]) => [string(key), member]);
  return collection.data.map((item, index) => [collection.kind === "set" ? item : number(index), item]);
}

export function forExpression(e: Evaluation, expr: ForExpr, outer: Bindings): Val {
  const collection = e.evaluate(expr.collection, outer);
  if (collection.kind === "null") return e.fail(expr.collection, "Null cannot be iterated over");
  if (collection.type === "dynamic") return collection;
  const iterable = isSequenceVal(collection) || isMappingVal(collection);
  if (!iterable && typeof typeOf(collection) === "string") {
    return e.fail(expr.collection, `This is ${describe(collection)}, which cannot be iterated over`);
  }
  const bind = (key: Val, value: Val): Bindings => ({
    name: expr.valueName,
    value,
    outer: expr.keyName === undefined ? outer : { name: expr.keyName, value: key, outer },
  });
  let { marks } = collection;
  const primitive = (part: Expr, type: "bool" | "string", bindings: Bindings): Val | undefined => {
    const given = e.evaluate(part, bindings);
    const what = type === "bool" ? "condition" : "key";
    marks = union(marks, given.marks);
    if (given.kind === "null") e.fail(part, `A ${what} cannot be null`);
    return e.convert(given, type, part, `This cannot be a ${what}`);
  };

  const before = e.faults.length;
  // A condition that is wrong whatever the element is fails even when there is no element.
  if (expr.condition) primitive(expr.condition, "bool", bind(DYNAMIC, DYNAMIC));
  if (e.faults.length > before) return DYNAMIC;
  if (!iterable) return marked(DYNAMIC, marks);
  marks = collection.marks;

  const items: Val[] = [];
  const groups = new Map<string, Val[]>();
  let known = true;
  const pairs = pairsOf(collection);
  e.spend(pairs.length);
  for (const [name, element] of pairs) {
    const bindings = bind(name, element);
    const wanted = expr.condition ? primitive(expr.condition, "bool", bindings)?.data : true;
    if (wanted !== true) {
      known &&= wanted === false;
    } else if (!expr.key) {
      items.push(e.evaluate(expr.value, bindings));
    } else {
      const key = primitive(expr.key, "string", bindings);
      if (key?.kind !== "string") {
        known = false;
        continue;
      }
      const value = e.evaluate(expr.value, bindings);
      const group = groups.get(key.data);
      if (!group) groups.set(key.data, [value]);
      else if (expr.grouped) group.push(value);
      else {
        const shown = has(marks, SENSITIVE | SECRET) ? "the same key" : `the key ${JSON.stringify(key.data)}`;
        e.fail(expr.key, `Two elements have ${shown}`, 'To gather them in a list, put "..." after the value.');
      }
    }
  }
  if (!known) return marked(DYNAMIC, marks);
  if (!expr.key) return marked(tuple(items), marks);
  return marked(object(Array.from(groups, ([key, all]) => [key, expr.grouped ? tuple(all) : (all[0] as Val)])), marks);
}
