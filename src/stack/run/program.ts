import { SettleError } from "../../model/diagnostic.ts";
import type { StateRecord } from "../../model/state.ts";
import type { EvaluatorOptions } from "../../program/runtime/evaluator.ts";
import { restoring } from "../project/generated.ts";
import type { Workspace } from "../project/workspace.ts";

/** What a stack runs. Nothing of HCL is loaded for a program that has no use for it. */
export async function programOf(
  workspace: Workspace,
  records: readonly StateRecord[],
): Promise<Pick<EvaluatorOptions, "program" | "prepare" | "repair">> {
  const { target, project } = workspace;
  if (workspace.runsAsFolder)
    return { program: (await import("./folder-program.ts")).folderProgram(workspace, records) };
  if (target.variables?.length) {
    const next = { text: "A program reads the stack's config:", commands: ["settle config set KEY VALUE"] };
    throw new SettleError({
      code: "invalid-option",
      summary: "Variables are for a Terraform folder, and this project runs a program",
      next,
    });
  }
  return { program: target.program ?? project.program, ...restoring(workspace) };
}
