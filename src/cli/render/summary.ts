import type { Diagnostic } from "../../model/diagnostic.ts";
import { formatDuration } from "../../model/duration.ts";
import type { Command, Summary } from "../../model/events.ts";
import type { Plan, Shown } from "../../model/plan.ts";
import { resultPhrase, section } from "./plan.ts";
import { capped, indented, type Line, toned } from "./text.ts";
import { valueLines } from "./value.ts";

/** How a run ended. */
export interface Ending {
  readonly command: Command;
  readonly stack: string;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly plan: Plan | undefined;
  readonly summary: Summary;
}

const OUTCOMES: Readonly<Record<Summary["outcome"], string>> = {
  done: "Done",
  failed: "Failed",
  "could-not-ask": "Incomplete (could not ask)",
  interrupted: "Interrupted",
  declined: "Not approved",
};

export function summarySentence({ summary, command, stack, plan, startedAt, endedAt }: Ending): string {
  if (summary.outcome === "declined") return `${OUTCOMES.declined} for stack ${stack}. Nothing was changed.`;
  const result = command === "preview" ? "" : resultPhrase(summary, plan?.steps ?? []);
  const when = `${summary.ok ? "in" : "after"} ${formatDuration(endedAt - startedAt)}`;
  return `${OUTCOMES[summary.outcome]} ${when} on stack ${stack}${result && `: ${result}`}.`;
}

export function summaryLines(ending: Ending): Line[] {
  const { summary, command } = ending;
  // The plan's own last line sums up a preview.
  if (command === "preview" && summary.ok) return [];
  const outputs = command === "up" && summary.ok ? section("Outputs", indented(2, namedValues(summary.outputs))) : [];
  return [...outputs, [toned(summary.ok ? "create" : "alarm", summarySentence(ending))]];
}

/** For errors that later results have pushed off the screen. */
export function errorReminder(diagnostics: readonly Diagnostic[]): Line[] {
  const lines = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ address, summary }) => [`  ${address ? `${address}: ` : ""}${summary}`]);
  return section("Errors, given in full above", capped(lines, 10), "alarm");
}

export function namedValues(values: { readonly [name: string]: Shown }): Line[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const lines = valueLines(value);
    if (lines.length === 1) return [[`${name}: ${lines[0]}`]];
    if (typeof value === "string") return [[`${name}: |`], ...lines.map((line) => [`  ${line}`])];
    return lines.map((line, index) => [index === 0 ? `${name}: ${line}` : line]);
  });
}
