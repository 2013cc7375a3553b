import type { Address } from "./address.ts";
import type { Timeouts } from "./declaration.ts";
import type { Path } from "./path.ts";
import type { LiveObject } from "./provider.ts";
import type { Attributes, Value } from "./value.ts";

declare const UID: unique symbol;

/** Names one row of state for its whole life, through every move. */
export type Uid = string & { readonly [UID]: true };

/** What a record depends on: another resource's record, or the address of a component or scope. */
export type Edge = Uid | Address;

export function asUid(text: string): Uid {
  return text as Uid;
}

/** Every address has a colon, and no uid does. */
export function isUid(edge: Edge): edge is Uid {
  return !edge.includes(":");
}

export const OUTPUTS_UID: Uid = asUid("outputs");

/** One row of a stack's state. */
export type StateRecord = ResourceRecord | ProviderRecord | MemoRecord | OutputsRecord;

/**
 * - `creating`, `updating`, `deleting`: the call was about to be made, and no result was saved.
 * - `unready`: changed, and not yet observed ready.
 * - `tainted`: half made, with no way to check it. The next `up` replaces it.
 * - `departing`: its delete was accepted, and it was not yet observed gone.
 */
export type RecordStatus = "creating" | "updating" | "unready" | "ready" | "tainted" | "deleting" | "departing";

export interface ResourceRecord {
  readonly kind: "resource";
  /** Also the token of its create. */
  readonly uid: Uid;
  readonly address: Address;
  readonly type: string;
  /** The uid of a `ProviderRecord`. */
  readonly provider: Uid;
  readonly status: RecordStatus;
  /** Its replacement holds the address now; this one is only waiting to be deleted. */
  readonly deposed?: boolean;
  /** On an open create: the uid that it deposed, which is restored if nothing was made. */
  readonly replaces?: Uid;
  /** While a create is open and has saved nothing, `id` is empty and `private` is what its type noted beforehand. */
  readonly object: LiveObject;
  /** Secret because the program, or an echo of one of its secrets, made them so. */
  readonly secretPaths: readonly Path[];
  readonly dependencies: readonly Edge[];
  /** The uids among `dependencies` that it lives inside, and that it is plumbing for. */
  readonly containers?: readonly Uid[];
  readonly attachedTo?: readonly Uid[];
  /** Addresses of the components and scopes that it lies in. */
  readonly groups?: readonly Address[];
  readonly key?: string;
  /** Until this time, "gone" may only mean that reads lag behind its create. */
  readonly visibleBy?: number;
  /** How many updates it has been sent, less those that failed. */
  readonly updates?: number;
  /** By address: the version of each resource in its `replaceWith` that it was made for. */
  readonly follows?: Readonly<Record<Address, string>>;
  /** By input: what the formula that made it said about it. */
  readonly about?: Attributes;
  readonly options: StoredOptions;
}

/** What must still be known after the declaration has left the program. */
export interface StoredOptions {
  readonly protect?: boolean;
  readonly retainOnDelete?: boolean;
  readonly repeatable?: boolean;
  readonly runsOnce?: boolean;
  readonly holdsData?: boolean;
  readonly readLag?: number;
  readonly timeouts?: Timeouts;
  readonly ignoreChanges?: readonly Path[];
  readonly setsUp?: boolean;
  readonly tearsDown?: boolean;
  /** It was carried over from another tool, and its inputs were read off its object. The first plan's replace them. */
  readonly inputsInferred?: boolean;
}

/** A provider as resources were made through it. While a cluster is being replaced, one address has two. */
export interface ProviderRecord {
  readonly kind: "provider";
  readonly uid: Uid;
  readonly address: Address;
  readonly package: string;
  /** The provider at this address points somewhere else now. What is left here is reached by the stored config. */
  readonly superseded?: boolean;
  /** Absent on records that were carried over from another tool: the program's is taken on trust. */
  readonly config?: Attributes;
  readonly secretPaths: readonly Path[];
  /** The settings that `config` leaves out, and that only the program can give. */
  readonly ephemeral?: readonly string[];
  readonly identity?: string;
  /** The resources that it points into. One may have left the state since. */
  readonly hosts: readonly Uid[];
  /** Those of `hosts` that were observed gone, and whose records are no more. */
  readonly lostHosts?: readonly Uid[];
}

export interface MemoRecord {
  readonly kind: "memo";
  readonly uid: Uid;
  readonly address: Address;
  readonly value: Value;
  /** It belongs to no scope, and stays until the stack is destroyed. */
  readonly lasting?: boolean;
}

export interface OutputsRecord {
  readonly kind: "outputs";
  readonly uid: Uid;
  readonly values: Attributes;
  /** By output: what the formula that made it said about it. */
  readonly about?: Attributes;
  readonly secretPaths: readonly Path[];
}

export interface StateWrite {
  readonly put?: readonly StateRecord[];
  readonly remove?: readonly Uid[];
  /** Another write is about to follow, and this one may wait a moment to share its commit. */
  readonly unhurried?: boolean;
}

/** One stack's state, opened and decrypted. */
export interface StateStore {
  /** As they were at opening. */
  readonly records: readonly StateRecord[];
  /** Rises with every write; 0 for a stack that was never written. */
  readonly serial: number;
  /**
   * Atomic, ordered after earlier writes, and durable once it resolves. Writes made together share a commit.
   * Rides out a store that drops out; once it rejects, as when the lock is lost, every later write rejects too.
   */
  write(change: StateWrite): Promise<void>;
  /** Waits for writes in flight and releases the lock. */
  close(): Promise<void>;
}
