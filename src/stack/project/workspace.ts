import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Diagnostic, type Problem, SettleError } from "../../model/diagnostic.ts";
import { UnreachableError } from "../../model/errors.ts";
import type { ConnectContext, Marked } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { Attributes, Value } from "../../model/value.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import { Keychain } from "../../secrets/keychain.ts";
import type { Keyring } from "../../secrets/keyring.ts";
import type { Backend } from "../../state/backend.ts";
import type { EncryptedStore } from "../../state/encrypted-store.ts";
import { storedHead } from "../../state/head.ts";
import { LOCAL_FOLDER } from "../../state/local-files.ts";
import { openBackend } from "../../state/open-backend.ts";
import { processEnv, withoutKeys } from "../../support/child-env.ts";
import { withOpenState } from "../state/open-state.ts";
import type { StackOptions } from "../types.ts";
import { ConfigFile, configFileName } from "./config-file.ts";
import { checkYmlTwin } from "./misnamed.ts";
import { PROJECT_FILE, type ProjectFile, readProjectFile } from "./project-file.ts";
import { requireProject } from "./project-name.ts";
import { STACK_NAME } from "./stack-name.ts";
import { defaultStack, runsAsFolder } from "./terraform-folder.ts";

export const STATE_UNREACHABLE = "state-unreachable";

export interface Target extends StackOptions {
  /** Told of what is not an error, such as a key that was just made and needs backing up. */
  readonly onWarning?: (warning: Diagnostic) => void;
  /** Fail, rather than warn, when asked to refresh or destroy a stack that has no state. */
  readonly mustExist?: boolean;
  /** Another project's stack, which is only read, whatever project its state names. */
  readonly foreign?: boolean;
  /** Ends a wait for the state to be read. */
  readonly signal?: AbortSignal;
}

export type Config = ReadonlyMap<string, { readonly value: Value; readonly secret: boolean }>;

/** One stack of one project, for the length of one command: its files, its keys and the way to its state. */
export class Workspace {
  readonly stack: string;
  readonly env: ConnectContext["env"];
  #backend: Promise<Backend> | undefined;
  #configFile: Promise<ConfigFile> | undefined;

  private constructor(
    readonly target: Target & { readonly name: string },
    readonly dir: string,
    /** Holds the stack's keys, so it is never passed on. */
    readonly envWithKeys: ConnectContext["env"],
    readonly project: ProjectFile,
    readonly keychain: Keychain = new Keychain({ env: envWithKeys, warn: (problem) => this.warn(problem) }),
  ) {
    this.env = withoutKeys(envWithKeys);
    this.stack = target.name;
    if (typeof this.stack === "string" && STACK_NAME.test(this.stack)) return;
    throw new SettleError({
      code: "invalid-stack-name",
      summary: `${JSON.stringify(this.stack)} cannot name a stack`,
      detail: "A name has up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit.",
    });
  }

  static async open(target: Target): Promise<Workspace> {
    const dir = requireFolder(resolve(target.cwd ?? ""));
    const variables = Object.entries({ ...processEnv(), ...target.env });
    const env = Object.fromEntries(variables.filter(([, value]) => value !== undefined));
    const workspace = new Workspace(
      { ...target, name: target.name ?? (await defaultStack(target)) },
      dir,
      env,
      await readProjectFile(dir),
    );
    for (const name of [PROJECT_FILE, configFileName(workspace.stack)]) {
      checkYmlTwin(dir, name, (problem) => workspace.warn(problem));
    }
    return workspace;
  }

  /** Another stack of the same project. */
  sibling(name: string): Workspace {
    const { onWarning, signal } = this.target;
    return new Workspace({ name, onWarning, signal }, this.dir, this.envWithKeys, this.project, this.keychain);
  }

  /** A stack of another project, to be read. `state` is that project's state URL, or its folder. */
  async foreign(name: string, state: string): Promise<Workspace> {
    const { onWarning, signal } = this.target;
    const isUrl = /^\s*(?!file:)[a-z][a-z\d+]+:/i.test(state);
    const folder = isUrl ? this.dir : resolve(this.dir, state.startsWith("file:") ? fileURLToPath(state) : state);
    const dir = basename(folder) === LOCAL_FOLDER ? dirname(folder) : folder;
    const project = isUrl ? { ...this.project, state } : await readProjectFile(requireFolder(dir));
    const env = { ...this.envWithKeys, SETTLE_STATE: undefined };
    return new Workspace({ name, onWarning, signal, foreign: true }, dir, env, project, this.keychain);
  }

  warn(problem: Problem): void {
    this.target.onWarning?.({ ...problem, severity: "warning" });
  }

  /** Whether its Terraform files are the program. */
  get runsAsFolder(): boolean {
    return runsAsFolder(this.dir, this.project, this.target.program);
  }

  /** Absent for state in the project's folder. */
  get stateUrl(): string | undefined {
    return this.env.SETTLE_STATE || this.project.state;
  }

  backend(): Promise<Backend> {
    this.#backend ??= this.#openBackend();
    return this.#backend;
  }

  async #openBackend(): Promise<Backend> {
    const { dir: projectDir, env, stateUrl } = this;
    const own = env.SETTLE_STATE ? "SETTLE_STATE" : `state in ${PROJECT_FILE}`;
    const source = this.target.foreign ? "The other project's state" : own;
    const backend = await openBackend(stateUrl, source, { projectDir, env, signal: this.target.signal });
    if (env.SETTLE_STATE !== "" || stateUrl || (await backend.stacks()).includes(this.stack)) return backend;
    throw new SettleError({
      code: "empty-state-url",
      summary: "SETTLE_STATE is set, but empty",
      detail: `A CI secret that is missing looks like this. Going on would start a new stack in ${backend.describe(this.stack)}.`,
      next: { text: "Set it to the state's URL. To keep state in this folder, unset it." },
    });
  }

  /** Runs `work` on the backend, and explains a store that cannot be reached. */
  async reach<T>(work: (backend: Backend) => Promise<T>): Promise<T> {
    const backend = await this.backend();
    return work(backend).catch((error) => {
      if (!(error instanceof UnreachableError)) throw error;
      const summary = `Cannot reach the state in ${backend.describe(this.stack)}`;
      throw new SettleError({ code: STATE_UNREACHABLE, summary, detail: error.message });
    });
  }

  /** Writing holds the lock for the length of `work`. `command` is what others who find it taken are told. */
  withState<T>(mode: "read" | "write", work: (store: EncryptedStore) => Promise<T> | T, command?: string): Promise<T> {
    return withOpenState(this, { mode, command }, work);
  }

  /** The key for a stack without state: its config's, so that one list of recipients serves both. */
  async firstKey(): Promise<DataKey> {
    return (await this.configKey()) ?? this.keychain.create(this.project.recipients);
  }

  async configKey(): Promise<DataKey | undefined> {
    const { ring, name } = await this.configFile();
    return ring && this.keychain.unlock(ring, `the secrets in ${name}`);
  }

  /** Needs no key. */
  stateRing(): Promise<Keyring | undefined> {
    return this.reach(async (backend) => {
      const head = await storedHead(backend, this.stack);
      requireProject(this.project, head?.project, backend.describe(this.stack));
      return head?.encryption;
    });
  }

  configFile(): Promise<ConfigFile> {
    this.#configFile ??= ConfigFile.read(this.dir, this.stack);
    return this.#configFile;
  }

  /** The config that a program sees, with its secrets in the clear. */
  async config(): Promise<Config> {
    const file = await this.configFile();
    const config = new Map([...file.plain].map(([key, value]) => [key, { value, secret: false }]));
    const dataKey = file.sealed.size > 0 ? await this.configKey() : undefined;
    for (const key of file.sealed.keys()) config.set(key, { value: file.reveal(key, dataKey), secret: true });
    for (const [key, given] of Object.entries(this.target.config ?? {})) {
      const secret = typeof given === "object";
      const value = secret ? given?.secret : given;
      if (typeof value !== "string") {
        const summary = `The config option "${key}" must be a string, or { secret: string }`;
        throw new SettleError({ code: "invalid-option", summary });
      }
      config.set(key, { value, secret });
    }
    return config;
  }

  /** As the last `up` left them. */
  outputs(): Promise<Marked<Attributes>> {
    return this.withState("read", async (store) => {
      await this.requireState(store);
      const outputs = store.records.find((record) => record.kind === "outputs");
      return { value: outputs?.values ?? {}, secretPaths: outputs?.secretPaths ?? [] };
    });
  }

  /**
   * Before a refresh or destroy, where a mistyped name must not pass for the real stack being gone. The automation API
   * only warns, since a caller may clean up after a first `up` that stored nothing.
   */
  async expectState(store: Pick<EncryptedStore, "serial">): Promise<void> {
    if (store.serial > 0) return;
    if (this.target.mustExist) return this.requireState(store);
    this.warn(await this.#noSuchStack());
  }

  /** Refuses a stack that was never written, since its name is most likely a typo. */
  async requireState(store: Pick<EncryptedStore, "serial">): Promise<void> {
    if (store.serial === 0) throw new SettleError(await this.#noSuchStack());
  }

  async #noSuchStack(): Promise<Problem> {
    const stacks = (await this.reach((backend) => backend.stacks())).sort();
    return {
      code: "no-such-stack",
      summary: `The stack "${this.stack}" has no state`,
      detail: didYouMean(this.stack, stacks) ?? (stacks.length > 0 ? `These do: ${stacks.join(", ")}.` : undefined),
      next: { text: "A stack gets state when it is first brought up:", commands: [`settle up --stack ${this.stack}`] },
    };
  }
}

function requireFolder(dir: string): string {
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return dir;
  throw new SettleError({ code: "no-project", summary: `There is no folder ${dir}` });
}
