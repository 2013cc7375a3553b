import { posix } from "node:path";
import { modulesIn, type Tree, TreeLoader } from "../../hcl/config/tree.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { type ModuleClass, writeModuleClass } from "../../providers/terraform/codegen/write-module.ts";
import { explainingFileErrors } from "../../providers/terraform/install/locate.ts";
import { lockModule } from "../../providers/terraform/install/lock.ts";
import { type AddedModule, ModuleInstaller } from "../../providers/terraform/install/modules/install.ts";
import { parseModuleSource, splitVersion } from "../../providers/terraform/install/modules/source.ts";
import { ModuleStore, PROGRAM_MODULES } from "../../providers/terraform/install/modules/store.ts";
import { BUILT_IN } from "../../providers/terraform/install/source.ts";
import { localSource } from "../../providers/terraform/module/added.ts";
import { providersIn } from "../../providers/terraform/module/plugins.ts";
import { hostOf } from "../../providers/terraform/module/root.ts";
import type { AddOptions } from "./add-provider.ts";
import { installContext } from "./install-context.ts";
import type { Workspace } from "./workspace.ts";

interface Request {
  readonly key: string;
  readonly source: string;
  readonly version?: string;
}

export interface PendingModules {
  readonly fetched: AddedModule[];
  /** By provider: the constraints on its version. */
  readonly required: ReadonlyMap<string, readonly string[]>;
  /** Call it once the providers are installed, since their schemas give the outputs their types. */
  writeClasses(): Promise<ModuleClass[]>;
}

/** Installs and locks modules for a program. With no `sources`, all that are locked. */
export async function addModules(
  workspace: Workspace,
  sources: readonly string[] | undefined,
  options: AddOptions & { name?: string },
): Promise<PendingModules> {
  const { dir: projectDir, stack, env } = workspace;
  const context = installContext(workspace, options);
  const store = new ModuleStore(projectDir, PROGRAM_MODULES);
  const installer = new ModuleInstaller(store, context, options.upgrade ? "newest" : "missing");
  const requests =
    sources?.map((text) => requestFor(text, options.name, store)) ??
    [...store.locked]
      .filter(([key]) => !key.includes("."))
      .map(([key, { source, constraint }]) => ({ key, source, version: constraint }));

  const trees = new Map<Request, Tree>();
  for (const request of requests) {
    const { key, source, version } = request;
    const local = localSource(source, projectDir);
    const tree = await installer.complete((locate) => {
      const loader = new TreeLoader({ host: hostOf({ projectDir, stack, env }), workspace: stack }, locate);
      return loader.load(local ? posix.normalize(local) : locate(request), key, () => undefined);
    });
    const entry = local
      ? { source: local }
      : { source: parseModuleSource(source).address, ...store.lockOf(request), constraint: version };
    store.locked.set(key, entry);
    lockModule(projectDir, key, entry);
    unlockUnused(store, tree);
    trees.set(request, tree);
  }
  return {
    fetched: [...installer.added.values()],
    required: requirementsOf(trees.values()),
    async writeClasses() {
      const classes: ModuleClass[] = [];
      for (const [{ key }, tree] of trees) {
        const { source = "", version } = store.locked.get(key) ?? {};
        classes.push(await explainingFileErrors(() => writeModuleClass({ name: key, source, version, tree }, context)));
      }
      return classes;
    },
  };
}

/** Fetches the modules that are locked and absent, as on a fresh clone. */
export async function restoreModules(workspace: Workspace): Promise<void> {
  const store = new ModuleStore(workspace.dir, PROGRAM_MODULES);
  const installer = new ModuleInstaller(store, installContext(workspace), "locked");
  for (const [key, { source, version, hash }] of store.locked) {
    if (hash) await installer.restore({ key, source, version });
  }
}

export function requirementsOf(trees: Iterable<Tree>): Map<string, string[]> {
  const required = new Map<string, string[]>();
  for (const [address, { constraints }] of [...trees].flatMap((tree) => [...providersIn(tree)])) {
    if (address !== BUILT_IN)
      required.set(address, [...(required.get(address) ?? []), ...constraints.map(({ text }) => text)]);
  }
  return required;
}

/** Removes the lock entries of module calls that are no longer in the tree. */
export function unlockUnused({ locked, projectDir }: ModuleStore, tree: Tree): void {
  const used = new Set(Array.from(modulesIn(tree), ({ key }) => key));
  for (const key of locked.keys()) {
    if (!used.has(key) && (tree.key === "" || key.startsWith(`${tree.key}.`))) lockModule(projectDir, key, undefined);
  }
}

function requestFor(text: string, given: string | undefined, { locked, projectDir }: ModuleStore): Request {
  const { source, version } = splitVersion(text);
  const address = localSource(source, projectDir) ?? parseModuleSource(source).address;
  const isSame = (other: string): boolean => other.replace(/\?.*/, "") === address.replace(/\?.*/, "");
  const [known] = [...locked].find(([key, entry]) => !key.includes(".") && isSame(entry.source)) ?? [];
  const key = given ?? known ?? nameFor(address);
  const holder = locked.get(key);
  if (!/^[A-Za-z][\w-]{0,63}$/.test(key) || (holder && !isSame(holder.source))) {
    const summary = holder
      ? `The name "${key}" is taken by the module ${holder.source}`
      : `"${key}" cannot name a module`;
    throw new SettleError({
      code: "invalid-name",
      summary,
      next: { text: "Give it a name of letters, digits and dashes, with --name NAME." },
    });
  }
  return { key, source, version: version ?? holder?.constraint };
}

/** `vpc`, for `terraform-aws-modules/vpc/aws` and for `git::https://…/terraform-aws-vpc.git?ref=v6`. */
function nameFor(address: string): string {
  const parts = address.replace(/\?.*/, "").split("/");
  const isRegistryTop = !/^\.|::|\/\//.test(address);
  const last = parts.at(isRegistryTop ? -2 : -1) ?? "";
  return last
    .replace(/\.(?:git|zip|tgz|tar(?:\.gz)?)$/, "")
    .replace(/^terraform-[a-z0-9]+-/, "")
    .replace(/[^\w-]/g, "-");
}
