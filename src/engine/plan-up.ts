import type { Group, ResourceDeclaration } from "../model/declaration.ts";
import type { ResourceRecord } from "../model/state.ts";
import { Blocked } from "./blocked.ts";
import type { Run } from "./context.ts";
import { notTargeted, spreadHolds } from "./holds.ts";
import { isSameInstance } from "./placement.ts";
import type { Planner } from "./planner.ts";
import { checkSchedule } from "./refusals.ts";
import { orderReplacements } from "./replacement-order.ts";
import { emptySchedule, type Fate, fateBySighting, replacedRecord, type Schedule, usedBy } from "./schedule.ts";
import type { Selection } from "./selection.ts";
import { StoredEdges } from "./stored-edges.ts";

/** Turns the decisions about single resources into a schedule for the whole stack, and reports what is wrong with it. */
export async function scheduleUp(run: Run, planner: Planner, selection: Selection): Promise<Schedule> {
  const schedule = emptySchedule();
  const { planned, holds, fates } = schedule;
  for (const [declaration, { value, error }] of planner.plans.started) {
    if (value) planned.set(declaration, value);
    if (error instanceof Blocked) holds.set(declaration, error);
  }
  for (const [node, { error }] of planner.pass.opened.started) {
    if (node.kind === "scope" && error instanceof Blocked) holds.set(node, error);
  }
  narrow(run, planner, schedule, selection);

  const edges = new StoredEdges(run.ledger.resources.values());
  const unmatched = new Map<string, Blocked>();
  for (const [node, blocked] of holds) {
    if (node.kind === "resource" && node.traits.key && !planned.has(node)) unmatched.set(node.type, blocked);
  }
  for (const record of run.ledger.resources.values()) {
    if (run.claims.ownerOf(record.uid)) continue;
    // A declaration whose key could not be worked out might be this very object under a new address.
    const maybeMoved = record.key === undefined || record.deposed ? undefined : unmatched.get(record.type);
    const fate = fateOf(run, planner, schedule, record);
    const left = selection.excludes(record.address) || !selection.targets(record.address);
    const scopeTaken = fate.kind === "evict" && !holds.has(fate.scope);
    const blocked = left && !scopeTaken ? notTargeted(record.address) : fate.kind === "delete" ? maybeMoved : undefined;
    const undecided = fate.kind === "deferred" && !holds.has(fate.scope) && !selection.excludes(record.address);
    fates.set(record.uid, blocked && !undecided ? { kind: "held", blocked } : fate);
  }
  orderReplacements(run, planner, schedule, edges);
  spreadHolds(run, schedule, edges, selection);

  for (const blocked of holds.values()) run.fail(blocked);
  for (const fate of fates.values()) if (fate.kind === "held") run.fail(fate.blocked);
  for (const table of selection.narrowed ? [] : [planner.pass.computed, planner.effects]) {
    for (const { error } of table.started.values()) {
      if (error instanceof Blocked && !(error.address && selection.excludes(error.address))) run.fail(error);
    }
  }
  warnOfUnhealthy(run, schedule);
  await checkSchedule(run, schedule, planner.routes, planner.observer);
  return schedule;
}

/** Holds what `--target` leaves out and `--exclude` names. */
function narrow(run: Run, planner: Planner, schedule: Schedule, selection: Selection): void {
  const nodes = [...run.catalog.resources.values(), ...run.catalog.groups.values()];
  const taken = new Set<ResourceDeclaration | Group>();
  const opening = new Set<Group>();
  const open = (scope: Group | undefined): void => {
    if (scope?.kind !== "scope" || opening.has(scope)) return;
    opening.add(scope);
    for (const used of planner.pass.opened.of(scope).value?.trace.uses ?? []) taken.add(used);
    scope.groups.forEach(open);
  };
  if (selection.narrowed) {
    for (const node of nodes) if (selection.targets(node.address)) taken.add(node);
    for (const address of selection.named) open(run.catalog.closedScopeOver({ address }));
    const sources = [...planner.pass.computed.started.keys()].filter((node) => node.kind === "scope");
    const scopesByAddress = new Map(sources.map((scope) => [scope.address, scope]));
    for (const node of taken) {
      for (const used of usedBy(run, schedule, node)) taken.add(used);
      if (node.kind === "scope") open(node);
      node.groups.forEach(open);
      // What a deferred scope will return cannot be had without whatever that scope goes on to declare.
      for (const address of (node.kind === "resource" && schedule.planned.get(node)?.resolved.trace.changing) || []) {
        const scope = scopesByAddress.get(address);
        if (scope) taken.add(scope);
      }
    }
  }
  for (const node of nodes) {
    if (node.kind === "component") continue;
    const root = schedule.holds.get(node)?.address;
    const wanted = !selection.narrowed || taken.has(node) || (node.kind === "scope" && opening.has(node));
    if (!wanted || selection.excludes(node.address)) schedule.holds.set(node, notTargeted(node.address));
    else if (root !== undefined && selection.excludes(root)) schedule.holds.set(node, notTargeted(root));
  }
}

function fateOf(run: Run, planner: Planner, schedule: Schedule, record: ResourceRecord): Fate {
  const sighted = fateBySighting(planner.observer, record.uid);
  const scope = record.deposed ? undefined : run.catalog.closedScopeOver(record);
  if (sighted || !scope) return sighted ?? { kind: "delete" };
  const blocked = schedule.holds.get(scope);
  if (blocked) return { kind: "held", blocked };
  const reason = eviction(run, planner, schedule, record);
  return reason ? { kind: "evict", reason, scope } : { kind: "deferred", scope };
}

function eviction(run: Run, planner: Planner, schedule: Schedule, record: ResourceRecord): string | undefined {
  const stored = planner.routes.recordOf(record.provider);
  const declared = run.catalog.providers.get(stored.address);
  const pointsElsewhere = declared && !isSameInstance(stored, declared);
  for (const uid of [...(record.containers ?? []), ...stored.hosts]) {
    const owner = run.claims.ownerOf(uid);
    if (owner && !schedule.holds.has(owner) && replacedRecord(schedule.planned.get(owner))) {
      return `it lives in ${owner.address}, which is replaced`;
    }
  }
  const view = declared && planner.pass.providers.started.get(declared)?.value;
  const moved = pointsElsewhere || (view && planner.routes.placement(stored, view) !== "here");
  return moved ? `what ${stored.address} points at is replaced` : undefined;
}

// Blocking on these would let an outage stand in the way of its own fix.
function warnOfUnhealthy(run: Run, { planned }: Schedule): void {
  for (const [{ address, site }, { action, prior }] of planned) {
    const presence = prior?.presence;
    if (action !== "same" || !presence || presence.status === "ready") continue;
    const summary = `Unchanged, but ${presence.status === "failed" ? "failing" : "not ready"}: ${presence.detail ?? "no reason given"}`;
    run.reporter.warn({ code: "unhealthy", summary, address, position: site() });
  }
}
