import type { Counts, Plan, PlanStep } from "../../model/plan.ts";
import { changeLines } from "./changes.ts";
import { driftLines, hasDrifted, isDestructive, isNotable, isUndecided, onlyRecordsDrift, stepLines } from "./step.ts";
import { BLANK, indented, type Line, listed, plural, toned } from "./text.ts";

/** Destructive steps come last, next to the question that approves them. */
export function planLines(plan: Plan, directory: string, hasErrors = false): Line[] {
  const notable = plan.steps.filter(isNotable);
  const steps = (wanted: (step: PlanStep) => boolean): Line[] =>
    notable.filter(wanted).flatMap((step) => stepLines(step, directory));
  const untargeted = plan.steps.filter((step) => step.hold === "not-targeted").map((step) => step.address);
  return [
    ...section("Changed outside Settle", plan.steps.filter(hasDrifted).flatMap(driftLines)),
    ...section(
      "Changes",
      steps((step) => !isDestructive(step) && !isUndecided(step)),
    ),
    ...section(
      "Deferred until more is known",
      steps((step) => step.action === "deferred"),
    ),
    ...section("Left alone", [
      ...steps((step) => step.action === "held"),
      ...(untargeted.length > 0 ? [[`  ${untargeted.length} outside the targets: ${listed(untargeted)}`]] : []),
    ]),
    ...section("Changes to outputs", indented(2, changeLines(plan.outputs))),
    ...section("Destructive changes", steps(isDestructive), "alarm"),
    [toned(plan.steps.some(isDestructive) ? "alarm" : "strong", planSentence(plan, hasErrors))],
  ];
}

export function section(title: string, lines: readonly Line[], tone: "strong" | "alarm" = "strong"): Line[] {
  return lines.length === 0 ? [] : [[toned(tone, `${title}:`)], ...lines, BLANK];
}

export function planSentence({ steps, counts, outputs, pending }: Plan, hasErrors: boolean): string {
  const count = (wanted: (step: PlanStep) => boolean): number => steps.filter(wanted).length;
  // The counts take a forgotten record for a delete, which would alarm a reader for nothing.
  const forgotten = Math.min(
    counts.delete,
    count((step) => step.action === "forget"),
  );
  const work = phrases([
    [counts.create, "to create"],
    [counts.update - count(onlyRecordsDrift), "to update"],
    [counts.replace, "to replace"],
    [counts.delete - forgotten, "to delete"],
    [forgotten, "to forget"],
    [count((step) => step.importId !== undefined), "to import"],
    [count((step) => step.movedFrom !== undefined), "to move"],
    [count((step) => step.action === "run"), "to run"],
    [count(hasDrifted), "changed outside"],
    [counts.deferred, "deferred"],
    [counts.failed, "failed"],
    [counts.held, "held"],
  ]);
  if (work.length === 0 && outputs.length > 0) work.push(`${plural(outputs.length, "output")} to change`);
  if (hasErrors) return `The plan has errors${work.length > 0 ? `. So far: ${work.join(", ")}` : ""}.`;
  if (work.length === 0 && !pending) return `No changes. ${plural(counts.same, "resource")} unchanged.`;
  if (work.length === 0) work.push("only stored options and dependencies change");
  return `Plan: ${[...work, ...phrases([[counts.same, "unchanged"]])].join(", ")}.`;
}

/** What a run did, such as `2 created, 1 failed`; empty if it met no resource. */
export function resultPhrase(counts: Counts, deleted: string): string {
  return phrases([
    [counts.create, "created"],
    [counts.update, "updated"],
    [counts.replace, "replaced"],
    [counts.delete, deleted],
    [counts.deferred, "deferred"],
    [counts.failed, "failed"],
    [counts.held, "held"],
    [counts.same, "unchanged"],
  ]).join(", ");
}

function phrases(counted: readonly (readonly [number, string])[]): string[] {
  return counted.filter(([count]) => count > 0).map(([count, words]) => `${count} ${words}`);
}
