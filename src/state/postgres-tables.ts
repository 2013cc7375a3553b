import { createHash } from "node:crypto";
import type { Snapshot } from "./backend.ts";
import { type Connection, quoteName } from "./postgres-connection.ts";

const SETUP_LOCK = 0x5e771e;

/** The tables of one project. */
export class Tables {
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

  async readHistory(connection: Connection, stack: string, name: string): Promise<Buffer | undefined> {
    const sql = `SELECT body FROM ${this.records} WHERE stack = $1 AND uid = $2`;
    return (await connection.query<{ body: Buffer }>(sql, [historyOf(stack), name]))[0]?.body;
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

/**
 * A stack's history files are rows of `settle_records` under this name, which no stack can have. A table of their own
 * would need new grants, and the right to create it.
 */
export function historyOf(stack: string): string {
  return `${stack}/history`;
}
