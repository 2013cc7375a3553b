import type { RunOptions, RunRequest, RunResult } from "../../engine/request.ts";
import { run } from "../../engine/run.ts";
import { systemClock } from "../../model/clock.ts";
import { type Diagnostic, messageOf, SettleError } from "../../model/diagnostic.ts";
import { type Command, EVENTS_VERSION, type RunEvent } from "../../model/events.ts";
import { NO_COUNTS } from "../../model/plan.ts";
import { createEvaluator } from "../../program/runtime/evaluator.ts";
import { Masker } from "../../secrets/masker.ts";
import type { EncryptedStore } from "../../state/encrypted-store.ts";
import { defaultStack } from "../project/terraform-folder.ts";
import { type Config, STATE_UNREACHABLE, type Target, Workspace } from "../project/workspace.ts";
import { warnIfStateIsMissing } from "../state/new-stack.ts";
import type { CommandOptions, CommandResult } from "../types.ts";
import { loadPackage } from "./packages.ts";
import { programOf } from "./program.ts";

type EngineRequest = Pick<RunRequest, "options" | "approve" | "approveUnplanned" | "memos"> &
  Partial<Pick<RunRequest, "evaluator">>;

/** A command's stack, opened. */
export interface Opened {
  readonly workspace: Workspace;
  readonly store: EncryptedStore;
  readonly config: Config;
  readonly evaluator: RunRequest["evaluator"];
  readonly secrets: Masker;
  runEngine(request: EngineRequest): Promise<RunResult>;
}

/** Opens a stack around `work`. Sends `start` first and `summary` last, and resolves however things went. */
export async function runCommand(
  target: Target,
  command: Command,
  { signal, onEvent }: CommandOptions,
  work: (opened: Opened) => Promise<unknown>,
): Promise<CommandResult> {
  const secrets = new Masker();
  const events = new Events(onEvent, secrets);
  const stack = target.name ?? (await defaultStack(target));
  events.send({ type: "start", version: EVENTS_VERSION, command, stack, at: Date.now() });

  let result: RunResult | undefined;
  let failure: "failed" | "could-not-ask" | "interrupted" | undefined;
  try {
    const workspace = await Workspace.open({ ...target, signal, onWarning: (warning) => events.report(warning) });
    const config = await workspace.config();
    for (const { value, secret } of config.values()) if (secret) secrets.add(String(value));
    const project = { projectDir: workspace.dir, stack, env: workspace.env };
    const { markCreates, adoptByName } = workspace.project;
    const withStore = async (store: EncryptedStore): Promise<void> => {
      const mayStartStack = command !== "refresh" && command !== "destroy";
      if (mayStartStack && store.serial === 0 && store.records.length === 0) await warnIfStateIsMissing(workspace);
      const evaluator = createEvaluator({
        ...project,
        ...(await programOf(workspace, store.records)),
        projectName: workspace.project.name,
        config,
        loadPackage,
        readStackOutput: async (name, state) =>
          (state === undefined ? workspace.sibling(name) : await workspace.foreign(name, state)).outputs(),
        readTerraformOutputs: async (type, settings, name) =>
          (await import("../../migrate/terraform/backend.ts")).readOutputs(
            { type, config: settings, workspace: name },
            project,
          ),
      });
      const emit = (event: RunEvent): void => events.send(event);
      const runEngine: Opened["runEngine"] = async (request) => {
        result = await run({
          command,
          store,
          project: { ...project, markCreates, adoptByName },
          evaluator,
          policies: await evaluator.loadPolicies(
            policiesApply(command, request.options) ? workspace.project.policies : [],
          ),
          clock: systemClock,
          secrets,
          signal,
          emit,
          ...request,
        });
        return result;
      };
      try {
        await work({ workspace, store, config, evaluator, secrets, runEngine });
        // A state from before projects had names gets this one's, even if the run had nothing else to write.
        const unnamed = store.head && store.head.project !== workspace.project.name;
        if (command === "up" && result?.ok && unnamed) await store.touch();
      } finally {
        evaluator.close();
      }
    };
    await workspace.withState(command === "preview" ? "read" : "write", withStore, command);
  } catch (error) {
    const diagnostics = diagnosticsOf(error);
    for (const diagnostic of diagnostics) events.report(diagnostic);
    const unanswered = signal?.aborted ? "interrupted" : "could-not-ask";
    failure = diagnostics[0]?.code === STATE_UNREACHABLE ? unanswered : "failed";
  }

  const outcome = failure ?? result?.outcome ?? "failed";
  const summary = {
    ok: outcome === "done",
    outcome,
    counts: result?.counts ?? NO_COUNTS,
    ...(result?.forgotten && { forgotten: result.forgotten }),
    outputs: result?.outputs ?? {},
  };
  events.send({ type: "summary", ...summary, at: Date.now() });
  return { ...summary, ...(result?.plan && { plan: result.plan }), diagnostics: events.diagnostics };
}

/** Not to a refresh or an import, which change nothing outside. */
function policiesApply(command: Command, { previewOf, adopt, importsOnly }: RunOptions): boolean {
  return command !== "refresh" && previewOf !== "refresh" && !adopt && !importsOnly;
}

function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof SettleError) return error.diagnostics;
  return [
    { severity: "error", code: "unexpected-error", summary: "The run ended unexpectedly", detail: messageOf(error) },
  ];
}

/** Forwards events to the caller's listener, and collects the diagnostics. */
class Events {
  readonly diagnostics: Diagnostic[] = [];
  #ended = false;
  #listenerFailed = false;

  constructor(
    private readonly listener: CommandOptions["onEvent"],
    private readonly secrets: Masker,
  ) {}

  send(event: RunEvent): void {
    if (this.#ended) return;
    this.#ended = event.type === "summary";
    if (event.type === "diagnostic") {
      const { type: _type, at: _at, ...diagnostic } = event;
      this.diagnostics.push(diagnostic);
    }
    // A listener that fails must not cut a run short between a call and the saving of its result.
    try {
      const returned: unknown = this.listener?.(event);
      if (returned instanceof Promise) returned.catch((error) => this.#noteListener(error));
    } catch (error) {
      this.#noteListener(error);
    }
  }

  /** For diagnostics from outside the engine, which masks its own. */
  report({ summary, detail, ...rest }: Diagnostic): void {
    const masked = { summary: this.secrets.mask(summary), detail: detail && this.secrets.mask(detail) };
    this.send({ type: "diagnostic", ...rest, ...masked, at: Date.now() });
  }

  #noteListener(error: unknown): void {
    if (this.#listenerFailed) return;
    this.#listenerFailed = true;
    const detail = this.secrets.mask(messageOf(error));
    this.diagnostics.push({ severity: "warning", code: "listener-failed", summary: "onEvent threw", detail });
  }
}
