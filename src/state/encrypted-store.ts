import { setImmediate } from "node:timers/promises";
import { messageOf, type SettleError } from "../model/diagnostic.ts";
import type { StateRecord, StateStore, StateWrite } from "../model/state.ts";
import { encode } from "../model/value-codec.ts";
import type { DataKey } from "../secrets/data-key.ts";
import { corrupt, isDamage, type Session, type Snapshot } from "./backend.ts";
import { difference } from "./difference.ts";
import { type Head, parseHead } from "./head.ts";
import { type Author, History, type State } from "./history.ts";
import { formatAfter, MIGRATIONS, type Migration, migrate } from "./migrations.ts";
import { retryWrite } from "./retry.ts";
import { type Changes, SealedState } from "./sealed-state.ts";
import type { StoreOptions } from "./store-options.ts";

const PATIENCE = 15 * 60_000;
/** Short, since only the history is left to save at close, and the next writer records a missing version. */
const PATIENCE_AT_CLOSE = 5000;
/** A commit that takes this long counts as stalled, although nothing has failed yet. */
const STALL = 5000;
/** How long an unhurried write waits for others to share its commit. */
const LINGER = 20;
const NO_STATE: State = { records: [], fingerprint: "" };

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
  readonly #sealed = new SealedState();
  /** The changes that were written and are not yet durable. */
  readonly #backlog = new Set<Changes>();
  readonly #fingerprints: string[] = [];
  #opened = NO_STATE;
  #records: readonly StateRecord[] = [];
  #latest = new Map<string, StateRecord>();
  #author: Author | undefined;
  #damaged = false;
  #stalled = false;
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
    const session = holder === undefined ? undefined : await backend.lock(stack, holder, options.warn);
    const store = new EncryptedStore(options, session);
    try {
      await store.#load(await (session?.read() ?? backend.read(stack)));
    } catch (error) {
      store.#damaged = options.acceptDamage === true && isDamage(error);
      if (store.#damaged) return store;
      await session?.release();
      throw error;
    }
    return store;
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

  get head(): Head | undefined {
    return this.#head;
  }

  /** As it was stored at opening. Absent if it is damaged. */
  get opened(): State | undefined {
    return this.#damaged ? undefined : this.#opened;
  }

  /** The records with every write so far, the uids of those not yet durable, and each state that was on the way. */
  progress(): { records: StateRecord[]; unsaved: Set<string>; fingerprints: string[] } {
    return {
      records: [...this.#latest.values()],
      unsaved: new Set([...this.#backlog].flatMap((changes) => [...changes.keys()])),
      fingerprints: [this.#opened.fingerprint, ...this.#fingerprints],
    };
  }

  async write({ put = [], remove = [], unhurried }: StateWrite): Promise<void> {
    if (put.length + remove.length === 0) return this.#last;
    const encoded = put.map((record) => [record.uid, encode(record)] as const);
    const { changes, done, hurry } = this.#gather(unhurried);
    if (!unhurried) hurry();
    for (const uid of remove) changes.set(uid, undefined);
    for (const [uid, text] of encoded) changes.set(uid, text);
    for (const uid of remove) this.#latest.delete(uid);
    for (const record of put) this.#latest.set(record.uid, record);
    if (this.#stalled) this.#options.onStall?.(true);
    return done;
  }

  /** Goes on as if it had opened with these records. With the lock, it also writes what differs. */
  async adopt(records: readonly StateRecord[]): Promise<void> {
    if (this.#session) await this.write(difference(this.#records, records));
    this.#records = records;
  }

  /** A commit that changes no record, and only rewrites the head. */
  touch(): Promise<void> {
    return this.#gather().done;
  }

  /** Replaces everything, under this key, in one commit. */
  replace(records: readonly StateRecord[], key: DataKey): Promise<void> {
    this.#gathering = undefined;
    this.#latest = new Map(records.map((record) => [record.uid, record]));
    return this.#enqueue((session) => {
      this.#key = key;
      return this.#commit(session, this.#everything(records), true);
    });
  }

  close(): Promise<void> {
    const release = async (): Promise<void> => this.#session?.release();
    this.#closed ??= this.#last.then(() => this.#recordResult()).then(release, release);
    return this.#closed;
  }

  async #load({ head: text, rows }: Snapshot): Promise<void> {
    if (text === undefined) {
      if (rows.size > 0) throw corrupt(this.#where, "It has records and no header.");
      return;
    }
    const head = parseHead(text, this.#where, formatAfter(this.#migrations));
    this.#options.checkHead?.(head);
    this.#head = head;
    this.#key = await this.#options.keychain.unlock(head.encryption, `the state of stack "${this.#options.stack}"`);
    const stored = this.#sealed.open(head, rows, this.#key, this.#where);
    this.#records = migrate(stored.records, head.format, this.#migrations);
    this.#opened = { ...stored, records: this.#records };
    if (this.#session) this.#latest = new Map(this.#records.map((record) => [record.uid, record]));
  }

  #gather(unhurried = false): Gathering {
    if (this.#gathering) return this.#gathering;
    const changes: Changes = new Map();
    this.#backlog.add(changes);
    const { over, end: hurry } = pause(unhurried ? LINGER : 0);
    const done = this.#enqueue(async (session) => {
      await over;
      // One turn of the event loop lets every step that is ready join in.
      await setImmediate();
      if (this.#gathering?.changes === changes) this.#gathering = undefined;
      const outdated = this.#head && this.#head.format < formatAfter(this.#migrations);
      await this.#commit(session, outdated ? new Map([...this.#everything(this.#records), ...changes]) : changes);
      this.#backlog.delete(changes);
    });
    this.#gathering = { changes, done, hurry };
    return this.#gathering;
  }

  #everything(records: readonly StateRecord[]): Changes {
    const changes: Changes = new Map(this.#sealed.uids().map((uid) => [uid, undefined]));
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
    const { history, project, firstKey } = this.#options;
    this.#key ??= await firstKey();
    const first = this.#fingerprints.length === 0;
    // The history goes first: it must hold the state that is about to change, and must never lag behind a new key.
    if (history && (first || purge)) {
      await this.#persist(() => this.#recordVersion(first ? this.#opened : NO_STATE));
      this.#author ??= await history.author();
    }
    const fields = { format: formatAfter(this.#migrations), serial: this.serial + 1, project, author: this.#author };
    const { head, commit } = this.#sealed.seal(changes, this.#key, fields);
    this.#fingerprints.push(head.seal);
    await this.#persist(() => session.commit({ ...commit, purge, overwrite: this.#damaged }));
    this.#head = head;
    this.#damaged = false;
  }

  async #persist(write: () => Promise<void>): Promise<void> {
    const { patience = PATIENCE, warn } = this.#options;
    const timer = setTimeout(() => this.#stall(true), STALL).unref();
    try {
      await retryWrite(this.#where, patience, write, (error, attempt) => {
        if (attempt !== 2) return;
        this.#stall(true);
        warn({
          code: "state-store-waiting",
          summary: `Waiting for ${this.#where} to come back`,
          detail: `${messageOf(error)}\nIt is tried for up to ${patience / 60_000} minutes. Nothing new starts meanwhile.`,
        });
      });
      this.#stall(false);
    } catch (error) {
      this.#stall(true);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  #stall(stalled: boolean): void {
    if (stalled === this.#stalled) return;
    this.#stalled = stalled;
    this.#options.onStall?.(stalled);
  }

  async #recordVersion(state: State): Promise<void> {
    const { history: settings, keychain, project, warn } = this.#options;
    const [files, key] = [this.#session?.history, this.#key];
    if (!settings || !files || !key) return;
    const history = await History.read((name) => files.get(name), keychain, this.#where);
    await history.record(files, state, { keep: settings.keep, project, key }, this.#opened);
    if (history.failure && state.fingerprint) {
      const summary = "The stack's history could not be opened, so it starts again";
      warn({ code: "history-restarted", summary, detail: history.failure.message });
    }
  }

  async #recordResult(): Promise<void> {
    if (!this.#author) return;
    const state = { records: [...this.#latest.values()], fingerprint: this.fingerprint, author: this.#author };
    const patience = Math.min(this.#options.patience ?? PATIENCE, PATIENCE_AT_CLOSE);
    await retryWrite(this.#where, patience, () => this.#recordVersion(state)).catch((error: SettleError) => {
      const summary = "The state was saved, but its version was not. The next command that writes will record it";
      this.#options.warn({ code: "history-not-saved", summary, detail: error.message });
    });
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
