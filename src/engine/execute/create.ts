import type { ResourceDeclaration } from "../../model/declaration.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { CannotTellError } from "../../model/errors.ts";
import type { FormulaContext } from "../../model/formula.ts";
import type { LiveObject, TypePlan } from "../../model/provider.ts";
import { transition } from "../../model/records.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { type Call, inDoubt, made, sayAdopted, search } from "../observe/recovery.ts";
import { INTERRUPTED } from "../runtime/blocked.ts";
import { isDenial, isLostReply } from "./failures.ts";
import { send } from "./operations.ts";

/** How long a new permission or service may take to reach the API that needs it. */
const SPREAD_TIME = 3 * 60_000;

export interface Created {
  /** As `unready`, written or on its way to the store. */
  readonly record: ResourceRecord;
  /** The error of a create that got no answer, and whose object was found afterwards. */
  readonly lostReply?: unknown;
}

/** `afterChange`: this run has changed something that it depends on. */
export async function create(
  call: Call,
  intent: ResourceRecord,
  plan: TypePlan,
  afterChange: boolean,
): Promise<Created> {
  const { run, attempt, type } = call;
  const began = run.clock.now();
  let saved = false;
  const context = attempt.context({
    token: intent.uid,
    noted: intent.object.private,
    followsChange: () => afterChange && run.clock.now() - began < SPREAD_TIME,
    checkpoint: (object: LiveObject, options?: { tainted?: boolean }) => {
      saved = true;
      return run.ledger.write({ put: [made(run, intent, object, options?.tainted)] });
    },
  });
  const recoverable = intent.options.repeatable === true && !type.find;
  const reply = await send(
    call,
    () => intent,
    recoverable,
    () => type.create(plan, context),
  );
  if ("value" in reply) return { record: made(run, intent, reply.value) };
  const { error, sent } = reply;
  if (saved) throw error;

  if (sent && type.find) {
    // The intent stays open, and the next run looks.
    if (error === INTERRUPTED) throw error;
    const record = await searchAfterFailure(call, intent, error);
    if (record) {
      sayAdopted(run, record);
      if (isLostReply(error)) return { record, lostReply: error };
      await run.ledger.write({ put: [record] });
      throw error;
    }
  } else if (sent && isLostReply(error) && !intent.options.repeatable) {
    throw inDoubt(run, intent, noAnswer(error));
  }
  await run.ledger.forget([intent], "gone");
  throw error;
}

/** Runs a declaration's set-up on the object that its create made, which is stored as half made meanwhile. */
export async function setUp(
  { run, attempt }: Call,
  declaration: ResourceDeclaration,
  made: ResourceRecord,
  formulas: FormulaContext,
): Promise<ResourceRecord> {
  if (!declaration.setUp) return made;
  await run.ledger.write({ put: [made] });
  if (run.stopped) throw INTERRUPTED;
  await declaration.setUp(made.object, formulas, attempt.context({}));
  attempt.renew();
  return transition(made, "changed");
}

/** If this cannot be asked either, it throws the create's error, and the intent stays open for the next run. */
async function searchAfterFailure(
  call: Call,
  intent: ResourceRecord,
  failure: unknown,
): Promise<ResourceRecord | undefined> {
  const { run, attempt } = call;
  attempt.progress("waiting", `looking for what it may have made: ${messageOf(failure)}`);
  const lost = isLostReply(failure);
  const refused = !lost && (failure instanceof SettleError || isDenial(failure));
  // A `SettleError` is the server's clear answer, so there is no new object whose reads could lag.
  const until = run.clock.now() + (failure instanceof SettleError ? 0 : (intent.options.readLag ?? 0));
  try {
    return await search(call, intent, until, !lost);
  } catch (error) {
    // A caller that was denied made nothing. If it may not look either, no later run could clear the record.
    if (refused && (isDenial(error) || (failure instanceof SettleError && isDenial(failure)))) return undefined;
    const doubt = error instanceof CannotTellError ? error : undefined;
    if (!lost && doubt && doubt.importId === undefined) return undefined;
    // That its name was free proves nothing once the create has been refused: somebody may have taken it meanwhile.
    if (!lost && intent.object.private !== undefined) {
      await run.ledger.write({ put: [{ ...intent, object: { ...intent.object, private: undefined } }] });
    }
    if (!doubt) throw failure;
    throw inDoubt(run, intent, lost ? noAnswer(failure) : `Its create failed: ${messageOf(failure)}.`, doubt);
  }
}

function noAnswer(error: unknown): string {
  return `Its create got no answer: ${messageOf(error)}.`;
}
