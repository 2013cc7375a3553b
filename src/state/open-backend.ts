import { join } from "node:path";
import { SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";
import type { Backend } from "./backend.ts";
import { LOCAL_FOLDER } from "./local-files.ts";
import { SqliteBackend } from "./sqlite.ts";

/** The backend that a state URL names; with none, SQLite in the project's folder. `source` says where the URL is from. */
export async function openBackend(
  text: string | undefined,
  source: string,
  { projectDir, env, signal }: Pick<ConnectContext, "projectDir" | "env"> & { readonly signal?: AbortSignal },
): Promise<Backend> {
  if (text === undefined) return new SqliteBackend(join(projectDir, LOCAL_FOLDER));
  const url = /^\s*postgres/i.test(text) ? (await import("./postgres-url.ts")).postgresUrl(text, env) : URL.parse(text);
  switch (url?.protocol) {
    case "postgres:":
      return new (await import("./postgres.ts")).PostgresBackend(url, env);
    case "s3:":
      return new (await import("./s3/backend.ts")).S3Backend(url, env, signal);
    default:
      // The text may hold a password, so it is not repeated.
      throw new SettleError({
        code: "invalid-state-url",
        summary: `${source} is not a state URL`,
        detail:
          "Write postgres://USER@HOST/DATABASE or s3://BUCKET/PREFIX, percent-encoding any special character in a " +
          "password. Leave it out to keep state in .settle/.",
      });
  }
}
