import type { Counts, PlanStep } from "../../model/plan.ts";
import { changeLines } from "../render/changes.ts";
import { diagnosticLines } from "../render/diagnostic.ts";
import { Relations } from "../render/relations.ts";
import {
  driftLines,
  hasDrifted,
  isDestructive,
  isNotable,
  isUndecided,
  stepBody,
  stepHeading,
} from "../render/step.ts";
import { namedValues } from "../render/summary.ts";
import type { Tone } from "../render/text.ts";
import { graphOf } from "./graph.ts";
import { graphView } from "./graph-view.ts";
import { html, type Markup, pre, spans } from "./markup.ts";
import { type RunRecord, verdictOf } from "./record.ts";
import { STYLESHEET } from "./stylesheet.ts";
import { lanesOf } from "./timeline.ts";
import { timelineView } from "./timeline-view.ts";

/** With more steps than this in a section, each starts folded. */
const MOST_UNFOLDED = 30;

const COUNT_TONES: Readonly<Record<keyof Counts, Tone>> = {
  create: "create",
  update: "update",
  replace: "alarm",
  delete: "alarm",
  deferred: "waiting",
  held: "update",
  failed: "alarm",
  same: "quiet",
};

/** One page with no script, that loads nothing else. */
export function htmlReport(run: RunRecord): string {
  const { plan, summary, command, stack, directory } = run;
  const relations = new Relations(plan?.steps ?? []);
  const lanes = plan && command !== "preview" ? lanesOf(run.events, run.endedAt) : [];
  const notable = (plan?.steps ?? []).filter(isNotable);
  const anchors = new Map(notable.map((step, index) => [step, `step-${index}`]));
  const steps = (wanted: (step: PlanStep) => boolean): Markup[] =>
    notable.filter(wanted).map(
      (step, _, all) => html`<details class="step" id="${anchors.get(step)}"${all.length <= MOST_UNFOLDED && " open"}>
<summary>${spans(stepHeading(step, directory))}</summary>${pre(stepBody(step))}</details>`,
    );
  const outputs = command === "up" && summary.ok ? namedValues(summary.outputs) : changeLines(plan?.outputs ?? []);
  const counts = (Object.entries(COUNT_TONES) as [keyof Counts, Tone][])
    .filter(([name]) => summary.counts[name] > 0)
    .map(([name, tone]) => html`<div class="${tone}"><b>${summary.counts[name]}</b>${name}</div>`);
  const problems = (severity: string): Markup[] =>
    run.diagnostics.filter((each) => each.severity === severity).map((each) => pre(diagnosticLines(each, directory)));

  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>settle ${command}: ${stack}</title>
${STYLESHEET}
<header><div><h1>settle ${command} <span class="quiet">${stack}</span></h1>
<p><span class="strong ${summary.ok ? "create" : "alarm"}">${verdictOf(run)}</span>
<span class="quiet">${new Date(run.startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC</span></p></div>
<div class="counts">${counts}</div></header>
${section("Errors", problems("error"), "danger")}
${section("Timeline", lanes.length > 0 ? [timelineView(lanes, relations)] : [])}
${section("Destructive changes", steps(isDestructive), "danger")}
${section("Graph", plan?.steps.length ? [graphView(graphOf(relations), (step) => anchors.get(step))] : [])}
${section("Warnings", problems("warning"))}
${section(
  "Changed outside Settle",
  (plan?.steps ?? []).filter(hasDrifted).map((step) => pre(driftLines(step))),
)}
${section(
  "Changes",
  steps((step) => !isDestructive(step) && !isUndecided(step)),
)}
${section("Deferred or held in the plan", steps(isUndecided))}
${section("Outputs", outputs.length > 0 ? [pre(outputs)] : [])}
</html>
`.source;
}

function section(title: string, content: readonly Markup[], style = ""): Markup | undefined {
  return content.length > 0 ? html`<section class="${style}"><h2>${title}</h2>${content}</section>` : undefined;
}
