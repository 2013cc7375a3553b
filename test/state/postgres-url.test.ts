// Each URL is given to psql and to Settle, which must end up in the same session, or both in none.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { SettleError } from "../../src/model/diagnostic.ts";
import { UnreachableError } from "../../src/model/errors.ts";
import { Connection } from "../../src/state/postgres-connection.ts";
import { postgresUrl } from "../../src/state/postgres-url.ts";
import { selfSigned } from "../simulators/tls.ts";
import { freePort, hermeticEnv, needs, program, run, startPostgres, tempDir, writeFiles } from "../support/index.ts";
import { problem } from "./helpers.ts";

const SESSION = `SELECT concat_ws(' ', current_user, current_database(), CASE WHEN ssl THEN 'tls' ELSE 'clear' END,
  nullif(current_setting('my.note', true), '')) AS session FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const ODD = "p+a#s?s:w";
const RULES = `
local all all trust
hostssl all tls 127.0.0.1/32 trust
hostnossl all clear 127.0.0.1/32 trust
host all either 127.0.0.1/32 trust
hostssl all simulator 127.0.0.1/32 cert
host all postgres,odd 127.0.0.1/32 scram-sha-256
`;

async function sessionOf(url: string, env): Promise<string> {
  const connection = await Connection.open(postgresUrl(url, env)!, env);
  const [row] = await connection.query<any>(SESSION).finally(() => connection.close());
  return row.session;
}

describe("a PostgreSQL URL means what it means to psql", needs("postgres", "psql", "openssl"), () => {
  const dir = tempDir();
  let identity, stranger, port, plainPort;
  before(async () => {
    [identity, stranger] = await Promise.all([selfSigned("DNS:localhost"), selfSigned("DNS:localhost")]);
    writeFiles(dir, { rules: RULES });
    const settings = { hba_file: join(dir, "rules"), unix_socket_directories: dir };
    const tls = {
      ssl: "on",
      ssl_cert_file: identity.certFile,
      ssl_key_file: identity.keyFile,
      ssl_ca_file: stranger.certFile,
    };
    const servers = await Promise.all([startPostgres({ ...settings, ...tls }), startPostgres(settings)]);
    for (const server of servers) {
      for (const role of ["tls", "clear", "either", "simulator"]) await server.query(`CREATE ROLE ${role} LOGIN`);
      await server.query(`CREATE ROLE odd LOGIN PASSWORD '${ODD}'`);
    }
    await servers[1].query("ALTER ROLE either SET default_transaction_read_only = on");
    [port, plainPort] = servers.map((server) => server.port);
  });

  /** Resolves to the session, or to `none`. */
  async function compare(url: string, variables = {}): Promise<string> {
    const env = hermeticEnv(variables);
    const psql = await run(program("psql"), [url, "-wAtc", SESSION], { env });
    const ours = await sessionOf(url, env).catch((error) => {
      if (error instanceof SettleError || error instanceof UnreachableError) return "none";
      throw error;
    });
    assert.equal(ours, psql.code === 0 ? psql.stdout.trim() : "none", `${url}\n${psql.stderr}`);
    return ours;
  }

  test("every sslmode, with the right root certificate, a wrong one or none", async () => {
    const outcomes = new Set<string>();
    for (const server of [`localhost:${port}`, `127.0.0.1:${port}`, `localhost:${plainPort}`]) {
      for (const mode of ["", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"]) {
        for (const root of ["", identity.certFile, stranger.certFile]) {
          const query = [mode && `sslmode=${mode}`, root && `sslrootcert=${root}`].filter(Boolean).join("&");
          const urls = ["tls", "clear", "either"].map((user) => `postgres://${user}@${server}/postgres?${query}`);
          for (const outcome of await Promise.all(urls.map((url) => compare(url)))) outcomes.add(outcome);
        }
      }
    }
    assert.equal(outcomes.size, 5);
  });

  test("the system's roots, client certificates and channel binding", async () => {
    const at = (login: string, query: string) => `postgres://${login}@localhost:${port}/postgres?${query}`;
    const trusted = { SSL_CERT_FILE: identity.certFile };
    const client = `sslcert=${stranger.certFile}&sslkey=${stranger.keyFile}`;
    assert.equal(await compare(at("tls", "sslrootcert=system"), trusted), "tls postgres tls");
    assert.equal(await compare(at("tls", "sslrootcert=system")), "none");
    assert.equal(await compare(at("tls", "sslrootcert=system&sslmode=require"), trusted), "none");
    assert.equal(await compare(at("tls", "ssl=true")), "tls postgres tls");
    assert.equal(await compare(at("tls", "sslmode=require&sslnegotiation=direct")), "tls postgres tls");
    assert.equal(await compare(at("simulator", client)), "simulator postgres tls");
    assert.equal(await compare(at(`odd:${ODD}`, "channel_binding=require")), "odd postgres tls");
    assert.equal(await compare(at(`odd:${ODD}`, "channel_binding=require&sslmode=disable")), "none");
    assert.equal(await compare(at("tls", "channel_binding=require")), "none");
  });

  test("several hosts, sockets and odd characters", async () => {
    const hosts = `127.0.0.1:${await freePort()},127.0.0.1:${plainPort},localhost:${port}`;
    const named = `host=localhost&hostaddr=127.0.0.1&port=${port}&sslmode=verify-full&sslrootcert=${identity.certFile}`;
    for (const [url, session] of [
      [`postgresql://either@${hosts}/postgres`, "either postgres clear"],
      [`postgresql://either@${hosts}/postgres?target_session_attrs=read-write`, "either postgres tls"],
      [`postgresql://either@${hosts}/postgres?target_session_attrs=standby`, "none"],
      [`postgres://odd@/postgres?host=${dir}&port=${port}&sslmode=require`, "odd postgres clear"],
      [`postgres://odd@${encodeURIComponent(dir)}:${port}/postgres`, "odd postgres clear"],
      [`postgres://tls@/postgres?${named}`, "tls postgres tls"],
      [`postgres://localhost:${port}/?dbname=template1&user=odd&password=${ODD}`, "odd template1 tls"],
      [`postgres://tls@localhost:${port}/postgres?options=-c%20my.note%3Dhello`, "tls postgres tls hello"],
    ]) {
      assert.equal(await compare(url), session);
    }
  });

  test("the run's variables, password file and service file", async () => {
    const HOME = tempDir();
    writeFiles(HOME, {
      ".pgpass": `# mine\r\nother:*:*:odd:wrong\r\nlocalhost:${port}:*:odd:${ODD.replace(":", "\\:")}\r\n`,
      ".pg_service.conf": `# ours\n[state]\nhost=localhost\nport=${port}\nuser=odd\ndbname=template1\npassword=${ODD}\n`,
    });
    chmodSync(join(HOME, ".pgpass"), 0o600);
    const variables = { PGHOST: "localhost", PGPORT: `${port}`, PGUSER: "either", PGDATABASE: "template1" };
    assert.equal(await compare("postgres://", { ...variables, PGSSLMODE: "disable" }), "either template1 clear");
    assert.equal(await compare(`postgres://odd@localhost:${port}/postgres`, { HOME }), "odd postgres tls");
    assert.equal(await compare("postgres:///postgres?service=state", { HOME, PGUSER: "tls" }), "odd postgres tls");
  });

  test("what version 0.1.0 accepted and psql does not still connects", async () => {
    const env = hermeticEnv({ SSL_CERT_FILE: identity.certFile });
    for (const query of ["sslmode=no-verify", "sslmode=verify-full", "ssl=1", "pgbouncer=true&uselibpqcompat=true"]) {
      assert.equal(await sessionOf(`postgres://tls@localhost:${port}/postgres?${query}`, env), "tls postgres tls");
    }
  });

  test("a slip is explained", async () => {
    for (const [query, code, text] of [
      ["sslmod=require", "invalid-state-url", /"sslmode"/],
      ["shema=shop", "invalid-state-url", /"schema"/],
      ["sslmode=required", "invalid-state-url", /one of prefer/],
      ["port=x", "invalid-state-url", /port/],
      ["sslrootcert=absent.crt", "file-not-found", /absent.crt/],
    ] as const) {
      const url = `postgres://tls@localhost:${port}/postgres?${query}`;
      await assert.rejects(sessionOf(url, hermeticEnv()), problem(code, text));
    }
  });
});
