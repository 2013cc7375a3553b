import { reviewPlan } from "../gate/review.ts";
import { nameOf } from "../identity/identity.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { spreadHolds } from "./holds.ts";
import { narrow } from "./narrow.ts";
import { planOrphans } from "./orphans.ts";
import type { Planner } from "./planner.ts";
import { orderReplacements, settleDoubts } from "./replacement-order.ts";
import { emptySchedule, type Schedule } from "./schedule.ts";
import type { Selection } from "./selection.ts";

/**
 * Turns the decisions about single resources into a schedule for the whole stack, and reports what is wrong with it.
 */
export async function scheduleUp(run: Run, planner: Planner, selection: Selection): Promise<Schedule> {
  const { inspection } = planner;
  const schedule = emptySchedule(run, "up", inspection.observer);
  const { planned, holds, orphans } = schedule;
  for (const [declaration, { value, error }] of planner.plans.started) {
    if (value) planned.set(declaration, value);
    const imported = value?.importId === undefined ? undefined : value.prior?.record;
    if (imported) schedule.importers.add(`${imported.type} ${nameOf(imported)}`, declaration.address);
    if (error instanceof Blocked) holds.set(declaration, error);
  }
  for (const [node, { error }] of planner.pass.opened.started) {
    if (node.kind === "scope" && error instanceof Blocked) holds.set(node, error);
  }
  narrow(run, planner, schedule, selection);
  planOrphans(run, inspection, schedule, selection);
  orderReplacements(run, inspection.matcher, schedule);
  spreadHolds(run, schedule, selection);
  settleDoubts(run, schedule);

  for (const blocked of holds.values()) run.fail(blocked);
  for (const orphan of orphans.values()) if (orphan.kind === "held") run.fail(orphan.blocked);
  for (const table of [planner.pass.computed, planner.pass.formulas, planner.effects]) {
    for (const { error } of table.started.values()) {
      if (error instanceof Blocked && selection.answersFor(error)) run.fail(error);
    }
  }
  warnOfUnhealthy(run, schedule);
  await reviewPlan(run, schedule, inspection);
  return schedule;
}

// Only warnings: if an unhealthy resource failed the run, the change that fixes it could never be applied.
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
