import { createHook, executionAsyncResource } from "node:async_hooks";
import type { Position } from "../../model/diagnostic.ts";
import { type ExitCode, swapExitCode } from "./exit-code.ts";
import type { Frame } from "./frame.ts";
import { type CallStack, captureCallStack, stackLines } from "./sources.ts";

/*
 * Follows the user's code across awaits, timers and I/O. `AsyncLocalStorage` would carry the frame too, but it cannot
 * say what is still in flight, nor whose a rejected promise is, and it slows every promise of the engine.
 * This hook is on only while some user's code is running.
 */

const OWNER = Symbol("activity");
const REQUEST = /^(FSREQ|FILEHANDLECLOSEREQ|GETADDRINFO|GETNAMEINFO|QUERYWRAP)/;
const HOOK_OR_CHAINING = /node:internal\/(async|promise)_hooks|at Promise\.(then|catch|finally) /;

interface AsyncResource {
  [OWNER]?: Activity;
  hasRef?(): boolean;
  _destroyed?: boolean;
  fd?: number;
  ondone?: unknown;
  buffer?: unknown;
}

interface Started {
  readonly type: string;
  readonly resource: AsyncResource;
  readonly trace?: CallStack;
}

let entered: Activity | undefined;
let users = 0;
/** By async id: whose promises and requests have yet to call back. */
const awaited = new Map<number, Map<number, Started>>();
/** The callbacks now running, innermost last, each with the exit code that it displaced. */
const running: { readonly id: number; readonly outer: ExitCode }[] = [];

function finish(id: number): void {
  awaited.get(id)?.delete(id);
  awaited.delete(id);
}

function init(id: number, type: string, _trigger: number, resource: AsyncResource): void {
  const activity = currentActivity();
  // Signal handles are shared by the whole process, whoever asked first.
  if (!activity || type === "SIGNALWRAP") return;
  resource[OWNER] = activity;
  activity.track(id, type, resource);
}

function before(id: number): void {
  finish(id);
  running.push({ id, outer: swapExitCode(currentActivity()?.exitCode) });
}

function after(id: number): void {
  // The callback that turned the hook on had no `before`.
  if (running.at(-1)?.id === id) swapExitCode(running.pop()?.outer);
}

const hook = createHook({ init, before, after, promiseResolve: finish });

export function currentActivity(): Activity | undefined {
  return entered ?? ownerOf(executionAsyncResource());
}

export function ownerOf(resource: unknown): Activity | undefined {
  return (resource as AsyncResource | undefined)?.[OWNER];
}

/** Everything that one call of the user's code has set in motion. */
export class Activity {
  /** Whether the code did anything asynchronous at all. */
  wentAsync = false;
  /** Told of what the code throws where nothing can catch it. */
  onFault: (error: unknown) => void = () => {};
  readonly exitCode: ExitCode = {};
  #tracking = true;
  readonly #promises = new Map<number, Started>();
  readonly #requests = new Map<number, Started>();
  readonly #handles = new Set<Started>();

  /** With `thorough`, it can also say which of the user's functions are suspended, and where. */
  constructor(
    readonly frame: Frame,
    private readonly thorough: boolean,
  ) {
    if (users++ === 0) hook.enable();
  }

  enter<T>(code: () => T): T {
    const outer = entered;
    entered = this;
    const outerCode = swapExitCode(this.exitCode);
    try {
      return code();
    } finally {
      entered = outer;
      swapExitCode(outerCode);
    }
  }

  end(): void {
    this.#tracking = false;
    for (const id of [...this.#promises.keys(), ...this.#requests.keys()]) finish(id);
    this.#handles.clear();
    if (--users > 0) return;
    hook.disable();
    running.length = 0;
    swapExitCode();
  }

  track(id: number, type: string, resource: AsyncResource): void {
    this.wentAsync = true;
    if (!this.#tracking || (type === "PROMISE" && !this.thorough)) return;
    const calledOnce = REQUEST.test(type) || type.endsWith("REQUEST");
    const book = type === "PROMISE" ? this.#promises : calledOnce ? this.#requests : undefined;
    if (!book && type !== "ZLIB" && !("hasRef" in resource)) return;
    const started = { type, resource, trace: this.thorough ? captureCallStack(book ? 8 : 24, init) : undefined };
    if (book) awaited.set(id, book.set(id, started));
    else this.#handles.add(started);
  }

  /** A timer, request or handle that would keep Node itself from exiting. */
  inFlight(): { readonly type: string; position(): Position | undefined } | undefined {
    for (const handle of this.#handles) if (handle.resource._destroyed) this.#handles.delete(handle);
    const found = [...this.#requests.values(), ...this.#handles].find(isBusy);
    return found && { type: found.type, position: () => this.frame.run.sources.positionIn(found.trace ?? {}) };
  }

  /** Where the user's own code is suspended, at an `await` or a `then` that has not been resumed. */
  suspendedAt(): Position | undefined {
    for (const [id, { trace }] of [...this.#promises].reverse()) {
      const maker = stackLines(trace ?? {}).find((line) => !HOOK_OR_CHAINING.test(line));
      const origin = maker && this.frame.run.sources.originOf(maker);
      if (typeof origin === "object") return origin;
      finish(id);
    }
    return undefined;
  }
}

function isBusy({ type, resource }: Started): boolean {
  if (REQUEST.test(type)) return true;
  // A crypto job that was run synchronously never calls back, and has no `ondone`.
  if (type.endsWith("REQUEST")) return resource.ondone !== undefined;
  if (type === "ZLIB") return Boolean(resource.buffer);
  // The standard streams are opened by the first `console.log`, and never closed.
  const isStandardStream = resource.fd !== undefined && resource.fd >= 0 && resource.fd <= 2;
  return !isStandardStream && resource.hasRef?.() === true;
}
