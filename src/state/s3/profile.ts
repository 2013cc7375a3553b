import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectContext } from "../../model/provider.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";

export type Profile = ReadonlyMap<string, string>;

/** A profile's settings in AWS's shared config and credentials files. Empty if neither has it. */
export function readProfile(name: string, env: ConnectContext["env"]): Profile {
  const folder = join(env.HOME || homedir(), ".aws");
  return new Map([
    ...section(env.AWS_CONFIG_FILE || join(folder, "config"), [`profile ${name}`, name]),
    ...section(env.AWS_SHARED_CREDENTIALS_FILE || join(folder, "credentials"), [name]),
  ]);
}

function* section(file: string, titles: readonly string[]): Generator<[string, string]> {
  let inside = false;
  for (const line of (readOptionalTextFile(file) ?? "").split("\n")) {
    const title = /^\s*\[(.*?)\]/.exec(line)?.[1];
    if (title !== undefined) inside = titles.includes(title.trim().replace(/\s+/, " "));
    const [, key, value] = /^\s*(\w+)\s*=(.*)$/.exec(line) ?? [];
    if (inside && key && value?.trim()) yield [key.toLowerCase(), value.trim()];
  }
}
