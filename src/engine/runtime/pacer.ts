import type { Clock } from "../../model/clock.ts";
import { Queue } from "./queue.ts";
import type { Slots } from "./slots.ts";

/**
 * Begins work a batch at a time. Begun together, the tasks of a large stack would advance in step, and all that each
 * needs for a moment would be in memory at once. Work is held back only while it would have had to queue for a slot
 * anyway, and never by tasks that wait for each other or for the world.
 */
export class Pacer {
  readonly #waiting = new Queue<{ begin(): void }>();
  #running = false;

  constructor(
    private readonly clock: Clock,
    private readonly slots: readonly Slots[],
    private readonly batch: number,
  ) {}

  add(work: { begin(): void }): void {
    this.#waiting.push(work);
    if (this.#running) return;
    this.#running = true;
    queueMicrotask(() => this.#run());
  }

  async #run(): Promise<void> {
    for (;;) {
      for (let left = Math.min(this.batch, this.#waiting.length); left > 0; left--) this.#waiting.shift()?.begin();
      if (this.#waiting.length === 0) break;
      await this.clock.sleep(0);
      for (const slots of this.slots) await slots.room();
    }
    this.#running = false;
  }
}
