import type { Path } from "../../model/path.ts";
import type { Shown, ShownChange } from "../../model/plan.ts";
import { clipped, itemDiff, lineDiff, notesOn } from "./changes.ts";
import { type Line, type Span, textOf, toned } from "./text.ts";
import { isContainer, markerText, stringLines } from "./value.ts";

const PLAIN = /^[A-Za-z_/][\w./@=+-]*(?:[: ][\w./@=+-]+)*$/;
const KEYWORD = /^(true|false|null|yes|no|on|off|y|n)$/i;

/** The changes to a Kubernetes object, laid out as its manifest is, with the signs in the margin. */
export function yamlChangeLines(changes: readonly ShownChange[]): Line[] {
  const lines: Line[] = [];
  let open: readonly string[] = [];
  const isBody = ({ path: [field] }: ShownChange) => Number(!/^(apiVersion|kind|metadata)$/.test(String(field)));
  for (const change of changes.toSorted((a, b) => isBody(a) - isBody(b))) {
    const keys = keysOf(change.path);
    const parents = keys.slice(0, -1);
    const differsAt = parents.findIndex((key, depth) => key !== open[depth]);
    for (const [depth, key] of parents.entries()) {
      if (differsAt >= 0 && depth >= differsAt) lines.push([toned("quiet", `  ${"  ".repeat(depth)}${key}:`)]);
    }
    open = parents;
    lines.push(...linesOf(change, keys.at(-1) ?? "value", "  ".repeat(parents.length)));
  }
  return lines;
}

/** An item's index goes with its list: `containers[0]`. */
function keysOf(path: Path): string[] {
  const keys: string[] = [];
  for (const step of path) keys.push(typeof step === "number" ? `${keys.pop() ?? ""}[${step}]` : scalar(step));
  return keys;
}

function linesOf(change: ShownChange, key: string, margin: string): Line[] {
  const notes = notesOn(change);
  const [before, after] = [change.before, change.after].map((side) => (side === undefined ? side : entry(key, side)));
  if (!before || !after) {
    const sign = before ? toned("destroy", "- ") : toned("create", "+ ");
    return clipped(after ?? before ?? []).map((line, index) => [sign, margin + line, ...(index === 0 ? notes : [])]);
  }
  const heading = [toned("update", "~ "), margin];
  if (before.length === 1 && after.length === 1) {
    return [
      [...heading, before[0] as string, toned("update", " ->"), (after[0] as string).slice(key.length + 1), ...notes],
    ];
  }
  const body = ([first = "", ...rest]: string[]) => (rest.length > 0 ? rest : [` ${first.slice(key.length + 1)}`]);
  const indent = (span: Span): Span => {
    const text = textOf(span).replace(/^[ +-] /, `$&${margin}`);
    return typeof span === "string" ? text : { ...span, text };
  };
  const first = after.length > 1 ? (after[0] as string) : `${key}:`;
  const lines =
    Array.isArray(change.before) && Array.isArray(change.after)
      ? itemDiff(change.before, change.after, (item) => blockOf([item]).map((line) => `  ${line}`))
      : lineDiff(body(before), body(after));
  return [[...heading, first, ...notes], ...lines.map((line) => line.map(indent))];
}

/** Maps add to one list of `lines`, since a definition has thousands of them, many levels deep. */
function entry(key: string, value: Shown, margin = "", lines: string[] = []): string[] {
  if (!isNested(value)) {
    for (const [index, line] of blockOf(value).entries()) lines.push(margin + (index === 0 ? `${key}: ${line}` : line));
    return lines;
  }
  lines.push(`${margin}${key}:`);
  if (Array.isArray(value)) for (const line of blockOf(value)) lines.push(`${margin}  ${line}`);
  else for (const [name, item] of Object.entries(value as object)) entry(scalar(name), item, `${margin}  `, lines);
  return lines;
}

function isNested(value: Shown): boolean {
  return isContainer(value) && Object.keys(value).length > 0;
}

function blockOf(value: Shown): string[] {
  if (!isContainer(value)) {
    const lines = typeof value === "string" ? stringLines(value) : undefined;
    return lines ? ["|", ...lines.map((line) => `  ${line}`)] : [markerText(value) ?? scalar(value)];
  }
  if (!isNested(value)) return [Array.isArray(value) ? "[]" : "{}"];
  if (!Array.isArray(value)) return Object.entries(value).flatMap(([name, item]) => entry(scalar(name), item));
  return value.flatMap((item) => blockOf(item).map((line, index) => (index === 0 ? "- " : "  ") + line));
}

function scalar(value: Shown): string {
  return typeof value === "string" && PLAIN.test(value) && !KEYWORD.test(value) ? value : JSON.stringify(value);
}
