import type { CtyType } from "../../../cty/type.ts";
import type { Field } from "./types.ts";

export interface Members {
  readonly fields: ReadonlyMap<string, Field>;
  /** One object, rather than a list, set or map of them. */
  readonly single: boolean;
}

const described = new WeakMap<Field, Members | undefined>();

/** The fields of the objects that a field holds. Of a plain object type, the schema tells only names and types. */
export function membersOf(field: Field): Members | undefined {
  if (!described.has(field)) described.set(field, describe(field));
  return described.get(field);
}

function describe({ nested, type }: Field): Members | undefined {
  if (nested) return { fields: nested.block.fields, single: nested.nesting === "single" || nested.nesting === "group" };
  if (typeof type === "string" || type[0] === "tuple") return undefined;
  const object = type[0] === "object" ? type : type[1];
  if (typeof object === "string" || object[0] !== "object") return undefined;
  const fields = Object.entries(object[1]).map(([name, member]) => [name, plainField(name, member)] as const);
  return { fields: new Map(fields), single: object === type };
}

function plainField(name: string, type: CtyType): Field {
  const flags = { required: false, optional: true, computed: false, sensitive: false, writeOnly: false };
  return { name, type, ...flags, isBlock: false, minItems: 0, maxItems: 0 };
}
