import { SettleError } from "../../model/diagnostic.ts";
import { type AddedModule, ModuleInstaller } from "../../providers/terraform/install/modules/install.ts";
import { ModuleStore, TERRAFORM_MODULES } from "../../providers/terraform/install/modules/store.ts";
import { type Folder, loadFolder } from "../../providers/terraform/module/folder.ts";
import { installContext, type Observing } from "./install-context.ts";
import type { Workspace } from "./workspace.ts";

export interface FolderOptions extends Observing {
  /** Which modules may be fetched: those that are locked and absent, all that are not as they should be, or all. */
  readonly fetch: "locked" | "missing" | "newest";
}

/** Reads the project's Terraform files, with the modules that they call. */
export async function openFolder(
  workspace: Workspace,
  options: FolderOptions,
): Promise<{ folder: Folder; added: AddedModule[]; store: ModuleStore }> {
  const { dir: projectDir, stack, env, target } = workspace;
  const { variables = [] } = target;
  const isOption = (each: object): boolean =>
    /^(?:file|name,value)$/.test(
      Object.keys(each ?? {})
        .sort()
        .join(),
    ) && Object.values(each).every((part) => typeof part === "string");
  if (!Array.isArray(variables) || !variables.every(isOption)) {
    throw new SettleError({
      code: "invalid-option",
      summary: 'The option "variables" must be a list of { name, value } and { file }, all text',
    });
  }
  const settings = { projectDir, stack, env, variables, config: await workspace.config() };
  const store = new ModuleStore(projectDir, TERRAFORM_MODULES);
  const installer = new ModuleInstaller(store, installContext(workspace, options), options.fetch);
  const folder = await installer.complete((locate) => loadFolder(settings, locate));
  return { folder, added: [...installer.added.values()], store };
}
