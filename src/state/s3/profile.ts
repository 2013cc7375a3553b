import { homedir } from "node:os";
import { join } from "node:path";
import { parseKnownFiles } from "@smithy/core/config";
import type { Env } from "../../support/network.ts";

export type Profile = Readonly<Record<string, string | undefined>>;

/** A profile's settings in AWS's shared config and credentials files. Empty if neither has it. */
export async function readProfile(name: string, env: Env): Promise<Profile> {
  const home = env.HOME || homedir();
  const path = (given: string | undefined, file: string): string =>
    given ? given.replace(/^~(?=[\\/])/, () => home) : join(home, ".aws", file);
  const profiles = await parseKnownFiles({
    configFilepath: path(env.AWS_CONFIG_FILE, "config"),
    filepath: path(env.AWS_SHARED_CREDENTIALS_FILE, "credentials"),
    ignoreCache: true,
  });
  return Object.fromEntries(Object.entries(profiles[name] ?? {}).map(([key, value]) => [key.toLowerCase(), value]));
}
