import { isNumber, numberText, parseNumber } from "../../cty/number.ts";
import { type CtyType, memberType } from "../../cty/type.ts";
import { child, formatPath, type Path, relativeTo } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { type Attributes, isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import { membersOf } from "../../providers/terraform/schema/members.ts";
import type { Field } from "../../providers/terraform/schema/types.ts";
import { isHollow } from "../inputs/arguments.ts";
import { RENAMED } from "./renamed.ts";

/*
 * Pulumi's bridge spells a Terraform attribute in camel case, makes the name of a list plural, and takes the item out of
 * a list that can hold only one. This undoes that, by the provider's schema.
 */

type Fields = ReadonlyMap<string, Field>;

export interface Translation extends Marked<Attributes> {
  /** By attribute: the property that it came from. */
  readonly properties: ReadonlyMap<string, string>;
  /** The properties that the schema has no place for, and that hold something. */
  readonly strays: readonly string[];
}

export function snakeCase(name: string): string {
  return name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
}

const bare = (name: string): string => name.replaceAll("_", "").toLowerCase();
const PLURALS = [
  [/$/, "s"],
  [/(?:is)?$/, "es"],
  [/y$/, "ies"],
  [/[ei]x$/, "ices"],
  [/us$/, "i"],
] as const;
const isPluralOf = (one: string, many: string): boolean =>
  PLURALS.some(([end, plural]) => bare(one).replace(end, plural) === bare(many));

/** The field that a property stands for. `siblings` are the other properties, which cannot share it. */
export function fieldFor(fields: Fields, property: string, siblings: readonly string[], type = ""): Field | undefined {
  const all = [...fields.values()];
  const exact =
    fields.get(RENAMED[`${type}.${property}`] ?? RENAMED[`.${property}`] ?? "") ??
    all.find(({ name }) => bare(name) === bare(property));
  if (exact) return exact;
  const free = all.filter(({ name }) => !siblings.some((sibling) => bare(sibling) === bare(name)));
  // Pulumi pluralises lists, shortens `role_arn` to `role`, and calls a name that it can generate just `name`.
  const guesses = [
    (name: string) => isPluralOf(name, property) || isPluralOf(property, name),
    (name: string) => bare(name.replace(/_(?:name|id|arn)$/, "")) === bare(property),
    (name: string) => property === "name" && name.endsWith("_name") && type.endsWith(name.slice(0, -5)),
  ];
  return guesses.map((fits) => free.filter(({ name }) => fits(name))).find((found) => found.length === 1)?.[0];
}

/**
 * With `keepStrays`, what has no field stays under its likely name, for the provider to upgrade from an older schema.
 */
export function translate(given: Marked<Attributes>, fields: Fields, type: string, keepStrays = false): Translation {
  const [secretPaths, strays, properties]: [Path[], string[], Map<string, string>] = [[], [], new Map()];

  const object = (value: Attributes, within: Fields, secrets: readonly Path[], path: Path): Attributes => {
    const names = Object.keys(value).filter((name) => !name.startsWith("__"));
    const entries = names.flatMap((property): [string, Value][] => {
      const [item, field] = [value[property] ?? null, fieldFor(within, property, names, path.length === 0 ? type : "")];
      const [name, inner] = [field?.name ?? snakeCase(property), relativeTo(secrets, [property])];
      if (item === null) return [];
      if (!field && !isHollow(item) && property !== "id") strays.push(formatPath([...path, property]));
      if (path.length === 0) properties.set(name, property);
      if (field) return [[name, convert(item, field.type, field, inner, [...path, name])]];
      if (keepStrays && inner.length > 0) secretPaths.push([...path, name]);
      return keepStrays ? [[name, item]] : [];
    });
    return Object.fromEntries(entries);
  };

  const convert = (value: Value, as: CtyType, field: Field, secrets: readonly Path[], path: Path): Value => {
    if (value === null) return null;
    const isWhole = secrets.some((secret) => secret.length === 0);
    if (isWhole || as === "dynamic")
      secretPaths.push(...(isWhole ? [path] : secrets.map((secret) => [...path, ...secret])));
    if (typeof as === "string") return primitive(value, as);
    const inner = isWhole ? [] : secrets;
    const part = (item: Value, step: string | number, within: readonly Path[] = relativeTo(inner, [step])): Value =>
      convert(item, memberType(as, step) ?? "dynamic", field, within, [...path, step]);
    if (as[0] === "map") return isAttributes(value) ? mapAttributes(value, (item, key) => part(item, key)) : value;
    if (as[0] !== "object")
      return isList(value) ? value.map((item, index) => part(item, index)) : [part(value, 0, inner)];
    const [one, within] = isList(value) ? [child(value, 0) ?? null, relativeTo(inner, [0])] : [value, inner];
    const members = membersOf(field)?.fields ?? membersOf({ ...field, nested: undefined, type: as })?.fields;
    return isAttributes(one) && members ? object(one, members, within, path) : one;
  };

  return { value: object(given.value, fields, given.secretPaths, []), secretPaths, strays, properties };
}

/** A path into properties, such as one of `ignoreChanges`, as far as it can be followed. */
export function translatePath([step, ...rest]: Path, fields: Fields, type = ""): Path {
  const field = typeof step === "string" ? fieldFor(fields, step, [], type) : undefined;
  if (!field) return [];
  const [members, kind] = [membersOf(field), field.type[0]];
  if (rest.length === 0 || kind === "set" || rest[0] === "*") return [field.name];
  if (!members) return [field.name, ...rest];
  if (members.single) return [field.name, ...translatePath(rest, members.fields)];
  const isIndexed = kind === "map" || typeof rest[0] === "number";
  return [
    field.name,
    isIndexed ? (rest[0] as string | number) : 0,
    ...translatePath(rest.slice(Number(isIndexed)), members.fields),
  ];
}

function primitive(value: Value, type: CtyType): Value {
  if (type === "string" && (typeof value === "boolean" || isNumber(value)))
    return isNumber(value) ? numberText(value) : String(value);
  if (type === "string" && typeof value === "object") return JSON.stringify(value);
  if (type === "number" && typeof value === "string") return parseNumber(value) ?? value;
  return type === "bool" && (value === "true" || value === "false") ? value === "true" : value;
}
