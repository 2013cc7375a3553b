import pg from "pg";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";
import type { ConnectContext } from "../model/provider.ts";

/** SQLSTATE classes that pass: connection, transaction conflict, resources, shutdown, and a primary turned standby. */
const PASSING = /^(08|40|53|57|58|25006)/;

/** One session. Its errors are sorted into those worth another try and those that are not. */
export class Connection {
  readonly #client: pg.Client;

  private constructor(client: pg.Client) {
    this.#client = client;
  }

  static async open(url: URL, env: ConnectContext["env"]): Promise<Connection> {
    const target = new URL(url);
    const fallbacks = { user: !url.username && env.PGUSER, password: !url.password && env.PGPASSWORD };
    for (const [name, value] of Object.entries(fallbacks)) {
      if (value && !target.searchParams.has(name)) target.searchParams.set(name, value);
    }
    const client = new pg.Client({
      connectionString: target.href,
      application_name: "settle",
      connectionTimeoutMillis: 15_000,
      query_timeout: 120_000,
      keepAlive: true,
    });
    // A connection that drops while idle is noticed by the next query.
    client.on("error", () => {});
    const connection = new Connection(client);
    await client.connect().catch((error) => {
      connection.close();
      throw sorted(error);
    });
    return connection;
  }

  async query<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    try {
      return (await this.#client.query<Row>(text, values)).rows;
    } catch (error) {
      throw sorted(error);
    }
  }

  /** Does not wait: the other end may be gone. */
  close(): void {
    void this.#client.end().catch(() => {});
    this.#client.connection.stream.destroy();
  }
}

export function quoteName(name: string): string {
  return pg.escapeIdentifier(name);
}

function sorted(error: unknown): Error {
  const message = messageOf(error);
  const lacksPassword = message.includes("client password must be");
  const refused = error instanceof pg.DatabaseError ? !PASSING.test(error.code ?? "") : lacksPassword;
  if (!refused) return new UnreachableError(message);
  return new SettleError({
    code: "state-refused",
    summary: "PostgreSQL refused a request for the state",
    detail: lacksPassword ? "It wants a password. Put one in the URL or in PGPASSWORD." : message,
    next: { text: "Check the user, password and database in the state URL. Only a preview works with read access." },
  });
}
