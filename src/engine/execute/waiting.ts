import type { Address } from "../../model/address.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { Evidence, LiveObject, Observation, Presence, ResourceType } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Attempt } from "../runtime/attempt.ts";
import { Blocked, couldNotAsk } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";

interface Subject {
  readonly run: Run;
  readonly attempt: Attempt;
  readonly type: ResourceType;
  readonly record: ResourceRecord;
  readonly isAwaited?: (output: string) => boolean;
  /** Names a failed resource that it cannot become ready without. */
  readonly doomedBy?: () => Address | undefined;
}

type Look = Observation | { readonly status: "unasked"; readonly detail: string };

/** Polls until `judge` gives a result. A watch, where the type has one, cuts the pauses short. */
async function until<T>(
  { run, attempt, type, record, isAwaited }: Subject,
  purpose: "ready" | "gone",
  judge: (look: Look, object: LiveObject, askedAt: number) => Promise<T | undefined>,
): Promise<T> {
  const began = run.clock.now();
  let { object } = record;
  let watching: AbortController | undefined;
  let previous: Look | undefined;
  try {
    for (;;) {
      const askedAt = run.clock.now();
      const context = attempt.context({ purpose, elapsed: askedAt - began, isAwaited });
      const asking =
        run.stopped && !previous
          ? attempt.lastRead((signal) => type.observe(object, { ...context, signal }))
          : attempt.read(() => type.observe(object, context));
      const latest: Look = await asking.catch((error: unknown) => {
        if (error instanceof SettleError || error instanceof Blocked) throw error;
        return { status: "unasked", detail: messageOf(error) };
      });
      // The deadline aborts the read in flight. Report what the previous one saw, rather than "could not ask".
      const look: Look = latest.status === "unasked" && attempt.timedOut ? (previous ?? latest) : latest;
      previous = look;
      if (look.status !== "gone" && look.status !== "unasked") object = look.object ?? object;
      const result = await judge(look, object, askedAt);
      if (result !== undefined) return result;

      const detail = look.status === "gone" ? "not visible yet" : look.detail;
      if (attempt.timedOut) {
        if (look.status === "unasked") throw couldNotAsk(record, look.detail);
        const text = `Its record is kept, and the next run goes on waiting. \`timeouts\` allows it longer.`;
        throw attempt.timeoutError(purpose, detail, { text });
      }
      attempt.progress("waiting", look.status === "unasked" ? `could not ask: ${detail}` : detail);
      if (type.watch && !watching) {
        watching = new AbortController();
        type.watch(object, () => attempt.nudge(), watching.signal);
      }
      await attempt.pause();
    }
  } finally {
    watching?.abort();
  }
}

export interface Gone {
  readonly evidence: Evidence;
  readonly detail?: string;
}

export interface Ready extends Gone {
  readonly object: LiveObject;
}

function resultOf({ evidence = "verified", caveat }: Observation): Gone {
  return caveat ? { evidence, detail: caveat } : { evidence };
}

/** "vanished" once the object stays absent for longer than reads can lag. */
export function untilReady(
  subject: Subject,
  onPending: (presence: Presence, object: LiveObject) => Promise<void>,
): Promise<Ready | "vanished"> {
  const { address, visibleBy = 0 } = subject.record;
  return until<Ready | "vanished">(subject, "ready", async (look, object, askedAt) => {
    switch (look.status) {
      case "ready":
        return { object, ...resultOf(look) };
      case "gone":
        return askedAt >= visibleBy ? "vanished" : undefined;
      case "pending": {
        await onPending(look, object);
        const backer = subject.doomedBy?.();
        if (backer === undefined) return undefined;
        throw new SettleError({
          code: "not-ready",
          summary: `Not ready, and ${backer}, which it works through, has failed`,
          detail: look.detail,
          next: { text: "It stays in state. Once that is fixed, the next run goes on waiting for it." },
        });
      }
      case "unasked":
        return undefined;
      case "failed": {
        const [reason = "no reason given", ...more] = (look.detail || undefined)?.split("\n") ?? [];
        throw new SettleError({
          code: "not-ready",
          summary: `Failed to become ready: ${reason}`,
          detail: more.join("\n") || undefined,
          next: {
            text: "It stays in state. Fix the cause and run `settle up` again, or start it afresh:",
            commands: [`settle up --replace ${address}`],
          },
        });
      }
    }
  });
}

export function untilGone(subject: Subject, containerGone: () => boolean): Promise<Gone> {
  return until<Gone>(subject, "gone", async (look) => {
    if (look.status === "gone") return resultOf(look);
    return containerGone() ? { evidence: "verified" } : undefined;
  });
}
