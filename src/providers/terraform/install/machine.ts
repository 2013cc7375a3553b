import type { ConnectContext } from "../../../model/provider.ts";

export { cacheDir } from "../../../support/cache-dir.ts";

export type Project = Pick<ConnectContext, "projectDir" | "env">;

const GO_NAMES: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris", x64: "amd64", ia32: "386" };

/** This machine as Go names it: `linux_amd64`, `darwin_arm64`. */
export const PLATFORM: string = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join("_");

export function isPlatform(text: string): boolean {
  return /^[a-z0-9]+_[a-z0-9]+$/.test(text);
}
