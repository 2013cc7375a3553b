import type { Address } from "../../model/address.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import { formatPath, overlaps } from "../../model/path.ts";
import type { Plan, PlanStep, Predecessor, Shown } from "../../model/plan.ts";
import type { Assurances } from "../../model/provider.ts";
import { formatPosition } from "./diagnostic.ts";
import { section } from "./plan.ts";
import { Relations } from "./relations.ts";
import { badgeOf, blockersOf, driftLines, hasDrifted, isNotable, remarksOn, stepHeading, stepLines } from "./step.ts";
import { BLANK, capped, indented, type Line, listed, toned } from "./text.ts";
import { markerText, UNKNOWN_TEXT } from "./value.ts";

/** A chain can be as long as the stack. Its two ends are what explain it. */
const MOST_LINKS = 12;
const MOST_ROOTS = 5;
const MOST_LISTED = 20;

interface Link {
  readonly effect: PlanStep;
  readonly cause: PlanStep;
  readonly how: string;
}

/** Why a step is what it is, traced back to the edits and drift at the root. */
export function whyLines(address: Address, plan: Plan, errors: readonly Diagnostic[], directory: string): Line[] {
  const relations = new Relations(plan.steps);
  const step = relations.step(address);
  if (!step) return [];
  const { links, roots } = trace(step, relations);
  const explain = (root: PlanStep): Line[] => rootLines(root, errors, directory, root !== step);
  const own = plan.steps.filter((each) => each.address === address);
  const dependents = relations.dependentsOf(address).flatMap((dependent) => relations.step(dependent) ?? []);
  return [
    ...own.flatMap((each) => stepLines(each, directory)),
    BLANK,
    ...section("Because", capped(links.map(linkLine), MOST_LINKS)),
    ...section(links.length > 0 ? "At the root" : "Because", [
      ...roots.slice(0, MOST_ROOTS).flatMap(explain),
      ...(roots.length > MOST_ROOTS ? [[`  … and ${roots.length - MOST_ROOTS} more`]] : []),
    ]),
    ...section("It waits for", capped(own.flatMap(({ after = [] }) => after).map(predecessorLine), MOST_LISTED)),
    ...section("What its guarantees rest on", step.assurances ? assuranceLines(step.assurances) : []),
    ...section(
      "It uses",
      capped(
        step.dependencies.map((used) => [`  ${used}`]),
        MOST_LISTED,
      ),
    ),
    ...(dependents.length === 0
      ? [["Nothing depends on it."]]
      : section("What depends on it", capped(dependents.map(dependentLine), MOST_LISTED)).slice(0, -1)),
  ];
}

/** For a component: what in it changes. */
export function groupLines(prefix: string, members: readonly PlanStep[], directory: string): Line[] {
  const changing = members.filter(isNotable);
  return [
    [
      toned("strong", prefix),
      ` is a ${prefix.endsWith("/") ? "component" : "block"}. Of the ${members.length} things in it, ${changing.length} change.`,
    ],
    ...capped(
      changing.map((step) => stepHeading(step, directory)),
      MOST_LISTED,
    ),
  ];
}

function trace(start: PlanStep, relations: Relations): { links: Link[]; roots: PlanStep[] } {
  const links: Link[] = [];
  const roots: PlanStep[] = [];
  // A set visits what is added to it while it is being walked, which makes this a breadth-first search.
  const reached = new Set([start]);
  for (const effect of reached) {
    const causes = causesOf(effect, relations);
    if (causes.length === 0 || hasDrifted(effect) || (effect.action !== "create" && editsOf(effect).length > 0)) {
      roots.push(effect);
    }
    for (const link of causes) {
      links.push(link);
      reached.add(link.cause);
    }
  }
  return { links, roots };
}

function causesOf(effect: PlanStep, relations: Relations): Link[] {
  const paths = new Map<Address, string[]>();
  for (const change of effect.changes ?? []) {
    for (const source of change.from ?? []) paths.set(source, [...(paths.get(source) ?? []), formatPath(change.path)]);
  }
  const hows = new Map<Address, string>([
    ...blockersOf(effect).map(
      (blocker) => [blocker, effect.action === "held" ? "is held behind" : "waits for"] as const,
    ),
    ...[...paths].map(([source, names]) => [source, `takes ${listed(names, 3)} from`] as const),
  ]);
  return [...hows].flatMap(([source, how]) => {
    const cause = relations.step(source);
    return cause ? [{ effect, cause, how }] : [];
  });
}

/** The attributes whose change comes from neither another resource nor drift. */
function editsOf(step: PlanStep): string[] {
  const drifted = (step.drift ?? []).map((change) => change.path);
  return (step.changes ?? [])
    .filter(({ from, after, path }) => !from?.length && !isUnknown(after) && !drifted.some((at) => overlaps(at, path)))
    .map((change) => formatPath(change.path));
}

function isUnknown(value: Shown | undefined): boolean {
  return markerText(value) === UNKNOWN_TEXT;
}

function rootLines(root: PlanStep, errors: readonly Diagnostic[], directory: string, inFull: boolean): Line[] {
  const where = root.position ? ` (${formatPosition(root.position, directory)})` : "";
  const reasons = [...ownReasons(root), ...errors.filter((e) => e.address === root.address).map((e) => e.summary)];
  return [
    ["  ", toned("strong", root.address), toned("quiet", where), `: ${reasons.join("; ")}`],
    ...indented(2, root.drift?.length ? driftLines(root) : []),
    ...indented(2, inFull && root.action !== "create" && root.changes?.length ? stepLines(root, directory) : []),
  ];
}

function ownReasons(step: PlanStep): string[] {
  if (step.gone) return [step.reason ?? "deleted outside Settle"];
  if (step.action === "create") return [step.reason ?? "new in the program"];
  const edits = step.action === "delete" ? [] : editsOf(step);
  const reasons = [
    ...(step.drift?.length ? ["changed outside Settle"] : []),
    ...(edits.length > 0 ? [`the program or its config now gives another ${listed(edits)}`] : []),
    ...remarksOn(step),
  ];
  if (reasons.length > 0) return reasons;
  if (step.action === "run") return ["an effect runs on every up"];
  if (step.action === "read") return ["a lookup is sent on every run"];
  return [step.action === "same" ? "it matches the program, so nothing changes" : "its provider planned it so"];
}

function linkLine({ effect, cause, how }: Link): Line {
  return [`  ${effect.address} ${how} `, toned("strong", cause.address), ...verdict(cause)];
}

function assuranceLines(assurances: Assurances): Line[] {
  return Object.entries(assurances).map(([what, basis]) => ["  ", toned("strong", what.padEnd(10)), basis]);
}

function predecessorLine({ address, until, reason }: Predecessor): Line {
  return ["  ", toned("strong", address), ` to be ${until}`, toned("quiet", `: ${reason}`)];
}

function dependentLine(dependent: PlanStep): Line {
  return [`  ${dependent.address}`, ...verdict(dependent)];
}

function verdict(step: PlanStep): Line {
  const { tone, verb } = badgeOf(step);
  return [toned(tone, ` (${verb})`)];
}
