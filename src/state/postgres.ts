import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UnreachableError } from "../model/errors.ts";
import type { ConnectContext } from "../model/provider.ts";
import { type Backend, type Commit, locked, lockLost, type Session, type Snapshot, UNNAMED_HOLDER } from "./backend.ts";
import { Connection, quoteName } from "./postgres-connection.ts";

/** The server gives up on a silent machine, and frees its lock, after 25 seconds. */
const SESSION_SETTINGS = `SELECT set_config(name, value, false) FROM (VALUES
  ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
  ('idle_session_timeout', '0')) AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL
  UNION ALL SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;
const SETUP_LOCK = 0x5e771e;

/** The tables of one project. */
class Tables {
  readonly stacks: string;
  readonly records: string;

  constructor(private readonly schema: string | null) {
    const prefix = schema ? `${quoteName(schema)}.` : "";
    this.stacks = `${prefix}settle_stacks`;
    this.records = `${prefix}settle_records`;
  }

  async exist(connection: Connection): Promise<boolean> {
    const rows = await connection.query("SELECT 1 WHERE to_regclass($1) IS NOT NULL", [this.records]);
    return rows.length > 0;
  }

  async create(connection: Connection): Promise<void> {
    // `IF NOT EXISTS` still needs the right to create, which the owner of a ready-made schema may lack.
    const schemas = await connection.query("SELECT 1 FROM pg_namespace WHERE nspname = $1", [this.schema]);
    await connection.query(`SELECT pg_advisory_xact_lock(${SETUP_LOCK});
      ${this.schema && schemas.length === 0 ? `CREATE SCHEMA IF NOT EXISTS ${quoteName(this.schema)};` : ""}
      CREATE TABLE IF NOT EXISTS ${this.stacks} (name text PRIMARY KEY, head text, owner text, holder text, pid integer);
      CREATE TABLE IF NOT EXISTS ${this.records} (stack text, uid text, body bytea NOT NULL, PRIMARY KEY (stack, uid))`);
  }

  /** One statement, and so one snapshot. */
  async read(connection: Connection, stack: string): Promise<Snapshot> {
    const found = await connection.query<{ uid: string | null; body: Buffer }>(
      `SELECT NULL AS uid, convert_to(head, 'UTF8') AS body FROM ${this.stacks} WHERE name = $1 AND head IS NOT NULL
       UNION ALL SELECT uid, body FROM ${this.records} WHERE stack = $1`,
      [stack],
    );
    const rows = new Map(found.flatMap(({ uid, body }) => (uid === null ? [] : [[uid, body] as const])));
    return { head: found.find(({ uid }) => uid === null)?.body.toString(), rows };
  }

  /** The parameters of the statements that name a stack's advisory lock. */
  lockOf(stack: string): [stack: string, table: string, key: number] {
    return [stack, this.stacks, createHash("sha256").update(stack).digest().readUInt32BE() >>> 1];
  }

  /** The session that has the advisory lock, with its claim once it has made one. */
  async holding(connection: Connection, stack: string): Promise<Holding | undefined> {
    const [holding] = await connection.query<Holding>(
      `SELECT l.pid, s.owner, s.holder FROM pg_locks l LEFT JOIN ${this.stacks} s ON s.name = $1 AND s.pid = l.pid
       WHERE l.locktype = 'advisory' AND l.granted AND l.classid = $2::regclass::oid AND l.objid = $3 AND l.objsubid = 2
       AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
      this.lockOf(stack),
    );
    return holding;
  }
}

interface Holding {
  readonly pid: number;
  readonly owner: string | null;
  readonly holder: string | null;
}

const TRY_LOCK = "pg_try_advisory_lock($2::regclass::oid::integer, $3)";

/**
 * A row for each record. An advisory lock keeps runs apart, and ends with its session. Since a session can drop under a
 * run that lives on, each commit also checks that no other run has claimed the stack since.
 */
export class PostgresBackend implements Backend {
  readonly #tables: Tables;

  constructor(
    private readonly url: URL,
    private readonly env: ConnectContext["env"],
  ) {
    this.#tables = new Tables(url.searchParams.get("schema"));
  }

  describe(stack: string): string {
    return `postgres://${this.url.host}${this.url.pathname} (stack ${stack})`;
  }

  stacks(): Promise<string[]> {
    return this.#visit([], async (connection) => {
      const sql = `SELECT name FROM ${this.#tables.stacks} WHERE head IS NOT NULL`;
      return (await connection.query<{ name: string }>(sql)).map(({ name }) => name);
    });
  }

  read(stack: string): Promise<Snapshot> {
    return this.#visit({ rows: new Map() }, (connection) => this.#tables.read(connection, stack));
  }

  async lock(stack: string, holder: string): Promise<Session> {
    const session = new PostgresSession(() => Connection.open(this.url, this.env), this.#tables, stack);
    await session.claim(holder);
    return session;
  }

  unlock(stack: string): Promise<string | undefined> {
    return this.#visit(undefined, async (connection) => {
      const holding = await this.#tables.holding(connection, stack);
      await connection.query(`UPDATE ${this.#tables.stacks} SET owner = NULL WHERE name = $1`, [stack]);
      if (!holding) return undefined;
      await connection.query("SELECT pg_terminate_backend($1)", [holding.pid]);
      for (
        let polls = 0;
        polls < 100 && (await this.#tables.holding(connection, stack))?.pid === holding.pid;
        polls++
      ) {
        await sleep(50);
      }
      return holding.holder ?? UNNAMED_HOLDER;
    });
  }

  async #visit<T>(withoutTables: T, work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await Connection.open(this.url, this.env);
    try {
      return (await this.#tables.exist(connection)) ? await work(connection) : withoutTables;
    } finally {
      connection.close();
    }
  }
}

class PostgresSession implements Session {
  readonly #owner = randomUUID();
  #connection: Connection | undefined;

  constructor(
    private readonly connect: () => Promise<Connection>,
    private readonly tables: Tables,
    private readonly stack: string,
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

  read(): Promise<Snapshot> {
    return this.#use((connection) => this.tables.read(connection, this.stack));
  }

  /** One round trip. Repeating it after a lost reply writes the same again. */
  commit({ head, put, remove }: Commit): Promise<void> {
    const { stacks, records } = this.tables;
    return this.#fenced(
      `WITH owned AS (UPDATE ${stacks} SET head = $3 WHERE name = $1 AND owner = $2 RETURNING name),
       removed AS (DELETE FROM ${records} WHERE stack = (SELECT name FROM owned) AND uid = ANY ($4::text[])),
       written AS (INSERT INTO ${records} SELECT name, uid, body FROM owned, unnest($5::text[], $6::bytea[]) AS put (uid, body)
         ON CONFLICT (stack, uid) DO UPDATE SET body = excluded.body)
       SELECT 1 FROM owned`,
      [head, remove, [...put.keys()], [...put.values()]],
    );
  }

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

  async #fenced(sql: string, values: unknown[]): Promise<void> {
    const owned = await this.#use((connection) => connection.query(sql, [this.stack, this.#owner, ...values]));
    if (owned.length === 0) throw lockLost(this.stack);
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
