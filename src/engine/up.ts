import type { Address } from "../model/address.ts";
import type { Program } from "../model/declaration.ts";
import { forgetIdleProviders } from "../model/records.ts";
import type { Attributes, Value } from "../model/value.ts";
import type { Proposal, Totals } from "./command.ts";
import { withoutEphemerals } from "./evaluate/ephemeral.ts";
import { evaluateOutputs, saveOutputs, storedOutputs } from "./evaluate/outputs.ts";
import { saveObservations } from "./execute/bookkeeping.ts";
import { Effects } from "./execute/effects.ts";
import { Executor } from "./execute/executor.ts";
import { Outcomes } from "./execute/outcomes.ts";
import { recheckAndRepair } from "./execute/recheck.ts";
import { Approval } from "./gate/approval.ts";
import { raiseGuards } from "./gate/guards.ts";
import { Strangers } from "./identity/strangers.ts";
import { pinnedSettings, settingsOf } from "./observe/relocation.ts";
import { CreateOrder } from "./plan/create-order.ts";
import { OrderReview } from "./plan/order-review.ts";
import { Planner } from "./plan/planner.ts";
import { condemned, type Schedule } from "./plan/schedule.ts";
import { scheduleUp } from "./plan/schedule-up.ts";
import { Selection } from "./plan/selection.ts";
import { describeUp } from "./plan/steps.ts";
import type { PlanBasis } from "./request.ts";
import { Blocked } from "./runtime/blocked.ts";
import type { Run } from "./runtime/context.ts";

export async function proposeUp(run: Run): Promise<Proposal> {
  const program = await run.evaluateProgram();
  const selection = new Selection(run);
  const planner = new Planner(run, selection);
  await planner.planAll(program);
  selection.check();

  const schedule = await scheduleUp(run, planner, selection);
  const basis = basisOf(run, planner, schedule);
  const { inspection } = planner;
  const creates = new CreateOrder(run, schedule, inspection.matcher);
  const strangers = new Strangers(run, creates, inspection.observer);
  await strangers.review(schedule);
  const steps = describeUp(run, planner, schedule, new OrderReview(run, schedule, creates));

  const failed = (blocked: Blocked): void => {
    if (selection.answersFor(blocked)) run.fail(blocked);
  };
  const forecast = await evaluateOutputs(run, planner.pass, program.outputs, { forecast: true, failed });
  // The forecast takes every planned change for granted, also those that the targets leave out.
  const outputs = selection.narrowed ? storedOutputs(run) : forecast;
  reportStrayFaults(run, program);

  const carryOut = async (): Promise<Totals> => {
    const outcomes = new Outcomes(run, steps);
    await saveObservations(run, inspection, ({ uid }) => {
      const owner = run.claims.ownerOf(uid);
      return owner ? !schedule.holds.has(owner) : schedule.orphans.get(uid)?.kind !== "held";
    });
    await raiseGuards(run, run.catalog.resources.values());
    for (const step of steps) if (step.action === "forget" && step.gone) outcomes.forgot(step);
    const approval = new Approval(run, condemned(schedule));
    const effects = new Effects(run, selection, outcomes);
    const executor = new Executor({
      run,
      inspection,
      schedule,
      creates,
      strangers,
      approval,
      selection,
      outcomes,
      effects,
    });
    await executor.execute(program.declarations);
    const { pass } = await recheckAndRepair(executor, program.declarations);
    await saveOutputs(run, await evaluateOutputs(run, pass, program.outputs, { forecast: false, failed }));
    await Promise.all([run.ledger.write(forgetIdleProviders(run.ledger)), selection.narrowed || dropStaleMemos(run)]);
    reportStrayFaults(run, program);
    return outcomes.totals;
  };
  return { steps, outputs, basis, notice: emptyProgramNotice(run, schedule), carryOut };
}

/** An empty file, or a main function that nothing calls, looks just like a wish to delete everything. */
function emptyProgramNotice({ catalog }: Run, { orphans }: Schedule): string | undefined {
  const declaresNothing = catalog.resources.size === 0 && catalog.closedScopes().length === 0;
  const kinds = new Set([...orphans.values()].map(({ kind }) => kind));
  if (!declaresNothing || !kinds.has("delete")) return undefined;
  const what = kinds.has("held") ? "all that it does not hold" : "everything in the stack";
  return `The program declares no resources, so this plan removes ${what}. If that is not meant, check that it is the right program, and that its code is called.`;
}

function basisOf({ catalog }: Run, planner: Planner, { planned }: Schedule): PlanBasis {
  const inputs = new Map<Address, Attributes>();
  const providerVersions = new Map<Address, string>();
  const providerIdentities = new Map<Address, string>();
  const providerLocations = new Map<Address, Attributes>();
  const memos = new Map<Address, Value>(catalog.pins);
  for (const [{ address }, { plan, resolved }] of planned) {
    inputs.set(address, plan?.inputs ?? withoutEphemerals(resolved.inputs).value);
  }
  for (const [{ address }, { value }] of planner.pass.providers.started) {
    const version = value?.connection?.provider.version;
    if (version !== undefined) providerVersions.set(address, version);
    const identity = value?.connection?.identity;
    if (identity !== undefined) providerIdentities.set(address, identity);
    else if (value) providerLocations.set(address, pinnedSettings(settingsOf(value)));
  }
  for (const [node, { expansion }] of catalog.expansions) {
    if (node.kind === "scope" && expansion.memo !== undefined) memos.set(node.address, expansion.memo);
  }
  for (const [{ address, pinned }, answer] of catalog.answers)
    if (pinned) memos.set(address, answer as unknown as Value);
  const guards = new Map<Address, string>();
  for (const resource of catalog.resources.values()) {
    const set = (["protect", "retainOnDelete"] as const).filter((option) => resource[option]);
    if (set.length > 0) guards.set(resource.address, set.join(" and "));
  }
  return { inputs, providerVersions, providerIdentities, providerLocations, memos, guards };
}

function reportStrayFaults(run: Run, { strayFaults }: Program): void {
  if (strayFaults.length > 0) run.fail(new Blocked("error", undefined, strayFaults));
}

function dropStaleMemos({ catalog, ledger }: Run): Promise<void> {
  const stale = [...ledger.memos.values()].filter(
    (memo) => !memo.lasting && !catalog.groups.has(memo.address) && !catalog.closedScopeOver(memo),
  );
  return ledger.write({ remove: stale.map((memo) => memo.uid) });
}
