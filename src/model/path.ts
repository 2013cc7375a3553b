import { attribute, isAttributes, isList, Unknown, type Value } from "./value.ts";

/** The way to a value inside another. The empty path is the whole value. */
export type Path = readonly (string | number)[];

const PLAIN_NAME = /^[A-Za-z_$][\w$-]*$/;
const STEP = /\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|(?:^|\.)([^.[\]]+)/y;

/** `spec.ports[0].name`, `labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === "number" || !PLAIN_NAME.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join("");
}

/** The inverse of `formatPath`; undefined when the text is not a path. */
export function parsePath(text: string): Path | undefined {
  const path: (string | number)[] = [];
  for (let at = 0; at < text.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const [, index, quoted, name] = STEP.exec(text) ?? [];
    const step = index === undefined ? (name ?? unquote(quoted)) : Number(index);
    if (step === undefined) return undefined;
    path.push(step);
  }
  return path;
}

function unquote(quoted: string | undefined): string | undefined {
  try {
    return quoted && JSON.parse(quoted);
  } catch {
    return undefined;
  }
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => String(step) === String(path[index]));
}

/** Whether one path lies within the other. */
export function overlaps(a: Path, b: Path): boolean {
  return startsWith(a, b) || startsWith(b, a);
}

/** The paths as seen from `base`. One that covers `base` becomes the empty path. */
export function relativeTo(paths: readonly Path[], base: Path): Path[] {
  return paths.filter((path) => overlaps(path, base)).map((path) => path.slice(base.length));
}

export function child(value: Value | undefined, step: string | number): Value | undefined {
  if (value instanceof Unknown) {
    const known = value.known && attribute(value.known, String(step));
    return known === undefined ? new Unknown() : known;
  }
  if (isList(value)) return /^\d+$/.test(String(step)) ? value[Number(step)] : undefined;
  return isAttributes(value) ? attribute(value, String(step)) : undefined;
}

export function valueAt(value: Value | undefined, path: Path): Value | undefined {
  return path.reduce(child, value);
}

/** A copy with `next` at `path`; undefined removes the key. A path that leads nowhere changes nothing. */
export function withValueAt(value: Value, path: Path, next: Value | undefined): Value {
  const [step, ...rest] = path;
  if (step === undefined) return next ?? null;
  if (isList(value)) return value.map((item, index) => (index === Number(step) ? withValueAt(item, rest, next) : item));
  if (!isAttributes(value)) return value;
  const current = attribute(value, String(step));
  if (next === undefined && (current === undefined || rest.length === 0)) {
    return Object.fromEntries(Object.entries(value).filter(([name]) => name !== String(step)));
  }
  return { ...value, [step]: withValueAt(current ?? {}, rest, next) };
}
