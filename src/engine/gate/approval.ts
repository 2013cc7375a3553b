import { SettleError } from "../../model/diagnostic.ts";
import type { PlanStep } from "../../model/plan.ts";
import type { Uid } from "../../model/state.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";

const GATHERING_TIME = 50;

/** The plan binds: every delete passes through here. */
export class Approval {
  #batch: { steps: PlanStep[]; answer: Promise<boolean> } | undefined;
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly run: Run,
    private readonly approved: Set<Uid>,
  ) {}

  covers(uid: Uid): boolean {
    return this.approved.has(uid);
  }

  async require(uid: Uid, describe: () => PlanStep): Promise<void> {
    if (this.run.options.importsOnly) throw new Blocked("not-targeted", undefined);
    if (this.covers(uid)) return;
    const step = describe();
    if (!this.run.options.allowUnplanned && !(await this.#ask(step))) {
      if (this.run.stopped) throw INTERRUPTED;
      throw new SettleError({
        code: "not-approved",
        summary: `The plan did not show this ${step.action === "replace" ? "replacement" : "delete"}, so it was left undone`,
        detail: "It only came to light once values that the plan could not know were final.",
        next: {
          text: "Review it in a new plan, or allow such steps beforehand:",
          commands: ["settle up", "settle up --allow-unplanned"],
        },
      });
    }
    this.approved.add(uid);
  }

  /** One question at a time, about everything that has come up since the last. */
  async #ask(step: PlanStep): Promise<boolean> {
    const { request, clock } = this.run;
    if (!request.approveUnplanned) return false;
    if (!this.#batch) {
      const steps: PlanStep[] = [];
      const answer = Promise.allSettled([this.#lastQuestion, clock.sleep(GATHERING_TIME)]).then(async () => {
        this.#batch = undefined;
        return !this.run.stopped && (await request.approveUnplanned?.(steps)) === true;
      });
      this.#batch = { steps, answer };
      this.#lastQuestion = answer;
    }
    this.#batch.steps.push(step);
    return this.#batch.answer;
  }
}
