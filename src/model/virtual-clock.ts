import { type Clock, sleepOn } from "./clock.ts";

interface Timer {
  readonly due: number;
  action: (() => void) | undefined;
}

/** A clock that jumps to the next timer whenever nothing else can run. Equal seeds give equal runs. */
export class VirtualClock implements Clock {
  #now = Date.UTC(2030, 0, 1);
  #state: number;
  #ids = 0;
  #scheduled = false;
  /** The latest first, so that the next one is popped. */
  readonly #timers: Timer[] = [];
  readonly #busy: () => boolean;

  /** While `busy` says that real work is under way, time passes no faster than it really does. */
  constructor(seed = 1, busy: () => boolean = () => false) {
    this.#state = seed;
    this.#busy = busy;
  }

  now(): number {
    return this.#now;
  }

  random(): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return this.#state / 2 ** 32;
  }

  uniqueId(): string {
    return `uid-${++this.#ids}`;
  }

  after(ms: number, action: () => void): () => void {
    const timer: Timer = { due: this.#now + Math.max(0, Math.round(ms)), action };
    let [low, high] = [0, this.#timers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#timers[middle]?.due ?? 0) > timer.due) low = middle + 1;
      else high = middle;
    }
    this.#timers.splice(low, 0, timer);
    this.#schedule();
    return () => {
      timer.action = undefined;
    };
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return sleepOn(this, ms, signal);
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => this.#advance());
  }

  #advance(): void {
    while (this.#timers.length > 0 && !this.#timers.at(-1)?.action) this.#timers.pop();
    const next = this.#timers.at(-1);
    if (next && next.due > this.#now && this.#busy()) {
      setTimeout(() => {
        this.#now += 1;
        this.#advance();
      }, 1);
      return;
    }
    this.#scheduled = false;
    if (!next) return;
    this.#now = Math.max(this.#now, next.due);
    while ((this.#timers.at(-1)?.due ?? Number.POSITIVE_INFINITY) <= this.#now) this.#timers.pop()?.action?.();
    this.#schedule();
  }
}
