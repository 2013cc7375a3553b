import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";
import { type Backend, type Session, type Snapshot, UNNAMED_HOLDER } from "./backend.ts";
import { Connection } from "./postgres-connection.ts";
import { PostgresSession } from "./postgres-session.ts";
import { Tables } from "./postgres-tables.ts";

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
    const schema = this.url.searchParams.get("schema");
    return `postgres://${this.url.host}${this.url.pathname}${schema ? `?schema=${schema}` : ""} (stack ${stack})`;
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

  readHistory(stack: string, name: string): Promise<Buffer | undefined> {
    return this.#visit(undefined, (connection) => this.#tables.readHistory(connection, stack, name));
  }

  async lock(stack: string, holder: string, warn?: (problem: Problem) => void): Promise<Session> {
    const session = new PostgresSession(() => Connection.open(this.url, this.env), this.#tables, stack, warn);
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
