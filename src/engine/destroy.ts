import type { Counts } from "../model/plan.ts";
import type { ResourceRecord } from "../model/state.ts";
import { NO_BASIS, type Proposal } from "./command.ts";
import { saveOutputs, storedOutputs } from "./evaluate/outputs.ts";
import { Approval } from "./execute/approval.ts";
import { dropUnusedProviders, saveObservations } from "./execute/bookkeeping.ts";
import { Outcomes } from "./execute/outcomes.ts";
import { Removals } from "./execute/removals.ts";
import { Survey } from "./observe/survey.ts";
import { notTargeted, spreadHolds } from "./plan/holds.ts";
import { checkSchedule } from "./plan/refusals.ts";
import { condemned, emptySchedule, orphanByObservation } from "./plan/schedule.ts";
import { Selection } from "./plan/selection.ts";
import { recordStep } from "./plan/steps.ts";
import type { Run } from "./runtime/context.ts";
import { StoredEdges } from "./runtime/stored-edges.ts";
import { drain } from "./runtime/tasks.ts";

const NO_OUTPUTS = { value: {}, secretPaths: [] };

export async function proposeDestroy(run: Run): Promise<Proposal> {
  const { ledger, claims } = run;
  const survey = new Survey(run);
  await survey.observeAll();
  const { observer, routes } = survey;
  const selection = new Selection(run);
  for (const declaration of run.catalog.resources.values()) claims.release(declaration);

  const schedule = emptySchedule();
  const { orphans } = schedule;
  const records = [...ledger.resources.values()];
  const wanted = ({ address }: ResourceRecord): boolean => selection.includes(address);
  for (const record of records) {
    const observed = orphanByObservation(observer, record.uid);
    const left = !wanted(record) && observed?.kind !== "gone";
    orphans.set(
      record.uid,
      left ? { kind: "held", blocked: notTargeted(record.address) } : (observed ?? { kind: "delete" }),
    );
  }
  spreadHolds(run, schedule, new StoredEdges(records), selection);
  for (const orphan of orphans.values()) if (orphan.kind === "held") run.fail(orphan.blocked);
  await checkSchedule(run, schedule, routes, observer);
  const steps = records
    .flatMap((record) => recordStep(run, record, orphans.get(record.uid) ?? { kind: "delete" }))
    .reverse();

  const carryOut = async (): Promise<Counts> => {
    const outcomes = new Outcomes(run, steps);
    await saveObservations(run, survey, ({ uid }) => orphans.get(uid)?.kind !== "held");
    for (const step of steps) if (step.gone) outcomes.forgot(step);
    const going = condemned(schedule);
    const removals = new Removals({
      run,
      schedule,
      observer,
      outcomes,
      approval: new Approval(run, going),
      route: (record, task) => task.need(routes.to(record.provider)),
    });
    // Users tend to be younger than what they use.
    for (const uid of [...going].reverse()) removals.tasks.queue(uid);
    await drain(removals.tasks);
    removals.close();
    if (ledger.resources.size === 0) {
      await Promise.all([
        saveOutputs(run, NO_OUTPUTS),
        ledger.write({ remove: [...ledger.memos.values()].map((memo) => memo.uid) }),
      ]);
    }
    await dropUnusedProviders(run);
    return outcomes.counts;
  };
  const whole = [...orphans.values()].every((orphan) => orphan.kind !== "held");
  return { steps, outputs: whole ? NO_OUTPUTS : storedOutputs(run), basis: NO_BASIS, carryOut };
}
