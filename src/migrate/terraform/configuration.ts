import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { configurationFiles } from "../../hcl/config/files.ts";
import type { Module, ProviderBlock, ResourceBlock } from "../../hcl/config/module.ts";
import { readModule } from "../../hcl/config/read-module.ts";
import { isLocalSource } from "../../hcl/config/tree.ts";
import { type GivenValue, givenValues } from "../../hcl/config/variable-values.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { TERRAFORM_LOCK_FILE } from "../../providers/terraform/install/lock.ts";
import { ModuleStore, TERRAFORM_MODULES } from "../../providers/terraform/install/modules/store.ts";
import { sourceFor } from "../../providers/terraform/install/source.ts";
import { readTerraformLock } from "../../providers/terraform/install/terraform-lock.ts";
import { sourceNamed } from "../../providers/terraform/module/plugins.ts";
import type { Env } from "../../support/network.ts";
import { type InstanceAddress, type ProviderAddress, parseModule } from "./address.ts";

export interface FoundModule {
  readonly module: Module;
  /** From the folder. */
  readonly dir: string;
}

/**
 * The Terraform files beside a state, if there are any. A state says what exists. Only these say which versions made
 * it, where its providers point, what refers to what, and what must never be destroyed. An import does without any
 * that it cannot read.
 */
export class Configuration {
  /** The variables that provider settings were taken from. A command line may have given them other values. */
  readonly variablesUsed: Set<string> = new Set();
  /** What could not be read, and why. */
  readonly faults: string[] = [];
  readonly given: ReadonlyMap<string, GivenValue>;
  readonly #modules = new Map<string, FoundModule | undefined>();

  constructor(
    readonly folder: string,
    readonly env: Env,
  ) {
    const root = this.moduleAt([]);
    this.given =
      (root && this.#tolerating(() => givenValues(root.module, { projectDir: folder, env }, [], []))) ?? new Map();
  }

  get found(): boolean {
    return configurationFiles(this.folder).length > 0;
  }

  lockedVersion(source: string): string | undefined {
    const lock = existsSync(join(this.folder, TERRAFORM_LOCK_FILE))
      ? this.#tolerating(() => readTerraformLock(this.folder))
      : undefined;
    return lock?.get(sourceFor(source).address)?.version;
  }

  resource({ module, type, name }: InstanceAddress): ResourceBlock | undefined {
    return this.moduleAt(callsIn(module))?.module.resources.get(`${type}.${name}`);
  }

  provider({ module: address, source, alias }: ProviderAddress): ProviderBlock | undefined {
    const module = this.moduleAt(callsIn(address))?.module;
    return module?.providers.find(
      (block) => block.alias === alias && sourceNamed(module, block.name).address === sourceFor(source).address,
    );
  }

  /** By the names of the calls that lead to it. */
  moduleAt(calls: readonly string[]): FoundModule | undefined {
    const key = calls.join(".");
    if (!this.#modules.has(key)) {
      const dir = this.#dirOf(calls);
      const exists = dir !== undefined && configurationFiles(resolve(this.folder, dir)).length > 0;
      this.#modules.set(
        key,
        exists ? this.#tolerating(() => ({ module: readModule(this.folder, dir), dir })) : undefined,
      );
    }
    return this.#modules.get(key);
  }

  #dirOf(calls: readonly string[]): string | undefined {
    if (calls.length === 0) return ".";
    const parent = this.moduleAt(calls.slice(0, -1));
    const written = parent?.module.calls.get(calls.at(-1) as string)?.sourceAddress;
    if (!parent || !written) return undefined;
    const source = written.kind === "literal" ? String(written.value.data) : "";
    if (isLocalSource(source)) return posix.join(parent.dir, source);
    const installed = this.#tolerating(() => new ModuleStore(this.folder, TERRAFORM_MODULES))?.installed.get(
      calls.join("."),
    );
    if (!installed) this.faults.push(`module.${calls.join(".module.")} is not installed`);
    return installed?.Dir;
  }

  #tolerating<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof SettleError)) throw error;
      const { position, summary } = error.diagnostics[0] ?? {};
      this.faults.push(position ? `${position.file}:${position.line ?? 1} (${summary})` : String(summary));
      return undefined;
    }
  }
}

function callsIn(module: string): string[] {
  return (parseModule(module) ?? []).map(({ name }) => name);
}
