import type { Entries } from "../../model/declaration.ts";
import { diff } from "../../model/diff.ts";
import type { Evaluated } from "../../model/formula.ts";
import { PathSet } from "../../model/path-set.ts";
import type { Shown, ShownChange } from "../../model/plan.ts";
import type { Marked } from "../../model/provider.ts";
import { show } from "../../model/show.ts";
import { OUTPUTS_UID } from "../../model/state.ts";
import { type Attributes, attribute, isKnown, mapAttributes } from "../../model/value.ts";
import { showAll } from "../plan/steps.ts";
import type { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { besides, withEchoes } from "../runtime/secrecy.ts";
import { ephemeralWouldBeKept } from "./ephemeral.ts";
import { type Assembled, assemble, Trace } from "./expressions.ts";
import type { Pass } from "./pass.ts";

export function storedOutputs({ ledger }: Run): Assembled {
  const { values = {}, secretPaths = [], about } = ledger.outputs ?? {};
  return { value: values, secretPaths, ...(about && { about }) };
}

/** An output that cannot be had keeps its stored value. So does an unknown one, unless this is a `forecast`. */
export async function evaluateOutputs(
  run: Run,
  pass: Pass,
  entries: Entries,
  options: { forecast: boolean; failed(blocked: Blocked): void },
): Promise<Assembled> {
  const stored = storedOutputs(run);
  const storedSecrets = new PathSet(stored.secretPaths);
  const kept = (name: string): Evaluated => ({
    value: attribute(stored.value, name),
    secretPaths: storedSecrets.relativeTo([name]),
    about: stored.about && attribute(stored.about, name),
  });
  const { value, secretPaths, about } = await run.tasks.start("the stack's outputs", (task) =>
    assemble(entries, async (name, expression) => {
      try {
        const trace = new Trace();
        const evaluated = await pass.evaluate(expression, task, trace);
        if (trace.ephemeral) throw ephemeralWouldBeKept(`The output "${name}"`);
        return options.forecast || isKnown(evaluated.value) ? evaluated : kept(name);
      } catch (error) {
        options.failed(run.blame({}, error));
        return kept(name);
      }
    }),
  ).result;
  // What providers echo was marked as it was read, so the rest is the program's.
  const echoes = withEchoes(run.secrets, value, secretPaths, { value, secretPaths });
  return { value, secretPaths: echoes, ...(about && { about }) };
}

export function outputChanges(run: Run, next: Marked<Attributes>): ShownChange[] {
  const stored = storedOutputs(run);
  return showAll(run, diff(stored.value, next.value), [...stored.secretPaths, ...next.secretPaths], [stored, next]);
}

export function saveOutputs({ ledger }: Run, { value, secretPaths, about }: Assembled): Promise<void> {
  if (Object.keys(value).length === 0) return ledger.write({ remove: [OUTPUTS_UID] });
  return ledger.write({ put: [{ kind: "outputs", uid: OUTPUTS_UID, values: value, secretPaths, about }] });
}

export function showOutputs({ secrets }: Run, { value, secretPaths }: Marked<Attributes>): Record<string, Shown> {
  const echoes = besides(secrets, { value, secretPaths });
  const secret = new PathSet(secretPaths);
  return mapAttributes(value, (item, name) => show(item, secret.relativeTo([name]), echoes, name));
}
