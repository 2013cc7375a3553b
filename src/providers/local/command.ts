import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { diff } from "../../model/diff.ts";
import { attempt } from "../../support/attempt.ts";
import type { ClientContext, OperationContext, ResourceClass, Untyped } from "../kit/index.ts";
import { type CommandLine, checkLaunch, lastLines, launchOf, type Surroundings } from "./launch.ts";
import { signalGroup } from "./processes.ts";
import { local, type Machine } from "./provider.ts";

export interface CommandInputs extends Surroundings {
  create: CommandLine;
  /** Run when `create`, `env`, `dir` or `stdin` changes. Without it, such a change replaces the resource. */
  update?: CommandLine;
  delete?: CommandLine;
  stdin?: string;
  /** Any values. A change to them replaces the resource, so `delete` and then `create` run. */
  triggers?: Untyped;
}

interface CommandOutputs {
  /** What the last `create` or `update` printed, without its final line break. */
  stdout: string;
}

type Phase = "create" | "update" | "delete";
type Context = OperationContext & ClientContext<Machine>;

const KEPT_BYTES = 4 * 1024 * 1024;
/** Something that the command left running may hold its pipes open for ever. */
const DRAIN_MS = 500;

/** Editing the `update` or `delete` command runs nothing now. */
const isForLater = (name: unknown) => name === "update" || name === "delete";

/** Runs commands as a resource's create, update and delete. Nothing is observed: exit code 0 is taken for done. */
export const Command: ResourceClass<CommandInputs, CommandOutputs> = local.resource<CommandInputs, CommandOutputs>({
  type: "local.Command",
  inputs: {
    create: "any",
    update: "any?",
    delete: "any?",
    env: "stringMap?",
    dir: "string?",
    stdin: "string?",
    triggers: "any?",
  },
  replaceOn: ["triggers"],
  replaces: ({ path }, _, next) => !isForLater(path[0]) && !next.update,
  check: (inputs) => checkLaunch(inputs, ["create", "update", "delete"]),

  create: async (inputs, context) => ({ id: context.token, outputs: await run("create", inputs, context) }),

  async update({ inputs, outputs }, next, context) {
    const changes = diff(inputs as Untyped, next as Untyped);
    // No change at all means that an earlier update was cut short.
    const isEditOnly = changes.length > 0 && changes.every(({ path }) => isForLater(path[0]));
    return isEditOnly || !next.update ? {} : { outputs: await run("update", next, context, outputs.stdout) };
  },

  delete: ({ inputs, outputs }, context) => inputs.delete && run("delete", inputs, context, outputs.stdout),
});

async function run(phase: Phase, inputs: CommandInputs, context: Context, earlier = ""): Promise<CommandOutputs> {
  // The system limits the length of one variable.
  const passed = earlier.length < 32_768 && !earlier.includes("\0") ? { SETTLE_STDOUT: earlier } : undefined;
  const surroundings = { ...inputs, env: { ...passed, ...inputs.env } };
  const { file, args, options } = launchOf(inputs[phase] ?? [], surroundings, context.client);
  // In a group of its own, the first Ctrl-C lets it finish, and a timeout can end all that it started.
  const child = spawn(file, args, { ...options, detached: true });
  child.stdin.on("error", () => {}).end(inputs.stdin);
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const closed = once(child, "close").catch(() => {});

  // A command that changed its user, as sudo does, cannot be signalled. This runs in listeners, where a throw is fatal.
  const kill = () => attempt(() => child.pid && signalGroup(child.pid, "SIGKILL"));
  const hasTimedOut = () => context.signal.reason?.name === "TimeoutError";
  const onAbort = () => hasTimedOut() && kill();
  context.signal.addEventListener("abort", onAbort);
  const [code, signal] = await killedIfWeExit(kill, once(child, "exit"))
    .catch((error) => {
      throw new SettleError({ code: "command-failed", summary: `Cannot run ${file}`, detail: messageOf(error) });
    })
    .finally(() => context.signal.removeEventListener("abort", onAbort));
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();

  if (code !== 0) {
    const ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    throw new SettleError({
      code: "command-failed",
      summary: `The ${phase} command ${hasTimedOut() ? "ran past its timeout and was killed" : ending}`,
      detail: lastLines(stderr.text() || stdout.text()) || undefined,
      path: [phase],
    });
  }
  if (stdout.isCut()) {
    context.warn({ code: "output-cut", summary: "The command printed over 4 MiB, and stdout holds only the end" });
  }
  if (stderr.text()) context.log(lastLines(stderr.text()));
  return { stdout: stdout.text().replace(/\r?\n$/, "") };
}

function collect(stream: Readable): { text(): string; isCut(): boolean } {
  const chunks: Buffer[] = [];
  let kept = 0;
  let isCut = false;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    for (kept += chunk.length; kept > KEPT_BYTES; isCut = true) kept -= chunks.shift()?.length ?? 0;
  });
  return { text: () => Buffer.concat(chunks).toString(), isCut: () => isCut };
}

const running = new Set<() => unknown>();
const killAll = () => {
  for (const kill of running) kill();
};

/** A second Ctrl-C quits at once, and should leave no command behind. One listener serves any number of them. */
async function killedIfWeExit<T>(kill: () => unknown, ended: Promise<T>): Promise<T> {
  if (running.add(kill).size === 1) process.on("exit", killAll);
  try {
    return await ended;
  } finally {
    running.delete(kill);
    if (running.size === 0) process.off("exit", killAll);
  }
}
