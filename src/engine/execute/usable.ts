import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { Reading } from "../evaluate/pass.ts";
import { Blocked } from "../runtime/blocked.ts";
import { MultiMap } from "../runtime/multimap.ts";
import { type Latch, latch, type Task } from "../runtime/tasks.ts";

interface Reader {
  readonly task: Task;
  readonly property: string;
  readonly released: Latch<Reading>;
}

interface Published {
  readonly reading: Reading;
  /** Left out: all of them. */
  readonly properties?: readonly string[];
}

/** The outputs that are final although their resource's step has not ended yet. */
export class UsableOutputs {
  readonly #readers = new MultiMap<ResourceDeclaration, Reader>();
  readonly #published = new Map<ResourceDeclaration, Published>();

  /**
   * Releases the readers of a pending resource's usable outputs. A cluster becomes ready only through its node pools,
   * so this throws once all such readers have failed.
   */
  publish(resource: ResourceDeclaration, properties: readonly string[], reading: Reading): void {
    this.#published.set(resource, { properties, reading });
    const early = this.#readers.get(resource).filter(({ property }) => properties.includes(property));
    for (const { released } of early) released.resolve(reading);
    if (early[0] && early.every(({ task }) => task.error instanceof Blocked)) throw early[0].task.error;
  }

  /**
   * Releases the readers of a ready resource whose record is still being written. They can plan meanwhile, and change
   * nothing before it is durable, since their own intents are written after it. False if none was waiting.
   */
  publishAll(resource: ResourceDeclaration, reading: Reading): boolean {
    this.#published.set(resource, { reading });
    const readers = this.#readers.take(resource);
    for (const { released } of readers) released.resolve(reading);
    return readers.length > 0;
  }

  when(resource: ResourceDeclaration, property: string, task: Task): Promise<Reading> {
    const released = latch<Reading>();
    const published = this.#published.get(resource);
    if (published && (published.properties?.includes(property) ?? true)) released.resolve(published.reading);
    this.#readers.add(resource, { task, property, released });
    return released.promise;
  }

  isAwaited(resource: ResourceDeclaration, property: string): boolean {
    return this.#readers.get(resource).some((reader) => reader.property === property);
  }

  latest(resource: ResourceDeclaration): Reading | undefined {
    return this.#published.get(resource)?.reading;
  }
}
