import { forgetIdleProviders } from "../model/records.ts";
import type { ResourceRecord } from "../model/state.ts";
import { NO_BASIS, type Proposal, type Totals } from "./command.ts";
import { saveOutputs, storedOutputs } from "./evaluate/outputs.ts";
import { saveObservations } from "./execute/bookkeeping.ts";
import { Outcomes } from "./execute/outcomes.ts";
import { Removals } from "./execute/removals.ts";
import { Approval } from "./gate/approval.ts";
import { reviewPlan } from "./gate/review.ts";
import { Survey } from "./observe/survey.ts";
import { CreateOrder } from "./plan/create-order.ts";
import { notTargeted, spreadHolds } from "./plan/holds.ts";
import { OrderReview } from "./plan/order-review.ts";
import { condemned, emptySchedule, orphanByObservation } from "./plan/schedule.ts";
import { Selection } from "./plan/selection.ts";
import { recordStep } from "./plan/steps.ts";
import type { Run } from "./runtime/context.ts";
import { drain } from "./runtime/tasks.ts";

const NO_OUTPUTS = { value: {}, secretPaths: [] };

export async function proposeDestroy(run: Run): Promise<Proposal> {
  const { ledger, claims } = run;
  const survey = new Survey(run);
  await survey.observeAll();
  const { observer, routes } = survey;
  const selection = new Selection(run);
  await survey.claimByName(
    (resource) => resource.protect || resource.retainOnDelete || selection.excludes(resource.address),
  );

  const schedule = emptySchedule(run, "destroy", observer);
  const { orphans } = schedule;
  const records = [...ledger.resources.values()];
  const wanted = ({ uid, address }: ResourceRecord): boolean => {
    // The program may have moved it to an address that state does not know yet.
    const addresses = [address, claims.ownerOf(uid)?.address ?? address];
    return addresses.some((each) => selection.targets(each)) && !addresses.some((each) => selection.excludes(each));
  };
  for (const record of records) {
    const observed = orphanByObservation(observer, record.uid);
    const left = !wanted(record) && observed?.kind !== "gone";
    orphans.set(
      record.uid,
      left ? { kind: "held", blocked: notTargeted(record.address) } : (observed ?? { kind: "delete" }),
    );
  }
  spreadHolds(run, schedule, selection);
  for (const orphan of orphans.values()) if (orphan.kind === "held") run.fail(orphan.blocked);
  await reviewPlan(run, schedule, survey);
  const creates = new CreateOrder(run, schedule, undefined);
  const order = new OrderReview(run, schedule, creates);
  const steps = records
    .map((record) => recordStep(run, schedule, record, orphans.get(record.uid) ?? { kind: "delete" }, order))
    .reverse();

  const carryOut = async (): Promise<Totals> => {
    const outcomes = new Outcomes(run, steps);
    await saveObservations(run, survey, ({ uid }) => orphans.get(uid)?.kind !== "held");
    for (const step of steps) if (step.gone) outcomes.forgot(step);
    const going = condemned(schedule);
    const approval = new Approval(run, going);
    const removals = new Removals({
      run,
      schedule,
      creates,
      observer,
      outcomes,
      approval,
      route: (record) => routes.to(record.provider).result,
    });
    // Dependents tend to be younger than what they use.
    for (const uid of [...going].reverse()) removals.deletes.queue(uid);
    await drain(removals.deletes);
    await removals.finish();
    if (ledger.resources.size === 0) {
      await Promise.all([
        saveOutputs(run, NO_OUTPUTS),
        ledger.write({ remove: [...ledger.memos.values()].map((memo) => memo.uid) }),
      ]);
    }
    await ledger.write(forgetIdleProviders(ledger));
    return outcomes.totals;
  };
  const whole = [...orphans.values()].every((orphan) => orphan.kind !== "held");
  return { steps, outputs: whole ? NO_OUTPUTS : storedOutputs(run), basis: NO_BASIS, carryOut };
}
