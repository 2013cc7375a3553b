import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { seedModules } from "../../test/conformance/checkouts.ts";
import { tofuConfig } from "../../test/hcl/folder.ts";
import { type Files, requireLab, startMoto } from "../../test/support/index.ts";
import { type Contender, interleaved, settle, tofu } from "../contenders.ts";
import { type Cost, measure } from "../measure.ts";
import type { Results } from "../results.ts";

export const INSTANCES = [1000, 10_000];

export interface PublicCode {
  readonly checkouts?: string;
  readonly roots?: string;
}

/** By default the eks module sleeps for 30 s after the cluster is made, in either tool. */
const OVERRIDES: Record<string, Files> = {
  eks: { "override.tf": 'module "eks" {\n  dataplane_wait_duration = "0s"\n}\n' },
};

/** Times the plan of a stack that does not exist yet, and returns how many resources it would create. */
async function firstPlan(contender: Contender): Promise<{ cost: Cost; planned: number }> {
  const { cost, output } = await measure(contender.command("plan"), 2);
  return { cost, planned: Number(/^Plan: (\d+) to (?:add|create)/m.exec(output)?.[1]) };
}

/**
 * Two root folders over public modules, the same files through both tools. See test/conformance/README.md.
 * On moto the eks root never comes to an empty plan, so the plan that is timed is the first.
 */
export async function roots(results: Results, runs: number, { checkouts, roots: from }: PublicCode): Promise<void> {
  if (!checkouts || !from) return console.error("  SKIPPED: it needs --checkouts DIR and --roots DIR");
  requireLab("tofu", "moto", "hashicorp/aws");
  const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "true" });
  const proxy = { HTTP_PROXY: moto.url, HTTPS_PROXY: moto.url, NO_PROXY: "127.0.0.1" };
  const env = { ...moto.awsEnv, ...proxy, TF_VAR_moto: moto.url, TF_CLI_CONFIG_FILE: tofuConfig() };
  for (const name of ["vpc", "eks"]) {
    const sources = readdirSync(join(from, name)).filter((file) => file.endsWith(".tf"));
    const written = sources.map((file) => [file, readFileSync(join(from, name, file), "utf8")]);
    const files: Files = { ...Object.fromEntries(written), ...OVERRIDES[name] };
    const given = { env, prepare: (dir: string) => seedModules(dir, resolve(checkouts)) };
    const [ours, theirs] = [await settle(files, given), await tofu("hashicorp/aws", files, given)];
    const sizes = new Set<number>();
    for (const contender of interleaved([ours, ...theirs.variants], runs)) {
      await moto.reset();
      // The first calls after a reset load moto's images and policies.
      await moto.request("ec2", "/?Action=DescribeVpcs&Version=2016-11-15");
      await moto.request("iam", "/?Action=ListRoles&Version=2010-05-08");
      const { cost, planned } = await firstPlan(contender);
      results.add(`The ${name} root: plan`, contender.name, cost);
      results.add(`The ${name} root: apply`, contender.name, (await measure(contender.command("create"))).cost);
      const recorded = await contender.count();
      assert.equal(recorded, planned, `${contender.name}'s records, beside its plan`);
      sizes.add(recorded);
      contender.forget();
    }
    assert.equal(sizes.size, 1, `the tools recorded ${[...sizes]} resources`);
  }
  await moto.stop();
}

const NEEDS_RANDOM =
  'terraform {\n  required_providers {\n    random = { source = "registry.terraform.io/hashicorp/random" }\n  }\n}\n';

/** Regions of ten teams of ten resources. Each takes a value from the module around it, and gives one back. */
const nestedModules = (size: number) => ({
  "main.tf": `module "region" {
  source = "./region"
  count  = ${size / 100}
  name   = "r\${count.index}"
}
output "made" { value = sum(module.region[*].made) }`,
  "region/main.tf": `variable "name" { type = string }
module "team" {
  source   = "../team"
  for_each = toset([for n in range(10) : "t\${n}"])
  name     = "\${var.name}-\${each.key}"
}
output "made" { value = sum([for team in module.team : length(team.ids)]) }`,
  "team/main.tf": `${NEEDS_RANDOM}variable "name" { type = string }
locals { prefix = "\${upper(var.name)}-" }
resource "random_id" "id" {
  count       = 10
  byte_length = 4
  prefix      = "\${local.prefix}\${count.index}"
}
output "ids" { value = random_id.id[*].hex }`,
});

export async function nested(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "hashicorp/random");
  for (const size of INSTANCES) {
    const [ours, theirs] = [await settle(nestedModules(size), {}), await tofu("hashicorp/random", nestedModules(size))];
    for (const contender of interleaved([ours, ...theirs.variants], runs)) {
      const { cost, planned } = await firstPlan(contender);
      assert.equal(planned, size, `${contender.name}'s plan`);
      results.add(`${size.toLocaleString("en-US")} instances in nested modules: plan`, contender.name, cost);
    }
  }
}
