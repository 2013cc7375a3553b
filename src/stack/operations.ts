// What the CLI does besides running a stack. Each rejects with a `SettleError`.
import type { Address } from "../model/address.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { Shown } from "../model/plan.ts";
import type { RecordStatus, StoredOptions } from "../model/state.ts";
import type { Approval, CommandOptions, CommandResult, OutputsOptions, StackOptions } from "./types.ts";

export interface Target extends StackOptions {
  /** Told of what is not an error, such as a key that was just made and needs backing up. */
  readonly onWarning?: (warning: Diagnostic) => void;
}

/** Writes a starter project; files that exist are kept. Paths are relative. */
export declare function initProject(target: Target): Promise<{ created: string[]; kept: string[] }>;
export declare function readOutputs(target: Target, options?: OutputsOptions): Promise<Record<string, Shown>>;

export interface ConfigEntry {
  readonly key: string;
  /** `[secret]` for a secret, unless `showSecrets`. */
  readonly value: string;
  readonly secret: boolean;
}
export declare function listConfig(target: Target, options?: OutputsOptions): Promise<ConfigEntry[]>;
export declare function getConfig(target: Target, key: string, options?: OutputsOptions): Promise<ConfigEntry>;
export declare function setConfig(target: Target, entries: readonly ConfigEntry[]): Promise<{ file: string }>;
export declare function removeConfig(target: Target, key: string): Promise<{ file: string }>;

export interface ResourceSummary {
  readonly address: Address;
  readonly type: string;
  readonly id: string;
  readonly status: RecordStatus;
  readonly deposed: boolean;
  readonly provider: Address;
}
export interface ResourceDetail extends ResourceSummary {
  readonly inputs: Shown;
  readonly outputs: Shown;
  readonly dependencies: readonly Address[];
  readonly options: StoredOptions;
}
export declare function listState(target: Target): Promise<ResourceSummary[]>;
/** More than one while a deposed object shares the address. */
export declare function showState(target: Target, address: string, options?: OutputsOptions): Promise<ResourceDetail[]>;
export declare function removeFromState(
  target: Target,
  options: { addresses?: readonly string[]; provider?: string; dryRun?: boolean },
): Promise<{ removed: ResourceSummary[] }>;
/** `from` may be a component or scope. `to` is an address or a new name; it defaults to `from` with `toStack`. */
export declare function moveInState(
  target: Target,
  options: { from: string; to?: string; toStack?: string; dryRun?: boolean },
): Promise<{ moved: { from: Address; to: Address }[] }>;
/** Encrypted text. */
export declare function exportState(target: Target): Promise<string>;
/** `file` is relative to `cwd`. Refuses a stack that holds resources, unless `force`. */
export declare function importState(
  target: Target,
  source: { file: string } | { text: string },
  options?: { force?: boolean },
): Promise<{ resources: number }>;
/** `holder` says who held the lock and since when; it is absent if nobody did. */
export declare function unlockState(target: Target): Promise<{ holder?: string }>;

export interface StackSummary {
  readonly name: string;
  /** False for a stack that so far has only a config file. */
  readonly hasState: boolean;
}
export declare function listStacks(target: Target): Promise<StackSummary[]>;
/** Refuses a stack that holds resources, unless `force`. Its config file stays. */
export declare function removeStack(target: Target, options?: { force?: boolean }): Promise<{ forgotten: number }>;

export interface KeyList {
  /** Age recipients that can open the stack, and the word `passphrase` if SETTLE_PASSPHRASE can. */
  readonly recipients: readonly string[];
  /** The recipients of the identities at hand, whether or not they can open it. */
  readonly own: readonly string[];
}
export declare function listKeys(target: Target): Promise<KeyList>;
/** `recipient` is `age1…`, or `passphrase` (taken from SETTLE_NEW_PASSPHRASE, else SETTLE_PASSPHRASE). */
export declare function addKey(target: Target, recipient: string): Promise<KeyList>;
/** Also rotates. */
export declare function removeKey(target: Target, recipient: string): Promise<KeyList>;
export declare function rotateKey(target: Target): Promise<KeyList>;

export interface ImportOptions extends Approval, Pick<CommandOptions, "signal" | "onEvent"> {
  readonly type: string;
  readonly name: string;
  readonly id: string;
  /** The provider's address or name, where several could own the type. */
  readonly provider?: string;
}
export interface ImportResult extends CommandResult {
  readonly address?: Address;
  /** TypeScript to add to the program. Absent if the program declares it already. */
  readonly declaration?: string;
}
/** A run like `up`: it sends events, asks `approve`, and resolves however it ends. */
export declare function importObject(target: Target, options: ImportOptions): Promise<ImportResult>;
