import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { ConnectContext } from "../model/provider.ts";

/** The folder that all projects share. Everything in it can be made again. */
export function cacheDir({ projectDir, env }: Pick<ConnectContext, "projectDir" | "env">): string {
  if (env.SETTLE_CACHE_DIR) return resolve(projectDir, env.SETTLE_CACHE_DIR);
  if (env.XDG_CACHE_HOME) return resolve(projectDir, env.XDG_CACHE_HOME, "settle");
  const home = env.HOME || homedir();
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "settle", "cache");
  return process.platform === "darwin" ? join(home, "Library", "Caches", "settle") : join(home, ".cache", "settle");
}
