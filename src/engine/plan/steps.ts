import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import type { Change } from "../../model/diff.ts";
import { extend } from "../../model/extend.ts";
import type { Path } from "../../model/path.ts";
import { PathSet } from "../../model/path-set.ts";
import { type Action, type Counts, type Hold, NO_COUNTS, type PlanStep, type ShownChange } from "../../model/plan.ts";
import type { Marked } from "../../model/provider.ts";
import { showChange } from "../../model/show.ts";
import { isUid, type ResourceRecord } from "../../model/state.ts";
import type { Trace } from "../evaluate/expressions.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { besides, inputsOf, secretPathsOf } from "../runtime/secrecy.ts";
import { causeOf } from "./causes.ts";
import { type Decision, doubtOf, reasonOf } from "./decide.ts";
import { plannedObject, storedObject } from "./objects.ts";
import type { OrderReview } from "./order-review.ts";
import type { Planned, Planner } from "./planner.ts";
import { type Orphan, replacedRecord, type Schedule } from "./schedule.ts";
import { namesOf, usesOf } from "./shown-edges.ts";

/** The schedule as it is shown, with every secret masked. */
export function describeUp(run: Run, planner: Planner, schedule: Schedule, order: OrderReview): PlanStep[] {
  const steps: PlanStep[] = [];
  for (const declaration of planner.plans.started.keys()) steps.push(declaredStep(run, schedule, order, declaration));
  for (const [uid, orphan] of schedule.orphans) {
    const record = run.ledger.resources.get(uid);
    // An open create that made nothing needs no step of its own while its address is declared: that step says so.
    const spokenFor =
      orphan.kind === "gone" && record?.status === "creating" && run.catalog.resources.has(record.address);
    if (record && !spokenFor) steps.push(recordStep(run, schedule, record, orphan, order));
  }
  for (const [node, { value, error }] of planner.pass.computed.started) {
    if (node.kind === "callback") continue;
    const blocked =
      (node.kind === "scope" && schedule.holds.get(node)) || (error instanceof Blocked ? error : undefined);
    if (node.kind === "scope" && run.catalog.expansions.has(node)) continue;
    const action = value?.deferred ? "deferred" : "read";
    const trace = (node.kind === "scope" ? planner.pass.opened.of(node).value : value)?.trace;
    steps.push(
      masked(run, { ...nodeStep(run, node.address, node.kind, action, trace, blocked), position: node.site() }),
    );
  }
  for (const [effect, { value, error }] of planner.effects.started) {
    const step = nodeStep(run, effect.address, "effect", "run", value, error instanceof Blocked ? error : undefined);
    steps.push(masked(run, { ...step, position: effect.site() }));
  }
  return steps;
}

function nodeStep(
  run: Run,
  address: Address,
  kind: PlanStep["kind"],
  action: Action,
  trace?: Trace,
  blocked?: Blocked,
): PlanStep {
  const dependencies = usesOf(run, trace?.uses ?? []);
  if (blocked) return { address, kind, dependencies, ...held(address, blocked) };
  return {
    address,
    kind,
    action,
    dependencies,
    ...(trace?.changing.size && { waitingFor: namesOf(run, trace, "changing") }),
  };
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

function declaredStep(run: Run, schedule: Schedule, order: OrderReview, declaration: ResourceDeclaration): PlanStep {
  const { address } = declaration;
  const planned = schedule.planned.get(declaration);
  const blocked = schedule.holds.get(declaration);
  const former = planned?.prior?.record.address ?? address;
  const untouched = planned?.action === "same" && former === address && planned.importId === undefined;
  if (!planned || (blocked && !untouched)) {
    return masked(run, {
      ...nodeStep(run, address, "resource", "held", planned?.resolved.trace, blocked),
      position: declaration.site(),
    });
  }
  const { action, observed } = planned;
  const cause = action === "replace" ? schedule.createFirst.get(declaration) : undefined;
  const old = replacedRecord(planned);
  const notes = notesOn(run, planned, schedule, order);
  const after =
    old || action === "create" ? [...(old ? order.beforeDelete(old.uid) : []), ...order.beforeCreate(address)] : [];
  const others = after.filter((predecessor) => predecessor.address !== address);
  const drift = planned.prior?.presence?.drift;
  return masked(
    run,
    extend(decisionStep(run, planned.resolved, planned, planned.traces), {
      ...(observed?.gone && { gone: observed.record.status !== "creating", reason: observed.reason }),
      ...(drift?.length && { drift: showChanges(run, drift, planned.resolved, planned) }),
      ...(cause && { createBeforeDelete: true }),
      ...(old && schedule.spared.has(old.uid) && { destroysData: undefined }),
      ...(former !== address && { movedFrom: former }),
      ...(planned.importId !== undefined && { importId: run.secrets.mask(planned.importId) }),
      ...(planned.prior?.adopted && { adopted: run.secrets.mask(planned.prior.record.object.id) }),
      ...(planned.deferred && { action: "deferred" as const, reason: planned.deferred.message }),
      ...(run.options.objects && { object: plannedObject(run, planned) }),
      ...(planned.assurances && { assurances: planned.assurances }),
      ...(others.length > 0 && { after: others }),
      ...(notes.length > 0 && { notes: notes.map((note) => run.secrets.mask(note)) }),
    }),
  );
}

function notesOn(run: Run, planned: Planned, schedule: Schedule, order: OrderReview): string[] {
  const { resolved, plan, provisional, action, prior } = planned;
  const { declaration, view } = resolved;
  const notes = [...(plan?.notes ?? [])];
  if (provisional && !planned.deferred && action !== "same")
    notes.push(`checked again once ${view.declaration.address} can be configured`);
  for (const name of run.policies.postponed.get(declaration.address) ?? []) {
    notes.push(`the policy "${name}" is checked once the values that it reads are known`);
  }
  if (action !== "replace") return notes;
  const spared = schedule.spared.get(prior.record.uid);
  if (spared) notes.push(`the old one is forgotten, not deleted (${spared})`);
  const outliving = order.outliving(prior.record.uid).filter((address) => {
    const dependent = run.catalog.resources.get(address);
    return dependent && schedule.planned.get(dependent)?.action !== "same";
  });
  if (outliving.length > 0 && !spared) {
    const others = outliving.length > 1 ? ` and ${outliving.length - 1} more` : "";
    const keepsName = resolved.key !== undefined && resolved.key === prior.record.key;
    notes.push(
      `deleted while in use by ${outliving[0]}${others}; createBeforeDelete${keepsName ? " and a new name" : ""} would avoid the gap`,
    );
  }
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

export function decisionStep(run: Run, resolved: Resolved, decision: Decision, traces?: Planned["traces"]): PlanStep {
  const { declaration, trace } = resolved;
  const { action } = decision;
  const reason = reasonOf(decision);
  const uses = [...trace.uses, ...run.catalog.suppliers(declaration)];
  const step = {
    address: declaration.address,
    kind: "resource",
    action,
    dependencies: usesOf(run, uses),
  } as const;
  if (action === "same") return run.options.positions ? { ...step, position: declaration.site() } : step;
  const changes = showChanges(run, decision.changes, resolved, decision).map((shown, index) => {
    const change = decision.changes[index] as Change;
    return extend(shown, causeOf(run, resolved, decision, change, traces?.get(change)));
  });
  return masked(
    run,
    extend(step, {
      changes,
      position: declaration.site(),
      ...(reason && { reason }),
      ...(doubtOf(decision) && { mayReplace: true }),
      ...(action === "replace" && declaration.traits.holdsData && { destroysData: true }),
      ...(trace.changing.size > 0 && { waitingFor: namesOf(run, trace, "changing") }),
    }),
  );
}

function showChanges(
  run: Run,
  changes: readonly Change[],
  { inputs, declaration }: Resolved,
  { plan, prior, deferred }: Decision,
): ShownChange[] {
  const suspects = plan ? [] : Object.keys(inputs.value).filter((name) => declaration.traits.mayBeSecret?.(name));
  const byType = plan?.secretPaths ?? (deferred?.secretInputs ?? suspects).map((name) => [name]);
  const secretPaths = [...inputs.secretPaths, ...byType, ...(prior ? secretPathsOf(prior.record) : [])];
  const written = { value: inputs.value, secretPaths };
  return showAll(run, changes, secretPaths, prior ? [written, inputsOf(prior.record)] : [written]);
}

export function showAll(
  run: Run,
  changes: readonly Change[],
  secretPaths: readonly Path[],
  written: readonly Marked[],
): ShownChange[] {
  const echoes = besides(run.secrets, ...written);
  const secret = new PathSet(secretPaths);
  return changes.map((change) => showChange(change, secret, echoes));
}

export function storedStep(run: Run, record: ResourceRecord, action: Action): PlanStep {
  const { ledger, options } = run;
  const dependencies = record.dependencies.flatMap((edge) =>
    isUid(edge) ? (ledger.resources.get(edge)?.address ?? []) : edge,
  );
  return {
    address: record.address,
    kind: "resource",
    action,
    dependencies,
    ...(record.deposed && { deposed: true }),
    ...(options.objects && { object: storedObject(run, record) }),
  };
}

/** `schedule` is left out by a refresh, which deletes nothing. */
export function recordStep(
  run: Run,
  schedule: Schedule | undefined,
  record: ResourceRecord,
  orphan: Orphan,
  order?: OrderReview,
): PlanStep {
  const after = orphan.kind === "delete" || orphan.kind === "evict" ? order?.beforeDelete(record.uid) : undefined;
  const spared = schedule?.spared.get(record.uid);
  const step = (action: Action, more: Partial<PlanStep>): PlanStep => {
    const destroysData = (action === "delete" || action === "replace") && !spared && holdsData(run, schedule, record);
    const known = { ...more, ...(after?.length && { after }), ...(destroysData && { destroysData }) };
    return masked(run, extend(storedStep(run, record, action), known));
  };
  switch (orphan.kind) {
    case "gone":
      return step("forget", { gone: true, reason: orphan.reason });
    case "delete":
      if (spared) return step("forget", { reason: spared });
      if (record.deposed) return step("delete", { reason: "left over from a replacement" });
      return step("delete", { reason: schedule?.command === "up" ? "no longer in the program" : undefined });
    case "evict": {
      const notes = spared ? { notes: [`the old one is forgotten, not deleted (${spared})`] } : {};
      return step("replace", { reason: orphan.reason, waitingFor: [orphan.scope.address], ...notes });
    }
    case "deferred":
      return step("deferred", {
        reason: `undecided until ${orphan.scope.address} is expanded`,
        waitingFor: causesOf(run, orphan.scope),
      });
    case "held":
      return step("held", held(record.address, orphan.blocked));
  }
}

/** The program's word comes first, since a record may be older than its type's trait. */
function holdsData({ claims }: Run, schedule: Schedule | undefined, { uid, options }: ResourceRecord): boolean {
  return claims.ownerOf(uid)?.traits.holdsData ?? Boolean(options.holdsData || schedule?.holdingData.has(uid));
}

function causesOf(run: Run, scope: ScopeDeclaration): Address[] {
  const trace = run.catalog.deferrals.get(scope);
  return trace ? namesOf(run, trace, "changing") : [scope.address];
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
