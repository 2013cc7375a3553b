import { resolve } from "node:path";
import type { RunOptions, RunResult } from "../engine/request.ts";
import { run } from "../engine/run.ts";
import { matchAddress } from "../model/address-match.ts";
import { type Diagnostic, SettleError } from "../model/diagnostic.ts";
import type { Command, Operation, RunEvent } from "../model/events.ts";
import type { Action } from "../model/plan.ts";
import { attributesOf, type Marked } from "../model/provider.ts";
import { show } from "../model/show.ts";
import type { ResourceRecord } from "../model/state.ts";
import type { Attributes } from "../model/value.ts";
import type { UntypedObject } from "../program/native/definition.ts";
import { createEvaluator } from "../program/runtime/evaluator.ts";
import type { ConfigEntry } from "../program/runtime/run.ts";
import { isPlainObject } from "../program/sdk/expression.ts";
import type { Policy } from "../program/sdk/policy.ts";
import { Masker } from "../secrets/masker.ts";
import { restoring } from "../stack/project/generated.ts";
import { DEFAULT_PROGRAM } from "../stack/project/project-file.ts";
import { DEFAULT_STACK } from "../stack/project/stack-name.ts";
import { Workspace } from "../stack/project/workspace.ts";
import { loadPackage } from "../stack/run/packages.ts";
import { IN_THE_CLEAR } from "../stack/state/viewer.ts";
import type { CommandResult, PlanOptions, StackOptions, UpOptions } from "../stack/types.ts";
import { MemoryStore } from "../state/memory-store.ts";
import { withoutKeys } from "../support/child-env.ts";
import { layOver, MockCloud, type MockObject, type Mocks } from "./mock-cloud.ts";
import { VirtualClock } from "./virtual-clock.ts";

export type { Mock, MockCall } from "./mock-cloud.ts";

export interface TestStackOptions extends Pick<StackOptions, "cwd" | "name">, Partial<Mocks> {
  /** A file, relative to `cwd`, or a function that declares resources and returns the outputs. Default: `infra.ts`. */
  readonly program?: string | (() => unknown);
  /** All of the stack's config: no file is read. */
  readonly config?: Record<string, string | { readonly secret: string } | object>;
  /** What `stackOutput` finds, by stack (or `STATE#STACK`) and then by name. */
  readonly stackOutputs?: Record<string, UntypedObject>;
  /** Mocks of Terraform types follow the provider's own schema and plans. It must be installed, and reaches no network. */
  readonly schemas?: boolean;
  /** Policies, or the files and packages that export them. Default: those of settle.yaml. */
  readonly policies?: readonly (Policy | string)[];
}

export type TestRunOptions = Pick<PlanOptions, "targets" | "excludes" | "replace" | "refresh" | "parallel"> &
  Pick<UpOptions, "allowUnplanned">;

export interface TestResult extends CommandResult {
  /** What the plan said, by address. */
  readonly actions: Record<string, Action>;
  /** What was carried out, in the order in which it ended: `"create aws_vpc:main"`. */
  readonly order: string[];
  /** The same, with times in virtual milliseconds since the run began. */
  readonly timeline: { address: string; operation: Operation; started: number; ended: number }[];
  /** With secrets in the clear. In a preview, what is not known yet is `{ $unknown: true }`. */
  readonly outputs: UntypedObject;
  /** The names of the outputs that hold a secret. */
  readonly secretOutputs: string[];
  readonly events: RunEvent[];
}

/**
 * Runs a program through the real engine, with state in memory, a virtual clock, and a mock in place of every type.
 * State lasts as long as the object. Assign `program`, `config`, `mocks` or `lookups` between runs to model an edit.
 */
export class TestStack {
  program: NonNullable<TestStackOptions["program"]>;
  config: NonNullable<TestStackOptions["config"]>;
  mocks: Mocks["mocks"];
  lookups: Mocks["lookups"];
  readonly #options: TestStackOptions;
  readonly #clock = new VirtualClock(1, () => this.#cloud.realCalls > 0 || this.#running?.isRunningUserCode() === true);
  readonly #cloud: MockCloud;
  #store = new MemoryStore();
  #running?: { isRunningUserCode(): boolean };

  constructor(options: TestStackOptions = {}) {
    this.#options = options;
    this.#cloud = new MockCloud(this, this.#clock, options.schemas);
    this.program = options.program ?? DEFAULT_PROGRAM;
    this.config = { ...options.config };
    this.mocks = { ...options.mocks };
    this.lookups = { ...options.lookups };
  }

  preview(options: TestRunOptions = {}): Promise<TestResult> {
    return this.#run("preview", options);
  }

  up(options: TestRunOptions = {}): Promise<TestResult> {
    return this.#run("up", options);
  }

  refresh(options: TestRunOptions = {}): Promise<TestResult> {
    return this.#run("refresh", options);
  }

  destroy(options: TestRunOptions = {}): Promise<TestResult> {
    return this.#run("destroy", options);
  }

  /** The attributes of every resource in state, by address. */
  get resources(): Record<string, UntypedObject> {
    return Object.fromEntries(this.#records().map(({ address, object }) => [address, attributesOf(object)]));
  }

  /** Changes a mocked object's inputs behind Settle's back. `address` may be a bare name. */
  changeOutside(address: string, inputs: UntypedObject): void {
    const object = this.#objectAt(address);
    object.inputs = layOver(object.inputs, inputs) as Attributes;
    if (this.#options.schemas) object.outputs = layOver(object.outputs, inputs) as Attributes;
  }

  /** Deletes a mocked object behind Settle's back. `address` may be a bare name. */
  deleteOutside(address: string): void {
    this.#objectAt(address).goneAt = this.#clock.now();
  }

  #records(): ResourceRecord[] {
    return this.#store.current().flatMap((record) => (record.kind === "resource" && !record.deposed ? [record] : []));
  }

  #objectAt(text: string): MockObject {
    const records = new Map(this.#records().map((record) => [record.address, record]));
    const record = records.get(matchAddress(text, records.keys()));
    const object = record && this.#cloud.find(record.type, record.object.id);
    if (object) return object;
    throw new SettleError({ code: "not-mocked", summary: `${record?.address} has no mocked object` });
  }

  async #run(command: Command, options: RunOptions): Promise<TestResult> {
    const { cwd = ".", name: stack = DEFAULT_STACK } = this.#options;
    // A test's stack may have any name, and has no settings file.
    const workspace = await Workspace.open({ cwd, name: DEFAULT_STACK });
    const { name: projectName, policies } = workspace.project;
    if (this.#running) {
      throw new SettleError({
        code: "stack-busy",
        summary: "This TestStack is in a run already: await that one first",
      });
    }
    const project = { projectDir: resolve(cwd), stack, env: withoutKeys(process.env) };
    const config = new Map(Object.entries(this.config).map(([key, value]) => [key, toEntry(value)]));
    const secrets = new Masker();
    for (const { secret, value } of config.values()) if (secret) secrets.add(String(value));
    const evaluator = createEvaluator({
      ...project,
      projectName,
      program: this.program,
      ...restoring(workspace),
      config,
      loadPackage,
      readStackOutput: async (other, state) => this.#outputsOf(other, state),
      substitute: (original) => this.#cloud.standInFor(original),
    });
    const events: RunEvent[] = [];
    const began = this.#clock.now();
    this.#store = this.#store.reopen();
    this.#running = evaluator;
    try {
      const result = await run({
        command,
        options,
        evaluator,
        policies: await evaluator.loadPolicies(this.#options.policies ?? policies),
        store: this.#store,
        project,
        clock: this.#clock,
        secrets,
        emit: (event) => events.push(event),
        approve: async () => true,
      });
      return digest(result, events, began);
    } finally {
      this.#running = undefined;
      evaluator.close();
    }
  }

  #outputsOf(stack: string, state: string | undefined): Marked<Attributes> {
    const { stackOutputs = {} } = this.#options;
    const value = stackOutputs[`${state}#${stack}`] ?? stackOutputs[stack];
    if (value) return { value, secretPaths: [] };
    throw new SettleError({
      code: "unmocked-stack",
      summary: `The test has no outputs for the stack "${stack}"`,
      next: { text: `Give it some: stackOutputs: { ${JSON.stringify(stack)}: { … } }` },
    });
  }
}

function toEntry(given: unknown): ConfigEntry {
  const isSecret = isPlainObject(given) && Object.keys(given).join() === "secret";
  return { value: (isSecret ? given.secret : given) as Attributes, secret: isSecret };
}

function digest(
  { ok, outcome, counts, forgotten, plan, diagnostics, values }: RunResult,
  events: RunEvent[],
  began: number,
): TestResult {
  const starts = new Map<string, number>();
  const timeline: TestResult["timeline"] = [];
  for (const event of events) {
    if (event.type !== "progress" && event.type !== "done") continue;
    const { address, operation, at } = event;
    const started = starts.get(`${operation} ${address}`) ?? at - began;
    starts.set(`${operation} ${address}`, started);
    if (event.type === "done" && event.outcome === "ok")
      timeline.push({ address, operation, started, ended: at - began });
  }
  const steps = plan?.steps.filter(({ deposed, kind }) => !deposed && kind !== "provider") ?? [];
  return {
    ok,
    outcome,
    counts,
    ...(forgotten && { forgotten }),
    plan,
    diagnostics: diagnostics.map(withMockAdvice),
    actions: Object.fromEntries(steps.map(({ address, action }) => [address, action])),
    order: timeline.map(({ operation, address }) => `${operation} ${address}`),
    timeline,
    outputs: show(values.value, [], IN_THE_CLEAR) as UntypedObject,
    secretOutputs: [...new Set(values.secretPaths.map(([name]) => String(name)))],
    events,
  };
}

function withMockAdvice(diagnostic: Diagnostic): Diagnostic {
  if (diagnostic.code !== "missing-property") return diagnostic;
  return {
    ...diagnostic,
    next: { text: "If the real provider fills it in, give it in the outputs of the type's mock." },
  };
}
