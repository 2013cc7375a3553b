import { reportHazard } from "../plan/hazards.ts";
import { type Facts, waitsOf } from "../plan/order.ts";
import { idOf, REASONS, type Step, type Wait } from "../plan/waits.ts";
import { SKIPPED, type Task, TaskTable } from "../runtime/tasks.ts";

/** Where the steps of an order are carried out. */
export interface Steps {
  /** Starts the step if need be. Undefined for one that is nothing but its own waits. */
  taskOf(step: Step): Task | undefined;
  /** Resolves when a wait has had what is `enough` for it. */
  sooner(wait: Wait): Promise<void> | undefined;
}

/** Awaits the waits that `plan/order.ts` states. It knows no rule of order itself. */
export class Sequencer {
  readonly #barriers: TaskTable<string, unknown>;
  readonly #stepsById = new Map<string, Step>();

  constructor(
    private readonly facts: Facts,
    private readonly steps: Steps,
  ) {
    this.#barriers = new TaskTable(facts.run.tasks, String, (id, task) =>
      this.before(this.#stepsById.get(id) as Step, task),
    );
  }

  /** Resolves once nothing is left that `step` has to wait for, to the waits that gave way. */
  async before(
    step: Step,
    task: Task,
    stages = (): Iterable<readonly Wait[]> => waitsOf(this.facts, step),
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
      reportHazard(this.facts.run, this.facts.schedule, { from: step, wait });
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
      this.steps.taskOf(on) ?? this.#barrier(on),
      REASONS[reason].strength,
      this.steps.sooner(wait),
    );
    // Rivals only take turns. If the first fails, the second still goes ahead.
    return (await (reason === "rival" ? waiting.catch(() => {}) : waiting)) !== SKIPPED;
  }

  #barrier(step: Step): Task {
    this.#stepsById.set(idOf(step), step);
    return this.#barriers.of(idOf(step));
  }
}
