import type { Tree } from "../../hcl/config/tree.ts";
import { SettleError } from "../../model/diagnostic.ts";
import {
  type InstalledProvider,
  type InstallRequest,
  installProvider,
} from "../../providers/terraform/install/install.ts";
import { locateProvider } from "../../providers/terraform/install/locate.ts";
import { lockOf } from "../../providers/terraform/install/lock.ts";
import { mirrorFolders } from "../../providers/terraform/install/mirror.ts";
import type { AddedModule } from "../../providers/terraform/install/modules/install.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { parseSource } from "../../providers/terraform/install/source.ts";
import { parseConstraint } from "../../providers/terraform/install/versions.ts";
import { requirementsOf, unlockUnused } from "./add-module.ts";
import { type AddOptions, parseRequest } from "./add-provider.ts";
import { installContext } from "./install-context.ts";
import { openFolder } from "./open-folder.ts";
import type { Workspace } from "./workspace.ts";

export interface InstalledForFolder extends Partial<Pick<InstalledProvider, "previousVersion" | "from" | "signedBy">> {
  readonly source: string;
  readonly version: string;
}

/** What `init` does for a Terraform folder: installs its modules and providers. With `sources`, only those providers. */
export async function installFolder(
  workspace: Workspace,
  options: AddOptions,
): Promise<{ providers: InstalledForFolder[]; modules: AddedModule[] }> {
  const { sources = [], upgrade } = options;
  const { folder, added, store } = await openFolder(workspace, {
    ...options,
    fetch: upgrade && sources.length === 0 ? "newest" : "missing",
  });
  unlockUnused(store, folder.tree);
  const required = requirementsOf([folder.tree]);
  const context = installContext(workspace, options);
  const providers: InstalledForFolder[] = [];
  for (const request of (sources.length > 0 ? sources : [...required.keys()]).map(parseRequest)) {
    const whole = { ...request, upgrade, required: required.get(request.source.address) };
    providers.push(await (sources.length > 0 || upgrade ? install : installAsLocked)(whole, context));
  }
  return { providers, modules: added };
}

/** Installs the providers that are missing or at the wrong version. `also` are sources that the files may no longer name. */
export async function installLacking(tree: Tree, also: readonly string[], context: InstallContext): Promise<void> {
  const required = requirementsOf([tree]);
  for (const address of new Set([...required.keys(), ...also])) {
    const request = { source: parseSource(address), required: required.get(address) };
    const found = await locateProvider(request.source, context).catch(() => undefined);
    if (!found || !meets(request, found.version)) await installAsLocked(request, context);
  }
}

function meets({ required = [] }: InstallRequest, version: string): boolean {
  return required.length === 0 || parseConstraint(required.join(", "))(version);
}

/** Keeps to `.terraform.lock.hcl` where possible, so that the project does not need a second lock file. */
async function installAsLocked(request: InstallRequest, context: InstallContext): Promise<InstalledForFolder> {
  const { source } = request;
  const locked = await lockOf(source, context.projectDir);
  if (!locked?.terraformHost || !meets(request, locked.version)) return install(request, context);
  try {
    return { source: source.address, version: (await locateProvider(source, context)).version };
  } catch (error) {
    // OpenTofu's registry has builds of its own of HashiCorp's providers.
    const isOtherBuild = error instanceof SettleError && error.diagnostics[0]?.code.startsWith("provider-hash-");
    if (!isOtherBuild || locked.terraformHost === source.host || mirrorFolders(context).length > 0) throw error;
    return install({ ...request, required: [locked.version] }, context);
  }
}

async function install(request: InstallRequest, context: InstallContext): Promise<InstalledForFolder> {
  const { address, version, previousVersion, from, signedBy } = await installProvider(request, context);
  return { source: address, version, previousVersion, from, signedBy };
}
