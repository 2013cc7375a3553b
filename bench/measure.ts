import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, program, start, tempDir } from "../test/support/index.ts";

/** What one command cost. `cpu` and `memory` include the processes that it started. */
export interface Cost {
  /** Seconds. */
  wall: number;
  /** Seconds, user and system. */
  cpu: number;
  /** Megabytes resident, at the peak. */
  memory: number;
}

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  env: Env;
}

const SAMPLE_INTERVAL = 50;
const usageFile = join(tempDir("usage"), "usage");

/** Runs a command that must end with `expected`. `endedAt` is on the clock of `performance.now()`. */
export async function measure({ file, args, cwd, env }: Command, expected = 0) {
  const began = performance.now();
  const timed = ["--quiet", "--format=%U %S %M", `--output=${usageFile}`, file, ...args];
  const { child, finished } = start(program("time"), timed, { cwd, env, timeout: 900_000 });
  let endedAt = 0;
  child.once("exit", () => {
    endedAt = performance.now();
  });
  // The kernel keeps the peak of the largest process only, so the sum of all of them is sampled.
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, residentBelow(child.pid!));
  }, SAMPLE_INTERVAL);
  const { code, output } = await finished.finally(() => clearInterval(sampler));
  if (code !== expected) throw new Error(`${file} ${args.join(" ")} ended with ${code}:\n${output.slice(-3000)}`);

  const [user = 0, system = 0, largest = 0] = readFileSync(usageFile, "utf8").split(" ").map(Number);
  const cost: Cost = { wall: (endedAt - began) / 1000, cpu: user + system, memory: Math.max(peak, largest) / 1024 };
  return { cost, output, endedAt };
}

/** Kilobytes resident in all the descendants of a process. */
function residentBelow(pid: number): number {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [])
      .reduce((sum, child) => sum + resident(Number(child)) + residentBelow(Number(child)), 0);
  } catch {
    // It ended while it was being read.
    return 0;
  }
}

function resident(pid: number): number {
  return Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
}
