import { existsSync } from "node:fs";
import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import type { ModuleClass } from "../../providers/terraform/codegen/write-module.ts";
import type { AddedModule } from "../../providers/terraform/install/modules/install.ts";
import { isModuleSource } from "../../providers/terraform/install/modules/source.ts";
import { addModules } from "./add-module.ts";
import { type AddedProvider, type AddOptions, addProviders } from "./add-provider.ts";
import { type InstalledForFolder, installFolder } from "./install-folder.ts";
import { type Target, Workspace } from "./workspace.ts";

export interface Added {
  readonly providers: readonly (AddedProvider | InstalledForFolder)[];
  /** Those that were fetched. */
  readonly modules: readonly AddedModule[];
  readonly classes: readonly ModuleClass[];
}

/** `settle add`. `name` is for the one module among the sources. */
export async function add(target: Target, options: AddOptions & { readonly name?: string }): Promise<Added> {
  const workspace = await Workspace.open(target);
  const { sources = [], name } = options;
  const [modules, providers] = [sources.filter(isModuleSource), sources.filter((source) => !isModuleSource(source))];
  if (name !== undefined && modules.length !== 1)
    throw new SettleError({ code: "usage", summary: "--name goes with one module" });
  // In a Terraform folder that has a package.json, a named source is taken to be for a program yet to be written.
  if (workspace.runsAsFolder && (sources.length === 0 || !existsSync(join(workspace.dir, "package.json")))) {
    if (modules.length === 0) return { ...(await installFolder(workspace, options)), classes: [] };
    const next = { text: "Write a module block for it, and run:", commands: ["settle add"] };
    throw new SettleError({
      code: "usage",
      summary: "In a Terraform folder, the files say which modules to install",
      next,
    });
  }
  const pending = await addModules(workspace, sources.length === 0 ? undefined : modules, options);
  const { required } = pending;
  const named = sources.length === 0 ? undefined : [...required.keys(), ...providers];
  const added = named?.length === 0 ? [] : await addProviders(target, { ...options, sources: named, required });
  return { providers: added, modules: pending.fetched, classes: await pending.writeClasses() };
}
