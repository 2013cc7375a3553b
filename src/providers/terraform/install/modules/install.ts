import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import type { RemoteModule } from "../../../../hcl/config/tree.ts";
import { SettleError } from "../../../../model/diagnostic.ts";
import { moveIntoPlace } from "../../../../support/atomic-file.ts";
import { explainingFileErrors } from "../locate.ts";
import { LOCK_FILE, type LockedModule, lockModule } from "../lock.ts";
import type { InstallContext } from "../progress.ts";
import { noMatchingVersion, parseConstraint } from "../versions.ts";
import { fetchPackage, locationOf, versionsOf } from "./fetch.ts";
import type { ModuleSource } from "./source.ts";
import { atCall, ModuleMissing, type ModuleStore, sourceOf, treeHash } from "./store.ts";

export interface AddedModule {
  readonly key: string;
  readonly source: string;
  readonly version?: string;
  readonly previousVersion?: string;
}

/** Fetches modules into a store, and locks them. */
export class ModuleInstaller {
  readonly added: Map<string, AddedModule> = new Map();
  /** By package: where this run has put it already. Many calls share a module. */
  readonly #fetched = new Map<string, { folder: string; commit?: string }>();

  constructor(
    private readonly store: ModuleStore,
    private readonly context: InstallContext,
    /** Which to fetch: those that are locked and absent, all that are not as they should be, or all afresh. */
    private readonly wanted: "locked" | "missing" | "newest",
  ) {}

  /** Calls `load` until it lacks nothing: what a module calls is known only once it is there. */
  async complete<T>(load: (locate: ModuleStore["locate"]) => T): Promise<T> {
    const locate = (module: RemoteModule): string => {
      const isDue = this.wanted === "newest" && !this.added.has(module.key) && sourceOf(module).kind !== "folder";
      if (isDue) throw new ModuleMissing(module, "module-not-installed", "It is to be upgraded");
      return this.store.locate(module);
    };
    for (;;) {
      try {
        return load(locate);
      } catch (error) {
        if (!this.#mends(error)) throw error;
        await this.#installAt(error.module);
      }
    }
  }

  /** Installs a module only if it is absent. A hash mismatch is reported later, when the module is loaded. */
  async restore(module: RemoteModule): Promise<void> {
    if (!this.store.isInstalled(module)) await this.#installAt(module);
  }

  #mends(error: unknown): error is ModuleMissing {
    if (!(error instanceof ModuleMissing) || this.added.has(error.module.key)) return false;
    // A run does not undo what somebody has changed in an installed module.
    return (
      this.wanted !== "locked" ||
      (this.store.lockOf(error.module) !== undefined && !this.store.isInstalled(error.module))
    );
  }

  async #installAt(module: RemoteModule): Promise<void> {
    try {
      await explainingFileErrors(() => this.#install(module));
    } catch (error) {
      throw atCall(module, error);
    }
  }

  async #install(module: RemoteModule): Promise<void> {
    const { store, context } = this;
    const { key } = module;
    const source = sourceOf(module);
    const kept = this.wanted === "newest" ? undefined : store.lockOf(module);
    context.onProgress?.({ source: source.address, phase: "resolving" });
    const version = kept?.version ?? (await this.#newest(source, module.version));
    const location = source.kind === "registry" ? await locationOf(source, version as string, context) : source;
    context.onProgress?.({ source: source.address, version, phase: "downloading" });

    const base = resolve(store.projectDir, store.base);
    mkdirSync(base, { recursive: true });
    const scratch = mkdtempSync(join(base, ".partial-"));
    try {
      const [draft, folder] = [join(scratch, "package"), join(base, key)];
      const id = `${location.address} ${kept?.commit ?? ""}`;
      const twin = this.#fetched.get(id);
      if (twin) cpSync(twin.folder, draft, { recursive: true, verbatimSymlinks: true });
      const commit = twin ? twin.commit : await fetchPackage(location, draft, kept?.commit, context);
      const hash = treeHash(draft);
      if (kept?.hash && kept.hash !== hash) throw differsFromLock(key, kept);
      const subdir = posix.join(topOf(draft, location.subdir), source === location ? "" : source.subdir);
      if (!existsSync(join(draft, subdir))) {
        throw new SettleError({
          code: "no-such-module",
          summary: `The package of ${source.address} has no folder ${subdir}`,
        });
      }
      if (existsSync(folder)) moveIntoPlace(folder, join(scratch, "former"));
      moveIntoPlace(draft, folder);
      this.#fetched.set(id, { folder, commit });

      const Source =
        source.kind === "registry"
          ? `${source.host}/${source.path}${source.subdir && `//${source.subdir}`}`
          : source.address;
      store.record({ Key: key, Source, Version: version, Dir: posix.join(store.folderOf(key), subdir), Hash: hash });
      this.added.set(key, { key, source: source.address, version, previousVersion: store.locked.get(key)?.version });
      if (kept) return;
      const entry = { source: source.address, version, constraint: module.version, commit, hash };
      store.locked.set(key, entry);
      lockModule(store.projectDir, key, entry);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  async #newest(source: ModuleSource, constraint: string | undefined): Promise<string | undefined> {
    if (source.kind !== "registry") return undefined;
    const versions = await versionsOf(source, this.context);
    const version = versions.find(parseConstraint(constraint));
    if (version) return version;
    throw noMatchingVersion(
      source.address,
      constraint,
      versions.length > 0 ? `The newest are ${versions.slice(0, 5).join(", ")}.` : undefined,
    );
  }
}

/** An archive often has one folder at its top, whose name a source gives as `*`. */
function topOf(folder: string, subdir: string): string {
  const [only, second] = readdirSync(folder);
  return only === undefined || second !== undefined ? subdir : subdir.replace(/^\*(?=\/|$)/, () => only);
}

function differsFromLock(key: string, { source, version }: LockedModule): SettleError {
  return new SettleError({
    code: "module-hash-mismatch",
    summary: `${[source, version].filter(Boolean).join(" ")} is not the module that ${LOCK_FILE} records`,
    detail: "What was fetched has another hash: its tag was moved, or it was tampered with. It was not installed.",
    next: { text: `If you trust it, remove "${key}" from the modules in ${LOCK_FILE}, and add it again.` },
  });
}
