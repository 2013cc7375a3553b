import { randomUUID } from "node:crypto";
import { linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";
import { syncFolder } from "../support/atomic-file.ts";
import { generateIdentity, recipientOf } from "./age.ts";

export function identityFile(env: ConnectContext["env"]): string {
  const folder = env.XDG_CONFIG_HOME || env.APPDATA || join(env.HOME || homedir(), ".config");
  return join(folder, "settle", "identity.txt");
}

/** The keys in a text as `age-keygen` writes it. `source` names it in errors, which never quote it. */
export function parseIdentities(text: string, source: string): string[] {
  const lines = text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
  if (lines.length > 0 && lines.every((line) => /^AGE-SECRET-KEY-(PQ-)?1[0-9A-Z]{58}$/.test(line))) return lines;
  throw invalidIdentity(source);
}

export function invalidIdentity(source: string): SettleError {
  return new SettleError({
    code: "invalid-identity",
    summary: `${source} does not hold an age identity`,
    detail: "An identity is one line that starts with AGE-SECRET-KEY-. Check that it was copied whole.",
  });
}

/** False if another process made the file first. */
export async function createIdentityFile(path: string): Promise<boolean> {
  const identity = await generateIdentity();
  const text = `# Opens Settle's state and secrets. Back it up.\n# public key: ${await recipientOf(identity)}\n${identity}\n`;
  const draft = `${path}.${randomUUID()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    try {
      // Unlike a rename, a link never replaces a key that something was already encrypted for.
      linkSync(draft, path);
      // State is about to be encrypted for this key, and must not outlive it in a power cut.
      syncFolder(dirname(path));
      return true;
    } finally {
      rmSync(draft);
    }
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "link") return false;
    throw new SettleError({
      code: "no-key",
      summary: `Cannot save a new key in ${path}`,
      detail: messageOf(error),
      next: {
        text: "Set SETTLE_AGE_KEY or SETTLE_PASSPHRASE, or point XDG_CONFIG_HOME at a folder that you can write.",
      },
    });
  }
}
