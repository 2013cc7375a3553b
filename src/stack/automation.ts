import { resolve } from "node:path";
import type { RunOptions } from "../engine/request.ts";
import { SettleError } from "../model/diagnostic.ts";
import { defaultStack } from "./project/terraform-folder.ts";
import { runCommand } from "./run/command.ts";
import { approvalOf, engineOptions } from "./run/command-options.ts";
import { plainOutputs } from "./state/outputs.ts";
import type {
  CommandResult,
  DestroyOptions,
  OutputsOptions,
  PreviewOptions,
  RefreshOptions,
  StackOptions,
  UpOptions,
} from "./types.ts";

export type { Diagnostic } from "../model/diagnostic.ts";
export type { RunEvent } from "../model/events.ts";
export type { Plan, PlanStep } from "../model/plan.ts";
export type * from "./types.ts";

const PLANNING_OPTIONS = ["targets", "excludes", "replace", "keep", "rebind"] as const;

/**
 * One stack of a project. It holds nothing open: each command reads the files and the state afresh, and resolves with a
 * result however it ended.
 *
 * @example
 * const stack = await Stack.open({ cwd: "infra", name: "prod" });
 * const { ok, diagnostics } = await stack.up();
 */
export class Stack {
  readonly name: string;
  readonly #options: StackOptions;

  private constructor(options: StackOptions, name: string) {
    this.name = name;
    this.#options = { ...options, name, cwd: resolve(options.cwd ?? "") };
  }

  static async open(options: StackOptions = {}): Promise<Stack> {
    return new Stack(options, options.name ?? (await defaultStack(options)));
  }

  /** Plans, and changes nothing. Takes no lock, and needs only read access to the state. */
  preview(options: PreviewOptions = {}): Promise<CommandResult> {
    return runCommand(this.#options, "preview", options, async (opened) => {
      const { out, of = "up" } = options;
      if (out !== undefined && of !== "up") throw conflict(`Only the plan of an up can be saved, not of a ${of}`);
      const planning: RunOptions = { ...engineOptions("preview", options), previewOf: of };
      if (of !== "up") await opened.workspace.expectState(opened.store);
      const result = await opened.runEngine({ options: planning, approve: async () => false });
      if (out !== undefined && result.ok && result.plan && result.basis) {
        const { savePlan } = await import("./run/saved-plan.ts");
        await savePlan(opened, out, planning, result.plan, result.basis);
      }
    });
  }

  /** Makes the world match the program, and waits until all that it changed is ready. */
  up(options: UpOptions = {}): Promise<CommandResult> {
    return runCommand(this.#options, "up", options, async (opened) => {
      const planning = engineOptions("up", options);
      const ask = options.approveUnplanned;
      const approveUnplanned = ask && (async (...steps: Parameters<typeof ask>) => (await ask(...steps)) === true);
      if (options.plan === undefined) {
        return opened.runEngine({ options: planning, approve: approvalOf(options), approveUnplanned });
      }

      const extra = options.refresh === false ? "refresh" : PLANNING_OPTIONS.find((name) => options[name]?.length);
      if (extra) throw conflict(`A saved plan brings its own ${extra} option; give that to the preview that saves it`);
      const saved = await (await import("./run/saved-plan.ts")).loadPlan(opened, options.plan);
      return opened.runEngine({
        options: { ...planning, ...saved.options },
        memos: saved.memos,
        async approve(plan, basis) {
          saved.check(plan, basis);
          return true;
        },
        approveUnplanned,
      });
    });
  }

  /** Makes state match the world. Changes nothing outside. */
  refresh(options: RefreshOptions = {}): Promise<CommandResult> {
    return this.#planAndApply("refresh", options);
  }

  /** Deletes what the stack holds, and waits until it is gone. Works without the program. */
  destroy(options: DestroyOptions = {}): Promise<CommandResult> {
    return this.#planAndApply("destroy", options);
  }

  /** The outputs of the last `up`. Rejects if the stack has no state, or that cannot be read. */
  outputs(options: OutputsOptions = {}): Promise<Record<string, unknown>> {
    return plainOutputs(this.#options, options);
  }

  #planAndApply(command: "refresh" | "destroy", options: DestroyOptions): Promise<CommandResult> {
    return runCommand(this.#options, command, options, async ({ workspace, store, runEngine }) => {
      const planning = engineOptions(command, options);
      await workspace.expectState(store);
      return runEngine({ options: planning, approve: approvalOf(options) });
    });
  }
}

function conflict(summary: string): SettleError {
  return new SettleError({ code: "invalid-option", summary });
}
