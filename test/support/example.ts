import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { Env } from "./env.ts";
import { missing } from "./lab.ts";
import { type Running, type RunOptions, runOk } from "./process.ts";
import { type CliResult, cliPath, Project } from "./project.ts";

/** The exit code of an example that could not run for want of a lab part. */
export const LACKS_LAB = 77;

/** Ends an example at once unless it has these parts, named as for `needs`. */
export function requireLab(...parts: string[]): void {
  const absent = missing(...parts);
  if (absent.length === 0) return;
  console.error(`needs ${absent.join(", ")}`);
  process.exit(LACKS_LAB);
}

/** A line of an example's story. */
export function say(text: string): void {
  console.log(process.stdout.hasColors?.() ? `\n\x1b[1m# ${text}\x1b[0m` : `\n# ${text}`);
}

/** A scratch copy of an example's folder. It shows each command as it runs, except those with `--json`. */
export class Example extends Project {
  constructor(scriptUrl: string, options: { env?: Env } = {}) {
    const from = dirname(fileURLToPath(scriptUrl));
    const colour = process.stdout.hasColors?.() ? { NO_COLOR: undefined, FORCE_COLOR: "1" } : {};
    super({}, { from, name: basename(from), env: { ...colour, ...options.env } });
  }

  /** Like `ok`, for setting up: it shows nothing. */
  async quietly(args: readonly string[]): Promise<void> {
    await runOk(process.execPath, [cliPath, ...args], { cwd: this.dir, env: this.env });
  }

  override spawn(args: readonly string[], options?: RunOptions): Running<CliResult> {
    const running = super.spawn(args, options);
    if (!args.includes("--json")) {
      console.log(`$ settle ${args.join(" ")}`);
      for (const stream of [running.child.stdout, running.child.stderr]) stream.pipe(process.stdout);
    }
    return running;
  }
}
