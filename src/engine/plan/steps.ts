import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import type { Change } from "../../model/diff.ts";
import { extend } from "../../model/extend.ts";
import type { Path } from "../../model/path.ts";
import { type Action, type Counts, type Hold, NO_COUNTS, type PlanStep, type ShownChange } from "../../model/plan.ts";
import { showChange } from "../../model/show.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Trace } from "../evaluate/expressions.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { secretPathsOf } from "../runtime/secrecy.ts";
import type { Decision } from "./decide.ts";
import type { Planned, Planner } from "./planner.ts";
import { type Orphan, type Schedule, shielded } from "./schedule.ts";

/** The schedule as users see it, with every secret masked. */
export function describeUp(run: Run, planner: Planner, schedule: Schedule): PlanStep[] {
  const steps: PlanStep[] = [];
  for (const declaration of planner.plans.started.keys()) steps.push(declaredStep(run, schedule, declaration));
  for (const [uid, orphan] of schedule.orphans) {
    const record = run.ledger.resources.get(uid);
    // The step of the declaration at its address speaks for a create that made nothing.
    const spokenFor =
      orphan.kind === "gone" && record?.status === "creating" && run.catalog.resources.has(record.address);
    if (record && !spokenFor) steps.push(recordStep(run, record, orphan, "no longer in the program"));
  }
  for (const [node, { value, error }] of planner.pass.computed.started) {
    if (node.kind === "callback") continue;
    const blocked =
      (node.kind === "scope" && schedule.holds.get(node)) || (error instanceof Blocked ? error : undefined);
    if (node.kind === "scope" && run.catalog.expansions.has(node)) continue;
    const action = value?.deferred ? "deferred" : "read";
    const trace = (node.kind === "scope" ? planner.pass.opened.of(node).value : value)?.trace;
    steps.push(masked(run, { ...nodeStep(node.address, node.kind, action, trace, blocked), position: node.site() }));
  }
  for (const [effect, { value, error }] of planner.effects.started) {
    const step = nodeStep(effect.address, "effect", "run", value, error instanceof Blocked ? error : undefined);
    steps.push(masked(run, { ...step, position: effect.site() }));
  }
  return steps;
}

function nodeStep(
  address: Address,
  kind: PlanStep["kind"],
  action: Action,
  trace?: Trace,
  blocked?: Blocked,
): PlanStep {
  const dependencies = [...(trace?.uses ?? [])].map((used) => used.address);
  if (blocked) return { address, kind, dependencies, ...held(address, blocked) };
  return { address, kind, action, dependencies, ...(trace?.changing.size && { waitingFor: [...trace.changing] }) };
}

function held(address: Address, blocked: Blocked): Pick<PlanStep, "action" | "hold" | "reason" | "waitingFor"> {
  const own = blocked.address === address;
  const hold: Hold = own && blocked.cause !== "interrupted" ? blocked.cause : "dependency";
  const waitingFor = own || !blocked.address ? undefined : [blocked.address];
  return { action: "held", hold, reason: blocked.reasonFor(address), waitingFor };
}

function masked(run: Run, step: PlanStep): PlanStep {
  return step.reason ? { ...step, reason: run.secrets.mask(step.reason) } : step;
}

function declaredStep(run: Run, schedule: Schedule, declaration: ResourceDeclaration): PlanStep {
  const { address } = declaration;
  const planned = schedule.planned.get(declaration);
  const blocked = schedule.holds.get(declaration);
  const former = planned?.prior?.record.address ?? address;
  const untouched = planned?.action === "same" && former === address && planned.importId === undefined;
  if (!planned || (blocked && !untouched)) {
    return masked(run, {
      ...nodeStep(address, "resource", "held", planned?.resolved.trace, blocked),
      position: declaration.site(),
    });
  }
  const { action, observed } = planned;
  const cause = action === "replace" ? schedule.createFirst.get(declaration) : undefined;
  const notes = notesOn(planned, schedule);
  const drift = planned.prior?.presence?.drift;
  return masked(
    run,
    extend(decisionStep(run, planned.resolved, planned), {
      ...(observed?.gone && { gone: observed.record.status !== "creating", reason: observed.reason }),
      ...(drift?.length && { drift: showAll(run, drift, secretPathsIn(planned.resolved, planned)) }),
      ...(cause && { createBeforeDelete: true }),
      ...(former !== address && { movedFrom: former }),
      ...(planned.importId !== undefined && { importId: run.secrets.mask(planned.importId) }),
      ...(notes.length > 0 && { notes: notes.map((note) => run.secrets.mask(note)) }),
    }),
  );
}

function notesOn(
  { resolved: { declaration, view }, plan, provisional, action }: Planned,
  schedule: Schedule,
): string[] {
  const notes = [...(plan?.notes ?? [])];
  if (provisional && action !== "same") notes.push(`checked again once ${view.declaration.address} can be configured`);
  if (action !== "replace") return notes;
  const [neededBy, overruled] = [schedule.createFirst.get(declaration), schedule.overruled.get(declaration)];
  if (neededBy && neededBy !== declaration.address) {
    notes.push(`created before the old one is deleted, which ${neededBy} still needs`);
  }
  if (overruled) {
    const despite =
      overruled === declaration.address ? "despite createBeforeDelete" : `although ${overruled} still needs it`;
    notes.push(`deleted first ${despite}: it, or something it uses, keeps its physical name`);
  }
  return notes;
}

export function decisionStep(run: Run, resolved: Resolved, decision: Decision): PlanStep {
  const { declaration, inputs, trace } = resolved;
  const { action, reason, forcedBy } = decision;
  const uses = [...trace.uses, ...run.catalog.suppliers(declaration)];
  const step = {
    address: declaration.address,
    kind: "resource",
    action,
    dependencies: uses.map((used) => used.address),
  } as const;
  if (action === "same") return run.options.positions ? { ...step, position: declaration.site() } : step;
  const changes = showAll(run, decision.changes, secretPathsIn(resolved, decision)).map((change) => {
    const from = inputs.traces.get(String(change.path[0]))?.changing;
    return from?.size ? extend(change, { from: [...from] }) : change;
  });
  return masked(
    run,
    extend(step, {
      changes,
      position: declaration.site(),
      ...(reason && { reason }),
      ...(forcedBy && { mayReplace: true }),
      ...(trace.changing.size > 0 && { waitingFor: [...trace.changing] }),
    }),
  );
}

function secretPathsIn({ inputs, declaration }: Resolved, { plan, prior }: Decision): Path[] {
  const suspects = plan ? [] : Object.keys(inputs.value).filter((name) => declaration.traits.mayBeSecret?.(name));
  const byType = plan?.secretPaths ?? suspects.map((name) => [name]);
  return [...inputs.secretPaths, ...byType, ...(prior ? secretPathsOf(prior.record) : [])];
}

export function showAll(run: Run, changes: readonly Change[], secretPaths: readonly Path[]): ShownChange[] {
  return changes.map((change) => showChange(change, secretPaths, run.secrets));
}

export function storedStep({ ledger }: Run, record: ResourceRecord, action: Action): PlanStep {
  const dependencies = record.dependencies.flatMap(
    (node) => ledger.resources.get(node)?.address ?? (node.includes(":") ? node : []),
  );
  return { address: record.address, kind: "resource", action, dependencies, ...(record.deposed && { deposed: true }) };
}

export function recordStep(run: Run, record: ResourceRecord, orphan: Orphan, whyDeleted?: string): PlanStep {
  const step = (action: Action, more: Partial<PlanStep>): PlanStep =>
    masked(run, extend(storedStep(run, record, action), more));
  switch (orphan.kind) {
    case "gone":
      return step("forget", { gone: true, reason: orphan.reason });
    case "delete":
      if (shielded(run, record, "retainOnDelete")) return step("forget", { reason: "retained: the object stays" });
      return step("delete", { reason: record.deposed ? "left over from a replacement" : whyDeleted });
    case "evict":
      return step("replace", { reason: orphan.reason, waitingFor: [orphan.scope.address] });
    case "deferred":
      return step("deferred", {
        reason: `undecided until ${orphan.scope.address} is expanded`,
        waitingFor: causesOf(run, orphan.scope),
      });
    case "held":
      return step("held", held(record.address, orphan.blocked));
  }
}

function causesOf(run: Run, scope: ScopeDeclaration): Address[] {
  return [...(run.catalog.deferrals.get(scope) ?? [scope.address])];
}

export function countOf({ kind, action, hold }: Pick<PlanStep, "kind" | "action" | "hold">): keyof Counts | undefined {
  if (action === "deferred") return action;
  if (kind !== "resource" || action === "read" || action === "run") return undefined;
  if (action === "held") return hold === "error" ? "failed" : "held";
  if (action === "resume") return "update";
  return action === "forget" ? "delete" : action;
}

export function tally(entries: Iterable<keyof Counts | undefined>): Counts {
  const counts = { ...NO_COUNTS };
  for (const entry of entries) if (entry) counts[entry]++;
  return counts;
}
