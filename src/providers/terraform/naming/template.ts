import { isNumber } from "../../../cty/number.ts";
import { valueAt } from "../../../model/path.ts";
import { type Attributes, Unknown, type Value } from "../../../model/value.ts";

/*
 * An import id as a template over a type's attributes:
 * - `{name}` and `{spec.0.name}` are attributes. One that is not set falls back on the provider's default of that name;
 * - `{bus=default}` falls back on that text instead;
 * - `{network|last}` is what follows the last `/` or `:`, for an attribute that may be a name, a link or an ARN;
 * - `[:{qualifier}]` is left out if an attribute of it is not set, or only repeats what it would fall back on. So
 *   `[{bus=default}/]{name}` gives one id, whether or not a program names the default bus.
 */

const PLACEHOLDER = /\{([\w.]+)(\|last)?(?:=([^}]*))?\}/g;
const OPTIONAL = /\[([^\]]*)\]/g;

export type Defaults = Readonly<Record<string, string | undefined>>;

/** Undefined if something that it needs is unknown or not set. */
export function fillTemplate(template: string, values: Attributes, defaults: Defaults): string | undefined {
  const isSet = (path: string): boolean => (valueIn(values, path) ?? "") !== "";
  const saysSomething = ([, path = "", , fallback]: RegExpMatchArray): boolean => {
    const implied = fallback ?? defaults[path];
    return isSet(path) && (implied === undefined || textOf(valueIn(values, path)) !== implied);
  };
  const chosen = template.replace(OPTIONAL, (_, part: string) =>
    [...part.matchAll(PLACEHOLDER)].every(saysSomething) ? part : "",
  );
  let whole = true;
  const id = chosen.replace(PLACEHOLDER, (_, path: string, last?: string, fallback?: string) => {
    const text = isSet(path) ? textOf(valueIn(values, path)) : (fallback ?? defaults[path]);
    whole &&= text !== undefined;
    return (last ? text?.split(/[/:]/).at(-1) : text) ?? "";
  });
  return whole ? id : undefined;
}

/** The paths of the attributes that a template reads. */
export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, path = ""]) => path);
}

export function textOf(value: Value | undefined): string | undefined {
  const isScalar = typeof value === "string" || typeof value === "boolean" || isNumber(value);
  return isScalar ? String(value) : undefined;
}

/** A block may be written as one object or as a list of one. */
export function valueIn(values: Attributes, path: string): Value | undefined {
  return path.split(".").reduce<Value | undefined>((value, step) => {
    if (value instanceof Unknown || (step === "0" && !Array.isArray(value))) return value;
    return valueAt(value, [/^\d+$/.test(step) ? Number(step) : step]);
  }, values);
}
