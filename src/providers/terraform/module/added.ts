import { isAbsolute, posix, relative } from "node:path";
import { isLocalSource, type Tree, TreeLoader } from "../../../hcl/config/tree.ts";
import type { Val } from "../../../hcl/values/value.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { shellWord } from "../../../model/shell-word.ts";
import { parseModuleSource, splitVersion } from "../install/modules/source.ts";
import { ModuleStore, PROGRAM_MODULES } from "../install/modules/store.ts";
import { parseConstraint } from "../install/versions.ts";
import { hostOf, type Project } from "./root.ts";

/** `./net`, for any path that leads there. Undefined for a source that is no folder. */
export function localSource(source: string, projectDir: string): string | undefined {
  if (!isLocalSource(source) && !isAbsolute(source)) return undefined;
  const dir = posix
    .join(".", (isAbsolute(source) ? relative(projectDir, source) : source).replaceAll("\\", "/"))
    .replace(/\/$/, "");
  return isLocalSource(dir) ? dir : `./${dir}`;
}

/** The modules that a program can call: those that `settle add` has locked, and folders. */
export class AddedModules {
  readonly #store: ModuleStore;
  readonly #loader: TreeLoader;

  constructor(private readonly project: Project) {
    this.#store = new ModuleStore(project.projectDir, PROGRAM_MODULES);
    this.#loader = new TreeLoader({ host: hostOf(project), workspace: project.stack }, this.#store.locate);
  }

  /** `text` is `SOURCE[@CONSTRAINT]`. */
  load(text: string, given: (name: string) => Val | undefined): Tree {
    const { source, version } = splitVersion(text);
    const local = localSource(source, this.project.projectDir);
    const address = local ?? parseModuleSource(source).address;
    const [first, ...others] = [...this.#store.locked].filter(
      ([key, entry]) =>
        !key.includes(".") && entry.source === address && (!version || parseConstraint(version)(entry.version ?? "")),
    );
    if (local) return this.#loader.load(posix.normalize(local), first?.[0] ?? "folder", given);
    if (!first) {
      const name = address + (version ? `@${version}` : "");
      const next = { text: "Install it and lock its version:", commands: [`settle add ${shellWord(name)}`] };
      throw new SettleError({
        code: "module-not-installed",
        summary: `The module ${name} has not been added to this project`,
        next,
      });
    }
    const [key, locked] = first;
    if (others.some(([, other]) => other.version !== locked.version)) {
      const next = { text: `Name one: "${address}@${locked.version}".` };
      throw new SettleError({
        code: "ambiguous-module",
        summary: `This project has several versions of ${address}`,
        next,
      });
    }
    return this.#loader.load(this.#store.locate({ key, source: address, version: locked.version }), key, given);
  }
}
