import type { PlanStep, Shown } from "../../model/plan.ts";
import type { Marked } from "../../model/provider.ts";
import { show } from "../../model/show.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Run } from "../runtime/context.ts";
import { besides, inputsOf, readRecord } from "../runtime/secrecy.ts";
import { type Planned, readingOf } from "./planner.ts";

/* The whole objects of a plan's steps, with every secret masked. */

type ShownObject = NonNullable<PlanStep["object"]>;

export function storedObject(run: Run, record: ResourceRecord): ShownObject {
  const before = shown(run, readRecord(run.secrets, record), inputsOf(record));
  return { package: run.ledger.providers.get(record.provider)?.package ?? "", before };
}

export function plannedObject(run: Run, planned: Planned): ShownObject {
  const { resolved, prior, plan, action } = planned;
  const { declaration, inputs } = resolved;
  const before = prior && storedObject(run, prior.record).before;
  const reading = readingOf(run, resolved, planned);
  // With no plan from its type, nothing says which inputs are sensitive.
  const suspects =
    plan || action === "same" ? [] : Object.keys(inputs.value).filter((name) => declaration.traits.mayBeSecret?.(name));
  const after = { value: reading.value, secretPaths: [...reading.secretPaths, ...suspects.map((name) => [name])] };
  return { package: declaration.provider.package.name, before, after: shown(run, after, inputs) };
}

function shown({ secrets }: Run, { value, secretPaths }: Marked, written: Marked): Shown {
  return show(value, secretPaths, besides(secrets, written));
}
