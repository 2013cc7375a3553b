import assert from "node:assert/strict";
import { join } from "node:path";
import { exportToTerraform } from "../../src/stack/state/terraform-export.ts";
import { importFromTerraform } from "../../src/stack/state/terraform-import.ts";
import type { Project, Tofu } from "../support/index.ts";

export const targetOf = (project: Project) => ({ cwd: project.dir, env: project.env });

export function moveIn(project: Project, from: Tofu | string, out?: string) {
  const file = typeof from === "string" ? from : join(from.dir, "terraform.tfstate");
  return importFromTerraform(targetOf(project), { file, out });
}

/** What a preview would do, as `action address`. */
export async function settlePlans(project: Project, options = {}): Promise<string[]> {
  const { plan, diagnostics } = await (await project.open()).preview(options);
  assert.deepEqual(
    diagnostics.filter(({ severity }) => severity === "error"),
    [],
  );
  const steps = plan!.steps
    .filter(({ action }) => action !== "same")
    .map(({ action, address }) => `${action} ${address}`);
  assert.equal(plan!.pending, steps.length > 0, JSON.stringify(plan!.outputs));
  return steps.sort();
}

/** Gives the stack back to OpenTofu, and says what that would then do. */
export async function moveOut(project: Project, tofu: Tofu): Promise<string[]> {
  tofu.write({ "exported.json": await exportToTerraform(targetOf(project)) });
  await tofu.ok(["state", "push", "exported.json"]);
  const { code, stdout, stderr } = await tofu.run(["plan", "-json", "-detailed-exitcode"]);
  const changes = stdout
    .split("\n")
    .filter((line) => line.includes('"planned_change"'))
    .map((line) => JSON.parse(line).change);
  assert.equal(code, changes.length > 0 ? 2 : 0, stdout.slice(-3000) + stderr);
  return changes.map(({ action, resource }) => `${action} ${resource.addr}`).sort();
}
