import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { atExit, tempDir } from "./cleanup.ts";
import { type Env, hermeticEnv } from "./env.ts";
import { repoRoot } from "./lab.ts";
import { type Finished, type Running, type RunOptions, start } from "./process.ts";

export type Files = Record<string, string | Uint8Array>;

export interface CliResult extends Finished {
  /** Standard output, parsed; empty unless it is JSON Lines. */
  events: any[];
  summary: any;
  diagnostics: any[];
  /** The steps of the last plan. */
  steps: any[];
}

export const cliPath = join(repoRoot, "dist/cli.js");

export function writeFiles(dir: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** A project in a temporary folder, with this checkout installed in it as `settle-iac`. */
export class Project {
  readonly dir: string;
  readonly env: Record<string, string>;

  /** `from` is a folder to copy first; `name` is the project folder's own name. */
  constructor(files: Files = {}, options: { env?: Env; from?: string; name?: string } = {}) {
    this.dir = join(tempDir(), options.name ?? "project");
    this.env = hermeticEnv(options.env);
    this.write({ "package.json": '{ "type": "module" }\n' });
    if (options.from) cpSync(options.from, this.dir, { recursive: true });
    mkdirSync(this.path("node_modules"), { recursive: true });
    symlinkSync(repoRoot, this.path("node_modules/settle-iac"));
    this.write(files);
  }

  path(name: string): string {
    return join(this.dir, name);
  }

  write(files: Files): void {
    writeFiles(this.dir, files);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  exists(name: string): boolean {
    return existsSync(this.path(name));
  }

  remove(name: string): void {
    rmSync(this.path(name), { recursive: true });
  }

  /** The files of the project, its state and its home folder that hold this text in the clear. */
  filesHolding(text: string): string[] {
    const walk = (dir: string): string[] =>
      readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
        const path = join(dir, entry.name);
        if (entry.isDirectory()) return walk(path);
        return entry.isFile() && readFileSync(path).includes(text) ? [path] : [];
      });
    return [this.dir, this.env.HOME!].flatMap(walk);
  }

  /** Starts the built CLI, for tests that signal it. `options.env` adds to the project's. */
  spawn(args: readonly string[], options: RunOptions = {}): Running<CliResult> {
    assert.ok(existsSync(cliPath), "dist/cli.js is missing; run: node scripts/build.mjs");
    const env = { ...this.env, ...options.env };
    const running = start(process.execPath, [cliPath, ...args], { cwd: this.dir, ...options, env });
    return { ...running, finished: running.finished.then(withEvents) };
  }

  /** Runs the built CLI, whatever its exit code. */
  run(args: readonly string[], options?: RunOptions): Promise<CliResult> {
    return this.spawn(args, options).finished;
  }

  /** Runs the built CLI, which must exit 0. */
  async ok(args: readonly string[], options?: RunOptions): Promise<CliResult> {
    const result = await this.run(args, options);
    assert.equal(result.code, 0, `settle ${args.join(" ")} ended with ${result.code}:\n${result.output}`);
    return result;
  }

  /** The stack's outputs, secrets included, by the CLI. */
  async outputs(...args: string[]): Promise<any> {
    return JSON.parse((await this.ok(["output", "--json", "--show-secrets", ...args])).stdout);
  }

  /** The stack in this process, from source: quicker than the CLI, and needs no build. */
  async open(options: object = {}) {
    const { Stack } = await import("../../src/stack/automation.ts");
    // The stack lays `env` over the process's own, so that has to be taken away by name.
    const ambient = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    return Stack.open({ cwd: this.dir, name: "dev", env: { ...ambient, ...this.env }, ...options });
  }
}

/** For a stack whose resources would outlive a failed test, such as a `local.Service`. */
export function destroyAtExit({ dir, env }: Project): void {
  atExit(() => spawnSync(process.execPath, [cliPath, "destroy", "--yes"], { cwd: dir, env, timeout: 60_000 }));
}

function withEvents(finished: Finished): CliResult {
  // A killed process may leave half a line, so only whole ones are read.
  const lines = finished.stdout.split("\n").slice(0, -1);
  const events = lines.every((line) => line.startsWith('{"')) ? lines.map((line) => JSON.parse(line)) : [];
  const ofType = (type: string) => events.filter((event) => event.type === type);
  return {
    ...finished,
    events,
    summary: ofType("summary").at(-1),
    diagnostics: ofType("diagnostic"),
    steps: ofType("plan").at(-1)?.steps ?? [],
  };
}
