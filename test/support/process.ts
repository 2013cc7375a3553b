import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atExit, tempDir } from "./cleanup.ts";
import { type Env, hermeticEnv } from "./env.ts";

export interface RunOptions {
  cwd?: string;
  env?: Env;
  /** Standard input, which is closed after it. */
  input?: string | Uint8Array;
  /** Milliseconds until it is killed. A guard against hangs, so generous. */
  timeout?: number;
}

export interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** Both streams, as they arrived. */
  output: string;
}

export interface Running<Result = Finished> {
  child: ChildProcessWithoutNullStreams;
  finished: Promise<Result>;
  /** Resolves once either stream has shown this; rejects if the process ends first. */
  printed(text: string | RegExp): Promise<void>;
}

export function start(command: string, args: readonly string[], options: RunOptions = {}): Running {
  const { cwd, env = hermeticEnv(), input, timeout = 300_000 } = options;
  const child = spawn(command, args, { cwd, env, timeout, killSignal: "SIGKILL" });
  atExit(() => child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).end(input);

  const text = { stdout: "", stderr: "", output: "" };
  const listeners = new Set<() => void>();
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      text[name] += chunk;
      text.output += chunk;
      for (const listener of listeners) listener();
    });
  }
  const finished = once(child, "close").then(([code, signal]) => ({ code, signal, ...text }));

  const printed = (wanted: string | RegExp) =>
    new Promise<void>((resolve, reject) => {
      const check = () => {
        if (typeof wanted === "string" ? text.output.includes(wanted) : wanted.test(text.output)) resolve();
      };
      listeners.add(check);
      check();
      finished.then(() => reject(new Error(`ended without printing ${wanted}:\n${text.output}`)), reject);
    });
  return { child, finished, printed };
}

/** Runs a program to its end, whatever its exit code. */
export function run(command: string, args: readonly string[], options?: RunOptions): Promise<Finished> {
  return start(command, args, options).finished;
}

/** Runs a program that must succeed, and returns its standard output. */
export async function runOk(command: string, args: readonly string[], options?: RunOptions): Promise<string> {
  const { code, signal, stdout, output } = await run(command, args, options);
  if (code !== 0) throw new Error(`${basename(command)} ${args.join(" ")} ended with ${code ?? signal}:\n${output}`);
  return stdout;
}

/** Tries until `attempt` returns something truthy. A throw counts as "not yet". */
export async function eventually<T>(what: string, attempt: () => T | Promise<T>, timeout = 120_000) {
  const deadline = Date.now() + timeout;
  let cause: unknown;
  for (let pause = 10; Date.now() < deadline; pause = Math.min(pause * 1.5, 250)) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`timed out waiting for ${what}`, { cause });
}

const handedOut = new Set<number>();

/** An unused loopback port below the ephemeral range, where no outgoing connection can take it meanwhile. */
export async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(10_000 + Math.floor(Math.random() * 10_000), "127.0.0.1");
    const [error] = await once(server, "listening").catch((failure) => [failure]);
    if (error?.code === "EADDRINUSE") continue;
    if (error) throw error;
    const { port } = server.address() as AddressInfo;
    await once(server.close(), "close");
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    return port;
  }
}

export async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export interface Daemon {
  pid: number;
  log(): string;
  stop(): Promise<void>;
}

/** Starts a server and waits until it is `ready`. It does not keep this process alive, and ends with it. */
export async function startDaemon(
  command: string,
  args: readonly string[],
  options: { ready(): unknown; cwd?: string; env?: Env; stopSignal?: NodeJS.Signals },
): Promise<Daemon> {
  const { ready, cwd, env = hermeticEnv(), stopSignal = "SIGKILL" } = options;
  const logFile = join(tempDir("log"), "log");
  const descriptor = openSync(logFile, "w");
  const child = spawn(command, args, { cwd, env, stdio: ["ignore", descriptor, descriptor] });
  closeSync(descriptor);
  atExit(() => child.kill(stopSignal));
  const exited = once(child, "exit");
  const log = () => readFileSync(logFile, "utf8");
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;

  await eventually(`${basename(command)} to start`, () => hasEnded() || ready());
  if (hasEnded()) throw new Error(`${basename(command)} ended while starting:\n${log().slice(-4000)}`);
  child.unref();
  const stop = async () => {
    child.ref();
    child.kill(stopSignal);
    await exited;
  };
  return { pid: child.pid!, log, stop };
}
