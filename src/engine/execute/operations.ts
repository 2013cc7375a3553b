import { causeChain, messageOf, SettleError } from "../../model/diagnostic.ts";
import { InUseError, OutcomeUnknownError, RetryableError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import type { Evidence, LiveObject, Observation, ResourceType, TypePlan } from "../../model/provider.ts";
import type { RecordStatus, ResourceRecord } from "../../model/state.ts";
import { inDoubt, search } from "../observe/observer.ts";
import type { Attempt } from "../runtime/attempt.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { untilGone } from "./waiting.ts";

/*
 * The calls that change things. Each writes its intent, calls, and writes the result, so that the journal is true
 * wherever the run is cut off.
 */

export interface Call {
  readonly run: Run;
  readonly attempt: Attempt;
  readonly type: ResourceType;
}

/** Takes a slot, and returns what `send` returned or threw. Refusals that may pass are retried outside the slot. */
async function send<T>(
  { run, attempt }: Call,
  intent: () => ResourceRecord,
  recoverable: boolean,
  call: () => Promise<T>,
  refused: (error: Error) => Promise<void> = async () => {},
): Promise<{ value: T } | { error: unknown; sent: boolean }> {
  // An intent that would be left in doubt is written only when its call is next, so that the doubt is exact.
  if (recoverable) await run.ledger.declare(intent());
  for (let sent = false; ; sent = true) {
    try {
      const value = await run.changes.use(async () => {
        if (!run.stopped && !sent && !recoverable) await run.ledger.declare(intent());
        if (run.stopped) throw INTERRUPTED;
        attempt.begin();
        attempt.progress("working");
        return call();
      });
      return { value };
    } catch (error) {
      if (error === INTERRUPTED) return { error, sent };
      if (!(error instanceof RetryableError || error instanceof InUseError)) return { error, sent: true };
      await refused(error);
      if (attempt.timedOut) return { error, sent: true };
      attempt.progress("parked", error.message);
      await attempt.pause().catch(() => {});
    }
  }
}

/** Returns the record as `unready`, written or on its way to the store. */
export async function create(call: Call, intent: ResourceRecord, plan: TypePlan): Promise<ResourceRecord> {
  const { run, attempt, type } = call;
  const lag = intent.options.readLag ?? 0;
  const made = (object: LiveObject, status: "unready" | "tainted" = "unready"): ResourceRecord =>
    extend(intent, {
      status,
      object,
      replaces: undefined,
      visibleBy: lag > 0 ? run.clock.now() + lag : undefined,
    });
  let saved = false;
  const context = attempt.context({
    token: intent.uid,
    checkpoint: (object: LiveObject, options?: { tainted?: boolean }) => {
      saved = true;
      return run.ledger.write({ put: [made(object, options?.tainted ? "tainted" : "unready")] });
    },
  });
  const recoverable = intent.options.repeatable === true && !type.find;
  const reply = await send(
    call,
    () => intent,
    recoverable,
    () => type.create(plan, context),
  );
  if ("value" in reply) return made(reply.value);
  const { error, sent } = reply;
  if (saved) throw error;

  if (sent && type.find) {
    // If this cannot be asked either, the intent stays open for the next run.
    attempt.progress("waiting", `looking for what it may have made: ${messageOf(error)}`);
    // A fault that the type can explain is an answer, so there is no lagging read to wait out.
    const until = run.clock.now() + (error instanceof SettleError ? 0 : lag);
    const found = await search(run, attempt, intent, type, until).catch(() => Promise.reject(error));
    if (found && isLostReply(error)) return made(found);
    if (found) {
      await run.ledger.write({ put: [made(found)] });
      throw error;
    }
  } else if (sent && isLostReply(error) && !intent.options.repeatable) {
    throw inDoubt(intent, `Its create got no answer: ${messageOf(error)}.`);
  }
  await forget(run, [intent]);
  throw error;
}

/**
 * Drops records whose objects do not exist. A create that made nothing gives its address back to what it deposed, and
 * a provider that pointed into one remembers the loss, which may be all that can be learnt of its resources.
 */
export function forget({ ledger }: Run, records: readonly ResourceRecord[]): Promise<void> {
  const remove = records.map((record) => record.uid);
  const removed = new Set(remove);
  const restored = records.flatMap(({ replaces, deposed, address }) => {
    const old = replaces === undefined || deposed || removed.has(replaces) ? undefined : ledger.resources.get(replaces);
    return old?.deposed && old.address === address ? [{ ...old, deposed: undefined }] : [];
  });
  const bereft = [...ledger.providers.values()].flatMap((provider) => {
    const lost = provider.hosts.filter((uid) => removed.has(uid));
    return lost.length > 0 ? { ...provider, lostHosts: [...new Set([...(provider.lostHosts ?? []), ...lost])] } : [];
  });
  return ledger.write({ remove, put: [...restored, ...bereft] });
}

/** `intent` is the record as it was, with both its old and its new edges. */
export async function update(call: Call, intent: ResourceRecord, plan: TypePlan): Promise<ResourceRecord> {
  const { run, attempt, type } = call;
  const before = run.ledger.resources.get(intent.uid);
  const context = attempt.context({
    token: intent.uid,
    checkpoint: (object: LiveObject) => run.ledger.write({ put: [{ ...intent, object }] }),
  });
  const reply = await send(
    call,
    () => intent,
    true,
    () => type.update(intent.object, plan, context),
  );
  if ("value" in reply) return { ...intent, status: "unready", object: reply.value };
  if (!reply.sent && before) await run.ledger.write({ put: [before] });
  throw reply.error;
}

export interface Departure {
  accepted(): void;
  containerGone(): boolean;
}

/** Deletes an object and waits until it is gone. The caller then forgets its record. */
export async function remove(call: Call, record: ResourceRecord, departure: Departure): Promise<Evidence> {
  const { run, attempt, type } = call;
  // Another record may take its address meanwhile, and must not be deposed in turn.
  const as = (status: RecordStatus): ResourceRecord =>
    extend(record, { status, deposed: run.ledger.resources.get(record.uid)?.deposed });
  const context = attempt.context({});
  let refusedInUse = false;
  const reply = await send(
    call,
    () => as(record.status === "departing" ? "departing" : "deleting"),
    false,
    async () => {
      if (!departure.containerGone()) await type.delete(record.object, context);
    },
    async (error) => {
      refusedInUse = error instanceof InUseError;
    },
  );

  if ("error" in reply) {
    const { error, sent } = reply;
    const refused = !sent || error instanceof InUseError || (error === INTERRUPTED && refusedInUse);
    const found = refused || error instanceof Blocked ? undefined : await lookAfterFailure(call, record);
    if (refused || (found === "ready" && !isLostReply(error))) await run.ledger.write({ put: [as(record.status)] });
    if (found !== "gone") throw error instanceof InUseError ? stillInUse(attempt, error) : error;
  }
  departure.accepted();
  return whileSaving(
    run,
    () => as("departing"),
    (save) =>
      untilGone({ record, ...call }, () => {
        save();
        return departure.containerGone();
      }),
  );
}

/**
 * Most objects are done at first sight, and then only their final state needs a write. `save` writes the interim one;
 * so does any delay or failure.
 */
export async function whileSaving<T>(
  run: Run,
  interim: () => ResourceRecord,
  wait: (save: () => void) => Promise<T>,
): Promise<T> {
  let saving: Promise<void> | undefined;
  const save = (): void => {
    saving ??= run.ledger.write({ put: [interim()] });
    saving.catch(() => {});
  };
  const cancel = run.clock.after(1, save);
  try {
    return await wait(save);
  } catch (error) {
    save();
    throw error;
  } finally {
    cancel();
    await saving;
  }
}

/** A delete may fail because the object is gone already, after it took effect, or leaving it untouched. */
async function lookAfterFailure(
  { run, attempt, type }: Call,
  record: ResourceRecord,
): Promise<Observation["status"] | undefined> {
  const lagging = run.clock.now() < (record.visibleBy ?? 0);
  const context = attempt.context({ purpose: "refresh" as const, elapsed: 0 });
  const observation = await attempt.read(() => type.observe(record.object, context)).catch(() => undefined);
  return lagging && observation?.status === "gone" ? undefined : observation?.status;
}

function stillInUse(attempt: Attempt, error: InUseError): SettleError {
  return attempt.timeoutError("deleted", `still in use: ${error.message}`, {
    text: "Its record is kept. Release whatever uses it and run again. If it is being replaced, `createBeforeDelete` lets its users move first.",
  });
}

const CUT_CONNECTION =
  /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT)|AbortError|TimeoutError)$/;

function isLostReply(error: unknown): boolean {
  return causeChain(error).some(
    (link) =>
      link instanceof OutcomeUnknownError ||
      (link instanceof Error &&
        [link.name, (link as NodeJS.ErrnoException).code].some((tag) => CUT_CONNECTION.test(String(tag)))),
  );
}
