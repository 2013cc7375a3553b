import type { ResourceType } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { ObservedRecord, PresentRecord } from "../observe/observer.ts";
import type { Inspection } from "../plan/inspection.ts";
import type { Schedule } from "../plan/schedule.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";
import { describe } from "./bookkeeping.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Removals } from "./removals.ts";

interface Parts {
  readonly run: Run;
  readonly inspection: Inspection;
  readonly schedule: Schedule;
  readonly outcomes: Outcomes;
  readonly removals: Removals;
}

export interface Prior {
  readonly prior?: PresentRecord;
  /** Its object was deleted ahead of something that it used. */
  readonly deletedFirst?: Uid;
  /** Its object was there at plan, and is not now. */
  readonly vanished?: ResourceRecord;
}

/** The object that a resource has at the moment when its turn comes. The plan's answer may be out of date. */
export async function findPrior(
  parts: Parts,
  resolved: Resolved,
  type: ResourceType,
  provider: Uid,
  task: Task,
): Promise<Prior> {
  const { run, inspection, schedule, removals, outcomes } = parts;
  const { declaration } = resolved;
  const planned = schedule.planned.get(declaration);
  await matchLateKey(parts, resolved, task);
  const uid = run.claims.uidOf(declaration);
  if (uid !== undefined && removals.deletes.started.has(uid)) {
    await task.need(removals.deletes.of(uid));
    return { deletedFirst: uid };
  }

  const importId = planned ? planned.importId : uid === undefined ? declaration.importId : undefined;
  const adopted =
    importId !== undefined && (planned?.prior ?? (await inspection.decider.adopt(resolved, importId, run.newUid())));
  if (adopted) {
    run.claims.confirm(declaration, adopted.record.uid);
    // Whether it is inside what the program says is known only once it has been brought into line.
    const record = { ...adopted.record, ...describe(run, resolved, provider), containers: undefined };
    removals.stack.noteImport(record.uid);
    await run.ledger.write({ put: [record] });
    return { prior: { ...adopted, record } };
  }

  const atPlan = await inspection.matcher.observe(declaration, task);
  // The plan's copy is preferred, since a recheck may have changed its status.
  let observed = planned?.prior && planned.prior.record.uid === atPlan?.record.uid ? planned.prior : atPlan;
  if (observed && isStale(parts, resolved, observed))
    observed = await inspection.observer.observe(observed.record, type);
  if (!observed?.gone) return { prior: observed };
  if (!atPlan?.gone || outcomes.repairing) return { vanished: observed.record };
  await run.ledger.forget([observed.record], "gone");
  return {};
}

/** A physical name that the plan could not know may show it to be an object that is in state under another address. */
async function matchLateKey(
  { run, inspection, schedule, removals }: Parts,
  resolved: Resolved,
  task: Task,
): Promise<void> {
  const planned = schedule.planned.get(resolved.declaration);
  const settledAtPlan =
    planned && (run.claims.recordOf(resolved.declaration) || !(planned.resolved.keyUnknown || planned.provisional));
  if (inspection.matcher.announce(resolved) || settledAtPlan) return;
  const isFree = (uid: Uid): boolean =>
    !removals.deletes.started.has(uid) && schedule.orphans.get(uid)?.kind !== "held";
  await inspection.matcher.settle(resolved, task, isFree);
}

/** Whether to observe it again: the plan saw it through a stored config, or before a dependency was made anew. */
function isStale(
  { run, inspection: { routes } }: Parts,
  { trace, view }: Resolved,
  { gone, record }: ObservedRecord,
): boolean {
  if (gone || run.options.refresh === false) return false;
  if (!routes.isHere(record.provider, view)) return false;
  return trace.fromNew || routes.to(record.provider).value?.stored === true;
}
