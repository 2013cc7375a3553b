import type { PlanStep } from "../../model/plan.ts";
import { changeLines } from "../render/changes.ts";
import { diagnosticLines } from "../render/diagnostic.ts";
import { driftLines, hasDrifted, isDestructive, isNotable, isUndecided, stepLines } from "../render/step.ts";
import { type Line, plain } from "../render/text.ts";
import { type RunRecord, verdictOf } from "./record.ts";

/** Six sections of this size stay under the 65,536 characters that GitHub allows a comment. */
const SECTION_CHARACTERS = 9000;
const LINES_PER_ENTRY = 25;
const LINE_CHARACTERS = 200;

type Entry = readonly Line[];

/** A pull-request comment. Everything that a user or a cloud wrote lies inside code fences, where it is only text. */
export function markdownReport(run: RunRecord): string {
  const { plan, command, directory } = run;
  const steps = (plan?.steps ?? []).filter(isNotable);
  const entries = (wanted: (step: PlanStep) => boolean): Entry[] =>
    steps.filter(wanted).map((step) => stepLines(step, directory));
  const problems = [...run.diagnostics].sort((a, b) => a.severity.localeCompare(b.severity));
  const blocks = [
    `### Settle ${command} of stack ${codeSpan(run.stack)}`,
    `**${verdictOf({ ...run, stack: codeSpan(run.stack) })}**`,
    open("Destructive changes", entries(isDestructive)),
    open(
      "Errors and warnings",
      problems.map((problem) => diagnosticLines(problem, directory)),
    ),
    open("Deferred or held: not decided by this plan", entries(isUndecided)),
    folded("Changed outside Settle", (plan?.steps ?? []).filter(hasDrifted).map(driftLines)),
    folded(
      "Other changes",
      entries((step) => !isDestructive(step) && !isUndecided(step)),
    ),
    folded(
      "Outputs",
      (plan?.outputs ?? []).map((change) => changeLines([change])),
    ),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function open(title: string, entries: readonly Entry[]): string {
  return entries.length === 0 ? "" : `#### ${title} (${entries.length})\n\n${fenced(entries)}`;
}

function folded(title: string, entries: readonly Entry[]): string {
  if (entries.length === 0) return "";
  return `<details><summary>${title} (${entries.length})</summary>\n\n${fenced(entries)}\n\n</details>`;
}

/** In full if that fits; otherwise as many headings as do, since a reviewer needs the names most. */
function fenced(entries: readonly Entry[]): string {
  const inFull = withinLimit(entries, LINES_PER_ENTRY);
  const kept = inFull.length === entries.length ? inFull : withinLimit(entries, 1);
  const left = entries.length - kept.length;
  const body = [...kept, ...(left > 0 ? [`… and ${left} more`] : [])].join("\n");
  const fence = "`".repeat(Math.max(3, longestBackticks(body) + 1));
  return `${fence}diff\n${body}\n${fence}`;
}

function withinLimit(entries: readonly Entry[], lineCount: number): string[] {
  const texts: string[] = [];
  let size = 0;
  for (const entry of entries) {
    const lines = entry.slice(0, lineCount).map(diffLine);
    if (lineCount > 1 && entry.length > lineCount) lines.push(`      … (${entry.length - lineCount} more lines)`);
    const text = lines.join("\n");
    size += text.length + 1;
    if (size > SECTION_CHARACTERS) break;
    texts.push(text);
  }
  return texts;
}

/** A `diff` block is coloured by its first column, so the sign moves there. */
function diffLine(line: Line): string {
  const text = plain(line).replace(/^( +)([-+~!]|-\/\+|\+\/-) /, (_, margin: string, sign: string) => {
    return `${sign === "~" ? "!" : sign.replace("+/-", "-/+")}${margin} `;
  });
  return text.length > LINE_CHARACTERS ? `${text.slice(0, LINE_CHARACTERS)}…` : text;
}

function codeSpan(text: string): string {
  const ticks = "`".repeat(longestBackticks(text) + 1);
  const padding = ticks.length > 1 ? " " : "";
  return `${ticks}${padding}${plain([text])}${padding}${ticks}`;
}

function longestBackticks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
