import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import {
  cliPath,
  type Env,
  type Files,
  hermeticEnv,
  openTofu,
  Project,
  program,
  tempDir,
} from "../test/support/index.ts";
import { type Command, measure } from "./measure.ts";
import type { Results } from "./results.ts";

export type Step = "create" | "plan" | "destroy";

/** One way of doing a case's work. Its `plan` exits with 2 when there is something to do. */
export interface Contender {
  readonly name: string;
  command(step: Step): Command;
  /** How many resources it has on record. */
  count(): Promise<number>;
}

interface Forgetful extends Contender {
  /** Drops its state. */
  forget(): void;
}

/** Adds to a folder, before its tool first runs. */
type Prepare = (dir: string) => void;

export const SETTLE = "Settle";
export const TOFU = "OpenTofu";
export const TUNED = "OpenTofu, tuned";
export const FLOOR = "Floor";
export const STEP_NAMES: Record<Step, string> = { create: "create", plan: "no-change plan", destroy: "destroy" };

/** Settle's default. */
const PARALLELISM = 32;

export function settleCommand({ dir, env }: Project, step: Step): Command {
  const args = { create: ["up", "--yes"], plan: ["preview", "--detailed-exitcode"], destroy: ["destroy", "--yes"] };
  return { file: process.execPath, args: [cliPath, ...args[step]], cwd: dir, env };
}

/** `add` and one preview prepare the folder and the caches, as `init` does for OpenTofu. `source` is a program, or HCL files. */
export async function settle(
  source: string | Files,
  { provider, env, prepare }: { provider?: string; env?: Env; prepare?: Prepare },
) {
  const project = new Project(typeof source === "string" ? { "infra.ts": source } : source, { env });
  prepare?.(project.dir);
  if (provider) await project.ok(["add", provider]);
  else if (existsSync(project.path("main.tf"))) await project.ok(["add"]);
  await project.ok(["preview"], { timeout: 900_000 });
  return {
    name: SETTLE,
    project,
    command: (step: Step) => settleCommand(project, step),
    count: async () => (await project.ok(["state", "list"])).stdout.split("\n").length - 1,
    forget: () => rmSync(project.path(".settle"), { recursive: true }),
  };
}

/** OpenTofu as it comes, and with the provider's logs off and Settle's parallelism. Both use one folder. */
export async function tofu(source: string, files: Files, { env, prepare }: { env?: Env; prepare?: Prepare } = {}) {
  const declares = Object.keys(files).some((name) => name.includes("/")) || prepare;
  const folder = await openTofu(declares ? [] : [source], prepare ? {} : files, env);
  if (prepare) {
    folder.write(files);
    prepare(folder.dir);
    await folder.ok(["init", "-get=false", "-no-color"]);
  }
  const logs = [
    "SDK",
    "SDK_PROTO",
    "SDK_FRAMEWORK",
    "SDK_HELPER_SCHEMA",
    "SDK_MUX",
    `PROVIDER_${source.split("/")[1]}`,
  ];
  const quiet = Object.fromEntries(logs.map((log) => [`TF_LOG_${log.toUpperCase()}`, "off"]));
  const args = {
    create: ["apply", "-auto-approve"],
    plan: ["plan", "-detailed-exitcode"],
    destroy: ["destroy", "-auto-approve"],
  };
  const variant = (name: string, flags: string[], env: Env): Forgetful => ({
    name,
    command: (step) => ({
      file: program("tofu"),
      args: [...args[step], "-no-color", ...flags],
      cwd: folder.dir,
      env: { ...folder.env, ...env },
    }),
    count: async () =>
      folder.state().resources.flatMap(({ mode, instances }: any) => (mode === "managed" ? instances : [])).length,
    forget: () => rmSync(join(folder.dir, "terraform.tfstate")),
  });
  return { folder, variants: [variant(TOFU, [], {}), variant(TUNED, [`-parallelism=${PARALLELISM}`], quiet)] };
}

/** A script of `floor/`, which reads its `job.json` and keeps what it made in `made.json`. */
export async function floor(script: "terraform" | "kubernetes", job: object, made?: object[]): Promise<Contender> {
  const cwd = tempDir("floor");
  const env = hermeticEnv();
  const entryPoints = [join(import.meta.dirname, "floor", `${script}.ts`)];
  await build({ entryPoints, outfile: join(cwd, "floor.mjs"), bundle: true, format: "esm", platform: "node" });
  const record = join(cwd, "made.json");
  writeFileSync(join(cwd, "job.json"), JSON.stringify(job));
  if (made) writeFileSync(record, JSON.stringify(made));
  return {
    name: FLOOR,
    command: (step) => ({ file: process.execPath, args: ["floor.mjs", step], cwd, env }),
    count: async () => (existsSync(record) ? JSON.parse(readFileSync(record, "utf8")).length : 0),
  };
}

/** Each contender once a round, and another first each time, so that the machine's moods fall on all alike. */
export function* interleaved<T>(contenders: readonly T[], runs: number): Generator<T> {
  for (let round = 0; round < runs; round++) {
    for (let turn = 0; turn < contenders.length; turn++) yield contenders[(round + turn) % contenders.length]!;
  }
}

interface Lifecycle {
  readonly title: string;
  readonly size: number;
  readonly contenders: readonly Contender[];
  /** For where Settle remembers a clean plan, so that the first is not like the rest. */
  readonly plansAgain?: boolean;
  /** How many of the objects exist, asked of the server. */
  existing?(): Promise<number>;
}

/** Times create, no-change plan and destroy, and checks that each did its work. */
export async function lifecycle(
  results: Results,
  runs: number,
  { title, size, contenders, existing, plansAgain }: Lifecycle,
) {
  for (const contender of interleaved(contenders, runs)) {
    for (const step of ["create", "plan", "destroy"] as const) {
      const { cost } = await measure(contender.command(step));
      results.add(`${title}: ${STEP_NAMES[step]}`, contender.name, cost);
      if (step === "plan" && plansAgain) {
        results.add(`${title}: that plan again`, contender.name, (await measure(contender.command(step))).cost);
      }
      if (step === "plan") continue;
      const expected = step === "create" ? size : 0;
      assert.equal(await contender.count(), expected, `${contender.name}'s records after ${step}`);
      if (existing) assert.equal(await existing(), expected, `objects after ${contender.name}'s ${step}`);
    }
  }
}
