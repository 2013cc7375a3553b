import type { Address } from "../../model/address.ts";
import type { Expression } from "../../model/declaration.ts";
import type { Change } from "../../model/diff.ts";
import { overlaps, type Path, valueAt } from "../../model/path.ts";
import type { ShownChange } from "../../model/plan.ts";
import { attribute, equal, isKnown } from "../../model/value.ts";
import { expressionAt, Trace } from "../evaluate/expressions.ts";
import type { Pass } from "../evaluate/pass.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";
import type { Decision } from "./decide.ts";
import { namesOf } from "./shown-edges.ts";

/* Why each attribute of a plan's step changes. */

export type Cause = Pick<ShownChange, "from" | "cause">;

/**
 * By change: what the very part of the input depends on. In `tags: { a: x.id, b: y.id }`, `tags.a` comes from `x` alone.
 * A change that is left out has the trace of its whole input.
 */
export async function traceChanges(
  { declaration, inputs }: Resolved,
  changes: readonly Change[],
  pass: Pass,
  task: Task,
): Promise<Map<Change, Trace>> {
  const traces = new Map<Change, Trace>();
  for (const change of changes) {
    const isMixed = change.path.length > 1 && inputs.traces.get(String(change.path[0]))?.changing.size;
    const part = isMixed ? expressionAt(declaration.inputs, change.path) : undefined;
    if (!part) continue;
    const trace = new Trace();
    await pass.evaluate(narrowed(part.expression, change.path.slice(part.path.length)), task, trace);
    traces.set(change, trace);
  }
  return traces;
}

/** An index is not followed, since a type may sort a list. */
function narrowed(of: Expression, path: Path): Expression {
  const end = path.findIndex((step) => typeof step === "number");
  const names = end < 0 ? path : path.slice(0, end);
  if (of.kind !== "formula" || names.length === 0) return of;
  return { kind: "property", of, path: names, fallback: { kind: "absent" }, site: of.site };
}

export function causeOf(run: Run, resolved: Resolved, decision: Decision, change: Change, trace?: Trace): Cause {
  const from = sourcesOf(run, resolved, change, trace);
  if (from.length > 0) return { from };
  const { prior, plan, action } = decision;
  if (!prior || !plan || !isKnown(change.after)) return {};
  const stored = run.ledger.resources.get(prior.record.uid);
  if (stored?.status !== "ready" || stored.options.inputsInferred) return {};

  const drift = prior.presence?.drift?.find(({ path }) => overlaps(path, change.path));
  if (drift) {
    const restores = equal(
      valueAt(drift.before, change.path.slice(drift.path.length)),
      valueAt(change.after, drift.path.slice(change.path.length)),
    );
    return restores ? { cause: "drift" } : {};
  }
  // Only a type with a schema of its own sets what the program leaves out. Any edit at all could be behind that.
  const isLeftOut = attribute(plan.inputs, String(change.path[0])) === undefined;
  return action === "update" && isLeftOut && equal(stored.object.inputs, plan.inputs) && !prior.presence?.drift?.length
    ? { cause: "provider" }
    : {};
}

function sourcesOf(
  run: Run,
  { declaration, inputs }: Resolved,
  { path, after }: Change,
  own: Trace | undefined,
): Address[] {
  if (expressionAt(declaration.inputs, path)?.expression.kind === "literal") return [];
  const trace = own ?? inputs.traces.get(String(path[0]));
  // A value can also be unknown only because the code that makes it has to wait.
  return trace ? namesOf(run, trace, trace.sources.size > 0 || isKnown(after) ? "sources" : "changing") : [];
}
