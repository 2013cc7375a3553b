import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { processEnv } from "../../support/child-env.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";
import type { StackOptions } from "../types.ts";
import { DEFAULT_PROGRAM, type ProjectFile, readProjectFile } from "./project-file.ts";
import { DEFAULT_STACK } from "./stack-name.ts";

/** The value of `program` that means the Terraform files in the project's folder. */
const FOLDER = ".";
const DEFAULT_WORKSPACE = "default";

export function hasTerraformFiles(dir: string): boolean {
  return existsSync(dir) && readdirSync(dir).some((name) => /^[^.].*\.(?:tf|tofu)(?:\.json)?$/.test(name));
}

/** A folder with Terraform files and no other program is itself the program. */
export function runsAsFolder(dir: string, project: ProjectFile, given: StackOptions["program"]): boolean {
  const named = given ?? (project.namesProgram ? project.program : undefined);
  return named === undefined ? !existsSync(join(dir, DEFAULT_PROGRAM)) && hasTerraformFiles(dir) : named === FOLDER;
}

/** In a Terraform folder it is the selected workspace, since `terraform.workspace` ends up in names. */
export async function defaultStack({ cwd = "", program, env }: StackOptions): Promise<string> {
  const dir = resolve(cwd);
  try {
    if (!hasTerraformFiles(dir) || !runsAsFolder(dir, await readProjectFile(dir), program)) return DEFAULT_STACK;
  } catch {
    // The command will hit the same error, and report it.
    return DEFAULT_STACK;
  }
  const selected = ".terraform/environment";
  const fromEnv = { ...processEnv(), ...env }.TF_WORKSPACE;
  return fromEnv || readOptionalTextFile(join(dir, selected), { shownAs: selected })?.trim() || DEFAULT_WORKSPACE;
}
