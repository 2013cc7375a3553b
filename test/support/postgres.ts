import { join } from "node:path";
import { tempDir } from "./cleanup.ts";
import { program } from "./lab.ts";
import { type Daemon, freePort, runOk, startDaemon } from "./process.ts";
import { writeFiles } from "./project.ts";

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** PostgreSQL refuses to run as root. A user namespace gives it another uid and still lets it read the lab. */
function unprivileged(name: string, args: string[]): [string, string[]] {
  if (process.getuid?.() !== 0) return [program(name), args];
  return [program("unshare"), ["--map-user=65534", "--map-group=65534", program(name), ...args]];
}

/** `settings` are the server's, such as `ssl`. */
export async function startPostgres(settings: Record<string, string> = {}) {
  const dir = tempDir("postgres");
  const data = join(dir, "data");
  const [host, port, username, password] = ["127.0.0.1", await freePort(), "postgres", "lab-postgres-password"];
  const urlOf = (database: string) => `postgres://${username}:${password}@${host}:${port}/${database}`;

  async function query(sql: string, database = "postgres"): Promise<any[]> {
    const { default: pg } = await import("pg");
    const client = new pg.Client(urlOf(database));
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  writeFiles(dir, { password });
  const init = [
    "-D",
    data,
    "-U",
    username,
    `--pwfile=${dir}/password`,
    "-A",
    "scram-sha-256",
    "-E",
    "UTF8",
    "--no-sync",
  ];
  await runOk(...unprivileged("initdb", init));
  const flags = Object.entries({ fsync: "off", ...settings }).map(([name, value]) => `--${name}=${value}`);
  const serve = unprivileged("postgres", ["-D", data, "-h", host, "-p", String(port), "-k", "", ...flags]);
  // On SIGQUIT the server ends its own children at once; after SIGKILL they would linger.
  const launch = () => startDaemon(...serve, { ready: () => query("select 1"), stopSignal: "SIGQUIT" });
  let daemon: Daemon = await launch();
  let databases = 0;

  return {
    host,
    port,
    url: urlOf("postgres"),
    /** For `terraform("cyrilgdn/postgresql", providerConfig)`. */
    providerConfig: { host, port, username, password, sslmode: "disable" },
    query,
    /** Makes an empty database and returns its URL. */
    async newDatabase(name = `db${++databases}`): Promise<string> {
      await query(`create database "${name}"`);
      return urlOf(name);
    },
    stop: () => daemon.stop(),
    /** After `stop`: back on the same port, with the same data. */
    async start(): Promise<void> {
      daemon = await launch();
    },
  };
}
