import assert from "node:assert/strict";
import { inspect } from "node:util";
import { type Env, Project } from "../support/index.ts";

/** A stack, run in this process, whose program a test can change between commands. */
export class Scenario {
  readonly project: Project;
  program: () => unknown = () => {};

  constructor(
    public config: Record<string, string | { secret: string }> = {},
    env: Env = {},
  ) {
    this.project = new Project({}, { env });
  }

  #open() {
    return this.project.open({ program: () => this.program(), config: this.config });
  }

  /** Runs a command, whatever its outcome. */
  async attempt(command: "preview" | "up" | "refresh" | "destroy", { onEvent = (_event) => {}, ...options } = {}) {
    const events = [];
    const stack = await this.#open();
    const result = await stack[command]({
      ...options,
      onEvent(event) {
        events.push(event);
        onEvent(event);
      },
    });
    const steps = result.plan?.steps ?? [];
    return {
      ...result,
      events,
      /** Every diagnostic, as text. */
      said: result.diagnostics.flatMap(({ summary, detail, next }) => [summary, detail, next?.text]).join("\n"),
      /** Like `update ovh.Kube:cluster`, for each resource that is not left as it is. */
      changes: steps
        .filter(({ kind, action }) => kind === "resource" && action !== "same")
        .map(({ action, address }) => `${action} ${address}`)
        .sort(),
      step: (name: string) => steps.find(({ address }) => address.includes(name)),
      /** Everything that was said to be awaited. */
      progress: events.flatMap(({ type, detail }) => (type === "progress" && detail) || []).join("\n"),
    };
  }

  /** Runs a command, which must succeed. */
  async run(...args: Parameters<Scenario["attempt"]>) {
    const result = await this.attempt(...args);
    assert.ok(result.ok, `${args[0]} ended ${result.outcome}: ${inspect(result.diagnostics, { depth: 4 })}`);
    return result;
  }

  /** Runs a command, which must fail and say why. */
  async refused(command: Parameters<Scenario["attempt"]>[0], why: RegExp, options = {}) {
    const result = await this.attempt(command, options);
    assert.equal(result.ok, false, `${command} succeeded`);
    assert.match(result.said, why);
    return result;
  }

  async assertSettled(): Promise<void> {
    assert.deepEqual((await this.run("preview")).changes, []);
  }

  async outputs() {
    return (await this.#open()).outputs({ showSecrets: true });
  }
}

/** Calls `look` at the moment an operation on the resource is reported done. Returns options for a command. */
export function whenDone(name: string, look: () => void) {
  return { onEvent: (event) => event.type === "done" && event.address.endsWith(`:${name}`) && look() };
}

/** Calls `act` whenever a wait is reported with such a detail. Returns options for a command. */
export function whenWaiting(detail: RegExp, act: () => void) {
  return { onEvent: (event) => event.type === "progress" && detail.test(event.detail ?? "") && act() };
}
