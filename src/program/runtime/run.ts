import { AsyncResource } from "node:async_hooks";
import type { ProviderDeclaration } from "../../model/declaration.ts";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { ConnectContext, Marked, ProviderPackage } from "../../model/provider.ts";
import type { Attributes, Value } from "../../model/value.ts";
import { Sources } from "./sources.ts";

export interface ConfigEntry {
  readonly value: Value;
  readonly secret: boolean;
}

export interface ForeignOutput {
  readonly name: string;
  readonly value: Value;
  readonly type: Value;
  readonly sensitive: boolean;
}

export interface RunSettings extends Pick<ConnectContext, "projectDir" | "stack" | "env"> {
  readonly projectName?: string;
  readonly config: ReadonlyMap<string, ConfigEntry>;
  /** All the outputs of another stack, perhaps in another project's `state`. Rejects if there is no such stack. */
  readStackOutput(stack: string, state?: string): Promise<Marked<Attributes>>;
  /** The outputs in a state that Terraform keeps. Rejects with a `SettleError` if there is none. */
  readTerraformOutputs?(backend: string, config: Attributes, workspace: string): Promise<readonly ForeignOutput[]>;
  /** Stands between the run and every package that it uses. Tests put mocks here. */
  substitute?(original: ProviderPackage): ProviderPackage;
}

const RUN = Symbol("run");

/** What one evaluation of a program shares, from its first line to its last callback. */
export class ProgramRun {
  readonly sources: Sources;
  readonly strayFaults: Diagnostic[] = [];
  /** By package name. */
  readonly defaultProviders = new Map<string, ProviderDeclaration>();
  /** Default instances that the engine has yet to be told of. */
  readonly unannounced = new Set<ProviderDeclaration>();
  /** Calls of the user's code that have not ended. */
  activeCalls = 0;
  readonly storage = new Map<object, unknown>();
  readonly #ending = new AbortController();
  readonly #outside = new AsyncResource("run");
  readonly #packages = new Map<string, ProviderPackage>();

  constructor(readonly settings: RunSettings) {
    this.sources = new Sources(settings.projectDir);
  }

  get closed(): boolean {
    return this.#ending.signal.aborted;
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  close(): void {
    this.#ending.abort();
  }

  /** Starts work that is not the program's own, so that the program can end without it. */
  inBackground(work: (ended: AbortSignal) => void): void {
    queueMicrotask(() => this.#outside.runInAsyncScope(work, undefined, this.#ending.signal));
  }

  /** This run's one copy of a package, whose `connect` can find the run again with `runOf`. */
  bind(original: ProviderPackage): ProviderPackage {
    let bound = this.#packages.get(original.name);
    if (!bound) {
      const actual = this.settings.substitute?.(original) ?? original;
      bound = {
        name: original.name,
        locatedBy: actual.locatedBy?.bind(actual),
        pinnedBy: actual.pinnedBy?.bind(actual),
        connect: (config, context) => actual.connect(config, { ...context, [RUN]: this } as ConnectContext),
      };
      this.#packages.set(original.name, bound);
    }
    return bound;
  }
}

/** Undefined when a package was connected directly, with no program behind it. */
export function runOf(context: ConnectContext): ProgramRun | undefined {
  return (context as { [RUN]?: ProgramRun })[RUN];
}
