import type { ResourceType } from "../../model/provider.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { ObservedRecord, PresentRecord } from "../observe/observer.ts";
import type { Planner } from "../plan/planner.ts";
import type { Schedule } from "../plan/schedule.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";
import { describe } from "./bookkeeping.ts";
import { forget } from "./operations.ts";
import type { Removals } from "./removals.ts";

interface Parts {
  readonly run: Run;
  readonly planner: Planner;
  readonly schedule: Schedule;
  readonly removals: Removals;
}

export interface Prior {
  readonly prior?: PresentRecord;
  /** The uid of an object that it had, which went ahead of something that it used. */
  readonly deletedFirst?: string;
}

/** The object that a resource has at the moment when its turn comes. The plan's answer may be out of date. */
export async function findPrior(
  parts: Parts,
  resolved: Resolved,
  type: ResourceType,
  provider: string,
  task: Task,
): Promise<Prior> {
  const { run, planner, schedule, removals } = parts;
  const { declaration } = resolved;
  const planned = schedule.planned.get(declaration);
  await matchLateKey(parts, resolved, task);
  const uid = run.claims.uidOf(declaration);
  if (uid !== undefined && removals.tasks.started.has(uid)) {
    await task.need(removals.tasks.of(uid));
    return { deletedFirst: uid };
  }

  const importId = planned ? planned.importId : uid === undefined ? declaration.importId : undefined;
  const adopted =
    importId !== undefined &&
    (planned?.prior ?? (await planner.decider.adopt(resolved, importId, run.clock.uniqueId())));
  if (adopted) {
    run.claims.confirm(declaration, adopted.record.uid);
    const record = { ...adopted.record, ...describe(run, resolved, provider) };
    await run.ledger.write({ put: [record] });
    return { prior: { ...adopted, record } };
  }

  let observed = await planner.matcher.observe(declaration, task);
  if (observed && isStale(parts, resolved, observed)) observed = await planner.observer.observe(observed.record, type);
  if (!observed?.gone) return { prior: observed };
  await forget(run, [observed.record]);
  return {};
}

/** A physical name that the plan could not know may show it to be an object that is in state under another address. */
async function matchLateKey(
  { run, planner, schedule, removals }: Parts,
  resolved: Resolved,
  task: Task,
): Promise<void> {
  const planned = schedule.planned.get(resolved.declaration);
  const settledAtPlan =
    planned && (run.claims.recordOf(resolved.declaration) || !(planned.resolved.keyUnknown || planned.provisional));
  if (planner.matcher.announce(resolved) || settledAtPlan) return;
  const isFree = (uid: string): boolean =>
    !removals.tasks.started.has(uid) && schedule.orphans.get(uid)?.kind !== "held";
  await planner.matcher.settle(resolved, task, isFree);
}

/** It was seen through a stored config, or before something that it depends on was made anew. */
function isStale(
  { run, planner: { routes } }: Parts,
  { trace, view }: Resolved,
  { gone, record }: ObservedRecord,
): boolean {
  if (gone || run.options.refresh === false) return false;
  if (routes.locality(routes.recordOf(record.provider), view) !== "here") return false;
  return trace.fromNew || routes.to(record.provider).value?.stored === true;
}
