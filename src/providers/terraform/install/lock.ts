import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { isAttributes, isList } from "../../../model/value.ts";
import { readOptionalTextFile } from "../../../support/text-file.ts";
import { HASH } from "./hashes.ts";
import { isPlatform, PLATFORM } from "./machine.ts";
import { type ProviderSource, parseSource } from "./source.ts";
import { isVersion } from "./versions.ts";

export const LOCK_FILE = "settle.lock";
const FORMAT = 1;

/** By platform: the `zh:` hash of its zip, the `h1:` hash of its contents, or both. */
export type Hashes = Readonly<Record<string, readonly string[]>>;

export interface LockedProvider {
  readonly version: string;
  readonly constraint?: string;
  readonly hashes: Hashes;
}

/** By canonical source. Empty when the project has no lock file. */
export function readLock(projectDir: string): Map<string, LockedProvider> {
  const text = readOptionalTextFile(join(projectDir, LOCK_FILE), { shownAs: LOCK_FILE });
  if (text === undefined) return new Map();
  let lock: unknown;
  try {
    lock = JSON.parse(text);
  } catch (error) {
    throw unreadable(messageOf(error));
  }
  if (!isAttributes(lock) || typeof lock.format !== "number") throw unreadable('It has no "format" number.');
  if (lock.format > FORMAT) {
    throw new SettleError({
      code: "lock-file-too-new",
      summary: `${LOCK_FILE} was written by a newer Settle`,
      detail: `It has format ${lock.format}, and this version reads format ${FORMAT}.`,
      position: { file: LOCK_FILE },
      next: { text: "Upgrade Settle:", commands: ["npm install settle-iac@latest"] },
    });
  }
  if (!isAttributes(lock.providers)) throw unreadable('It has no "providers" object.');
  return new Map(
    Object.entries(lock.providers).map(([source, entry]): [string, LockedProvider] => {
      try {
        return [parseSource(source).address, checked(entry)];
      } catch (error) {
        throw unreadable(`${JSON.stringify(source)}: ${messageOf(error)}`);
      }
    }),
  );
}

function checked(entry: unknown): LockedProvider {
  if (!isAttributes(entry) || !isVersion(entry.version)) throw new Error('"version" must be a version such as 1.2.3.');
  const { version, constraint, hashes } = entry;
  if (constraint !== undefined && typeof constraint !== "string") throw new Error('"constraint" must be text.');
  if (!isAttributes(hashes)) throw new Error('"hashes" must be an object.');
  for (const [platform, list] of Object.entries(hashes)) {
    if (!isPlatform(platform) || !isList(list) || !list.every((hash) => typeof hash === "string" && HASH.test(hash))) {
      throw new Error(`the hashes of ${JSON.stringify(platform)} must be a list of zh: and h1: hashes.`);
    }
  }
  return { version, constraint, hashes: hashes as Hashes };
}

function unreadable(detail: string): SettleError {
  return new SettleError({
    code: "invalid-lock-file",
    summary: `${LOCK_FILE} cannot be read`,
    detail,
    position: { file: LOCK_FILE },
    next: { text: "Restore it from version control, or delete it and add the providers again." },
  });
}

/** Reads the file afresh and in one go, so that providers added side by side all end up in it. */
export function lockProvider(projectDir: string, source: ProviderSource, entry: LockedProvider): void {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number => (a < b ? -1 : 1);
  const hashes = Object.fromEntries(Object.entries(entry.hashes).sort(byKey));
  const lock = readLock(projectDir).set(source.address, { ...entry, hashes });
  const providers = Object.fromEntries([...lock].sort(byKey));
  const draft = join(projectDir, `.${LOCK_FILE}.${randomUUID()}`);
  writeFileSync(draft, `${JSON.stringify({ format: FORMAT, providers }, null, 2)}\n`);
  renameSync(draft, join(projectDir, LOCK_FILE));
}

export function mergeHashes(...all: Hashes[]): Hashes {
  const merged: Record<string, string[]> = {};
  for (const [platform, hashes] of all.flatMap((hashes) => Object.entries(hashes))) {
    merged[platform] = [...new Set([...(merged[platform] ?? []), ...hashes])].sort();
  }
  return merged;
}

/** `unknown`: the lock has no hash of a kind that these could be compared with. */
export function compareWithLock(
  locked: LockedProvider,
  found: readonly string[],
  platform = PLATFORM,
): "matches" | "differs" | "unknown" {
  const expected = locked.hashes[platform] ?? [];
  const comparable = found.filter((hash) => expected.some((other) => other.startsWith(hash.slice(0, 3))));
  if (comparable.length === 0) return "unknown";
  return comparable.every((hash) => expected.includes(hash)) ? "matches" : "differs";
}

export function differsFromLock(source: ProviderSource, locked: LockedProvider, origin: string): SettleError {
  return new SettleError({
    code: "provider-hash-mismatch",
    summary: `${source.address} ${locked.version} is not the package that ${LOCK_FILE} records`,
    detail: `The one from ${origin} has another hash: it is a different build, damaged, or tampered with. It was not run.`,
    next: {
      text: `If you trust this build, remove "${source.address}" from ${LOCK_FILE} and add it again:`,
      commands: [`settle add ${source.address}@${locked.version}`],
    },
  });
}
