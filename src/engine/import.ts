import type { Address } from "../model/address.ts";
import { SettleError } from "../model/diagnostic.ts";
import type { PlanStep } from "../model/plan.ts";
import type { ResourceRecord } from "../model/state.ts";
import { NO_BASIS, type Proposal } from "./command.ts";
import { storedOutputs } from "./evaluate/outputs.ts";
import { bindProvider, describe } from "./execute/bookkeeping.ts";
import { Adopter } from "./observe/adopt.ts";
import { Survey } from "./observe/survey.ts";
import { leavesContainers } from "./plan/decide.ts";
import { Planner } from "./plan/planner.ts";
import { Selection } from "./plan/selection.ts";
import { decisionStep, storedStep, tally } from "./plan/steps.ts";
import type { Run } from "./runtime/context.ts";

interface Adoption {
  readonly step: PlanStep;
  record(): Promise<ResourceRecord>;
}

/** Adopts one object into state, and does nothing else. The step shows what the next `up` would do to it. */
export async function proposeImport(run: Run, address: Address, id: string): Promise<Proposal> {
  const open = run.ledger.at(address);
  const { step, record } = await run.on({ address }, () =>
    open?.status === "creating" ? settleDoubt(run, open, id) : adoptDeclared(run, address),
  );
  return {
    steps: [{ ...step, importId: run.secrets.mask(id) }],
    outputs: storedOutputs(run),
    basis: NO_BASIS,
    async carryOut() {
      await run.ledger.write({ put: [await record()] });
      return { counts: tally(["same"]), forgotten: 0 };
    },
  };
}

/** The intent says how the object was made, whatever the program has come to say since. */
async function settleDoubt(run: Run, intent: ResourceRecord, id: string): Promise<Adoption> {
  const survey = new Survey(run);
  await survey.readProgram();
  const type = await survey.observer.typeOf(intent, await survey.routes.to(intent.provider).result);
  const { record } = await new Adopter(run, survey.observer).adopt(type, intent, id);
  return { step: storedStep(run, record, "same"), record: async () => record };
}

async function adoptDeclared(run: Run, address: Address): Promise<Adoption> {
  const program = await run.evaluateProgram();
  const planner = new Planner(run, new Selection(run));
  await planner.planAll(program);
  const declaration = run.catalog.resources.get(address);
  const planned = declaration && (await planner.plans.of(declaration).result);
  const prior = planned?.prior;
  if (!planned || !prior) {
    throw new SettleError({
      code: "cannot-import-yet",
      summary: planned
        ? "Its provider's config depends on something that does not exist yet"
        : "Its scope does not declare it, or cannot be expanded yet",
      next: { text: "Give the resource the `import` option instead, and run `settle up`." },
    });
  }
  const { resolved } = planned;
  return {
    step: decisionStep(run, resolved, planned),
    record: async () => ({
      ...prior.record,
      ...describe(run, resolved, await bindProvider(run, planner.inspection.routes, resolved.view)),
      ...(leavesContainers(resolved, planned) && { containers: undefined }),
    }),
  };
}
