import { compare, type Num, sameNum } from "./number.ts";
import { isNeverNull, lengthBounds, numberBounds } from "./refine.ts";
import { identityOf } from "./set.ts";
import { attributeType, hasDynamic, isCollection, isObject, kindOf, memberTypes, sameType, type Type } from "./type.ts";
import { isMappingVal, isWhollyKnown, membersOf, type Sequence, typeOf, type UnknownVal, type Val } from "./value.ts";

/** `==`, which never converts. Undefined while it cannot be told. Marks make no difference. */
export function equals(a: Val, b: Val): boolean | undefined {
  if (a.kind === "unknown") return b.kind === "unknown" || couldBe(a, b) ? undefined : false;
  if (b.kind === "unknown") return couldBe(b, a) ? undefined : false;
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (a.kind === "string" || a.kind === "bool") return a.data === b.data;
  if (a.kind === "number") return b.kind === "number" && sameNum(a.data, b.data);

  const [left, right] = [typeOf(a), typeOf(b)];
  if (hasUntypedUnknown(a) || hasUntypedUnknown(b)) return fits(left, right) || fits(right, left) ? undefined : false;
  if (!sameType(left, right)) return false;
  const [ours, theirs] = [membersOf(a), membersOf(b)];
  if (a.kind === "set") return equalSets(a, b as Sequence);
  if (ours.length !== theirs.length) return false;
  if (isMappingVal(a) && isMappingVal(b) && [...a.data.keys()].some((key) => !b.data.has(key))) return false;
  for (const [index, member] of ours.entries()) {
    const same = equals(member, theirs[index] as Val);
    if (same !== true) return same;
  }
  return true;
}

function equalSets(a: Sequence, b: Sequence): boolean | undefined {
  if (!isWhollyKnown(a) || !isWhollyKnown(b)) return undefined;
  const theirs = new Set(b.data.map(identityOf));
  return a.data.length === theirs.size && a.data.every((item) => theirs.has(identityOf(item)));
}

function hasUntypedUnknown(value: Val): boolean {
  if (value.kind === "unknown") return hasDynamic(typeOf(value));
  return !isWhollyKnown(value) && membersOf(value).some(hasUntypedUnknown);
}

/** Whether `type` is `pattern` with something in place of each "dynamic". */
function fits(type: Type, pattern: Type): boolean {
  if (pattern === "dynamic") return true;
  const [ours, theirs] = [memberTypes(type), memberTypes(pattern)];
  if (kindOf(type) !== kindOf(pattern) || ours.length !== theirs.length) return false;
  if (!isObject(type) || !isObject(pattern)) return ours.every((member, index) => fits(member, theirs[index] as Type));
  return Object.entries(type[1]).every(([name, member]) => {
    const wanted = attributeType(pattern, name);
    return wanted !== undefined && fits(member, wanted);
  });
}

function couldBe(pending: UnknownVal, known: Val): boolean {
  if (known.kind === "null") return !isNeverNull(pending);
  const type = typeOf(pending);
  if (!fits(typeOf(known), type)) return false;
  if (known.kind === "string") return known.data.startsWith(pending.data.prefix ?? "");
  if (known.kind === "number") return overlap(numberBounds(pending), numberBounds(known));
  return !isCollection(type) || overlap(lengthBounds(pending), lengthBounds(known));
}

function overlap(a: readonly [Num, Num], b: readonly [Num, Num]): boolean {
  return compare(a[0], b[1]) <= 0 && compare(b[0], a[1]) <= 0;
}
