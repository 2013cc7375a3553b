import { child, type Path, valueAt, withValueAt } from "../../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";

/*
 * A list's items move, so a path that has to hold in two versions of an object names them by key: the step `name=api`
 * in place of `0`. A pattern may also have `*` in its steps.
 */

/** What Kubernetes merges lists by. Where an item has two of these, the first is its key. */
const MERGE_KEYS = ["mountPath", "devicePath", "containerPort", "name", "port", "ip", "topologyKey", "type", "uid"];

/** The paths that a pattern stands for in `value`, with items named by key. What is at the end of one may be absent. */
export function keyedPaths(value: Value | undefined, pattern: Path): Path[] {
  const [step, ...rest] = pattern;
  if (step === undefined) return [[]];
  return stepsFor(value, step).flatMap((each) => {
    const named = isList(value) ? itemStep(value, Number(each), rest[0]) : each;
    return keyedPaths(child(value, each), rest).map((path) => [named, ...path]);
  });
}

/** Where a keyed path leads in `value`. Undefined if a list lacks the item. */
export function locate(value: Value | undefined, [step, ...rest]: Path): Path | undefined {
  if (step === undefined) return [];
  const here = isList(value) ? stepsFor(value, step)[0] : isItemStep(step) && value === undefined ? undefined : step;
  const below = here === undefined ? undefined : locate(child(value, here), rest);
  return below && [here as string | number, ...below];
}

/** The place in `other` of what is at `path` in `value`. */
export function counterpart(value: Value, path: Path, other: Value): Path | undefined {
  const [keyed] = keyedPaths(value, path).filter((each) => String(locate(value, each)) === String(path));
  return keyed && locate(other, keyed);
}

/** `target`, with whatever `source` has at these patterns. An item that only one of them has stays as it is. */
export function withValuesOf(target: Attributes, source: Attributes, patterns: readonly Path[]): Attributes {
  const paths = patterns.flatMap((pattern) => [...keyedPaths(target, pattern), ...keyedPaths(source, pattern)]);
  return paths.reduce((patched, path) => {
    const [to, from] = [locate(target, path), locate(source, path)];
    const value = from && valueAt(source, from);
    const isNoChange = !to || !from || (value === undefined && valueAt(patched, to) === undefined);
    return isNoChange ? patched : (withValueAt(patched, to, value) as Attributes);
  }, target);
}

export function isItemStep(step: string | number): boolean {
  return /^(\d+|\w+=.*)$/s.test(String(step));
}

function stepsFor(value: Value | undefined, step: string | number): (string | number)[] {
  const text = String(step);
  if (isList(value)) {
    const [, key = "", wanted] = /^(\w+)=(.*)$/s.exec(text) ?? [];
    const fits = (index: number) =>
      text === "*" || text === String(index) || (wanted !== undefined && String(child(value[index], key)) === wanted);
    return [...value.keys()].filter(fits);
  }
  if (!text.includes("*")) return [step];
  const pieces = text.split("*").map((piece) => piece.replace(/[^\w]/g, "\\$&"));
  const glob = new RegExp(`^${pieces.join(".*")}$`, "s");
  return isAttributes(value) ? Object.keys(value).filter((name) => glob.test(name)) : [];
}

/** `name=api` for an item, or else its index. The path's next `field` is no key, since its value may change. */
function itemStep(list: readonly Value[], index: number, field: string | number | undefined): string | number {
  const key = MERGE_KEYS.find((name) => {
    const keys = new Set(list.map((item) => child(item, name)));
    const isScalar = (each: Value | undefined) => typeof each === "string" || typeof each === "number";
    return name !== field && keys.size === list.length && [...keys].every(isScalar);
  });
  return key === undefined ? index : `${key}=${child(list[index], key)}`;
}
