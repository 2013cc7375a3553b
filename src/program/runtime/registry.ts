import type { ConnectContext } from "../../model/provider.ts";
import { captureSite, currentFrame, runningFrame } from "./frame.ts";
import { type ForeignOutput, type ProgramRun, type RunSettings, runOf } from "./run.ts";
import { captureCallStack, stackLines } from "./sources.ts";

/** The project folder, stack and environment of the program that is running. */
export function currentProject(): Pick<ConnectContext, "projectDir" | "stack" | "env"> {
  const { projectDir, stack, env } = runningFrame("A provider was used", captureSite()).run.settings;
  return { projectDir, stack, env };
}

/** Aborts when the run of the program that is running has ended. */
export function endOfRun(): AbortSignal {
  return runningFrame("A provider was used", captureSite()).run.ended;
}

/** For `terraform_remote_state`. */
export async function terraformOutputs(
  context: ConnectContext,
  ...where: Parameters<NonNullable<RunSettings["readTerraformOutputs"]>>
): Promise<readonly ForeignOutput[]> {
  return (await runOf(context)?.settings.readTerraformOutputs?.(...where)) ?? [];
}

/** Lets a provider warm up while the program is still running. Does nothing where mocks stand in for providers. */
export function warmUp(work: (ended: AbortSignal) => void): void {
  const run = currentFrame()?.run;
  if (run && !run.settings.substitute) run.inBackground(work);
}

/** A value that each run has its own copy of. */
export class RunLocal<T> {
  constructor(private readonly initial: () => T) {}

  /** From the running program or, given its context, from a package's `connect` and later. Undefined outside any run. */
  get(context?: ConnectContext): T | undefined {
    const run = context ? runOf(context) : currentFrame()?.run;
    return run && this.in(run);
  }

  in(run: ProgramRun): T {
    if (!run.storage.has(this)) run.storage.set(this, this.initial());
    return run.storage.get(this) as T;
  }
}

/**
 * Named definitions, such as types and rules. The program's own are kept for one run, since each run defines them again.
 * Node runs an installed package only once, so its definitions, and those made outside any run, are kept for good.
 */
export class Registry<T> {
  readonly #lasting = new Map<string, T>();
  readonly #perRun = new RunLocal(() => new Map<string, T>());

  define(name: string, definition: T): void {
    const run = currentFrame()?.run;
    if (run) this.#perRun.in(run).set(name, definition);
    if (!run || !calledByUser(run)) this.#lasting.set(name, definition);
  }

  /** `context` as for `RunLocal.get`. */
  find(name: string, context?: ConnectContext): T | undefined {
    return this.#perRun.get(context)?.get(name) ?? this.#lasting.get(name);
  }

  /** The definitions of the running program alone. */
  ofThisRun(): Map<string, T> | undefined {
    return this.#perRun.get();
  }
}

function calledByUser({ sources }: ProgramRun): boolean {
  const origins = stackLines(captureCallStack(8, calledByUser)).filter((line) => !/^\s+at async /.test(line));
  return typeof origins.map((line) => sources.originOf(line)).find(Boolean) === "object";
}
