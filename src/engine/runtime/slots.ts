import { Queue } from "./queue.ts";

/** Lets a limited number of calls be in flight, first come first served. */
export class Slots {
  #free: number;
  readonly #waiting = new Queue<() => void>();
  #onRoom: (() => void) | undefined;

  constructor(private readonly size: number) {
    this.#free = size;
  }

  async use<T>(work: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      this.#release();
    }
  }

  /** Resolves once no more calls are waiting than would fill every slot again. For one caller at a time. */
  async room(): Promise<void> {
    if (this.#waiting.length <= this.size) return;
    await new Promise<void>((resolve) => {
      this.#onRoom = resolve;
    });
  }

  #release(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
    if (this.#waiting.length === this.size) this.#onRoom?.();
  }
}
