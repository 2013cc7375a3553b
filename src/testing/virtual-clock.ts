import { type Clock, sleepOn } from "../model/clock.ts";

/** A clock that jumps to the next timer whenever nothing else can run. Equal seeds give equal runs. */
export class VirtualClock implements Clock {
  #now = Date.UTC(2030, 0, 1);
  #state: number;
  #ids = 0;
  #scheduled = false;
  readonly #actions = new Map<number, Set<() => void>>();
  /** The keys of `#actions`, the latest first, so that the next one is popped. */
  readonly #times: number[] = [];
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
    const due = this.#now + Math.max(0, Math.round(ms));
    const actions = this.#actions.get(due) ?? this.#addTime(due);
    const own = (): void => action();
    actions.add(own);
    this.#schedule();
    return () => void actions.delete(own);
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return sleepOn(this, ms, signal);
  }

  #addTime(due: number): Set<() => void> {
    let [low, high] = [0, this.#times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#times[middle] ?? 0) > due) low = middle + 1;
      else high = middle;
    }
    this.#times.splice(low, 0, due);
    const actions = new Set<() => void>();
    this.#actions.set(due, actions);
    return actions;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => this.#advance());
  }

  #advance(): void {
    let due = this.#times.at(-1);
    for (; due !== undefined && !this.#actions.get(due)?.size; due = this.#times.at(-1)) this.#take(due);
    if (due !== undefined && due > this.#now && this.#busy()) {
      setTimeout(() => {
        this.#now += 1;
        this.#advance();
      }, 1);
      return;
    }
    this.#scheduled = false;
    if (due === undefined) return;
    this.#now = Math.max(this.#now, due);
    for (const action of this.#take(due)) action();
    this.#schedule();
  }

  #take(due: number): Iterable<() => void> {
    const actions = this.#actions.get(due) ?? [];
    this.#actions.delete(due);
    this.#times.pop();
    return actions;
  }
}
