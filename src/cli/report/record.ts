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

/** The run in a few sentences, made only of our own words and numbers, and the stack's name. */
export function verdictOf(run: Ending): string {
  const { plan, summary, command } = run;
  const planned = plan && command === "preview" && planSentence(plan, summary.outcome === "failed");
  return [plan?.notice, !(planned && summary.ok) && summarySentence(run), planned].filter(Boolean).join(" ");
}
