import { type Path, valueAt, withValueAt } from "../model/path.ts";
import { isAttributes, isList, mapAttributes, Unknown, type Value } from "../model/value.ts";
import { isNumber } from "./number.ts";
import { type CtyType, hasDynamic, memberType } from "./type.ts";

/*
 * Where a schema says `dynamic`, a value carries its own type. Inside the host it is held as Terraform's state holds
 * it, `{ type, value }`, so that the type follows the value through every merge. Programs see only the plain value.
 */

export type Boxed = { readonly type: CtyType; readonly value: Value };

/** What `unbox` removed, outermost first. */
export type DynamicTypes = (readonly [Path, CtyType])[];

/** Null and unknown need no type, and are not boxed. */
export function box(value: Value, type: CtyType = inferType(value)): Value {
  return type === "dynamic" ? value : { type, value };
}

/** Lists are tuples and objects are objects, as literals are in HCL. */
export function inferType(value: Value): CtyType {
  if (value === null || value instanceof Unknown) return "dynamic";
  if (isNumber(value)) return "number";
  if (isList(value)) return ["tuple", value.map((element) => inferType(element))];
  if (isAttributes(value)) return ["object", mapAttributes(value, (member) => inferType(member))];
  return typeof value === "string" ? "string" : "bool";
}

/** The plain value. `types`, if given, collects what `rebox` needs to undo this. */
export function unbox(value: Value, type: CtyType, types?: DynamicTypes, path: Path = []): Value {
  if (!hasDynamic(type)) return value;
  if (type !== "dynamic")
    return mapMembers(value, type, (member, of, step) => unbox(member, of, types, [...path, step]));
  if (!isAttributes(value)) return value;
  const boxed = value as Boxed;
  types?.push([path, boxed.type]);
  return unbox(boxed.value, boxed.type, types, path);
}

export function rebox(value: Value, types: Readonly<DynamicTypes>): Value {
  return types.reduceRight(
    (whole, [path, type]) => withValueAt(whole, path, box(valueAt(whole, path) ?? null, type)),
    value,
  );
}

/** Boxes the parts of a value of the `actual` type that lie where the `declared` one is dynamic. */
export function boxWithin(value: Value, actual: CtyType, declared: CtyType): Value {
  if (actual === "dynamic" || !hasDynamic(declared)) return value;
  if (declared === "dynamic") return box(value, actual);
  return mapMembers(value, declared, (member, of, step) =>
    boxWithin(member, memberType(actual, step) ?? "dynamic", of),
  );
}

/** The tuple or object type that a loose list or map of blocks travels as. */
export function carrierType(value: Value, element: CtyType): CtyType {
  if (isList(value)) return ["tuple", value.map(() => element)];
  return isAttributes(value) ? ["object", mapAttributes(value, () => element)] : "dynamic";
}

/** Maps the direct members of a collection or object. Those that `type` has no place for stay as they are. */
export function mapMembers(
  value: Value,
  type: CtyType,
  map: (member: Value, type: CtyType, step: string | number) => Value,
): Value {
  const visit = (member: Value, step: string | number): Value => {
    const of = memberType(type, step);
    return of === undefined ? member : map(member, of, step);
  };
  if (isList(value)) return value.map(visit);
  return isAttributes(value) ? mapAttributes(value, visit) : value;
}
