import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { ConnectContext } from "../../../model/provider.ts";

export type Project = Pick<ConnectContext, "projectDir" | "env">;

const GO_NAMES: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris", x64: "amd64", ia32: "386" };

/** This machine as Go names it: `linux_amd64`, `darwin_arm64`. */
export const PLATFORM: string = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join("_");

export function isPlatform(text: string): boolean {
  return /^[a-z0-9]+_[a-z0-9]+$/.test(text);
}

/** The folder that all projects share. Everything in it can be made again. */
export function cacheDir({ projectDir, env }: Project): string {
  if (env.SETTLE_CACHE_DIR) return resolve(projectDir, env.SETTLE_CACHE_DIR);
  if (env.XDG_CACHE_HOME) return resolve(projectDir, env.XDG_CACHE_HOME, "settle");
  const home = env.HOME || homedir();
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "settle", "cache");
  return process.platform === "darwin" ? join(home, "Library", "Caches", "settle") : join(home, ".cache", "settle");
}
