import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";
import { newerFormat } from "../secrets/envelope.ts";
import { moveIntoPlace, syncFolder } from "../support/atomic-file.ts";
import { attempt } from "../support/attempt.ts";
import { readOptionalTextFile } from "../support/text-file.ts";
import {
  type Backend,
  type Commit,
  corrupt,
  locked,
  lockLost,
  type Session,
  type Snapshot,
  UNNAMED_HOLDER,
} from "./backend.ts";
import { HistoryFolder, makeIgnoredFolder } from "./local-files.ts";
import { RESULT, resultCode, SqliteFile } from "./sqlite-file.ts";

/** Of the tables. The format of the records is in the head. */
const LAYOUT = 1;
const TABLES = `
  PRAGMA file.user_version = ${LAYOUT};
  CREATE TABLE file.head (body TEXT NOT NULL);
  CREATE TABLE file.records (uid TEXT PRIMARY KEY, body BLOB NOT NULL);
  INSERT INTO file.head VALUES ('')`;
const BUSY_TIMEOUT = 5000;
const SIDE_FILES = ["-wal", "-shm", "-journal"];

interface Files {
  readonly stack: string;
  readonly shown: string;
  readonly state: string;
  /** An empty database, there for SQLite's file lock, which the system drops when its process ends. */
  readonly lock: string;
  readonly holder: string;
}

/** A database for each stack, in one folder. */
export class SqliteBackend implements Backend {
  constructor(private readonly folder: string) {}

  describe(stack: string): string {
    return join(basename(this.folder), `${stack}.db`);
  }

  async stacks(): Promise<string[]> {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names.filter((name) => name.endsWith(".db")).map((name) => basename(name, ".db"));
  }

  async read(stack: string): Promise<Snapshot> {
    return explained(this.#files(stack), (files) => {
      try {
        return readState(files, "ro");
      } catch (error) {
        if (![RESULT.readOnly, RESULT.cannotOpen].includes(resultCode(error))) throw error;
        // A crash, or a copy of the folder, left a journal that only a writer may recover.
        return readState(files, "rw");
      }
    });
  }

  readHistory(stack: string, name: string): Promise<Buffer | undefined> {
    return this.#history(stack).get(name);
  }

  async lock(stack: string, holder: string): Promise<Session> {
    return explained(this.#files(stack), (files) => {
      makeIgnoredFolder(this.folder);
      return new SqliteSession(files, holder, this.#history(stack));
    });
  }

  /** A dead process holds nothing, and a live one cannot be made to let go. */
  async unlock(stack: string): Promise<undefined> {
    if (fs.existsSync(this.#files(stack).lock)) explained(this.#files(stack), takeLock).close();
  }

  #history(stack: string): HistoryFolder {
    return new HistoryFolder(join(this.folder, `${stack}.history`));
  }

  #files(stack: string): Files {
    const path = (suffix: string): string => join(this.folder, `${stack}.${suffix}`);
    return { stack, shown: this.describe(stack), state: path("db"), lock: path("lock"), holder: path("holder") };
  }
}

class SqliteSession implements Session {
  readonly #files: Files;
  readonly #lock: SqliteFile;
  #database: SqliteFile | undefined;
  #head: string | undefined;

  constructor(
    files: Files,
    holder: string,
    readonly history: HistoryFolder,
  ) {
    this.#files = files;
    this.#lock = takeLock(files);
    try {
      fs.writeFileSync(files.holder, holder);
    } catch (error) {
      this.#lock.close();
      throw error;
    }
  }

  async read(): Promise<Snapshot> {
    const snapshot = explained(this.#files, (files) => readState(files, "rw"));
    this.#head = snapshot.head;
    return snapshot;
  }

  async commit(commit: Commit): Promise<void> {
    try {
      if (this.#head === undefined || commit.overwrite) this.#create(commit);
      else this.#update(commit, this.#head);
      this.#head = commit.head;
    } catch (error) {
      if (![RESULT.busy, RESULT.full].includes(resultCode(error))) throw error;
      throw new UnreachableError(messageOf(error));
    }
  }

  async erase(): Promise<void> {
    this.#closeDatabase();
    removeDatabase(this.#files.state);
    this.#head = undefined;
  }

  async release(): Promise<void> {
    this.#closeDatabase();
    await fs.promises.rm(this.#files.holder).catch(() => {});
    this.#lock.close();
  }

  /** Built aside and moved into place, so that an empty file is always damage and never a new stack. */
  #create(commit: Commit): void {
    const { state, stack } = this.#files;
    if (fs.existsSync(state) && !commit.overwrite) throw lockLost(stack);
    const draft = `${state}.new`;
    removeDatabase(draft);
    const database = new SqliteFile(draft, "rwc", 0);
    try {
      database.transaction(() => {
        database.exec(TABLES);
        this.#apply(database, commit, "");
      });
    } finally {
      database.close();
    }
    removeDatabase(state, SIDE_FILES);
    moveIntoPlace(draft, state);
    syncFolder(dirname(state));
  }

  #update(commit: Commit, previous: string): void {
    // Writes to a file that was deleted would succeed, and be lost.
    if (!fs.existsSync(this.#files.state)) throw new Error("The file was deleted during the run.");
    const database = this.#database ?? this.#openDatabase();
    if (commit.purge) database.exec("PRAGMA file.secure_delete = ON");
    database.transaction(() => this.#apply(database, commit, previous));
    // Pages that were freed earlier still hold rows under the old key. A reader can make this fail.
    if (commit.purge) attempt(() => database.exec("VACUUM file"));
  }

  #apply(database: SqliteFile, { head, put, remove }: Commit, previous: string): void {
    const moved = database.run("UPDATE file.head SET body = ? WHERE body = ?", head, previous) === 0;
    if (moved) throw lockLost(this.#files.stack);
    for (const uid of remove) database.run("DELETE FROM file.records WHERE uid = ?", uid);
    for (const [uid, body] of put) {
      database.run("INSERT INTO file.records VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body", uid, body);
    }
  }

  #openDatabase(): SqliteFile {
    const database = new SqliteFile(this.#files.state, "rw", BUSY_TIMEOUT);
    try {
      // A short log is soon reused, and syncing a file that has not grown is quicker.
      database.exec("PRAGMA file.journal_mode = WAL; PRAGMA file.synchronous = FULL; PRAGMA wal_autocheckpoint = 128");
    } catch (error) {
      database.close();
      throw error;
    }
    this.#database = database;
    return database;
  }

  #closeDatabase(): void {
    // At rest the state is one plain file, which can be copied, and read without creating others beside it.
    attempt(() => this.#database?.exec("PRAGMA file.journal_mode = DELETE"));
    this.#database?.close();
    this.#database = undefined;
  }
}

function takeLock({ stack, lock, holder }: Files): SqliteFile {
  let file: SqliteFile | undefined;
  try {
    // Long enough for one of two runs that collide to back off, so that they do not both lose.
    file = new SqliteFile(lock, "rwc", 50);
    file.exec("PRAGMA file.journal_mode = OFF; BEGIN IMMEDIATE");
    return file;
  } catch (error) {
    file?.close();
    if (resultCode(error) !== RESULT.busy) throw error;
    const lapses = "That process is still running: the lock ends when it does.";
    throw locked(stack, readOptionalTextFile(holder) || UNNAMED_HOLDER, { lapses, breakable: false });
  }
}

function readState({ state, shown }: Files, mode: "ro" | "rw"): Snapshot {
  if (!fs.statSync(state, { throwIfNoEntry: false })) return { rows: new Map() };
  const database = new SqliteFile(state, mode, BUSY_TIMEOUT);
  try {
    return database.transaction(() => {
      const layout = Number(database.rows("PRAGMA file.user_version")[0]?.[0]);
      if (layout > LAYOUT) throw newerFormat(`the state in ${shown}`, layout, LAYOUT);
      if (layout < 1) throw corrupt(shown, "It is empty, or not Settle's.");
      // As blobs: libsql aborts the process on text that is not UTF-8.
      const head = database.rows("SELECT CAST(body AS BLOB) FROM file.head")[0]?.[0];
      const rows = database.rows("SELECT CAST(uid AS BLOB), CAST(body AS BLOB) FROM file.records");
      const bytes = (cell: unknown): Buffer => (Buffer.isBuffer(cell) ? cell : Buffer.alloc(0));
      return { head: String(head), rows: new Map(rows.map(([uid, body]) => [String(uid), bytes(body)])) };
    });
  } finally {
    database.close();
  }
}

function explained<T>(files: Files, work: (files: Files) => T): T {
  try {
    return work(files);
  } catch (error) {
    if (error instanceof SettleError) throw error;
    if ([RESULT.error, RESULT.corrupt, RESULT.notADatabase].includes(resultCode(error))) {
      throw corrupt(files.shown, `SQLite says: ${messageOf(error)}.`);
    }
    throw new SettleError({
      code: "state-unavailable",
      summary: `Cannot open ${files.shown}`,
      detail: messageOf(error),
    });
  }
}

function removeDatabase(path: string, suffixes: readonly string[] = ["", ...SIDE_FILES]): void {
  for (const suffix of suffixes) fs.rmSync(path + suffix, { force: true });
}
