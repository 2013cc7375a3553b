import assert from "node:assert/strict";
import { requireLab } from "../../test/support/index.ts";
import { type Contender, interleaved, lifecycle, settle, tofu } from "../contenders.ts";
import { measure } from "../measure.ts";
import type { Results } from "../results.ts";
import { terraformFloor } from "../terraform-job.ts";

const SOURCE = "hashicorp/random";
/** A short command is noisy, and cheap to repeat. */
const SHORT_COMMAND_ROUNDS = 3;
const PRELUDE = `import { terraform } from "settle-iac/terraform";\nconst random = terraform("${SOURCE}");\n`;

export const flatProgram = (size: number) =>
  `${PRELUDE}for (let n = 0; n < ${size}; n++) random.resource("random_id", "id" + n, { byte_length: 8 });\n`;

async function flat(size: number, language: "TypeScript" | "HCL" = "TypeScript"): Promise<Contender[]> {
  requireLab("tofu", SOURCE);
  const hcl = `resource "random_id" "id" {\n  count = ${size}\n  byte_length = 8\n}\n`;
  const declared = Array.from({ length: size }, () => ({ type: "random_id", config: { byte_length: 8 } }));
  const { variants } = await tofu(SOURCE, { "main.tf": hcl });
  return [
    await settle(language === "HCL" ? { "main.tf": hcl } : flatProgram(size), { provider: SOURCE }),
    ...variants,
    await terraformFloor(SOURCE, {}, declared),
  ];
}

export async function random(results: Results, runs: number): Promise<void> {
  await lifecycle(results, runs, {
    title: "1,000 `random_id`",
    size: 1000,
    contenders: await flat(1000),
    plansAgain: true,
  });
}

export async function count(results: Results, runs: number): Promise<void> {
  await lifecycle(results, runs, {
    title: "1,000 `random_id`, by HCL `count`",
    size: 1000,
    contenders: await flat(1000, "HCL"),
    plansAgain: true,
  });
}

export async function chain(results: Results, runs: number): Promise<void> {
  requireLab("tofu", SOURCE);
  const size = 100;
  const source = `${PRELUDE}let previous = "none";
for (let n = 0; n < ${size}; n++) {
  previous = random.resource("random_id", "id" + n, { byte_length: 8, keepers: { previous } }).hex;
}`;
  const links = Array.from({ length: size }, (_, n) => n);
  const block = (n: number) => `resource "random_id" "id${n}" {
  byte_length = 8
  keepers     = { previous = ${n === 0 ? '"none"' : `random_id.id${n - 1}.hex`} }
}\n`;
  const declared = links.map((n) => ({ type: "random_id", config: { byte_length: 8, keepers: { previous: `${n}` } } }));
  const { variants } = await tofu(SOURCE, { "main.tf": links.map(block).join("") });
  const contenders = [
    await settle(source, { provider: SOURCE }),
    ...variants,
    await terraformFloor(SOURCE, {}, declared, true),
  ];
  await lifecycle(results, runs * SHORT_COMMAND_ROUNDS, { title: "Chain of 100", size, contenders });
}

export async function one(results: Results, runs: number): Promise<void> {
  const contenders = await flat(1);
  for (const contender of contenders) {
    await measure(contender.command("create"));
    assert.equal(await contender.count(), 1);
  }
  for (const contender of interleaved(contenders, runs * SHORT_COMMAND_ROUNDS)) {
    results.add("One resource: no-change plan", contender.name, (await measure(contender.command("plan"))).cost);
  }
}
