// A Terraform folder in which both OpenTofu and Settle run.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Env, type Files, Project, program, providerMirror, run, runOk, tempDir } from "../support/index.ts";
import { differences } from "./plans.ts";

let cliConfig: string | undefined;

/** Lets OpenTofu see the lab's providers under both public registries, and no registry itself. */
export function tofuConfig(): string {
  if (cliConfig) return cliConfig;
  const [mirror, lab] = [tempDir("mirror"), join(providerMirror, "registry.terraform.io")];
  const below = (folders: string[]) =>
    folders.flatMap((folder) => readdirSync(join(lab, folder)).map((name) => join(folder, name)));
  for (const folder of below(below(below(below([""]))))) {
    for (const host of ["registry.opentofu.org", "registry.terraform.io"]) {
      mkdirSync(dirname(join(mirror, host, folder)), { recursive: true });
      symlinkSync(join(lab, folder), join(mirror, host, folder));
    }
  }
  cliConfig = join(mirror, "tofurc");
  writeFileSync(
    cliConfig,
    `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`,
  );
  return cliConfig;
}

export class Folder extends Project {
  constructor(files: Files = {}, options: { env?: Env; from?: string } = {}) {
    super(files, {
      ...options,
      env: { TF_CLI_CONFIG_FILE: tofuConfig(), TF_IN_AUTOMATION: "1", TF_INPUT: "0", ...options.env },
    });
    for (const name of ["package.json", "node_modules"]) this.remove(name);
  }

  tofu(...args: string[]): Promise<string> {
    return runOk(program("tofu"), args, { cwd: this.dir, env: this.env });
  }

  tryTofu(...args: string[]) {
    return run(program("tofu"), args, { cwd: this.dir, env: this.env });
  }

  async tofuApply(...args: string[]): Promise<void> {
    await this.tofu("init", "-no-color");
    await this.tofu("apply", "-auto-approve", "-no-color", ...args);
  }

  async tofuPlan(...args: string[]): Promise<any> {
    const file = join(tempDir("plan"), "plan");
    await this.tofu("plan", "-no-color", `-out=${file}`, ...args);
    return JSON.parse(await this.tofu("show", "-json", file));
  }

  /** Settle's plan in the same form, with its own `steps` and `diagnostics` beside. */
  async settlePlan(...args: string[]): Promise<any> {
    const file = join(tempDir("plan"), "plan.json");
    const { steps, diagnostics, summary } = await this.run(["preview", "--json", "--report", file, ...args]);
    assert.ok(summary?.ok, JSON.stringify(diagnostics, null, 1));
    return { ...JSON.parse(readFileSync(file, "utf8")), steps, diagnostics, pending: summary.pending };
  }

  /** Both plan, and must agree. Returns what is to change, as `update aws_vpc.this`. */
  async agreedPlan(): Promise<string[]> {
    const [theirs, ours] = await Promise.all([this.tofuPlan(), this.settlePlan()]);
    assert.deepEqual(differences(theirs, ours), []);
    return changesIn(theirs);
  }

  async exported(): Promise<string> {
    return (await this.ok(["state", "export", "--format", "terraform", "--show-secrets"])).stdout;
  }

  /** Hands the stack back to OpenTofu, and returns what that then plans. */
  async handBack(): Promise<string[]> {
    await this.ok(["state", "export", "--format", "terraform", "--show-secrets", "--out", "terraform.tfstate"]);
    const plan = await this.tofuPlan();
    const outputs = Object.entries<any>(plan.output_changes ?? {}).filter(([, { actions }]) => actions[0] !== "no-op");
    return [...changesIn(plan), ...outputs.map(([name, { actions }]) => `${actions} output.${name}`)];
  }

  /** The first error of a command that must fail. */
  async refusal(args = ["preview"]): Promise<any> {
    const { code, diagnostics, output } = await this.run([...args, "--json"]);
    assert.equal(code, 1, output);
    return diagnostics.find(({ severity }) => severity === "error");
  }
}

export function changesIn(plan: any): string[] {
  return (plan.resource_changes ?? [])
    .filter(
      ({ mode, change, previous_address }) =>
        mode === "managed" && (change.actions[0] !== "no-op" || previous_address || change.importing),
    )
    .map(
      ({ address, change, previous_address }) =>
        `${change.actions} ${address}${previous_address ? ` from ${previous_address}` : ""}`,
    )
    .sort();
}
