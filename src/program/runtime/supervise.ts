import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { messageOf, type Position, SettleError, type Site } from "../../model/diagnostic.ts";
import { Activity } from "./activity.ts";
import type { Frame } from "./frame.ts";
import { guardProcess } from "./process-guard.ts";

/** Some of Node's work has no handle to show for it, such as compiling WebAssembly. */
const IDLE_PROCESS_GRACE = 2000;
/** How long a program may wait on what it did not start, or keep open what it does not wait on. */
const PATIENCE = 60_000;
const LONGEST_POLL = 50;

const SUBJECT = {
  program: "The program",
  expand: "The expand callback",
  "built-in": "The scope",
  apply: "The apply callback",
  effect: "The effect",
  policy: "The policy",
} as const;

let polling = 0;

/**
 * Calls the user's code in `frame`, and `conclude`s from its result once it has provably ended. Code that may declare
 * resources has ended only when all that it started has, awaited or not. Rejects with a `SettleError`.
 */
export async function supervise<T>(
  frame: Frame,
  site: Site,
  code: () => unknown,
  conclude: (result: unknown) => T,
): Promise<T> {
  guardProcess();
  const activity = new Activity(frame, declaresResources(frame));
  const call = new Call(activity, site);
  activity.onFault = (error) => call.fail(error);
  frame.run.activeCalls++;
  try {
    call.start(code);
    if (!call.returned || (activity.wentAsync && declaresResources(frame))) await call.ended();
    if (call.fault) throw call.fault.error;
    // Judged only at the end, as Node does: a script may set it first, and clear it once it has succeeded.
    if (Number(activity.exitCode.value ?? 0) !== 0) throw exitCodeError(activity, site);
    const conclusion = activity.enter(() => conclude(call.returned?.value));
    activity.onFault = (error) => reportStray(frame, explain(frame, site, error));
    return conclusion;
  } catch (error) {
    // The engine will not see these declarations, so whoever next needs a default provider announces it.
    for (const declaration of frame.declarations) {
      if (declaration.kind === "provider" && frame.run.defaultProviders.get(declaration.package.name) === declaration) {
        frame.run.unannounced.add(declaration);
      }
    }
    // The engine tells a provider's errors apart by their class.
    throw frame.kind === "built-in" ? error : explain(frame, site, error);
  } finally {
    frame.run.activeCalls--;
    frame.closed = true;
    activity.end();
  }
}

function declaresResources(frame: Frame): boolean {
  return frame.kind === "program" || frame.kind === "expand";
}

class Call {
  returned?: { readonly value: unknown };
  fault?: { readonly error: unknown };
  #wake?: () => void;

  constructor(
    private readonly activity: Activity,
    private readonly site: Site,
  ) {}

  start(code: () => unknown): void {
    const succeed = (value: unknown): void => {
      this.returned = { value };
      this.#wake?.();
    };
    const result = this.activity.enter(code);
    if (isThenable(result)) result.then(succeed, (error) => this.fail(error));
    else succeed(result);
  }

  fail(error: unknown): void {
    this.fault ??= { error };
    this.#wake?.();
  }

  async ended(): Promise<void> {
    const { activity } = this;
    const thorough = declaresResources(activity.frame);
    // Counted in polls rather than read from a clock, so that time in which the process could not run is not held against it.
    const waited = { idle: 0, alone: 0, lingering: 0 };
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_POLL)) {
      // Node reports unhandled rejections before it runs immediates.
      if (thorough) await new Promise((resolve) => setImmediate(resolve));
      if (this.fault || (this.returned && !thorough)) return;
      const work = activity.inFlight();
      const suspendedAt = thorough ? activity.suspendedAt() : undefined;
      const waiting = !this.returned || suspendedAt !== undefined;
      if (!work && !waiting) return;

      waited.alone = work ? 0 : waited.alone + pause;
      waited.idle = work || isProcessBusy() ? 0 : waited.idle + pause;
      waited.lingering = waiting ? 0 : waited.lingering + pause;
      if (waited.idle > IDLE_PROCESS_GRACE || (thorough && waited.alone > PATIENCE)) throw this.#stalled(suspendedAt);
      if (work && waited.lingering > PATIENCE) throw this.#lingering(work.type, work.position());
      if (activity.frame.run.closed) throw new SettleError({ code: "run-closed", summary: "The run has ended" });
      await this.#pause(pause);
    }
  }

  #pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      polling++;
      const wake = (): void => {
        this.#wake = undefined;
        polling--;
        clearTimeout(timer);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.#wake = wake;
    });
  }

  #stalled(position: Position | undefined): SettleError {
    return new SettleError({
      code: "never-settles",
      summary: `${SUBJECT[this.activity.frame.kind]} waits for a promise that nothing is left to settle`,
      position: position ?? this.site(),
      next: { text: "Settle it on every path. To wait for an Output, use apply or expand rather than a promise." },
    });
  }

  #lingering(type: string, position: Position | undefined): SettleError {
    const what = type === "Timeout" ? "a timer" : type === "PROCESSWRAP" ? "a child process" : `a handle (${type})`;
    return new SettleError({
      code: "never-ends",
      summary: `${SUBJECT[this.activity.frame.kind]} still has ${what} open ${PATIENCE / 1000}s after its last line`,
      detail: "It could yet declare something, so the program is not known to have ended.",
      position: position ?? this.site(),
      next: { text: "Await it, close it, or call its unref()." },
    });
  }
}

/** Whether anything in the process, other than these polls, could still settle a promise. */
function isProcessBusy(): boolean {
  const active = process.getActiveResourcesInfo().filter((type) => !/^(PipeWrap|TTYWrap|Immediate)$/.test(type));
  const timers = active.filter((type) => type === "Timeout").length;
  return active.length > timers || timers > polling;
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

function exitCodeError({ frame, exitCode }: Activity, site: Site): SettleError {
  return new SettleError({
    code: "program-exited",
    summary: `${SUBJECT[frame.kind]} set process.exitCode to ${exitCode.value}`,
    detail: "That marks it as failed, so nothing is taken for removed.",
    position: site(),
    next: {
      text: "Fix the failure that it reports. To see the error and its line here, throw it rather than catch it.",
    },
  });
}

function explain(frame: Frame, site: Site, error: unknown): SettleError {
  const locate = (): Position | undefined => frame.run.sources.locate(error) ?? site();
  if (error instanceof SettleError) {
    const [first, ...more] = error.diagnostics;
    return !first || first.position ? error : new SettleError({ ...first, position: locate() }, ...more);
  }
  const kind = error instanceof Error && error.name !== "Error" ? `${error.name}: ` : "";
  return new SettleError({
    code: frame.kind === "program" ? "program-failed" : "callback-failed",
    summary: `${SUBJECT[frame.kind]} failed: ${kind}${messageOf(error)}`,
    position: locate(),
  });
}

function reportStray({ run }: Frame, { diagnostics }: SettleError): void {
  for (const diagnostic of diagnostics) {
    const isRepeat = run.strayFaults.some(({ summary }) => summary === diagnostic.summary);
    if (!isRepeat) run.strayFaults.push(diagnostic);
  }
}
