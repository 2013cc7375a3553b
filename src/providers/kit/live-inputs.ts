import { SettleError } from "../../model/diagnostic.ts";
import { type Change, diff } from "../../model/diff.ts";
import { formatPath, valueAt } from "../../model/path.ts";
import {
  type Attributes,
  attribute,
  equal,
  isAttributes,
  isList,
  mapAttributes,
  type Value,
} from "../../model/value.ts";

/** Maps whose keys are the user's, so that a key added outside is drift. */
const WHOLE = ["labels", "annotations"];

/**
 * Live settings, cut down to what the program declared, so that the cloud's defaults and its order of lists are not
 * taken for drift. A setting that `live` lacks, or that is `undefined` at any depth, was not reported and stays as
 * declared.
 * Where nothing is declared, as for a bare import, it is all that is set.
 */
export function asDeclared<T extends object>(live: object, declared: Partial<T>): T {
  if (Object.keys(declared).length === 0) return withoutBlanks(live) as T;
  return mapAttributes(declared as Attributes, (wanted, name) =>
    narrow(attribute(live as Attributes, name), wanted),
  ) as T;
}

function narrow(live: Value | undefined, declared: Value): Value {
  if (live === undefined || declared === null) return declared;
  if (isList(declared) && (isList(live) || live === null)) return sameItems(live ?? [], declared) ? declared : live;
  if (!isAttributes(live) || !isAttributes(declared)) return live;
  return Object.fromEntries(
    Object.entries(declared).flatMap(([name, wanted]) => {
      // APIs leave out what is empty or off.
      if (!Object.hasOwn(live, name)) return isBlank(wanted) ? [[name, wanted]] : [];
      const found = live[name];
      return [[name, WHOLE.includes(name) && found !== undefined ? (found ?? {}) : narrow(found, wanted)]];
    }),
  );
}

function isBlank(value: Value): boolean {
  return !value || (typeof value === "object" && Object.values(value).every(isBlank));
}

function sameItems(live: readonly Value[], declared: readonly Value[]): boolean {
  const found = (wanted: Value): boolean => live.some((item) => equal(narrow(item, wanted), wanted));
  return live.length === declared.length && declared.every(found);
}

function withoutBlanks(settings: object): object {
  const set = Object.entries(settings).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return Object.fromEntries(set.map(([name, value]) => [name, isAttributes(value) ? withoutBlanks(value) : value]));
}

/** Tells whether a setting is declared and differs from its live value. */
export function differences<T extends object>(live: object, wanted: T): (name: keyof T & string) => boolean {
  return (name) => {
    const value = attribute(wanted as Attributes, name) ?? null;
    return !equal(narrow(attribute(live as Attributes, name), value), value);
  };
}

/** Says which settings the cloud does not show yet, if any. A read just after a write may be of the time before it. */
export function notYetApplied(live: object, declared: object): string | undefined {
  const paths = diff(declared as Attributes, live as Attributes).map(({ path }) => formatPath(path));
  return paths.length === 0 ? undefined : `waiting for ${paths.join(", ")} to take effect`;
}

/**
 * Whether a change sets one of the `fixed` settings to something other than its output. Declaring the value that the
 * cloud chose, or no longer declaring it, needs no replacement.
 */
export function departsFrom(outputs: object, fixed: readonly string[], { path, after }: Change): boolean {
  const isSet = after !== undefined && after !== null;
  return isSet && fixed.includes(String(path[0])) && !equal(after, valueAt(outputs as Attributes, path));
}

/** Splits an import id such as `project/cluster/pool`. Leading parts may be left to the declaration. */
export function parseImportId<const Name extends string>(
  id: string,
  names: readonly Name[],
  declared: object,
): Record<Name, string> {
  const given = id.split("/");
  const skipped = names.length - given.length;
  const parts = names.map((name, index) => given[index - skipped] ?? attribute(declared as Attributes, name));
  if (skipped >= 0 && parts.every((part) => typeof part === "string" && part !== "")) {
    return Object.fromEntries(names.map((name, index) => [name, parts[index]])) as Record<Name, string>;
  }
  throw new SettleError({
    code: "bad-import-id",
    summary: `${JSON.stringify(id)} is not an import id of this type`,
    next: { text: `Write it as ${names.join("/")}.` },
  });
}
