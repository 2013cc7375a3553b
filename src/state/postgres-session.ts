import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";
import {
  type Commit,
  type HistoryFiles,
  locked,
  lockLost,
  type Session,
  type Snapshot,
  UNNAMED_HOLDER,
} from "./backend.ts";
import type { Connection } from "./postgres-connection.ts";
import { historyOf, type Tables } from "./postgres-tables.ts";

/** The server gives up on a silent machine, and frees its lock, after 25 seconds. */
const SESSION_SETTINGS = `SELECT set_config(name, value, false) FROM (VALUES
  ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
  ('idle_session_timeout', '0')) AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL
  UNION ALL SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;
const TRY_LOCK = "pg_try_advisory_lock($2::regclass::oid::integer, $3)";

/**
 * A held lock. A server that fails over to a replica, or restarts without `fsync`, may come back without commits that it
 * had acknowledged. So each write checks the head that it follows, and the session keeps a copy of the state to put back.
 */
export class PostgresSession implements Session {
  readonly #owner = randomUUID();
  #connection: Connection | undefined;
  /** The state as the server last acknowledged it. */
  #head: string | undefined;
  #rows = new Map<string, Buffer>();

  constructor(
    private readonly connect: () => Promise<Connection>,
    private readonly tables: Tables,
    private readonly stack: string,
    private readonly warn?: (problem: Problem) => void,
  ) {}

  async claim(holder: string): Promise<void> {
    const { tables, stack } = this;
    await this.#connected(async (connection) => {
      if (!(await tables.exist(connection))) await tables.create(connection);
      for (let attempt = 0; ; attempt++) {
        const claimed = await connection.query(
          `INSERT INTO ${tables.stacks} (name, owner, holder, pid) SELECT $1, $4, $5, pg_backend_pid() WHERE ${TRY_LOCK}
           ON CONFLICT (name) DO UPDATE SET owner = $4, holder = $5, pid = excluded.pid RETURNING 1`,
          [...tables.lockOf(stack), this.#owner, holder],
        );
        if (claimed.length > 0) return;
        const other = (await tables.holding(connection, stack))?.holder;
        if (other || attempt === 20) {
          const lapses = "The lock ends when that run's connection does.";
          throw locked(stack, other ?? UNNAMED_HOLDER, { lapses, breakable: true });
        }
        await sleep(25);
      }
    });
  }

  async read(): Promise<Snapshot> {
    const snapshot = await this.#use((connection) => this.tables.read(connection, this.stack));
    this.#head = snapshot.head;
    this.#rows = new Map(snapshot.rows);
    return snapshot;
  }

  /** One round trip. Repeating it after a lost reply writes the same again. */
  async commit(commit: Commit): Promise<void> {
    await this.#mending(() => this.#write(commit));
    if (commit.overwrite) this.#rows.clear();
    for (const uid of commit.remove) this.#rows.delete(uid);
    for (const [uid, row] of commit.put) this.#rows.set(uid, row);
    this.#head = commit.head;
  }

  readonly history: HistoryFiles = {
    get: (name) => this.#use((connection) => this.tables.readHistory(connection, this.stack, name)),
    // It checks the head too: a version is a run's last write, and so its last chance to notice a loss.
    put: (name, body) =>
      this.#mending(() =>
        this.#owned(
          `INSERT INTO ${this.tables.records} SELECT $4, $5, $6 FROM ${this.tables.stacks}
           WHERE name = $1 AND owner = $2 AND head IS NOT DISTINCT FROM $3
           ON CONFLICT (stack, uid) DO UPDATE SET body = excluded.body RETURNING 1`,
          [this.#head, historyOf(this.stack), name, body],
        ),
      ),
    list: async () => {
      const sql = `SELECT uid FROM ${this.tables.records} WHERE stack = $1`;
      const rows = await this.#use((connection) => connection.query<{ uid: string }>(sql, [historyOf(this.stack)]));
      return rows.map(({ uid }) => uid);
    },
    remove: (names) =>
      this.#fenced(
        `WITH owned AS (SELECT 1 FROM ${this.tables.stacks} WHERE name = $1 AND owner = $2),
         removed AS (DELETE FROM ${this.tables.records} WHERE EXISTS (TABLE owned) AND stack = $3 AND uid = ANY ($4::text[]))
         SELECT 1 FROM owned`,
        [historyOf(this.stack), names],
      ),
  };

  erase(): Promise<void> {
    return this.#fenced(
      `WITH owned AS (DELETE FROM ${this.tables.stacks} WHERE name = $1 AND owner = $2 RETURNING name),
       removed AS (DELETE FROM ${this.tables.records} WHERE stack = (SELECT name FROM owned))
       SELECT 1 FROM owned`,
      [],
    );
  }

  async release(): Promise<void> {
    // Closing would free the lock too, but a moment later, and the next run may be quicker than that.
    await this.#connection?.query("SELECT pg_advisory_unlock_all()").catch(() => {});
    this.#disconnect();
  }

  #write({ head, put, remove, overwrite = false }: Commit): Promise<boolean> {
    const { stacks, records } = this.tables;
    const leaving = overwrite ? "uid NOT IN (SELECT unnest($4::text[]))" : "uid = ANY ($4::text[])";
    const uids = [...put.keys()];
    return this.#owned(
      `WITH owned AS (UPDATE ${stacks} SET head = $3
         WHERE name = $1 AND owner = $2 AND ($7 OR head IS NOT DISTINCT FROM $8 OR head = $3) RETURNING name),
       removed AS (DELETE FROM ${records} WHERE stack = (SELECT name FROM owned) AND ${leaving}),
       written AS (INSERT INTO ${records} SELECT name, uid, body FROM owned, unnest($5::text[], $6::bytea[]) AS put (uid, body)
         ON CONFLICT (stack, uid) DO UPDATE SET body = excluded.body)
       SELECT 1 FROM owned`,
      [head, overwrite ? uids : remove, uids, [...put.values()], overwrite, this.#head],
    );
  }

  /** `write` is false if the owner or the head is not as expected. If it was the head, the state is put back first. */
  async #mending(write: () => Promise<boolean>): Promise<void> {
    if (await write()) return;
    const head = this.#head;
    if (head === undefined || !(await this.#write({ head, put: this.#rows, remove: [], overwrite: true }))) {
      throw lockLost(this.stack);
    }
    this.warn?.({
      code: "state-rewritten",
      summary: `PostgreSQL lost commits to the state of stack "${this.stack}", as it may in a failover`,
      detail: "This run still had them, and wrote the whole state again. Nothing is missing.",
    });
    if (!(await write())) throw lockLost(this.stack);
  }

  async #fenced(sql: string, values: unknown[]): Promise<void> {
    if (!(await this.#owned(sql, values))) throw lockLost(this.stack);
  }

  /** Whether a statement returned a row. Its first two parameters are the stack and this run's claim on it. */
  async #owned(sql: string, values: unknown[]): Promise<boolean> {
    return (await this.#use((connection) => connection.query(sql, [this.stack, this.#owner, ...values]))).length > 0;
  }

  async #use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = this.#connection ?? (await this.#connected((fresh) => this.#reclaim(fresh)));
    try {
      return await work(connection);
    } catch (error) {
      this.#disconnect();
      throw error;
    }
  }

  /** Takes the lock again after a dropped connection, unless another run has had it in between. */
  async #reclaim(connection: Connection): Promise<void> {
    const { tables, stack } = this;
    const [claim] = await connection.query<{ taken: boolean }>(
      `SELECT ${TRY_LOCK} AS taken FROM ${tables.stacks} WHERE name = $1 AND owner = $4`,
      [...tables.lockOf(stack), this.#owner],
    );
    if (!claim) throw lockLost(stack);
    if (claim.taken) {
      const sql = `UPDATE ${tables.stacks} SET pid = pg_backend_pid() WHERE name = $1 AND owner = $2`;
      await connection.query(sql, [stack, this.#owner]);
      return;
    }
    const holding = await tables.holding(connection, stack);
    if (holding?.owner === this.#owner) await connection.query("SELECT pg_terminate_backend($1)", [holding.pid]);
    throw new UnreachableError("The server has not yet ended this run's previous connection.");
  }

  async #connected(takeLock: (connection: Connection) => Promise<void>): Promise<Connection> {
    const connection = await this.connect();
    try {
      await connection.query(SESSION_SETTINGS);
      await takeLock(connection);
    } catch (error) {
      connection.close();
      throw error;
    }
    this.#connection = connection;
    return connection;
  }

  #disconnect(): void {
    this.#connection?.close();
    this.#connection = undefined;
  }
}
