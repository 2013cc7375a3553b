import { reportHazard } from "../plan/hazards.ts";
import { type Facts, waitsOf } from "../plan/order.ts";
import { idOf, type Job, REASONS, type Wait } from "../plan/waits.ts";
import { SKIPPED, type Task, TaskTable } from "../runtime/tasks.ts";

/** Where the jobs of an order are carried out. */
export interface Jobs {
  /** Starts the job if need be. Undefined for one that is nothing but its own waits. */
  taskOf(job: Job): Task | undefined;
  /** Resolves when a wait has had what is `enough` for it. */
  sooner(wait: Wait): Promise<void> | undefined;
}

/** Awaits the waits that `plan/order.ts` states. It knows no rule of order itself. */
export class Sequencer {
  readonly #barriers: TaskTable<string, unknown>;
  readonly #jobsById = new Map<string, Job>();

  constructor(
    private readonly facts: Facts,
    private readonly jobs: Jobs,
  ) {
    this.#barriers = new TaskTable(facts.run.tasks, String, (id, task) =>
      this.before(this.#jobsById.get(id) as Job, task),
    );
  }

  /** Resolves once nothing is left that `job` has to wait for, to the waits that gave way. */
  async before(
    job: Job,
    task: Task,
    stages = (): Iterable<readonly Wait[]> => waitsOf(this.facts, job),
  ): Promise<Wait[]> {
    const held = new Map<string, boolean>();
    const broken: Wait[] = [];
    const keyOf = (wait: Wait): string => `${wait.reason} ${idOf(wait.on)} ${wait.about}`;
    const open = (wait: Wait | undefined): Wait | undefined => {
      const outcome = wait && held.get(keyOf(wait));
      return outcome === undefined ? wait : outcome ? undefined : open(wait?.otherwise);
    };
    const follow = async (wait: Wait | undefined): Promise<void> => {
      if (!wait) return;
      const kept = !wait.circular && (await this.#wait(wait, task));
      held.set(keyOf(wait), kept);
      if (kept) return;
      broken.push(wait);
      reportHazard(this.facts.run, this.facts.schedule, { from: job, wait });
      await follow(open(wait.otherwise));
    };
    const next = (): Wait[] => {
      for (const stage of stages()) {
        const waits = stage.flatMap((wait) => open(wait) ?? []);
        if (waits.length > 0) return waits;
      }
      return [];
    };
    for (let waits = next(); waits.length > 0; waits = next()) await Promise.all(waits.map(follow));
    return broken;
  }

  /** False if it gave way. */
  async #wait(wait: Wait, task: Task): Promise<boolean> {
    const { on, reason } = wait;
    const waiting = task.prefer(
      this.jobs.taskOf(on) ?? this.#barrier(on),
      REASONS[reason].strength,
      this.jobs.sooner(wait),
    );
    return (await ("onlyTiming" in REASONS[reason] ? waiting.catch(() => {}) : waiting)) !== SKIPPED;
  }

  #barrier(job: Job): Task {
    this.#jobsById.set(idOf(job), job);
    return this.#barriers.of(idOf(job));
  }
}
