import { type Counts, NO_COUNTS, type Plan } from "../model/plan.ts";
import type { Proposal } from "./command.ts";
import { proposeDestroy } from "./destroy.ts";
import { outputChanges, showOutputs, storedOutputs } from "./evaluate/outputs.ts";
import { proposeImport } from "./import.ts";
import { countOf, tally } from "./plan/steps.ts";
import { proposeRefresh } from "./refresh.ts";
import type { RunRequest, RunResult } from "./request.ts";
import { INTERRUPTED } from "./runtime/blocked.ts";
import { Run } from "./runtime/context.ts";
import { proposeUp } from "./up.ts";

/** Observes, plans, asks for approval and executes. */
export async function run(request: RunRequest): Promise<RunResult> {
  const { command } = request;
  const context = new Run(request);
  const { reporter } = context;
  let proposal: Proposal | undefined;
  let plan: Plan | undefined;
  let counts: Counts = NO_COUNTS;
  let forgotten = 0;
  let declined = false;
  try {
    proposal = await propose(context, request);
    if (context.stopped) throw INTERRUPTED;
    plan = planOf(context, proposal);
    reporter.emit({ type: "plan", ...plan });
    if (command === "preview") counts = plan.counts;
    else if (reporter.hasErrors) counts = { ...NO_COUNTS, failed: plan.counts.failed };
    else {
      declined = !(await request.approve(plan, proposal.basis));
      if (context.stopped) throw INTERRUPTED;
      if (!declined) ({ counts, forgotten } = await proposal.carryOut());
    }
  } catch (error) {
    context.fail(context.blame({}, error));
  } finally {
    await context.close();
  }

  const outcome = declined && reporter.outcome !== "interrupted" ? "declined" : reporter.outcome;
  const values = command === "preview" && proposal ? proposal.outputs : storedOutputs(context);
  const { diagnostics } = reporter;
  return {
    ok: outcome === "done",
    outcome,
    counts,
    ...(forgotten > 0 && { forgotten }),
    outputs: showOutputs(context, values),
    values,
    diagnostics,
    plan,
    basis: proposal?.basis,
  };
}

function propose(context: Run, { command, options }: RunRequest): Promise<Proposal> {
  if (options.adopt) return proposeImport(context, options.adopt.address, options.adopt.id);
  const proposers = { up: proposeUp, refresh: proposeRefresh, destroy: proposeDestroy };
  return proposers[command === "preview" ? (options.previewOf ?? "up") : command](context);
}

function planOf(context: Run, { steps, outputs: next, notice }: Proposal): Plan {
  const outputs = outputChanges(context, next);
  const idle = new Set(["same", "read", "run", "held"]);
  const pending =
    outputs.length > 0 ||
    steps.some((step) => !idle.has(step.action) || step.movedFrom || (step.importId ?? step.adopted) !== undefined);
  return { steps, counts: tally(steps.map(countOf)), outputs, pending, ...(notice && { notice }) };
}
