import { keyOf, type Rule, type RuleContext, type ShippedRules } from "./rule.ts";

/** The server's words for SQLSTATE 2BP01 (dependent objects still exist) and 55006 (object in use). */
const IN_USE =
  /because (?:some|other) objects depend on it|is being accessed by other users|is used by an active logical replication slot|is active for PID/;

const KEYS: Readonly<Record<string, Rule["key"]>> = {
  postgresql_role: keyOf("name"),
  postgresql_database: keyOf("name"),
  postgresql_schema: keyOf("name", "database"),
  postgresql_extension: keyOf("name", "database"),
};

const IMPORT_IDS: Readonly<Record<string, string>> = { postgresql_role: "{name}", postgresql_database: "{name}" };
const PATIENCE = 5000;

export const postgresqlRules: ShippedRules = {
  sources: ["cyrilgdn/postgresql", "hashicorp/postgresql"],
  ruleFor: (type) => ({
    key: KEYS[type],
    holdsData: type === "postgresql_database" || type === "postgresql_schema",
    readLag: "0s",
    inUse: (message) => IN_USE.test(message),
  }),
  tables: async () => ({
    importId: (type) => IMPORT_IDS[type],
    isSetting: (type) => /^postgresql_(?:grant|grant_role|default_privileges|security_label)$/.test(type),
    // Their creates say "if not exists", and programs use them to take over `public` and `plpgsql`.
    adopts: (type) => type === "postgresql_schema" || type === "postgresql_extension",
    outlivesDelete: (_, outputs) => outputs.skip_drop_role === true,
  }),
  identity,
};

/** The number that `initdb` gave the server, which its replicas share. Undefined unless it signs in by plain settings. */
async function identity({ config, env }: RuleContext): Promise<string | undefined> {
  const host = config.host ?? env.PGHOST;
  const mode = config.sslmode ?? env.PGSSLMODE ?? "require";
  const isElaborate = Object.keys(config).some((name) =>
    /^(?:scheme|clientcert|sslrootcert|proxy_url|aws_|azure_|gcp_)/.test(name),
  );
  if (!host || isElaborate || env.PGPROXY || env.ALL_PROXY || !["disable", "require"].includes(mode)) return undefined;
  const { default: pg } = await import("pg");
  const client = new pg.Client({
    host,
    port: Number(config.port ?? env.PGPORT ?? 5432),
    user: config.username ?? env.PGUSER ?? "postgres",
    password: () => config.password ?? env.PGPASSWORD ?? "",
    database: config.database ?? env.PGDATABASE ?? "postgres",
    // As in libpq, `require` encrypts and verifies nothing.
    ssl: mode === "require" && { rejectUnauthorized: false },
    connectionTimeoutMillis: PATIENCE,
    query_timeout: PATIENCE,
  });
  client.on("error", () => {});
  try {
    await client.connect();
    const { rows } = await client.query("select system_identifier::text as id from pg_control_system()");
    return `server ${rows[0].id}`;
  } catch {
    // The provider will say what is wrong, if it needs the server at all. Its settings are pinned meanwhile.
    return undefined;
  } finally {
    await client.end();
  }
}
