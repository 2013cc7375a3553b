import type { Clock } from "../../model/clock.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Pacer } from "./pacer.ts";

/**
 * How much a wait matters. When waits form a cycle the weakest one gives way; if none can, that is an error.
 * `plan/waits.ts` ranks the reasons for an order between `courtesy` and `required`.
 */
export const Strength = { courtesy: 0, preferred: 50, required: 100 } as const;
type Strength = number;

/** What a wait comes to when it gave way. */
export const SKIPPED = Symbol("skipped");

interface Wait {
  readonly from: Task;
  readonly on: Task;
  readonly strength: Strength;
  giveWay(cycle: readonly Wait[]): void;
}

/** A piece of work that says which others it is waiting for, so that a deadlock can be seen and broken. */
export class Task<T = unknown> {
  readonly result: Promise<T>;
  ended = false;
  /** Once it has ended well. */
  value: T | undefined;
  /** Once it has ended badly. */
  error: unknown;
  #begin: ((task: Task) => void) | undefined;

  /** `body` runs once `begin` is called. */
  constructor(
    private readonly graph: TaskGraph,
    readonly label: string,
    body: (task: Task) => Promise<T>,
  ) {
    // Starting on a fresh stack keeps a chain of any length from overflowing it.
    this.result = new Promise<Task>((resolve) => {
      this.#begin = resolve;
    }).then(body);
    this.result.then(
      (value) => Object.assign(this, { ended: true, value }),
      (error) => Object.assign(this, { ended: true, error }),
    );
  }

  begin(): this {
    this.#begin?.(this);
    this.#begin = undefined;
    return this;
  }

  /** Waits for `other`, or only until `sooner` if that comes first. */
  need<U>(other: Task<U>, sooner?: Promise<U>): Promise<U> {
    return this.prefer(other, Strength.required, sooner) as Promise<U>;
  }

  prefer<U>(other: Task<U>, strength: Strength, sooner?: Promise<U>): Promise<U | typeof SKIPPED> {
    if (other.ended) return other.result;
    return new Promise((resolve, reject) => {
      const wait: Wait = {
        from: this,
        on: other,
        strength,
        giveWay: (cycle) => (strength === Strength.required ? reject(cycleError(cycle)) : resolve(SKIPPED)),
      };
      this.graph.add(wait);
      (sooner ? Promise.race([sooner, other.result]) : other.result).then(
        (value) => {
          this.graph.remove(wait);
          resolve(value);
        },
        (error) => {
          this.graph.remove(wait);
          reject(error);
        },
      );
    });
  }
}

/** The one graph of a run. Its edges are the waits that are open right now, so it grows as scopes are expanded. */
export class TaskGraph {
  readonly #waits = new Map<Task, Set<Wait>>();
  #size = 0;
  #cancelSearch: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    readonly pacer: Pacer,
  ) {}

  start<T>(label: string, body: (task: Task) => Promise<T>): Task<T> {
    return new Task(this, label, body).begin();
  }

  add(wait: Wait): void {
    this.#waits.set(wait.from, (this.#waits.get(wait.from) ?? new Set()).add(wait));
    this.#size++;
    // A search costs as much as the graph is large, so the pause grows with it and the total stays linear.
    this.#cancelSearch ??= this.clock.after(2 + this.#size / 50, () => {
      this.#cancelSearch = undefined;
      this.#breakCycles();
    });
  }

  remove(wait: Wait): void {
    const waits = this.#waits.get(wait.from);
    if (!waits?.delete(wait)) return;
    if (waits.size === 0) this.#waits.delete(wait.from);
    this.#size--;
  }

  close(): void {
    this.#cancelSearch?.();
  }

  #breakCycles(): void {
    const cleared = new Set<Task>();
    for (const root of [...this.#waits.keys()]) {
      if (cleared.has(root)) continue;
      const path: Wait[] = [];
      const frames: { task: Task; rest: Iterator<Wait> | undefined }[] = [];
      const depthOf = new Map<Task, number>();
      const enter = (task: Task): void => {
        depthOf.set(task, frames.length);
        frames.push({ task, rest: task.ended ? undefined : this.#waits.get(task)?.values() });
      };
      enter(root);

      for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
        const wait: Wait | undefined = frame.rest?.next().value;
        const depth = wait && depthOf.get(wait.on);
        if (!wait) {
          cleared.add(frame.task);
          depthOf.delete(frame.task);
          frames.pop();
          path.pop();
        } else if (depth !== undefined) {
          const cycle = [...path.slice(depth), wait];
          const weakest = cycle.reduce((least, next) => (next.strength <= least.strength ? next : least));
          this.remove(weakest);
          weakest.giveWay(cycle);
          const kept = (depthOf.get(weakest.from) ?? 0) + 1;
          for (const { task } of frames.splice(kept)) depthOf.delete(task);
          path.length = kept - 1;
        } else if (!cleared.has(wait.on)) {
          path.push(wait);
          enter(wait.on);
        }
      }
    }
  }
}

/** One task for each key, started when it is first asked for. */
export class TaskTable<Key, T> {
  readonly started = new Map<Key, Task<T>>();

  constructor(
    private readonly graph: TaskGraph,
    private readonly label: (key: Key) => string,
    private readonly body: (key: Key, task: Task) => Promise<T>,
  ) {}

  of(key: Key): Task<T> {
    return (this.started.get(key) ?? this.#add(key)).begin();
  }

  /** For work in bulk: the task counts as started, and begins in its turn, or when it is asked for. */
  queue(key: Key): void {
    if (!this.started.has(key)) this.graph.pacer.add(this.#add(key));
  }

  #add(key: Key): Task<T> {
    const task = new Task(this.graph, this.label(key), (self) => this.body(key, self));
    this.started.set(key, task);
    return task;
  }
}

/** Resolves once every task has ended, those that are started meanwhile too. */
export async function drain(...tables: { readonly started: ReadonlyMap<unknown, Task> }[]): Promise<void> {
  for (let waited = true; waited; ) {
    waited = false;
    for (const table of tables) {
      for (const task of table.started.values()) {
        if (task.ended) continue;
        await task.result.catch(() => {});
        waited = true;
      }
    }
  }
}

export interface Latch<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
}

export function latch<T>(): Latch<T> {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** One latch for each key, made when it is first asked for. */
export class Latches<Key> {
  readonly #byKey = new Map<Key, Latch<void>>();

  of(key: Key): Latch<void> {
    const found = this.#byKey.get(key) ?? latch<void>();
    this.#byKey.set(key, found);
    return found;
  }
}

function cycleError(cycle: readonly Wait[]): SettleError {
  const names = [...new Set(cycle.map((wait) => wait.from.label).filter(Boolean))];
  const shown = names.length > 12 ? [...names.slice(0, 6), "…", ...names.slice(-5)] : names;
  return new SettleError({
    code: "dependency-cycle",
    summary: "Dependency cycle",
    detail: `Each of these waits for the next: ${[...shown, names[0]].join(" -> ")}`,
    next: { text: "Remove one of the references, or one `dependsOn`." },
  });
}
