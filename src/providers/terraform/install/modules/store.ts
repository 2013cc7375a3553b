import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix, relative, resolve, sep } from "node:path";
import type { RemoteModule } from "../../../../hcl/config/tree.ts";
import { problemAt } from "../../../../hcl/fault.ts";
import { positionOf } from "../../../../hcl/syntax/source.ts";
import { SettleError } from "../../../../model/diagnostic.ts";
import { isAttributes, isList } from "../../../../model/value.ts";
import { attempt } from "../../../../support/attempt.ts";
import { parseJson } from "../../../../support/parse-json.ts";
import { readOptionalTextFile } from "../../../../support/text-file.ts";
import { LOCK_FILE, type LockedModule, readLockedModules } from "../lock.ts";
import { isVersion, parseConstraint } from "../versions.ts";
import { type ModuleSource, parseModuleSource } from "./source.ts";

/** Where a Terraform folder has its modules, since `path.module` ends up in stored attributes. */
export const TERRAFORM_MODULES = ".terraform/modules";
export const PROGRAM_MODULES = ".settle/modules";

/** An entry of Terraform's `modules.json`. `Hash` is Settle's own. */
export type Installed = {
  readonly Key: string;
  readonly Source: string;
  readonly Version?: string;
  readonly Dir: string;
  readonly Hash?: string;
};

/** The module is not there as it is wanted. Installing it would mend that. */
export class ModuleMissing extends SettleError {
  constructor(
    readonly module: RemoteModule,
    code: string,
    summary: string,
  ) {
    super({ ...problemAt(module.range, code, summary), next: { text: "Install it:", commands: ["settle add"] } });
  }
}

/** The modules that are installed in a project, by the key of their call. */
export class ModuleStore {
  readonly locked: Map<string, LockedModule>;
  readonly installed: Map<string, Installed>;
  readonly #verified = new Set<string>();

  constructor(
    readonly projectDir: string,
    readonly base: string,
  ) {
    this.locked = readLockedModules(projectDir);
    this.installed = new Map(this.#readManifest().map((entry) => [entry.Key, entry]));
  }

  /** The folder of a module, from the project. It must be the one that is asked for, and the one that is locked. */
  readonly locate = (module: RemoteModule): string => {
    const { key } = module;
    const source = sourceOf(module);
    const locked = this.lockOf(module);
    if (!this.isInstalled(module)) {
      if (source.kind === "folder") return relative(this.projectDir, source.path).replaceAll("\\", "/");
      const name = [source.address, locked?.version ?? module.version].filter(Boolean).join(" ");
      throw new ModuleMissing(module, "module-not-installed", `The module ${name} is not installed`);
    }
    if (locked?.hash && !this.#verified.has(key) && this.#hashOf(key) !== locked.hash) {
      const summary = `The files in ${this.folderOf(key)} are not those that ${LOCK_FILE} records for ${source.address}`;
      throw new ModuleMissing(module, "module-hash-mismatch", summary);
    }
    this.#verified.add(key);
    return (this.installed.get(key) as Installed).Dir;
  };

  isInstalled(module: RemoteModule): boolean {
    const [entry, locked] = [this.installed.get(module.key), this.lockOf(module)];
    if (!entry || addressIn(entry) !== sourceOf(module).address || !allows(module, entry.Version)) return false;
    // Terraform notes no hash, so what it installed is known only by its files.
    const isAsLocked = !locked || (locked.version === entry.Version && (entry.Hash ?? locked.hash) === locked.hash);
    return isAsLocked && existsSync(resolve(this.projectDir, entry.Dir));
  }

  /** The lock's entry, unless the call has changed since. */
  lockOf(module: RemoteModule): LockedModule | undefined {
    const locked = this.locked.get(module.key);
    return locked?.source === sourceOf(module).address && allows(module, locked.version) ? locked : undefined;
  }

  /** The folder of the whole package, relative to the project. */
  folderOf(key: string): string {
    return posix.join(this.base, key);
  }

  /** Notes a package that now lies in its folder. */
  record(entry: Installed): void {
    const files = filesIn(resolve(this.projectDir, this.folderOf(entry.Key)));
    this.installed.set(entry.Key, entry);
    this.#write(`.contents/${entry.Key}`, files.join("\0"));
    this.#write("modules.json", JSON.stringify({ Modules: [...this.installed.values()] }));
  }

  /** A module may write beside its own files when it runs, so what was not installed counts only if it is HCL. */
  #hashOf(key: string): string | undefined {
    const folder = resolve(this.projectDir, this.folderOf(key));
    const list = resolve(this.projectDir, this.base, ".contents", key);
    if (!existsSync(folder)) return undefined;
    const own = existsSync(list) ? new Set(readFileSync(list, "utf8").split("\0")) : undefined;
    return treeHash(
      folder,
      filesIn(folder).filter((file) => !own || own.has(file) || /\.(?:tf|tofu)(?:\.json)?$/.test(file)),
    );
  }

  #write(name: string, text: string): void {
    const path = resolve(this.projectDir, this.base, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }

  /** A damaged manifest counts as empty, so the next install rewrites it. */
  #readManifest(): Installed[] {
    const shownAs = `${this.base}/modules.json`;
    const text = readOptionalTextFile(resolve(this.projectDir, shownAs), { shownAs });
    const manifest = parseJson(text ?? "");
    const isEntry = (each: unknown): each is Installed =>
      isAttributes(each) && [each.Key, each.Source, each.Dir].every((part) => typeof part === "string");
    return isAttributes(manifest) && isList(manifest.Modules) ? manifest.Modules.filter(isEntry) : [];
  }
}

export function sourceOf(module: RemoteModule): ModuleSource {
  const { source, version } = module;
  try {
    const parsed = parseModuleSource(source);
    parseConstraint(version);
    if (version === undefined || parsed.kind === "registry") return parsed;
    throw new SettleError({ code: "invalid-module-source", summary: "Only a module from a registry has a version" });
  } catch (error) {
    throw atCall(module, error);
  }
}

/** The same error, pointing at the block that calls the module. */
export function atCall({ range }: RemoteModule, error: unknown): unknown {
  const [problem] = error instanceof SettleError ? error.diagnostics : [];
  return problem && range ? new SettleError({ ...problem, position: positionOf(range) }) : error;
}

function addressIn({ Source }: Installed): string | undefined {
  return attempt(() => parseModuleSource(Source).address);
}

function allows({ version: constraint }: RemoteModule, version: string | undefined): boolean {
  return constraint === undefined || (isVersion(version) && parseConstraint(constraint)(version));
}

/** With slashes, and sorted. */
export function filesIn(folder: string, prefix = ""): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true })
    .filter(({ name }) => name !== ".git")
    .flatMap((entry) => (entry.isDirectory() ? filesIn(folder, `${prefix}${entry.name}/`) : prefix + entry.name))
    .sort();
}

/** Go's `h1:` hash, except that a link counts as the text of its target. */
export function treeHash(folder: string, files: readonly string[] = filesIn(folder)): string {
  const listing = createHash("sha256");
  for (const file of files) {
    const path = join(folder, file);
    const content = lstatSync(path).isSymbolicLink() ? readlinkSync(path).replaceAll(sep, "/") : readFileSync(path);
    listing.update(`${createHash("sha256").update(content).digest("hex")}  ${file}\n`);
  }
  return `h1:${listing.digest("base64")}`;
}
