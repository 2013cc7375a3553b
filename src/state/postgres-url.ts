// node-postgres reads URLs and `process.env` in its own way. These rules are libpq's, with the run's environment.
import { homedir, userInfo } from "node:os";
import { basename, join } from "node:path";
import { unescape as decode } from "node:querystring";
import { SettleError } from "../model/diagnostic.ts";
import { didYouMean } from "../model/suggest.ts";
import { readIniFiles } from "../support/ini-file.ts";
import type { Env } from "../support/network.ts";
import { readOptionalTextFile } from "../support/text-file.ts";

/** Each parameter, and the variable that it falls back on. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  channel_binding: "PGCHANNELBINDING",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
} as const;
const OTHERS = ["schema", "service", "sslpassword", "sslsni", "sslcertmode", "sslcrldir"];

/** `ssl=true` is libpq's, and the rest node-postgres's. */
const SSL_SWITCH: Record<string, string> = { true: "require", 1: "verify-full", 0: "disable" };

/** A password may hold `#`, `?` or `@` as it is. */
const PARTS = /^postgres(?:ql)?:\/\/(?:([^/?]*|[^/@=]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/is;

export type Parameters = Readonly<Record<string, string | undefined>>;

export interface Server {
  /** The name that its certificate must bear, or the folder of its socket. */
  readonly host: string;
  readonly address: string;
  readonly port: number;
}

/**
 * A connection string as a `URL` whose query holds every parameter, since a `URL` cannot name several hosts, or a user
 * and no host. Its own host and path are for messages. Undefined if the text is no such string.
 */
export function postgresUrl(text: string, env: Env): URL | undefined {
  const [whole, login = "", hosts = "", dbname = "", query = ""] = PARTS.exec(text.trim()) ?? [];
  const servers = hosts.split(",").map((server) => /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/.exec(server));
  if (!whole || servers.includes(null)) return undefined;
  const [user = "", ...password] = login.split(":");
  const host = servers.map((server) => server?.[1] ?? server?.[2]).join();
  const port = servers.map((server) => server?.[3]).join();
  const written = Object.entries({ user, password: password.join(":"), host, port, dbname });
  const given = new Map(written.flatMap(([name, value]) => (/^,*$/.test(value) ? [] : [[name, decode(value)]])));
  for (const pair of query.split("&").filter(Boolean)) {
    const [name = "", ...rest] = pair.split("=");
    // libpq keeps a plus as it is. In these two parameters Settle has always read it as a space.
    const value = decode(/^(schema|options)$/.test(name) ? rest.join("=").replaceAll("+", " ") : rest.join("="));
    if (name === "ssl") given.set("sslmode", given.get("sslmode") ?? SSL_SWITCH[value] ?? value);
    else if (value) given.set(checkedName(name), value);
  }

  const inherited = Object.entries(VARIABLES).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  );
  const all = Object.fromEntries([...inherited, ...service(given.get("service") ?? env.PGSERVICE, env), ...given]);
  all.user ??= env.USER || userInfo().username;
  all.dbname ??= all.user;
  const [first] = serversOf(all);
  const shown = first?.host.includes(":") ? `[${first.host}]` : encodeURIComponent(first?.host ?? "");
  const url = `postgres://${shown}${all.port ? `:${first?.port}` : ""}/${encodeURIComponent(all.dbname)}`;
  return URL.canParse(url) ? new URL(`${url}?${new URLSearchParams(all)}`) : undefined;
}

/** Other tools' parameters are ignored, but a misspelt `sslmode` or `schema` must be an error. */
function checkedName(name: string): string {
  const known = [...Object.keys(VARIABLES), ...OTHERS];
  const hint = known.includes(name) ? undefined : didYouMean(name, known);
  if (hint) throw invalidUrl(`It has no parameter "${name}". ${hint}`);
  return name;
}

function service(name: string | undefined, env: Env): Iterable<[string, string]> {
  if (!name) return [];
  const file = env.PGSERVICEFILE || userFile(env, ".pg_service.conf");
  const section = readIniFiles([file], { verbatim: true }).get(name);
  if (section) return section;
  throw invalidUrl(`${file} defines no service "${name}".`);
}

/** In the order in which they are tried. */
export function serversOf({ host = "", hostaddr = "", port = "" }: Parameters): Server[] {
  const [hosts, addresses, ports] = [host.split(","), hostaddr.split(","), port.split(",")];
  const count = Math.max(hosts.length, addresses.length);
  if (ports.length > 1 && ports.length !== count) throw invalidUrl("Give one port, or one for each host.");
  return Array.from({ length: count }, (_, index) => {
    const name = hosts[index] || addresses[index] || "localhost";
    const number = Number(ports[ports.length > 1 ? index : 0] || 5432);
    if (!Number.isInteger(number) || number < 1 || number > 65_535) throw invalidUrl("A port is from 1 to 65535.");
    return { host: name, address: addresses[index] || name, port: number };
  });
}

/** The one given, or else the first that matches in the password file. */
export function passwordFor({ host, port }: Server, parameters: Parameters, env: Env): string | undefined {
  const { password, passfile = userFile(env, ".pgpass", "pgpass.conf"), dbname, user } = parameters;
  if (password) return password;
  const wanted = [host.startsWith("/") ? [host, "localhost"] : [host], [String(port)], [dbname], [user]];
  for (const line of readOptionalTextFile(passfile)?.split("\n") ?? []) {
    const fields = [...`${line}:`.matchAll(/((?:\\.|[^\\:])*):/g)].map(([, field = ""]) =>
      field.replace(/\\(.)/g, "$1"),
    );
    if (wanted.every((values, index) => fields[index] === "*" || values.includes(fields[index]))) return fields[4];
  }
  return undefined;
}

/** A parameter's value, which must be one of `allowed`. Left out: the first. */
export function choice<T extends string>(parameters: Parameters, name: string, allowed: readonly T[]): T {
  const value = allowed.find((each) => each === (parameters[name] ?? allowed[0]));
  if (value) return value;
  throw invalidUrl(`${name} must be one of ${allowed.join(", ")}.`);
}

/** Where libpq looks for one of the user's files: in the home folder, or on Windows in `%APPDATA%\postgresql`. */
export function userFile(env: Env, path: string, nameOnWindows = basename(path)): string {
  if (process.platform === "win32" && env.APPDATA) return join(env.APPDATA, "postgresql", nameOnWindows);
  return join(env.HOME || homedir(), path);
}

export function invalidUrl(detail: string): SettleError {
  return new SettleError({ code: "invalid-state-url", summary: "The postgres:// state URL is not valid", detail });
}
