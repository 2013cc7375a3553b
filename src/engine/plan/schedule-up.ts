import type { ResourceRecord } from "../../model/state.ts";
import { isSameInstance } from "../observe/locality.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { StoredEdges } from "../runtime/stored-edges.ts";
import { notTargeted, spreadHolds } from "./holds.ts";
import { narrow } from "./narrow.ts";
import type { Planner } from "./planner.ts";
import { checkSchedule } from "./refusals.ts";
import { orderReplacements } from "./replacement-order.ts";
import {
  emptySchedule,
  type Orphan,
  orphanByObservation,
  replacedRecord,
  type Schedule,
  unprovenSuccessor,
} from "./schedule.ts";
import type { Selection } from "./selection.ts";

/** Turns the decisions about single resources into a schedule for the whole stack, and reports what is wrong with it. */
export async function scheduleUp(run: Run, planner: Planner, selection: Selection): Promise<Schedule> {
  const schedule = emptySchedule();
  const { planned, holds, orphans } = schedule;
  for (const [declaration, { value, error }] of planner.plans.started) {
    if (value) planned.set(declaration, value);
    if (error instanceof Blocked) holds.set(declaration, error);
  }
  for (const [node, { error }] of planner.pass.opened.started) {
    if (node.kind === "scope" && error instanceof Blocked) holds.set(node, error);
  }
  narrow(run, planner, schedule, selection);
  planOrphans(run, planner, schedule, selection);
  const edges = new StoredEdges(run.ledger.resources.values());
  orderReplacements(run, planner, schedule, edges);
  spreadHolds(run, schedule, edges, selection);

  for (const blocked of holds.values()) run.fail(blocked);
  for (const orphan of orphans.values()) if (orphan.kind === "held") run.fail(orphan.blocked);
  for (const table of [planner.pass.computed, planner.effects]) {
    for (const { error } of table.started.values()) {
      if (error instanceof Blocked && selection.answersFor(error)) run.fail(error);
    }
  }
  warnOfUnhealthy(run, schedule);
  await checkSchedule(run, schedule, planner.routes, planner.observer);
  return schedule;
}

/** What becomes of each record that no declaration claims. */
function planOrphans(run: Run, planner: Planner, schedule: Schedule, selection: Selection): void {
  // A declaration whose key could not be worked out might be any keyed record of its type, under a new address.
  const unmatched = new Map<string, Blocked>();
  for (const [node, blocked] of schedule.holds) {
    if (node.kind === "resource" && node.traits.key && !schedule.planned.has(node)) unmatched.set(node.type, blocked);
  }
  const holdOn = (record: ResourceRecord, orphan: Orphan): Blocked | undefined => {
    const { address, key, deposed, type } = record;
    // A record under a scope that is to be expanded is targeted through it.
    const targeted = "scope" in orphan || selection.targets(address);
    if (!targeted || selection.excludes(address)) return notTargeted(address);
    if (orphan.kind !== "delete") return undefined;
    if (!deposed) return key === undefined ? undefined : unmatched.get(type);
    const successor = unprovenSuccessor(run, record);
    return successor && schedule.holds.get(successor);
  };
  for (const record of run.ledger.resources.values()) {
    if (run.claims.ownerOf(record.uid)) continue;
    const orphan = planOrphan(run, planner, schedule, record);
    const blocked = holdOn(record, orphan);
    schedule.orphans.set(record.uid, blocked ? { kind: "held", blocked } : orphan);
  }
}

function planOrphan(run: Run, planner: Planner, schedule: Schedule, record: ResourceRecord): Orphan {
  const observed = orphanByObservation(planner.observer, record.uid);
  const scope = record.deposed ? undefined : run.catalog.closedScopeOver(record);
  if (observed || !scope) return observed ?? { kind: "delete" };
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
  const moved = pointsElsewhere || (view && planner.routes.locality(stored, view) !== "here");
  return moved ? `what ${stored.address} points at is replaced` : undefined;
}

// Blocking on these would let an outage stand in the way of its own fix.
function warnOfUnhealthy(run: Run, { planned }: Schedule): void {
  for (const [{ address, site }, { action, prior }] of planned) {
    const presence = prior?.presence;
    if (action !== "same" || !presence) continue;
    if (presence.status !== "ready") {
      const summary = `Unchanged, but ${presence.status === "failed" ? "failing" : "not ready"}: ${presence.detail ?? "no reason given"}`;
      run.reporter.warn({ code: "unhealthy", summary, address, position: site() });
    } else if (prior.record.status === "deleting" && presence.evidence === "provider's word") {
      run.reporter.warn({
        code: "delete-cut-off",
        summary: "A delete of it was cut off. Its provider says that it is still there, so it is kept",
        address,
        position: site(),
        next: { text: "If the delete did it harm, make it afresh:", commands: [`settle up --replace ${address}`] },
      });
    }
  }
}
