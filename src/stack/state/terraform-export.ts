import { toTerraformState } from "../../migrate/terraform/write.ts";
import { type Target, Workspace } from "../project/workspace.ts";

/** The stack's Terraform resources as the text of a tfstate, with every secret in the clear. */
export async function exportToTerraform(target: Target): Promise<string> {
  const workspace = await Workspace.open(target);
  return workspace.withState("read", async (store) => {
    await workspace.requireState(store);
    return toTerraformState(store.records, (problem) => workspace.warn(problem));
  });
}
