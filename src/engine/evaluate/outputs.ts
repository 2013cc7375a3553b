import type { Entries } from "../../model/declaration.ts";
import { diff } from "../../model/diff.ts";
import { relativeTo } from "../../model/path.ts";
import type { Shown, ShownChange } from "../../model/plan.ts";
import type { Marked } from "../../model/provider.ts";
import { show } from "../../model/show.ts";
import { OUTPUTS_UID } from "../../model/state.ts";
import { type Attributes, attribute, isKnown, mapAttributes } from "../../model/value.ts";
import { showAll } from "../plan/steps.ts";
import type { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { besides, withEchoes } from "../runtime/secrecy.ts";
import { assemble, type Evaluated, Trace } from "./expressions.ts";
import type { Pass } from "./pass.ts";

export function storedOutputs({ ledger }: Run): Marked<Attributes> {
  return { value: ledger.outputs?.values ?? {}, secretPaths: ledger.outputs?.secretPaths ?? [] };
}

/** An output that cannot be had keeps its stored value. So does an unknown one, unless this is a `forecast`. */
export async function evaluateOutputs(
  run: Run,
  pass: Pass,
  entries: Entries,
  options: { forecast: boolean; failed(blocked: Blocked): void },
): Promise<Marked<Attributes>> {
  const stored = storedOutputs(run);
  const kept = (name: string): Evaluated => ({
    value: attribute(stored.value, name),
    secretPaths: relativeTo(stored.secretPaths, [name]),
  });
  const { value, secretPaths } = await run.tasks.start("the stack's outputs", (task) =>
    assemble(entries, async (name, expression) => {
      try {
        const evaluated = await pass.evaluate(expression, task, new Trace());
        return options.forecast || isKnown(evaluated.value) ? evaluated : kept(name);
      } catch (error) {
        options.failed(run.blame({}, error));
        return kept(name);
      }
    }),
  ).result;
  // What providers echo was marked as it was read, so the rest is the program's.
  return { value, secretPaths: withEchoes(run.secrets, value, secretPaths, { value, secretPaths }) };
}

export function outputChanges(run: Run, next: Marked<Attributes>): ShownChange[] {
  const stored = storedOutputs(run);
  return showAll(run, diff(stored.value, next.value), [...stored.secretPaths, ...next.secretPaths], [stored, next]);
}

export function saveOutputs({ ledger }: Run, { value, secretPaths }: Marked<Attributes>): Promise<void> {
  if (Object.keys(value).length === 0) return ledger.write({ remove: [OUTPUTS_UID] });
  return ledger.write({ put: [{ kind: "outputs", uid: OUTPUTS_UID, values: value, secretPaths }] });
}

export function showOutputs({ secrets }: Run, { value, secretPaths }: Marked<Attributes>): Record<string, Shown> {
  const echoes = besides(secrets, { value, secretPaths });
  return mapAttributes(value, (item, name) => show(item, relativeTo(secretPaths, [name]), echoes, name));
}
