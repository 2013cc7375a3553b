import type { Diagnostic } from "../../model/diagnostic.ts";
import type { Summary } from "../../model/events.ts";
import { formatPath } from "../../model/path.ts";
import type { Counts, Plan, PlanStep } from "../../model/plan.ts";
import { changeLines } from "./changes.ts";
import {
  badgeOf,
  driftLines,
  hasDrifted,
  isDestructive,
  isNotable,
  isUndecided,
  onlyRecordsDrift,
  stepInBrief,
  stepLines,
} from "./step.ts";
import { BLANK, indented, type Line, listed, plural, toned } from "./text.ts";

/** Steps that change state and nothing outside. */
type Bookkeeping = "forget" | "import" | "move" | "refresh";

/** Destructive steps come last, next to the question that approves them. */
export function planLines(plan: Plan, directory: string, { hasErrors = false, brief = false } = {}): Line[] {
  const notable = plan.steps.filter(isNotable);
  const steps = (wanted: (step: PlanStep) => boolean): Line[] =>
    notable.filter(wanted).flatMap((step) => (brief ? [stepInBrief(step)] : stepLines(step, directory)));
  const drift = plan.steps.filter(hasDrifted).flatMap((step) => driftLines(step).slice(0, brief ? 1 : undefined));
  const untargeted = plan.steps.filter((step) => step.hold === "not-targeted").map((step) => step.address);
  return [
    ...(plan.notice ? [[toned("alarm", plan.notice)], BLANK] : []),
    ...section("Changed outside Settle", drift),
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
    ...section(
      "Changes to outputs",
      indented(2, brief ? plan.outputs.map(({ path }) => [formatPath(path)]) : changeLines(plan.outputs)),
    ),
    ...section("Destructive changes", steps(isDestructive), "alarm"),
    [toned(plan.steps.some(isDestructive) ? "alarm" : "strong", planSentence(plan, hasErrors))],
  ];
}

export function section(title: string, lines: readonly Line[], tone: "strong" | "alarm" = "strong"): Line[] {
  return lines.length === 0 ? [] : [[toned(tone, `${title}:`)], ...lines, BLANK];
}

export function planSentence({ steps, counts, outputs, pending }: Plan, hasErrors: boolean): string {
  const all = breakdown(counts, steps);
  const work = phrases([
    [all.create, "to create"],
    [all.update, "to update"],
    [all.replace, "to replace"],
    [all.delete, "to delete"],
    [all.forget, "to forget"],
    [all.import, "to import"],
    [all.move, "to move"],
    [steps.filter((step) => step.action === "run").length, "to run"],
    [steps.filter(hasDrifted).length, "changed outside"],
    [all.deferred, "deferred"],
    [all.failed, "failed"],
    [all.held, "held"],
  ]);
  if (work.length === 0 && outputs.length > 0) work.push(`${plural(outputs.length, "output")} to change`);
  if (hasErrors) return `The plan has errors${work.length > 0 ? `. So far: ${work.join(", ")}` : ""}.`;
  if (work.length === 0 && !pending) return `No changes. ${plural(all.same, "resource")} unchanged.`;
  if (work.length === 0) work.push("only state changes");
  return `Plan: ${[...work, ...phrases([[all.same, "unchanged"]])].join(", ")}.`;
}

/** What a run did, such as `2 created, 1 failed`; empty if it met no resource. */
export function resultPhrase({ counts, forgotten = 0, ok }: Summary, planned: readonly PlanStep[]): string {
  // The counts match the plan's steps only if the whole plan was carried out.
  const all = breakdown(counts, ok ? planned : []);
  return phrases([
    [all.create, "created"],
    [all.update, "updated"],
    [all.replace, "replaced"],
    [counts.delete - forgotten, "deleted"],
    [forgotten, "forgotten"],
    [all.import, "imported"],
    [all.move, "moved"],
    [all.refresh, "refreshed"],
    [all.deferred, "deferred"],
    [all.failed, "failed"],
    [all.held, "held"],
    [all.same, "unchanged"],
  ]).join(", ");
}

/** The engine counts a forget as a delete, a refresh as an update, and an import or move as unchanged. This splits them. */
function breakdown(counts: Counts, steps: readonly PlanStep[]): Counts & Record<Bookkeeping, number> {
  const verbs = steps.map((step) => (onlyRecordsDrift(step) ? "refresh" : badgeOf(step).verb));
  const count = (verb: Bookkeeping): number => verbs.filter((each) => each === verb).length;
  const kept = { forget: count("forget"), import: count("import"), move: count("move"), refresh: count("refresh") };
  return {
    ...counts,
    ...kept,
    update: counts.update - kept.refresh,
    delete: counts.delete - kept.forget,
    same: Math.max(0, counts.same - kept.import - kept.move),
  };
}

function phrases(counted: readonly (readonly [number, string])[]): string[] {
  return counted.filter(([count]) => count > 0).map(([count, words]) => `${count} ${words}`);
}

/** Whether an error stops the plan. An unreachable or in-doubt resource is only held, and the rest is carried out. */
export function spoilsPlan({ severity, code }: Diagnostic): boolean {
  return severity === "error" && code !== "could-not-ask" && code !== "in-doubt";
}
