import type { Diagnostic } from "../../model/diagnostic.ts";
import type { Command, RunEvent, Summary } from "../../model/events.ts";
import type { Plan } from "../../model/plan.ts";
import { planSentence } from "../render/plan.ts";
import { summarySentence } from "../render/summary.ts";

/** A finished run, as a report needs it. */
export interface RunRecord {
  readonly command: Command;
  readonly stack: string;
  /** What positions are shown relative to. */
  readonly directory: string;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly plan: Plan | undefined;
  readonly summary: Summary;
  readonly diagnostics: readonly Diagnostic[];
  readonly events: readonly RunEvent[];
}

/** The run in a sentence or two, made only of our own words and numbers. */
export function verdictOf({ plan, summary, command, startedAt, endedAt }: RunRecord): string {
  const ending = summarySentence(summary, command, endedAt - startedAt);
  if (!plan || command !== "preview") return ending;
  const planned = planSentence(plan, summary.outcome === "failed");
  return summary.ok ? planned : `${ending} ${planned}`;
}
