import { type MaybeMarks, union } from "./marks.ts";
import { compare, numText } from "./number.ts";
import { generalText } from "./number-format.ts";
import { compareTexts, goQuoted } from "./text.ts";
import type { Type } from "./type.ts";
import { adopter, allMarks, elementType, isWhollyKnown, marked, sequence, unmarked, type Val } from "./value.ts";

/** Elements that hold an unknown are never merged, since they may turn out to differ. */
export function set(items: readonly Val[], whenEmpty: Type = "dynamic"): Val {
  const element = elementType(items, whenEmpty);
  const adopt = adopter(element);
  const distinct = new Map<unknown, { item: Val; order: string }>();
  let marks: MaybeMarks;
  for (const each of items) {
    marks = union(marks, allMarks(each));
    const item = adopt(unmarked(each));
    const identity = isWhollyKnown(item) ? identityOf(item) : distinct.size;
    if (!distinct.has(identity))
      distinct.set(identity, { item, order: typeof element === "string" ? "" : spell(item) });
  }
  const sorted = [...distinct.values()].sort((a, b) => compareItems(a.item, b.item) || compareTexts(a.order, b.order));
  const elements = sorted.map(({ item }) => item);
  return marked(sequence("set", elements, ["set", element]), marks);
}

/** Equal for known values of one type exactly when they are equal. */
export function identityOf(value: Val): string {
  return value.kind === "string" ? `"${value.data}` : spell(value, true);
}

const rank = ({ kind }: Val): number => (kind === "null" ? 2 : Number(kind === "unknown"));

function compareItems(a: Val, b: Val): number {
  if (a.kind === "string" && b.kind === "string") return compareTexts(a.data, b.data);
  if (a.kind === "number" && b.kind === "number") return compare(a.data, b.data);
  if (a.kind === "bool" && b.kind === "bool") return Number(a.data) - Number(b.data);
  return rank(a) - rank(b);
}

/** Terraform orders a set of structures by this spelling of them. That is why `{a = 100}` precedes `{a = 10}`. */
function spell(value: Val, exact = false): string {
  const all = (members: Iterable<Val>): string => Array.from(members, (member) => `${spell(member, exact)};`).join("");
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.data ? "T" : "F";
    case "number":
      return exact ? numText(value.data) : generalText(value.data, 10);
    case "string":
      return goQuoted(value.data);
    case "list":
    case "set":
      return `[${all(value.data)}]`;
    case "tuple":
      return `<${all(value.data)}>`;
    case "object":
      return `<${all(value.data.values())}>`;
    case "map":
      return `{${Array.from(value.data, ([key, member]) => `${goQuoted(key)}:${spell(member, exact)};`).join("")}}`;
  }
}
