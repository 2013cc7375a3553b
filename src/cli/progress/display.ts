import type { RunEvent } from "../../model/events.ts";

/** Shows how a run is getting on. It sees each event before the board records it. */
export interface Display {
  show(event: RunEvent): void;
  /** Keeps quiet while a question is open, and for good at the end. */
  pause(): void;
  resume(): void;
}

/** Calls `tick` at an interval while it is running, without keeping the process alive. */
export class Ticker {
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly interval: number,
    readonly tick: () => void,
  ) {}

  get running(): boolean {
    return this.#timer !== undefined;
  }

  start(): void {
    this.#timer ??= setInterval(this.tick, this.interval).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
