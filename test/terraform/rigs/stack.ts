import assert from "node:assert/strict";
import { type Env, Project } from "../../support/index.ts";

/** A stack whose program is a function of `settings`, which a test edits between commands. */
export class TestStack<Settings extends object> {
  readonly project: Project;
  /** Every event of every command so far. */
  readonly events: any[] = [];
  private readonly options: object;

  constructor(
    public settings: Settings,
    private readonly program: (settings: Settings) => unknown,
    {
      env,
      project = new Project({}, { env }),
      ...options
    }: { env?: Env; project?: Project; name?: string; config?: object } = {},
  ) {
    this.project = project;
    this.options = options;
  }

  edit(changes: Partial<Settings>): this {
    this.settings = { ...this.settings, ...changes };
    return this;
  }

  open() {
    return this.project.open({ ...this.options, program: () => this.program(this.settings) });
  }

  /** Runs a command, however it ends. */
  async attempt(command: "preview" | "up" | "refresh" | "destroy", options: any = {}) {
    const events: any[] = [];
    const onEvent = (event) => {
      events.push(event);
      options.onEvent?.(event);
    };
    const result: any = await (await this.open())[command]({ ...options, onEvent });
    this.events.push(...events);
    const steps = result.plan?.steps.filter(({ kind }) => kind === "resource") ?? [];
    return {
      ...result,
      events,
      errors: result.diagnostics.filter(({ severity }) => severity === "error"),
      /** By name, for the resources that do not stay the same. */
      actions: Object.fromEntries(
        steps.filter(({ action }) => action !== "same").map((step) => [nameOf(step), step.action]),
      ),
      step: (name: string) => steps.find((step) => nameOf(step) === name),
      /** The operations that succeeded, in the order that they did: `create a`. */
      order: events
        .filter(({ type, outcome, operation }) => type === "done" && outcome === "ok" && operation !== "read")
        .map((event) => `${event.operation} ${nameOf(event)}`),
    };
  }

  async run(command: "preview" | "up" | "refresh" | "destroy", options?: object) {
    const result = await this.attempt(command, options);
    assert.ok(result.ok, `${command} ended as ${result.outcome}: ${JSON.stringify(result.diagnostics, null, 2)}`);
    return result;
  }

  /** An `up` that must succeed, and leave nothing for the next plan. */
  async converge(options?: object) {
    const result = await this.run("up", options);
    const next = await this.run("preview");
    assert.deepEqual(next.actions, {}, JSON.stringify(next.plan.steps.filter(({ action }) => action !== "same")));
    return { ...result, next };
  }

  async outputs(): Promise<any> {
    return (await this.open()).outputs({ showSecrets: true });
  }
}

function nameOf({ address, deposed }): string {
  return `${address.slice(address.lastIndexOf(":") + 1)}${deposed ? " (old)" : ""}`;
}

export const pathsOf = (changes: any[] = []): string[] => changes.map(({ path }) => path.join("."));

export const each = (action: string, names: string): object =>
  Object.fromEntries(names.split(" ").map((name) => [name, action]));
