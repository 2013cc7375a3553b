import type { PlanStep } from "../model/plan.ts";
import { forgetIdleProviders } from "../model/records.ts";
import type { ResourceRecord } from "../model/state.ts";
import { NO_BASIS, type Proposal, type Totals } from "./command.ts";
import { evaluateOutputs, saveOutputs, storedOutputs } from "./evaluate/outputs.ts";
import { saveObservations } from "./execute/bookkeeping.ts";
import { Survey } from "./observe/survey.ts";
import { notTargeted } from "./plan/holds.ts";
import { orphanByObservation } from "./plan/schedule.ts";
import { Selection } from "./plan/selection.ts";
import { countOf, recordStep, showAll, storedStep, tally } from "./plan/steps.ts";
import type { Run } from "./runtime/context.ts";
import { inputsOf, secretPathsOf } from "./runtime/secrecy.ts";

/** Makes state say what is there. Nothing outside is changed. */
export async function proposeRefresh(run: Run): Promise<Proposal> {
  const survey = new Survey(run);
  await survey.observeAll();
  const selection = new Selection(run);
  const wanted = ({ address }: ResourceRecord): boolean => selection.includes(address);
  const steps = [...run.ledger.resources.values()].map((record) => refreshStep(run, survey, record, wanted(record)));

  const entries = selection.narrowed ? undefined : survey.program?.outputs;
  const stored = storedOutputs(run);
  // Outputs that only an edit of the program added or removed are for `up` to publish.
  const fresh = await evaluateOutputs(
    run,
    survey.pass,
    entries?.filter(([name, { kind }]) => kind !== "literal" && Object.hasOwn(stored.value, name)) ?? [],
    {
      forecast: false,
      failed: (blocked) => survey.tolerate(blocked),
    },
  );
  const outputs = {
    value: { ...stored.value, ...fresh.value },
    ...((stored.about ?? fresh.about) && { about: { ...stored.about, ...fresh.about } }),
    secretPaths: [
      ...stored.secretPaths.filter(([name]) => !Object.hasOwn(fresh.value, name ?? "")),
      ...fresh.secretPaths,
    ],
  };

  const carryOut = async (): Promise<Totals> => {
    await saveObservations(run, survey, wanted);
    await Promise.all([saveOutputs(run, outputs), run.ledger.write(forgetIdleProviders(run.ledger))]);
    return { counts: tally(steps.map(countOf)), forgotten: steps.filter(({ action }) => action === "forget").length };
  };
  return { steps, outputs, basis: NO_BASIS, carryOut };
}

function refreshStep(run: Run, { observer }: Survey, record: ResourceRecord, wanted: boolean): PlanStep {
  const observed = observer.observations.of(record.uid).value;
  const takenAlong = observed?.gone && observed.takenAlong;
  const orphan =
    wanted || takenAlong
      ? orphanByObservation(observer, record.uid)
      : { kind: "held" as const, blocked: notTargeted(record.address) };
  if (orphan?.kind === "held") run.fail(orphan.blocked);
  if (orphan) return recordStep(run, undefined, record, orphan);
  const presence = observed?.gone ? undefined : observed?.presence;
  if (presence && presence.status !== "ready") {
    const summary = `${presence.status === "failed" ? "Failing" : "Not ready"}: ${presence.detail ?? "no reason given"}`;
    run.reporter.warn({ code: "unhealthy", summary, address: record.address });
  }
  if (record.status === "creating")
    return { ...storedStep(run, record, "update"), reason: "found what an interrupted create made" };
  if (!observed || !presence?.drift?.length) return storedStep(run, record, "same");
  const secretPaths = [...secretPathsOf(record), ...secretPathsOf(observed.record)];
  return { ...storedStep(run, record, "update"), drift: showAll(run, presence.drift, secretPaths, [inputsOf(record)]) };
}
