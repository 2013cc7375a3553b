import type { Change } from "./diff.ts";
import { type Path, relativeTo } from "./path.ts";
import type { Shown, ShownChange } from "./plan.ts";
import type { ValueMasker } from "./secrets.ts";
import { Decimal, isList, Unknown, type Value } from "./value.ts";

/** A value as JSON that is safe to print: what is secret by its path, or by its text, is masked. */
export function show(value: Value, secretPaths: readonly Path[], secrets: ValueMasker, name = ""): Shown {
  if (value instanceof Unknown) return { $unknown: true };
  if (value === null) return null;
  if (secretPaths.some((path) => path.length === 0)) return { $secret: true };
  if (typeof value === "string") return secrets.mask(value, name);
  if (typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value !== "object" || value instanceof Decimal) return { $number: String(value) };
  const part = (item: Value, step: string | number): Shown =>
    show(item, relativeTo(secretPaths, [step]), secrets, typeof step === "string" ? step : name);
  if (isList(value)) return value.map(part);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [secrets.mask(key), part(item, key)]));
}

export function showChange(
  { path, before, after, forcesReplacement }: Change,
  secretPaths: readonly Path[],
  secrets: ValueMasker,
): ShownChange {
  const within = relativeTo(secretPaths, path);
  const name = nameAt(path);
  return {
    path: path.map((step) => (typeof step === "string" ? secrets.mask(step) : step)),
    ...(before !== undefined && { before: show(before, within, secrets, name) }),
    ...(after !== undefined && { after: show(after, within, secrets, name) }),
    ...(forcesReplacement && { forcesReplacement }),
  };
}

/** The attribute that holds what is at `path`, through any lists. */
export function nameAt(path: Path): string {
  return path.findLast((step) => typeof step === "string") ?? "";
}
