import { createRequire } from "node:module";
import { formatPath } from "../../model/path.ts";
import type { Shown, ShownChange } from "../../model/plan.ts";
import { indented, type Line, listed, plural, type Span, toned } from "./text.ts";
import { containerLines, inline, isContainer, markerText, stringLines, UNKNOWN_TEXT, valueLines } from "./value.ts";

const CONTEXT_LINES = 3;
/** Past this many edits a line diff is slow to make and no help to read. */
const MOST_EDITS = 2000;
/** A value that is only added or removed is cut short. One that changes never is. */
const ONE_SIDED = { lines: 40, characters: 1000 };

/** One entry for each attribute that changes. */
export function changeLines(changes: readonly ShownChange[]): Line[] {
  const computed = changes.filter(isMerelyComputed).map((change) => formatPath(change.path));
  const lines = changes.filter((change) => !isMerelyComputed(change)).flatMap(linesOfChange);
  return computed.length > 0 ? [...lines, [toned("quiet", `  known later: ${listed(computed, 8)}`)]] : lines;
}

/** An attribute that the provider will fill in. A cloud type has dozens, and they would bury the user's own. */
function isMerelyComputed({ before, after, from, forcesReplacement }: ShownChange): boolean {
  return before === undefined && markerText(after) === UNKNOWN_TEXT && !from?.length && !forcesReplacement;
}

function linesOfChange(change: ShownChange): Line[] {
  const { before, after } = change;
  const label = `${formatPath(change.path) || "value"}:`;
  const notes = notesOn(change);
  if (before === undefined || after === undefined) {
    const [tone, sign] = before === undefined ? (["create", "+ "] as const) : (["destroy", "- "] as const);
    const lines = clipped(valueLines(after ?? before ?? null));
    if (lines.length === 1) return [[toned(tone, sign), `${label} ${lines[0]}`, ...notes]];
    return [[toned(tone, sign), label, ...notes], ...lines.map((line) => [`    ${line}`])];
  }
  const heading = [toned("update", "~ "), label];
  if (valueLines(before).length === 1 && valueLines(after).length === 1) {
    return [[...heading, ` ${inline(before)}`, toned("update", " -> "), inline(after), ...notes]];
  }
  if (Array.isArray(before) && Array.isArray(after))
    return [[...heading, ...notes], ...indented(4, itemDiff(before, after))];
  const bothText = typeof before === "string" && typeof after === "string";
  const body = lineDiff(comparable(before, bothText), comparable(after, bothText));
  return [[...heading, ...notes], ...indented(4, body)];
}

const CAUSES = {
  drift: "undoes a change made outside",
  provider: "the provider's own change; the inputs are as they were",
};
const SECRETS = { changed: "a secret changed", whitespace: "only whitespace changed, in a secret" };

export function notesOn({ forcesReplacement, before, after, from, cause, secret }: ShownChange): Span[] {
  const remarks = [
    secret ? SECRETS[secret] : differsInWhitespace(before, after) && "only whitespace changed",
    cause && CAUSES[cause],
  ];
  const unsure = after !== undefined && inline(after).includes(UNKNOWN_TEXT);
  return [
    ...(from?.length ? [toned("quiet", `  from ${listed(from, 3)}`)] : []),
    ...remarks.flatMap((remark) => (remark ? [toned("quiet", `  # ${remark}`)] : [])),
    ...(forcesReplacement ? [toned("alarm", unsure ? "  # may force replacement" : "  # forces replacement")] : []),
  ];
}

function differsInWhitespace(before: Shown | undefined, after: Shown | undefined): boolean {
  if (before === undefined || after === undefined) return false;
  const bare = (_: string, part: unknown): unknown => (typeof part === "string" ? part.replace(/\s/g, "") : part);
  return (
    JSON.stringify(before) !== JSON.stringify(after) && JSON.stringify(before, bare) === JSON.stringify(after, bare)
  );
}

function comparable(value: Shown, asText: boolean): string[] {
  if (isContainer(value)) return containerLines(value);
  if (typeof value !== "string") return [inline(value)];
  return stringLines(value) ?? [asText ? value.replace(/\n$/, "") : inline(value)];
}

export function clipped(lines: readonly string[]): string[] {
  const kept = lines
    .slice(0, ONE_SIDED.lines)
    .map((line) =>
      line.length > ONE_SIDED.characters
        ? `${line.slice(0, ONE_SIDED.characters)}… (${plural(line.length - ONE_SIDED.characters, "more character")})`
        : line,
    );
  return lines.length > kept.length ? [...kept, `… (${plural(lines.length - kept.length, "more line")})`] : kept;
}

function partsOf<T>(before: T[], after: T[]): { value: T[]; added: boolean; removed: boolean }[] {
  // Most plans have no line diff, and should not pay for loading one.
  const { diffArrays }: typeof import("diff") = createRequire(import.meta.url)("diff/lib/diff/array.js");
  return (
    diffArrays(before, after, { maxEditLength: MOST_EDITS }) ?? [
      { removed: true, added: false, value: before },
      { removed: false, added: true, value: after },
    ]
  );
}

/** Shows whole items as added or removed. A line diff could merge two items into one that never existed. */
export function itemDiff(before: readonly Shown[], after: readonly Shown[], linesOf = valueLines): Line[] {
  const texts = (items: readonly Shown[]): string[] => items.map((item) => linesOf(item).join("\n"));
  return partsOf(texts(before), texts(after)).flatMap(({ value, added, removed }) => {
    const lines = value.flatMap((item) => item.split("\n"));
    if (added || removed)
      return lines.map((line) => [added ? toned("create", `+ ${line}`) : toned("destroy", `- ${line}`)]);
    const kept = lines.length <= CONTEXT_LINES ? lines : [`… (${plural(value.length, "unchanged item")})`];
    return kept.map((line) => [toned("quiet", `  ${line}`)]);
  });
}

/** Empty where the lines are the same, and only whitespace or a secret differs. */
export function lineDiff(before: string[], after: string[]): Line[] {
  const parts = partsOf(before, after);
  if (parts.every((part) => !part.added && !part.removed)) return [];
  return parts.flatMap((part, index) => {
    if (part.added) return part.value.map((line) => [toned("create", `+ ${line}`)]);
    if (part.removed) return part.value.map((line) => [toned("destroy", `- ${line}`)]);
    return context(part.value, index === 0 ? 0 : CONTEXT_LINES, index === parts.length - 1 ? 0 : CONTEXT_LINES);
  });
}

function context(unchanged: readonly string[], leading: number, trailing: number): Line[] {
  const hidden = unchanged.length - leading - trailing;
  const lines =
    hidden < 2
      ? unchanged
      : [...unchanged.slice(0, leading), `… (${hidden} unchanged lines)`, ...unchanged.slice(leading + hidden)];
  return lines.map((line) => [toned("quiet", `  ${line}`)]);
}
