import pg from "pg";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { UnreachableError } from "../model/errors.ts";
import type { Env } from "../support/network.ts";
import { type Transport, transportsTo } from "./postgres-tls.ts";
import { choice, type Parameters, passwordFor, type Server, serversOf } from "./postgres-url.ts";

/** SQLSTATE classes worth a retry: connection, transaction conflict, resources, shutdown, and a primary turned standby. */
const TRANSIENT = /^(08|40|53|57|58|25006)/;
const NO_TLS = "The server does not support SSL connections";

/** What must hold of a session, for each value of `target_session_attrs`. */
const SUITABLE = {
  any: undefined,
  "prefer-standby": undefined,
  "read-write": "current_setting('transaction_read_only') = 'off'",
  "read-only": "current_setting('transaction_read_only') = 'on'",
  primary: "NOT pg_is_in_recovery()",
  standby: "pg_is_in_recovery()",
};

/** One session. Its errors are sorted into those worth another try and those that are not. */
export class Connection {
  readonly #client: pg.Client;

  private constructor(client: pg.Client) {
    this.#client = client;
  }

  /** To the first of the URL's servers that answers and suits. `url` is from `postgresUrl`. */
  static async open(url: URL, env: Env): Promise<Connection> {
    const parameters: Parameters = Object.fromEntries(url.searchParams);
    const wanted = choice(parameters, "target_session_attrs", Object.keys(SUITABLE) as (keyof typeof SUITABLE)[]);
    const failures: string[] = [];
    for (const server of serversOf(parameters)) {
      let connection: Connection | undefined;
      try {
        connection = await Connection.#negotiate(server, parameters, env);
        const condition = SUITABLE[wanted];
        if (!condition || (await connection.query(`SELECT 1 WHERE ${condition}`)).length > 0) return connection;
        throw new UnreachableError(`${server.host}:${server.port} is not ${wanted}`);
      } catch (error) {
        connection?.close();
        if (!(error instanceof UnreachableError)) throw error;
        failures.push(error.message);
      }
    }
    throw new UnreachableError(failures.join("\n"));
  }

  /** With TLS or without, as `sslmode` allows. */
  static async #negotiate(server: Server, parameters: Parameters, env: Env): Promise<Connection> {
    const errors: unknown[] = [];
    for (const transport of transportsTo(server, parameters, env)) {
      try {
        return await Connection.#connect(server, transport, parameters, env);
      } catch (error) {
        if (error instanceof SettleError) throw error;
        errors.push(error);
        // Only a TLS or sign-in failure tries the other transport. After an outage, its refusal would look permanent.
        const mindsTransport =
          error instanceof pg.DatabaseError ? error.code?.startsWith("28") : /SSL|certificate/.test(messageOf(error));
        if (!mindsTransport) break;
      }
    }
    const telling = errors.length > 1 ? errors.filter((error) => messageOf(error) !== NO_TLS) : errors;
    throw sorted(telling.at(-1), [...new Set(telling.map(messageOf))].join("\n"));
  }

  static async #connect(server: Server, ssl: Transport, parameters: Parameters, env: Env): Promise<Connection> {
    const mustBind = choice(parameters, "channel_binding", ["prefer", "disable", "require"]) === "require";
    let offersBinding = false;
    const checkBinding = (): void => {
      if (mustBind && !offersBinding) throw refused("channel_binding=require, and the server did not offer it.");
    };
    const milliseconds = (name: string): number | undefined => Number(parameters[name]) || undefined;
    const client = new pg.Client({
      host: server.address,
      port: server.port,
      user: parameters.user,
      database: parameters.dbname,
      password: () => {
        checkBinding();
        const password = passwordFor(server, parameters, env);
        if (password) return password;
        throw refused("It wants a password. Put one in the URL, in PGPASSWORD or in ~/.pgpass.");
      },
      ssl,
      sslnegotiation: ssl ? choice(parameters, "sslnegotiation", ["postgres", "direct"]) : "postgres",
      enableChannelBinding: mustBind,
      options: parameters.options,
      application_name: parameters.application_name ?? "settle",
      connectionTimeoutMillis: Math.max(0, Number(parameters.connect_timeout ?? 15) * 1000),
      query_timeout: milliseconds("query_timeout") ?? 120_000,
      statement_timeout: milliseconds("statement_timeout"),
      lock_timeout: milliseconds("lock_timeout"),
      keepAlive: true,
    });
    // node-postgres binds the channel when that is offered, but cannot insist on it.
    client.connection.once("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      offersBinding = ssl !== false && mechanisms.includes("SCRAM-SHA-256-PLUS");
    });
    // A connection that drops while idle is noticed by the next query.
    client.on("error", () => {});
    const connection = new Connection(client);
    try {
      await client.connect();
      checkBinding();
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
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

function sorted(error: unknown, message = messageOf(error)): Error {
  const isFinal = error instanceof pg.DatabaseError && !TRANSIENT.test(error.code ?? "");
  return isFinal ? refused(message) : new UnreachableError(message);
}

function refused(detail: string): SettleError {
  return new SettleError({
    code: "state-refused",
    summary: "PostgreSQL refused a request for the state",
    detail,
    next: { text: "Check the user, password and database in the state URL. Only a preview works with read access." },
  });
}
