import type { EffectDeclaration } from "../../model/declaration.ts";
import { equal, isKnown, type Value } from "../../model/value.ts";
import { Trace } from "../evaluate/expressions.ts";
import { stillUnknown } from "../evaluate/faults.ts";
import type { Pass } from "../evaluate/pass.ts";
import { notTargeted } from "../plan/holds.ts";
import type { Selection } from "../plan/selection.ts";
import { INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";
import type { Outcomes } from "./outcomes.ts";

/** Runs each effect once what it reads is ready, and a second time only if a repair changes its value. */
export class Effects {
  readonly ranWith = new Map<EffectDeclaration, Value | undefined>();

  constructor(
    private readonly run: Run,
    private readonly selection: Selection,
    private readonly outcomes: Outcomes,
  ) {}

  async perform(effect: EffectDeclaration, pass: Pass, task: Task): Promise<void> {
    const { run, outcomes } = this;
    const { address } = effect;
    try {
      if (!this.selection.includes(address)) throw notTargeted(address);
      const trace = new Trace();
      await pass.inherit(effect, task, trace);
      const { value, secretPaths } = await pass.evaluate(effect.input, task, trace);
      pass.entrust(effect, { value, secretPaths });
      trace.usePredecessors();
      await pass.awaitReady([...trace.uses], task, trace);
      if (!isKnown(value)) throw stillUnknown();
      if (this.ranWith.has(effect) && equal(this.ranWith.get(effect), value)) return;
      if (run.stopped) throw INTERRUPTED;
      run.reporter.emit({ type: "progress", address, operation: "run", phase: "working" });
      await effect.run(value);
      this.ranWith.set(effect, value);
      outcomes.done(address, "run", "ok");
    } catch (error) {
      outcomes.blocked(address, "run", run.blame(effect, error));
    }
  }
}
