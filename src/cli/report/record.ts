import type { Diagnostic } from "../../model/diagnostic.ts";
import type { RunEvent } from "../../model/events.ts";
import { planSentence } from "../render/plan.ts";
import { type Ending, summarySentence } from "../render/summary.ts";

/** A finished run, as a report needs it. */
export interface RunRecord extends Ending {
  /** What positions are shown relative to. */
  readonly directory: string;
  readonly diagnostics: readonly Diagnostic[];
  readonly events: readonly RunEvent[];
}

/** The run in a sentence or two, made only of our own words and numbers, and the stack's name. */
export function verdictOf(run: Ending): string {
  const { plan, summary, command } = run;
  if (!plan || command !== "preview") return summarySentence(run);
  const planned = planSentence(plan, summary.outcome === "failed");
  return summary.ok ? planned : `${summarySentence(run)} ${planned}`;
}
