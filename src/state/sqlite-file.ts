import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type Database from "libsql";

/** Binding anything else, such as a boolean, aborts the process. */
type Parameter = string | Buffer;

/**
 * One SQLite file, under the schema name `file`. It is attached to a database in memory, because libsql's `close`
 * leaves a file open and locked until every statement is garbage-collected, and `DETACH` does not.
 */
export class SqliteFile {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(path: string, mode: "ro" | "rw" | "rwc", busyTimeout: number) {
    const Connection = createRequire(import.meta.url)("libsql") as typeof Database;
    // SQLite refuses a URI with a host, so the server of a Windows share goes in the path.
    const { host, pathname } = pathToFileURL(path);
    // Without `readonly_shm`, a reader would write to the index of the write-ahead log.
    const uri = `file://${host && `//${host}`}${pathname}?mode=${mode}${mode === "ro" ? "&readonly_shm=1" : ""}`;
    this.#database = new Connection(":memory:");
    try {
      // On macOS a plain fsync leaves the data in the drive's cache, where a power cut loses it.
      this.exec(`PRAGMA fullfsync = ON; PRAGMA busy_timeout = ${busyTimeout}`);
      this.exec(`ATTACH '${uri.replaceAll("'", "''")}' AS file`);
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  run(sql: string, ...parameters: Parameter[]): number {
    return this.#prepared(sql).run(parameters).changes;
  }

  rows(sql: string): unknown[][] {
    return this.#prepared(sql).raw().all() as unknown[][];
  }

  transaction<T>(work: () => T): T {
    this.exec("BEGIN");
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } finally {
      if (this.#database.inTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    try {
      this.exec(this.#database.inTransaction ? "ROLLBACK; DETACH file" : "DETACH file");
    } catch {
      // A statement that failed midway still holds the file, which is then closed when that is collected.
    }
    this.#database.close();
  }

  #prepared(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

/** SQLite's primary result code. */
export function resultCode(error: unknown): number {
  return ((error as { rawCode?: number }).rawCode ?? 0) & 0xff;
}

export const RESULT = { error: 1, busy: 5, readOnly: 8, corrupt: 11, full: 13, cannotOpen: 14, notADatabase: 26 };
