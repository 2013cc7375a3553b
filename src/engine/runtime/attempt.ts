import type { Address } from "../../model/address.ts";
import { messageOf, type Problem, SettleError } from "../../model/diagnostic.ts";
import { formatDuration } from "../../model/duration.ts";
import { RetryableError, UnreachableError } from "../../model/errors.ts";
import type { Operation, Progress } from "../../model/events.ts";
import type { CallContext } from "../../model/provider.ts";
import { INTERRUPTED } from "./blocked.ts";
import type { Run } from "./context.ts";

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 10_000;
const READ_TIMEOUT = 300_000;
const LAST_READ_TIMEOUT = 2000;
const READ_RETRIES = 8;

export interface Limit {
  readonly ms: number;
  /** It starts again once the call that changes something has returned. */
  readonly renewable?: boolean;
}

/** One operation on one address: its deadline, its pauses, and the context that its provider calls get. */
export class Attempt {
  timedOut = false;
  phase: Progress["phase"] | undefined;
  #controller: AbortController | undefined;
  #cancelDeadline: (() => void) | undefined;
  #wake: (() => void) | undefined;
  #abandon: (() => void) | undefined;
  #nudged = false;
  #pause = FIRST_PAUSE;
  #detail: string | undefined;

  constructor(
    private readonly run: Run,
    readonly address: Address,
    private readonly limit: Limit,
    private readonly operation?: Operation,
  ) {}

  get over(): boolean {
    return this.timedOut || this.run.stopped;
  }

  /** Most calls never look at their signal, and making one is slow. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.over) this.#abort();
    return this.#controller.signal;
  }

  context<Extra extends object>(extra: Extra): CallContext & Extra {
    const attempt = this;
    const { address, run } = this;
    return {
      address,
      get signal() {
        return attempt.signal;
      },
      log: (message: string) => run.reporter.emit({ type: "log", address, message }),
      warn: (problem: Problem) => run.reporter.warn({ address, ...problem }),
      ...extra,
    };
  }

  /** Starts the clock. Time spent in the queue for a slot does not count. */
  begin(): void {
    this.run.attempts.add(this);
    this.#cancelDeadline ??= this.run.clock.after(this.limit.ms, () => {
      this.timedOut = true;
      this.stop();
    });
  }

  renew(): void {
    if (!this.limit.renewable || this.run.stopped) return;
    this.close();
    if (this.timedOut) this.#controller = undefined;
    this.timedOut = false;
    this.#cancelDeadline = undefined;
    this.begin();
  }

  stop(): void {
    this.#abort();
    this.#wake?.();
    this.#abandon?.();
  }

  close(): void {
    this.run.attempts.delete(this);
    this.#cancelDeadline?.();
  }

  progress(phase: Progress["phase"], detail?: string): void {
    const { address, operation } = this;
    if (!operation || (this.phase === phase && this.#detail === detail)) return;
    this.phase = phase;
    this.#detail = detail;
    this.run.reporter.emit({ type: "progress", address, operation, phase, ...(detail && { detail }) });
  }

  /** Cuts the current pause short, or the next one. */
  nudge(): void {
    this.#nudged = true;
    this.#wake?.();
  }

  async pause(atMost = Number.POSITIVE_INFINITY): Promise<void> {
    const ms = Math.min(atMost, this.#pause * (0.8 + 0.4 * this.run.clock.random()));
    if (!this.#nudged && !this.over) {
      await new Promise<void>((resolve) => {
        const cancel = this.run.clock.after(ms, () => {
          this.#pause = Math.min(LONGEST_PAUSE, this.#pause * 1.5);
          resolve();
        });
        this.#wake = () => {
          cancel();
          resolve();
        };
      });
    }
    this.#nudged = false;
    if (this.run.stopped) throw INTERRUPTED;
  }

  /** A call that changes nothing, so it can be abandoned at the deadline or on an interrupt. */
  read<T>(call: () => Promise<T>): Promise<T> {
    return this.run.reads.use(() => {
      if (this.run.stopped) throw INTERRUPTED;
      this.begin();
      return new Promise<T>((resolve, reject) => {
        const silence = (): void => reject(new UnreachableError(`no answer within ${formatDuration(this.limit.ms)}`));
        // One more read is made after the deadline, and needs a limit of its own.
        const cancel = this.timedOut ? this.run.clock.after(LONGEST_PAUSE, silence) : undefined;
        this.#abandon = () => (this.run.stopped ? reject(INTERRUPTED) : silence());
        Promise.resolve().then(call).then(resolve, reject).finally(cancel);
      });
    });
  }

  /**
   * One read after an interrupt, to learn whether the call that was allowed to finish has taken effect. It gets a
   * signal of its own, and little time. Any failure leaves the operation interrupted.
   */
  lastRead<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    return new Promise<T>((resolve, reject) => {
      const giveUp = (): void => {
        controller.abort();
        reject(INTERRUPTED);
      };
      const cancel = this.run.clock.after(LAST_READ_TIMEOUT, giveUp);
      Promise.resolve(controller.signal).then(call).then(resolve, giveUp).finally(cancel);
    });
  }

  async readPatiently<T>(call: () => Promise<T>): Promise<T> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.read(call);
      } catch (error) {
        if (!(error instanceof RetryableError)) throw error;
        if (retries === READ_RETRIES || this.timedOut) throw new UnreachableError(messageOf(error));
        await this.pause();
      }
    }
  }

  #abort(): void {
    this.#controller?.abort(this.timedOut ? new DOMException("timed out", "TimeoutError") : undefined);
  }

  timeoutError(goal: string, detail: string | undefined, next: Problem["next"]): SettleError {
    return new SettleError({
      code: "timeout",
      summary: `Not ${goal} after ${formatDuration(this.limit.ms)}${detail ? `: ${detail}` : ""}`,
      next,
    });
  }
}

export async function attempting<T>(attempt: Attempt, work: (attempt: Attempt) => Promise<T>): Promise<T> {
  try {
    return await work(attempt);
  } finally {
    attempt.close();
  }
}

export function reading<T>(run: Run, address: Address, work: (attempt: Attempt) => Promise<T>): Promise<T> {
  return attempting(new Attempt(run, address, { ms: READ_TIMEOUT }), work);
}

/** One question to a provider, repeated while it says to try again. */
export function ask<T>(run: Run, address: Address, call: (context: CallContext) => Promise<T>): Promise<T> {
  return reading(run, address, (attempt) => attempt.readPatiently(() => call(attempt.context({}))));
}
