import type { DynamicTypes } from "../../../cty/dynamic.ts";
import { parseNumber } from "../../../cty/number.ts";
import { type CtyType, memberType } from "../../../cty/type.ts";
import { has, NEVER_SHOWN, originsOf, SENSITIVE } from "../../../hcl/values/marks.ts";
import { numText } from "../../../hcl/values/number.ts";
import { allMarks, isMappingVal, isSequenceVal, typeOf, type Val } from "../../../hcl/values/value.ts";
import type { Derived, Provenance } from "../../../model/formula.ts";
import type { Path } from "../../../model/path.ts";
import { UNKNOWN, type Value } from "../../../model/value.ts";

/** A path in which a map's key is in brackets, since Terraform's state tells it from the name of an attribute. */
export type TypedPath = readonly (string | number | readonly [string])[];

/** The types and marks that a plain value cannot hold. Records keep them, for the provider and for exporting state. */
export type About = {
  readonly dynamic?: DynamicTypes;
  readonly sensitive?: readonly TypedPath[];
};

export function plain(value: Val): Value {
  if (isSequenceVal(value)) return value.data.map(plain);
  if (isMappingVal(value)) return Object.fromEntries(Array.from(value.data, ([name, member]) => [name, plain(member)]));
  if (value.kind === "number")
    return Number.isSafeInteger(value.data) ? (value.data as number) + 0 : (parseNumber(numText(value.data)) as Value);
  return value.kind === "unknown" ? UNKNOWN : value.data;
}

/** A value of the language, as a plain value with its secrets and origins. `type` is the one in the schema. */
export function lower(value: Val, type: CtyType): Derived {
  const secretPaths: Path[] = [];
  const sensitive: TypedPath[] = [];
  const dynamic: DynamicTypes = [];
  const visit = (part: Val, wanted: CtyType | undefined, path: TypedPath): void => {
    if (wanted === "dynamic" && part.type !== "dynamic") dynamic.push([path.flat(), typeOf(part) as CtyType]);
    // A set has no order in which to name its elements.
    const marks = wanted?.[0] === "set" ? allMarks(part) : part.marks;
    if (has(marks, NEVER_SHOWN)) secretPaths.push(path.flat());
    if (has(marks, SENSITIVE)) sensitive.push(path);
    if (wanted?.[0] === "set" || !(isSequenceVal(part) || isMappingVal(part))) return;
    const isMap = part.kind === "map" || wanted?.[0] === "map";
    for (const [step, member] of part.data.entries()) {
      visit(member, wanted && memberType(wanted, step), [...path, isMap ? [String(step)] : step]);
    }
  };
  visit(value, type, []);
  const about: About = { ...(dynamic.length > 0 && { dynamic }), ...(sensitive.length > 0 && { sensitive }) };
  return {
    value: plain(value),
    secretPaths,
    from: sourcesOf(value),
    about: dynamic.length + sensitive.length > 0 ? (about as Value) : undefined,
  };
}

export function sourcesOf(value: Val): Provenance[] {
  return originsOf(allMarks(value)) as Provenance[];
}
