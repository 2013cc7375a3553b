import type { Change } from "./diff.ts";
import type { Path } from "./path.ts";
import { PathSet } from "./path-set.ts";
import type { Shown, ShownChange } from "./plan.ts";
import { MASK, type ValueMasker } from "./secrets.ts";
import { Decimal, equal, isAttributes, isKnown, isList, Unknown, type Value } from "./value.ts";

/** A value as JSON that is safe to print: what is secret by its path, or by its text, is masked. */
export function show(value: Value, secretPaths: readonly Path[], secrets: ValueMasker, name = ""): Shown {
  if (value instanceof Unknown) return { $unknown: true };
  if (value === null) return null;
  if (secretPaths.some((path) => path.length === 0)) return { $secret: true };
  if (typeof value === "string") return secrets.mask(value, name);
  if (typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value !== "object" || value instanceof Decimal) return { $number: String(value) };
  const paths = secretPaths.length > 0 ? new PathSet(secretPaths) : undefined;
  const part = (item: Value, step: string | number): Shown =>
    show(item, paths?.relativeTo([step]) ?? secretPaths, secrets, typeof step === "string" ? step : name);
  if (isList(value)) return value.map(part);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [secrets.mask(key), part(item, key)]));
}

export function showChange(
  { path, before, after, forcesReplacement }: Change,
  secretPaths: PathSet,
  secrets: ValueMasker,
): ShownChange {
  const within = secretPaths.relativeTo(path);
  const name = nameAt(path);
  const [was, is] = [before, after].map((side) => (side === undefined ? side : show(side, within, secrets, name)));
  const secret =
    before === undefined || after === undefined ? undefined : secretChange(hiddenIn(before, was), hiddenIn(after, is));
  return {
    path: path.map((step) => (typeof step === "string" ? secrets.mask(step) : step)),
    ...(was !== undefined && { before: was }),
    ...(is !== undefined && { after: is }),
    ...(forcesReplacement && { forcesReplacement }),
    ...(secret && { secret }),
  };
}

/** One that is only added or removed shows for itself. */
function secretChange(before: readonly Value[], after: readonly Value[]): ShownChange["secret"] {
  if (before.length !== after.length || !isKnown(after) || equal(before, after)) return undefined;
  const bare = (value: Value): Value => (typeof value === "string" ? value.replace(/\s/g, "") : value);
  return equal(before.map(bare), after.map(bare)) ? "whitespace" : "changed";
}

/** The parts of a value that were masked to show it. */
function hiddenIn(value: Value, shown: Shown | undefined): Value[] {
  if (typeof value === "string" && typeof shown === "string")
    return value === shown ? [] : between(value, shown.split(MASK));
  if (typeof shown !== "object" || shown === null) return [];
  if ("$secret" in shown) return [value];
  const parts = Object.values(shown);
  return isList(value) || isAttributes(value)
    ? Object.values(value).flatMap((part, at) => hiddenIn(part, parts[at]))
    : [];
}

/** What `text` has between its `visible` stretches. */
function between(text: string, [first = "", ...visible]: readonly string[]): string[] {
  let at = first.length;
  return visible.map((stretch, index) => {
    const end = index === visible.length - 1 ? text.length - stretch.length : text.indexOf(stretch, at + 1);
    const hidden = text.slice(at, end);
    at = end + stretch.length;
    return hidden;
  });
}

/** The attribute that holds what is at `path`, through any lists. */
export function nameAt(path: Path): string {
  return path.findLast((step) => typeof step === "string") ?? "";
}
