import { setTimeout as sleep } from "node:timers/promises";
import { SettleError } from "../../../model/diagnostic.ts";
import { formatDuration } from "../../../model/duration.ts";
import type { CallContext } from "../../../model/provider.ts";
import type { Instances, WireIdentity } from "../instances.ts";
import { textOf } from "../plugin/diagnostics.ts";
import type { Instance } from "../stored.ts";
import { meansAbsent } from "../unreachable.ts";

/** Some types retry for minutes before they admit that an object is absent. */
const BEFORE_CALL = 20_000;
const AT_PLAN = 8000;
/** Below the provider host's limit of concurrent calls, so that a look does not time out in its queue. */
const AT_ONCE = 12;

/** Like `Instances.fetch`, and also undefined where the provider says "not found" as an error. */
export function fetchIfThere(
  instances: Instances,
  id: string | WireIdentity,
  context: CallContext,
  alsoMeansAbsent?: (message: string) => boolean,
): Promise<Instance | undefined> {
  const quiet = { address: context.address, signal: context.signal, log() {}, warn() {} };
  return instances.fetch(id, quiet).catch((error: unknown) => {
    if (error instanceof SettleError && (meansAbsent(error) || alsoMeansAbsent?.(textOf(error)))) return undefined;
    throw error;
  });
}

/** Bounds one provider's looks before creates. */
export class Prober {
  /** A plan needs no answer, and may be made where no API can be reached. After one timeout it looks no more. */
  private silentAtPlan = false;
  private readonly waiting: (() => void)[] = [];
  private running = 0;

  /** Rejects with a `NoAnswer` once the time is up. */
  async within<T>(atPlan: boolean, look: () => Promise<T>): Promise<T> {
    if (this.running < AT_ONCE) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    const limit = atPlan ? AT_PLAN : BEFORE_CALL;
    const timer = new AbortController();
    try {
      if (atPlan && this.silentAtPlan) throw new NoAnswer(limit);
      const silence = sleep(limit, undefined, { signal: timer.signal }).then(() => {
        this.silentAtPlan ||= atPlan;
        throw new NoAnswer(limit);
      });
      return await Promise.race([look(), silence]);
    } finally {
      timer.abort();
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}

class NoAnswer extends Error {
  constructor(limit: number) {
    super(`no answer within ${formatDuration(limit)}`);
  }
}
