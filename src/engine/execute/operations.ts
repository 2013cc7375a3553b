import type { Timeouts } from "../../model/declaration.ts";
import type { SettleError } from "../../model/diagnostic.ts";
import { InUseError, RetryableError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import type { LiveObject, Observation, ResourceType, TypePlan } from "../../model/provider.ts";
import { transition } from "../../model/records.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Attributes } from "../../model/value.ts";
import type { Call } from "../observe/recovery.ts";
import type { Attempt, Limit } from "../runtime/attempt.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { isLostReply } from "./failures.ts";
import { type Gone, untilGone } from "./waiting.ts";

/*
 * The calls that change things. Each writes its intent, calls, and writes the result, so that the journal is true
 * wherever the run is cut off.
 */

const DEFAULT_TIMEOUT = 30 * 60_000;

/** The program's own limit is final. The engine's default gives way to a type that keeps time itself. */
export function limitOf(operation: keyof Timeouts, given: Timeouts, type: ResourceType, inputs: Attributes): Limit {
  const own = given[operation];
  if (own !== undefined) return { ms: own };
  const ms = Math.max(DEFAULT_TIMEOUT, type.patience?.(operation, inputs) ?? 0);
  return { ms, renewable: type.patience !== undefined };
}

/**
 * Takes a slot, and returns what `call` returned or threw. A refusal that may pass is tried again, outside the slot,
 * unless `refused` returns something to give up with.
 */
export async function send<T>(
  { run, attempt }: Call,
  intent: () => ResourceRecord,
  recoverable: boolean,
  call: () => Promise<T>,
  refused?: (error: Error) => unknown,
): Promise<{ value: T } | { error: unknown; sent: boolean }> {
  // After a crash, an unrecoverable intent is "in doubt" and needs a person. So it is written only once its call has a
  // slot: calls that were still queued leave nothing behind.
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
      attempt.renew();
      return { value };
    } catch (error) {
      if (error === INTERRUPTED) return { error, sent };
      if (!(error instanceof RetryableError || error instanceof InUseError)) return { error, sent: true };
      attempt.progress("parked", error.message);
      const surrender = refused?.(error);
      if (surrender || attempt.timedOut) return { error: surrender ?? error, sent: true };
      await attempt.pause().catch(() => {});
    }
  }
}

/** `record` is as it was, with both its old and its new edges. */
export async function update(call: Call, record: ResourceRecord, plan: TypePlan): Promise<ResourceRecord> {
  const { run, attempt, type } = call;
  // Counted beforehand, so that one which lands as the run is killed still sets off `replaceWith`.
  const intent = extend(record, { updates: (record.updates ?? 0) + 1 });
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
  if ("value" in reply) return transition(intent, "changed", { object: reply.value });
  const stored = run.ledger.resources.get(intent.uid);
  const unchanged = reply.sent ? stored && !isLostReply(reply.error) && { ...stored, updates: record.updates } : before;
  if (unchanged) await run.ledger.write({ put: [unchanged] });
  throw reply.error;
}

export interface DeleteHooks {
  accepted(): void;
  /** Told of each refusal. What it returns, if anything, ends the attempt and is thrown. */
  inUse(error: InUseError): unknown;
  containerGone(): boolean;
}

/**
 * Deletes an object and waits until it is gone. The caller then forgets its record. Resolves to undefined if it went
 * with its container before a delete was sent.
 */
export async function remove(call: Call, record: ResourceRecord, hooks: DeleteHooks): Promise<Gone | undefined> {
  const { run, attempt, type } = call;
  // Another record may take its address meanwhile. Writing a stale copy would take the address back.
  const untouched = (): ResourceRecord => extend(record, { deposed: run.ledger.resources.get(record.uid)?.deposed });
  const context = attempt.context({});
  // What never worked, and the old half of a replacement, have nothing to tear down.
  if (!record.deposed && record.status !== "tainted" && record.status !== "departing" && !hooks.containerGone()) {
    const address = run.catalog.addressOf(record);
    attempt.begin();
    for (const rules of run.catalog.recordRules) await rules.tearDown?.(address, record.object, context);
    attempt.renew();
  }
  let refusedInUse = false;
  const reply = await send(
    call,
    () => (record.status === "departing" ? untouched() : transition(untouched(), "deleting")),
    false,
    async () => {
      refusedInUse = false;
      if (hooks.containerGone()) return "taken along";
      return void (await type.delete(record.object, context));
    },
    (error) => {
      refusedInUse = error instanceof InUseError;
      return error instanceof InUseError ? hooks.inUse(error) : undefined;
    },
  );

  if ("error" in reply) {
    const { error, sent } = reply;
    const refused = !sent || refusedInUse;
    const found = refused || error instanceof Blocked ? undefined : await lookAfterFailure(call, record);
    if (refused || (found === "ready" && !isLostReply(error))) await run.ledger.write({ put: [untouched()] });
    if (found !== "gone") throw error instanceof InUseError ? stillInUse(attempt, error) : error;
  }
  if ("value" in reply && reply.value) return undefined;
  hooks.accepted();
  return whileSaving(
    run,
    () => transition(untouched(), "deleteAccepted"),
    (save) =>
      untilGone({ record, ...call }, () => {
        save();
        return hooks.containerGone();
      }),
  );
}

/**
 * Runs `wait`, and writes the interim record (`unready`, `departing`) only if that takes time, fails, or calls `save`.
 * Most objects are done when first observed, so this saves a write for each.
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
    text: "Its record is kept. Release whatever uses it and run again. If it is being replaced, `createBeforeDelete` lets its dependents move first.",
  });
}
