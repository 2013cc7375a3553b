import { type Address, parseAddress } from "../../model/address.ts";
import { formatPath } from "../../model/path.ts";
import type { Hold, PlanStep, ShownChange } from "../../model/plan.ts";
import { changeLines } from "./changes.ts";
import { formatPosition } from "./diagnostic.ts";
import { indented, type Line, listed, paragraph, type Tone, toned } from "./text.ts";
import { yamlChangeLines } from "./yaml-changes.ts";

export interface Badge {
  readonly sign: string;
  readonly verb: string;
  readonly tone: Tone;
}

const HOLDS: Readonly<Record<Hold, string>> = {
  "could-not-ask": "could not ask about it",
  "in-doubt": "an earlier create may or may not have happened",
  dependency: "something that it needs is held",
  "not-targeted": "outside the targets",
  error: "it has an error",
};

/** Destructive verbs are in capitals, so that they stand out where there is no colour. */
export function badgeOf(step: PlanStep): Badge {
  switch (step.action) {
    case "create":
      return { sign: "+", verb: "create", tone: "create" };
    case "update":
    case "resume":
      return { sign: "~", verb: step.action, tone: "update" };
    case "replace":
      return {
        sign: step.createBeforeDelete ? "+/-" : "-/+",
        verb: step.mayReplace ? "MAY REPLACE" : "REPLACE",
        tone: "alarm",
      };
    case "delete":
      return { sign: "-", verb: "DELETE", tone: "alarm" };
    case "forget":
      return { sign: "x", verb: "forget", tone: "update" };
    case "read":
      return { sign: "<", verb: "read", tone: "quiet" };
    case "run":
      return { sign: ">", verb: "run", tone: "waiting" };
    case "deferred":
      return { sign: "?", verb: "deferred", tone: "waiting" };
    case "held":
      return { sign: "!", verb: "held", tone: "update" };
    case "same":
      if (step.importId !== undefined) return { sign: "<", verb: "import", tone: "create" };
      if (step.adopted !== undefined) return { sign: "<", verb: "adopt", tone: "create" };
      if (step.movedFrom !== undefined) return { sign: ">", verb: "move", tone: "waiting" };
      return { sign: "=", verb: "same", tone: "quiet" };
  }
}

export function isDestructive(step: PlanStep): boolean {
  return step.action === "delete" || step.action === "replace";
}

export function isUndecided(step: PlanStep): boolean {
  return step.action === "deferred" || step.action === "held";
}

export function hasDrifted(step: PlanStep): boolean {
  return step.gone === true || (step.drift?.length ?? 0) > 0;
}

/** A refresh's update: state takes note of drift, and nothing outside changes. */
export function onlyRecordsDrift(step: PlanStep): boolean {
  return step.action === "update" && step.changes === undefined && hasDrifted(step);
}

/** What it waits for, where that is the reason for the step rather than only its place in the order. */
export function blockersOf(step: PlanStep): readonly Address[] {
  return isUndecided(step) || !step.changes?.length ? (step.waitingFor ?? []) : [];
}

/** Whether a reviewer has to read it. What lies outside the targets is only counted. */
export function isNotable(step: PlanStep): boolean {
  if (step.action === "same") return (step.movedFrom ?? step.importId ?? step.adopted) !== undefined;
  return step.action !== "read" && step.hold !== "not-targeted" && !onlyRecordsDrift(step);
}

/** What a step's changes do not say, in short phrases. */
export function remarksOn(step: PlanStep): string[] {
  const unnamed = blockersOf(step).filter((blocker) => !step.reason?.includes(blocker));
  return [
    step.reason ?? (step.hold && HOLDS[step.hold]),
    unnamed.length > 0 && `${step.action === "held" ? "held behind" : "waits for"} ${listed(unnamed)}`,
    step.action === "deferred" && step.kind === "scope" && "what it declares is not known yet",
    step.destroysData && `the data in it ${step.mayReplace ? "may be" : "is"} destroyed`,
    step.movedFrom !== undefined && `moved from ${step.movedFrom}`,
    step.importId !== undefined && `imported from id ${JSON.stringify(step.importId)}`,
    step.adopted !== undefined && `found as ${JSON.stringify(step.adopted)}, which an interrupted create made`,
    step.deposed && "the old half of an earlier replacement",
    step.action === "replace" && step.createBeforeDelete && "the new one is ready before the old one is deleted",
    step.action === "forget" && "only the record goes; nothing is deleted",
    ...(step.notes ?? []),
  ].filter((remark) => typeof remark === "string");
}

export function stepHeading(step: PlanStep, directory: string): Line {
  const { sign, verb, tone } = badgeOf(step);
  return [
    toned(tone, `${sign.padStart(3)} ${verb} `),
    toned("strong", step.address),
    ...(step.position ? [toned("quiet", `  ${formatPosition(step.position, directory)}`)] : []),
  ];
}

/** One line, for `--summary`. It still says whether data is destroyed, and what forces a replacement. */
export function stepInBrief(step: PlanStep): Line {
  const forcing = (step.changes ?? []).filter((change) => change.forcesReplacement).map(({ path }) => formatPath(path));
  const remarks = [
    step.destroysData && `its data ${step.mayReplace ? "may be" : "is"} destroyed`,
    forcing.length > 0 && `forced by ${listed(forcing)}`,
  ].filter(Boolean);
  return [
    ...stepHeading({ ...step, position: undefined }, ""),
    ...(remarks.length > 0 ? [`  # ${remarks.join("; ")}`] : []),
  ];
}

export function stepBody(step: PlanStep): Line[] {
  return [
    ...remarksOn(step).flatMap((remark) => paragraph(remark).map((line) => [toned("quiet", "# "), ...line])),
    ...linesFor(step, step.changes),
  ];
}

function linesFor({ address }: PlanStep, changes: readonly ShownChange[] = []): Line[] {
  return /^(k8s\.|helm\.Hooks$)/.test(parseAddress(address).type) ? yamlChangeLines(changes) : changeLines(changes);
}

export function stepLines(step: PlanStep, directory: string): Line[] {
  return [stepHeading(step, directory), ...indented(6, stepBody(step))];
}

export function driftLines(step: PlanStep): Line[] {
  return [
    [toned("update", `  ! ${step.gone ? "gone" : "drifted"} `), toned("strong", step.address)],
    ...indented(6, linesFor(step, step.drift)),
  ];
}
