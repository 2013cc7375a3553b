import assert from "node:assert/strict";
import type { CommandResult } from "../../src/stack/types.ts";
import { Project } from "./project.ts";

export type Outcome = CommandResult & {
  events: any[];
  /** Every step but the unchanged ones, as sorted `action address` lines. */
  actions: string[];
  /** Every error's summary, detail and advice. */
  errors: string;
};

/** A project whose program is a function, run in this process. The last program given stays in force. */
export class InlineProject extends Project {
  #program: () => unknown = () => {};

  async attempt(command: "preview" | "up" | "refresh" | "destroy", program = this.#program, options: any = {}) {
    this.#program = program;
    const events: any[] = [];
    const onEvent = (event) => {
      events.push(event);
      options.onEvent?.(event);
    };
    const result = await (await this.open({ program }))[command]({ ...options, onEvent });
    const steps = result.plan?.steps.filter(({ action }) => action !== "same") ?? [];
    const errors = result.diagnostics
      .filter(({ severity }) => severity === "error")
      .flatMap(({ summary, detail, next }) => [summary, detail, next?.text].filter(Boolean));
    const actions = steps.map(({ action, address }) => `${action} ${address}`).sort();
    return { ...result, events, actions, errors: errors.join("\n") } satisfies Outcome;
  }

  // These must succeed.
  preview = (program?: () => unknown, options?: object) => succeeded(this.attempt("preview", program, options));
  up = (program?: () => unknown, options?: object) => succeeded(this.attempt("up", program, options));
  destroy = (program?: () => unknown, options?: object) => succeeded(this.attempt("destroy", program, options));
}

async function succeeded(attempt: Promise<Outcome>): Promise<Outcome> {
  const outcome = await attempt;
  assert.ok(outcome.ok, `${outcome.outcome}: ${JSON.stringify(outcome.diagnostics, null, 2)}`);
  return outcome;
}
