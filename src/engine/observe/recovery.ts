import type { CannotTellError } from "../../model/errors.ts";
import type { LiveObject, ResourceType } from "../../model/provider.ts";
import { transition } from "../../model/records.ts";
import { shellWord } from "../../model/shell-word.ts";
import { show } from "../../model/show.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Attempt } from "../runtime/attempt.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { secretPathsOf } from "../runtime/secrecy.ts";

const LONGEST_INPUTS = 600;

export interface Call {
  readonly run: Run;
  readonly attempt: Attempt;
  readonly type: ResourceType;
}

/** The record of a create that has made this object. */
export function made({ clock }: Run, intent: ResourceRecord, object: LiveObject, tainted?: boolean): ResourceRecord {
  const lag = intent.options.readLag ?? 0;
  const visibleBy = lag > 0 ? clock.now() + lag : undefined;
  return transition(intent, tainted || intent.options.setsUp ? "halfMade" : "created", { object, visibleBy });
}

/** Looks for what an open create made, until reads can no longer be lagging behind it. */
export async function search(
  { run, attempt, type }: Call,
  intent: ResourceRecord,
  until: number,
  failed = false,
): Promise<ResourceRecord | undefined> {
  let tainted: boolean | undefined;
  const context = attempt.context({
    token: intent.uid,
    noted: intent.object.private,
    failed,
    checkpoint: async (_: LiveObject, options?: { tainted?: boolean }) => {
      tainted = options?.tainted;
    },
  });
  while (type.find) {
    const remaining = until - run.clock.now();
    const found = await attempt.readPatiently(async () => type.find?.(intent.object.inputs, context));
    if (found) return made(run, intent, found, tainted);
    if (remaining <= 0) break;
    await attempt.pause(remaining);
  }
  return undefined;
}

export function sayAdopted({ reporter }: Run, { address, object }: ResourceRecord): void {
  reporter.emit({ type: "log", address, message: `Adopted ${object.id}, which its unfinished create had made` });
}

/** `what` happened to its create, and `doubt` is why looking did not settle it. */
export function inDoubt(run: Run, record: ResourceRecord, what: string, doubt?: CannotTellError): Blocked {
  const { address, type, object } = record;
  const why = doubt?.message ?? `Nothing can look for this ${type} without its id`;
  const inputs = JSON.stringify(show(object.inputs, secretPathsOf(record), { mask: (text) => run.secrets.mask(text) }));
  const shortened = inputs.length > LONGEST_INPUTS ? `${inputs.slice(0, LONGEST_INPUTS)}…` : inputs;
  // Masked first, since quoting could split a secret.
  const id = doubt?.importId === undefined ? "ID" : shellWord(run.secrets.mask(doubt.importId));
  return new Blocked("in-doubt", address, [
    {
      severity: "error",
      code: "in-doubt",
      address,
      summary: `${address} is in doubt: it may or may not exist`,
      detail: `${what} ${why}, so it is not created again.\nIts inputs were ${shortened}`,
      next: {
        text: "Look for it. Adopt it if that create made it, or else forget it:",
        commands: [`settle import ${shellWord(address)} ${id}`, `settle state rm ${shellWord(address)}`],
      },
    },
  ]);
}
