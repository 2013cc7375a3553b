import type { Address } from "../../model/address.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { Observer } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import { doubtOf, leavesContainers } from "../plan/decide.ts";
import type { Matcher } from "../plan/match.ts";
import type { Planned } from "../plan/planner.ts";
import { condemned, ownerOf, replacedRecord, type Schedule } from "../plan/schedule.ts";
import type { Run } from "../runtime/context.ts";
import { Gate, type StackView } from "./gate.ts";

interface Means {
  readonly routes: Routes;
  readonly observer: Observer;
  /** A destroy has none. */
  readonly matcher?: Matcher;
}

/** Puts a whole plan to the gate: reports each refusal, and notes the objects that stay though their records go. */
export async function reviewPlan(run: Run, schedule: Schedule, means: Means): Promise<void> {
  const going = condemned(schedule);
  const created = checkNeeds(run, schedule);
  if (run.policies.any) await checkPolicies(run, schedule);
  if (going.size === 0) return;
  const stack = viewAtPlan(run, schedule, going, means);
  const gate = new Gate(run, schedule, stack);
  const review = async (record: ResourceRecord): Promise<void> => {
    const owner =
      ownerOf(run, schedule, record.uid) ??
      (stack.isImported(record.uid) ? run.catalog.resources.get(record.address) : undefined);
    const planned = owner && schedule.planned.get(owner);
    try {
      if (planned && means.matcher) gate.checkReplace(planned.resolved, planned, record, means.matcher);
      const spared = await gate.checkDelete(record, created.get(record.type));
      if (spared) schedule.spared.set(record.uid, spared);
    } catch (error) {
      run.fail(run.blame(owner ?? record, error));
    }
  };
  await Promise.all([...going].flatMap((uid) => stack.recordOf(uid) ?? []).map(review));
}

async function checkPolicies(run: Run, { planned, holds }: Schedule): Promise<void> {
  const going = [...planned.values()].filter(({ resolved }) => !holds.has(resolved.declaration));
  await Promise.all(
    going.map((step) =>
      run.policies
        .checkResource(step.resolved, step)
        .catch((error) => run.fail(run.blame(step.resolved.declaration, error))),
    ),
  );
}

/** Refuses a need that nothing meets. Returns one created address of each type, as a guess at a rename. */
function checkNeeds(run: Run, { planned, holds }: Schedule): Map<string, Address> {
  const somethingDeferred = run.catalog.closedScopes().length > 0;
  const created = new Map<string, Address>();
  for (const [declaration, { action, plan }] of planned) {
    if (holds.has(declaration)) continue;
    if (action === "create") created.set(declaration.type, declaration.address);
    if (plan?.lacks && !somethingDeferred && run.catalog.suppliersOf(declaration, [plan.lacks.tag]).length === 0) {
      run.fail(run.blame(declaration, new SettleError(plan.lacks.problem)));
    }
  }
  return created;
}

function viewAtPlan(run: Run, schedule: Schedule, going: ReadonlySet<Uid>, { routes, observer }: Means): StackView {
  const records = new Map<Uid, ResourceRecord>();
  for (const stored of run.ledger.resources.values()) {
    const observed = observer.observations.started.get(stored.uid)?.value;
    if (!observed?.gone) records.set(stored.uid, observed?.record ?? stored);
  }
  const imported = new Map<Uid, Resolved>();
  for (const { importId, prior, resolved } of schedule.planned.values()) {
    if (importId === undefined || !prior) continue;
    records.set(prior.record.uid, prior.record);
    imported.set(prior.record.uid, resolved);
  }
  const planOf = (uid: Uid): Planned | undefined => {
    const owner = ownerOf(run, schedule, uid);
    return owner && !schedule.holds.has(owner) ? schedule.planned.get(owner) : undefined;
  };
  const movesOut = ({ uid }: ResourceRecord): boolean => {
    // What a deferred scope keeps is judged once that is expanded.
    if (schedule.orphans.get(uid)?.kind === "deferred") return true;
    const planned = planOf(uid);
    return planned !== undefined && !replacedRecord(planned) && leavesContainers(planned.resolved, planned);
  };
  return {
    records: () => records.values(),
    recordOf: (uid) => records.get(uid),
    leaves: (uid) => (going.has(uid) ? (doubtOf(planOf(uid)) ? "maybe" : "surely") : undefined),
    isImported: (uid) => imported.has(uid),
    contentsOf: (uid) =>
      schedule.edges.dependentsOf(uid).filter((record) => record.containers?.includes(uid) && !movesOut(record)),
    typeOf: async (record) =>
      observer.typeOf(record, imported.get(record.uid)?.view.connection ?? (await routes.to(record.provider).result)),
    relocationOf: async ({ uid, provider }) =>
      imported.has(uid) ? undefined : (await routes.to(provider).result).moved,
  };
}
