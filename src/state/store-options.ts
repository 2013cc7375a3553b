import type { Problem } from "../model/diagnostic.ts";
import type { DataKey } from "../secrets/data-key.ts";
import type { Keychain } from "../secrets/keychain.ts";
import type { Backend } from "./backend.ts";
import type { Head } from "./head.ts";
import type { Author } from "./history.ts";
import type { Migration } from "./migrations.ts";

export interface StoreOptions {
  readonly backend: Backend;
  readonly stack: string;
  readonly keychain: Keychain;
  /** Who takes the lock. Left out, the store is read-only. */
  readonly holder?: string;
  /** The key for a stack that has no state yet. Called at its first write. */
  firstKey(): Promise<DataKey>;
  warn(problem: Problem): void;
  /** The name that each write records. */
  readonly project?: string;
  /** May refuse the state before any key is tried. */
  checkHead?(head: Head): void;
  /** Left out, no versions are recorded. `author` is called at the first write. */
  readonly history?: { readonly keep: number; author(): Promise<Author> };
  /** Opens a damaged state as an empty one, for `replace` to overwrite. */
  readonly acceptDamage?: boolean;
  /** Told when a commit stalls or fails, again with each write that then waits behind it, and when it lands after all. */
  onStall?(stalled: boolean): void;
  /** How long a write waits for a store that dropped out, in milliseconds. Left out: 15 minutes. */
  readonly patience?: number;
  readonly migrations?: readonly Migration[];
}
