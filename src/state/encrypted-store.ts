import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { messageOf, type Problem, SettleError } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";
import type { StateRecord, StateStore, StateWrite } from "../model/state.ts";
import { decode, encode } from "../model/value-codec.ts";
import { type DataKey, tagOf } from "../secrets/data-key.ts";
import type { Keychain } from "../secrets/keychain.ts";
import type { Keyring } from "../secrets/keyring.ts";
import { type Backend, type Commit, corrupt, type Session, type Snapshot } from "./backend.ts";
import { type Head, parseHead, RowTags } from "./head.ts";
import { formatAfter, MIGRATIONS, type Migration, migrate } from "./migrations.ts";

/** How long a write waits for a store that dropped out. Results exist only in memory meanwhile. */
const PATIENCE = 15 * 60_000;
/** How long an unhurried write waits for company. */
const LINGER = 20;

export interface StoreOptions {
  readonly backend: Backend;
  readonly stack: string;
  readonly keychain: Keychain;
  /** Who takes the lock. Left out, the store is read-only. */
  readonly holder?: string;
  /** The key for a stack that has no state yet. Called at its first write. */
  firstKey(): Promise<DataKey>;
  warn(problem: Problem): void;
  /** In milliseconds. Left out: `PATIENCE`. */
  readonly patience?: number;
  readonly migrations?: readonly Migration[];
}

/** Encoded records by uid; undefined removes one. */
type Changes = Map<string, string | undefined>;

/** The next commit, while writes can still join it. */
interface Gathering {
  readonly changes: Changes;
  readonly done: Promise<void>;
  hurry(): void;
}

/** A stack's state on any backend: records encrypted whole, and concurrent writes gathered into one commit. */
export class EncryptedStore implements StateStore {
  readonly #options: StoreOptions;
  readonly #session: Session | undefined;
  readonly #where: string;
  readonly #migrations: readonly Migration[];
  readonly #tags = new RowTags();
  #records: readonly StateRecord[] = [];
  #head: Head | undefined;
  #key: DataKey | undefined;
  #gathering: Gathering | undefined;
  /** Commits chain on it, so after one rejects they all do. */
  #last: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;

  private constructor(options: StoreOptions, session: Session | undefined) {
    this.#options = options;
    this.#session = session;
    this.#where = options.backend.describe(options.stack);
    this.#migrations = options.migrations ?? MIGRATIONS;
  }

  static async open(options: StoreOptions): Promise<EncryptedStore> {
    const { backend, stack, holder } = options;
    const session = holder === undefined ? undefined : await backend.lock(stack, holder);
    try {
      const store = new EncryptedStore(options, session);
      await store.#load(await (session?.read() ?? backend.read(stack)));
      return store;
    } catch (error) {
      await session?.release();
      throw error;
    }
  }

  get records(): readonly StateRecord[] {
    return this.#records;
  }

  get serial(): number {
    return this.#head?.serial ?? 0;
  }

  /** Differs between any two states, even two with the same serial. Empty for a stack that was never written. */
  get fingerprint(): string {
    return this.#head?.seal ?? "";
  }

  /** Absent for a stack that was never written. */
  get key(): DataKey | undefined {
    return this.#key;
  }

  async write({ put = [], remove = [], unhurried }: StateWrite): Promise<void> {
    if (put.length + remove.length === 0) return this.#last;
    const encoded = put.map((record) => [record.uid, encode(record)] as const);
    const { changes, done, hurry } = this.#gather(unhurried);
    if (!unhurried) hurry();
    for (const uid of remove) changes.set(uid, undefined);
    for (const [uid, text] of encoded) changes.set(uid, text);
    return done;
  }

  /** Replaces everything, under this key, in one commit. */
  replace(records: readonly StateRecord[], key: DataKey): Promise<void> {
    this.#gathering = undefined;
    return this.#enqueue((session) => {
      this.#key = key;
      return this.#commit(session, this.#everything(records), true);
    });
  }

  close(): Promise<void> {
    const release = async (): Promise<void> => this.#session?.release();
    this.#closed ??= this.#last.then(release, release);
    return this.#closed;
  }

  async #load({ head: text, rows }: Snapshot): Promise<void> {
    if (text === undefined) {
      if (rows.size > 0) throw corrupt(this.#where, "It has records and no header.");
      return;
    }
    const head = parseHead(text, this.#where, formatAfter(this.#migrations));
    const key = await this.#options.keychain.unlock(head.encryption, `the state of stack "${this.#options.stack}"`);
    const records = [...rows].map(([uid, sealed]) => {
      const record = key.open(sealed, `record ${uid}`);
      if (record === undefined) throw corrupt(this.#where, `The record ${uid} fails its integrity check.`);
      this.#tags.set(uid, tagOf(sealed));
      return decode(record) as StateRecord;
    });
    if (this.#tags.seal(key, head.format, head.serial) !== head.seal) {
      throw corrupt(this.#where, "A record is missing, or was put back from an older copy.");
    }
    this.#records = migrate(records, head.format, this.#migrations);
    this.#head = head;
    this.#key = key;
  }

  #gather(unhurried = false): Gathering {
    if (this.#gathering) return this.#gathering;
    const changes: Changes = new Map();
    const { over, end: hurry } = pause(unhurried ? LINGER : 0);
    const done = this.#enqueue(async (session) => {
      await over;
      // One turn of the event loop lets every step that is ready join in.
      await setImmediate();
      if (this.#gathering?.changes === changes) this.#gathering = undefined;
      const outdated = this.#head && this.#head.format < formatAfter(this.#migrations);
      await this.#commit(session, outdated ? new Map([...this.#everything(this.#records), ...changes]) : changes);
    });
    this.#gathering = { changes, done, hurry };
    return this.#gathering;
  }

  #everything(records: readonly StateRecord[]): Changes {
    const changes: Changes = new Map(this.#tags.uids().map((uid) => [uid, undefined]));
    for (const record of records) changes.set(record.uid, encode(record));
    return changes;
  }

  #enqueue(work: (session: Session) => Promise<void>): Promise<void> {
    const session = this.#session;
    if (!session || this.#closed) throw new Error(`the state in ${this.#where} is not open for writing`);
    this.#last = this.#last.then(() => work(session));
    return this.#last;
  }

  async #commit(session: Session, changes: Changes, purge = false): Promise<void> {
    this.#key ??= await this.#options.firstKey();
    const put = new Map<string, Buffer>();
    const remove: string[] = [];
    for (const [uid, text] of changes) {
      if (text === undefined) {
        remove.push(uid);
        this.#tags.delete(uid);
      } else {
        const sealed = this.#key.seal(text, `record ${uid}`);
        put.set(uid, sealed);
        this.#tags.set(uid, tagOf(sealed));
      }
    }
    const [format, serial] = [formatAfter(this.#migrations), this.serial + 1];
    const head = { format, serial, encryption: this.#key.ring, seal: this.#tags.seal(this.#key, format, serial) };
    await this.#persist(session, { head: JSON.stringify(head), put, remove, purge });
    this.#head = head;
  }

  async #persist(session: Session, commit: Commit): Promise<void> {
    const { patience = PATIENCE, warn } = this.#options;
    const deadline = Date.now() + patience;
    for (let attempt = 0; ; attempt++) {
      try {
        return await session.commit(commit);
      } catch (error) {
        if (error instanceof SettleError) throw error;
        if (!(error instanceof UnreachableError) || Date.now() >= deadline) {
          throw new SettleError({
            code: "state-not-saved",
            summary: `Cannot save state to ${this.#where}`,
            detail: messageOf(error),
            next: { text: "Run the command again once that is mended. It settles the calls that were under way." },
          });
        }
        if (attempt === 2) {
          warn({
            code: "state-store-waiting",
            summary: `Waiting for ${this.#where} to come back`,
            detail: `${messageOf(error)}\nResults are kept for up to ${patience / 60_000} minutes. Nothing new starts meanwhile.`,
          });
        }
        await sleep(Math.min(5000, 50 * 2 ** attempt) * (0.5 + Math.random() / 2));
      }
    }
  }
}

function pause(ms: number): { over?: Promise<void>; end(): void } {
  let end = (): void => {};
  if (ms === 0) return { end };
  const over = new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, ms);
    end = () => {
      clearTimeout(timer);
      resolve();
    };
  });
  return { over, end };
}

/** Who can open a stack's state. Needs no key. */
export async function storedKeyring(backend: Backend, stack: string): Promise<Keyring | undefined> {
  const { head } = await backend.read(stack);
  return head === undefined ? undefined : parseHead(head, backend.describe(stack), formatAfter(MIGRATIONS)).encryption;
}
