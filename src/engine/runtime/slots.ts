/** Lets a limited number of calls be in flight, first come first served. */
export class Slots {
  #free: number;
  #queue: (() => void)[] = [];
  #served = 0;

  constructor(size: number) {
    this.#free = size;
  }

  async use<T>(work: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await work();
    } finally {
      this.#release();
    }
  }

  #release(): void {
    // `shift` copies a long array on every call.
    const next = this.#queue[this.#served++];
    if (this.#served >= this.#queue.length) [this.#queue, this.#served] = [[], 0];
    if (next) next();
    else this.#free++;
  }
}
