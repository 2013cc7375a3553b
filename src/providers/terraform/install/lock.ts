import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { isAttributes, isList } from "../../../model/value.ts";
import { writeAtomically } from "../../../support/atomic-file.ts";
import { readOptionalTextFile } from "../../../support/text-file.ts";
import { HASH } from "./hashes.ts";
import { isPlatform, PLATFORM } from "./machine.ts";
import { type ProviderSource, parseSource } from "./source.ts";
import { isVersion } from "./versions.ts";

export const LOCK_FILE = "settle.lock";
export const TERRAFORM_LOCK_FILE = ".terraform.lock.hcl";
const FORMAT = 1;
const MODULE_KEY = /^[\p{ID_Continue}-]+(?:\.[\p{ID_Continue}-]+)*$/u;

/** By platform: the `zh:` hash of its zip, the `h1:` hash of its contents, or both. */
export type Hashes = Readonly<Record<string, readonly string[]>>;

export interface LockedProvider {
  readonly version: string;
  readonly constraint?: string;
  readonly hashes: Hashes;
  /** For an entry of Terraform's lock file, whose hashes may be of any platform: the registry that it names. */
  readonly terraformHost?: string;
}

/** A module in a local folder has only a source. */
export type LockedModule = {
  readonly source: string;
  readonly version?: string;
  readonly constraint?: string;
  readonly commit?: string;
  readonly hash?: string;
};

interface Lock {
  readonly providers: Map<string, LockedProvider>;
  readonly modules: Map<string, LockedModule>;
}

/** By canonical source. Empty when the project has no lock file. */
export function readLock(projectDir: string): Map<string, LockedProvider> {
  return readWhole(projectDir).providers;
}

/** By the names of the calls that lead to each, with dots between. */
export function readLockedModules(projectDir: string): Map<string, LockedModule> {
  return readWhole(projectDir).modules;
}

/** Settle's own entry, or else Terraform's. */
export async function lockOf({ address }: ProviderSource, projectDir: string): Promise<LockedProvider | undefined> {
  return readLock(projectDir).get(address) ?? (await terraformsLock(projectDir)).get(address);
}

/** The providers in either lock file. */
export async function lockedSources(projectDir: string): Promise<string[]> {
  return [...new Set([...readLock(projectDir).keys(), ...(await terraformsLock(projectDir)).keys()])];
}

async function terraformsLock(projectDir: string): Promise<Map<string, LockedProvider>> {
  if (!existsSync(join(projectDir, TERRAFORM_LOCK_FILE))) return new Map();
  return (await import("./terraform-lock.ts")).readTerraformLock(projectDir);
}

function readWhole(projectDir: string): Lock {
  const text = readOptionalTextFile(join(projectDir, LOCK_FILE), { shownAs: LOCK_FILE });
  if (text === undefined) return { providers: new Map(), modules: new Map() };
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
  const each = <T>(entries: object, read: (name: string, entry: unknown) => [string, T]): Map<string, T> =>
    new Map(
      Object.entries(entries).map(([name, entry]) => {
        try {
          return read(name, entry);
        } catch (error) {
          throw unreadable(`${JSON.stringify(name)}: ${messageOf(error)}`);
        }
      }),
    );
  return {
    providers: each(lock.providers, (source, entry) => [parseSource(source).address, checked(entry)]),
    modules: each(isAttributes(lock.modules) ? lock.modules : {}, (key, entry) => [key, checkedModule(key, entry)]),
  };
}

function checkedModule(key: string, entry: unknown): LockedModule {
  if (!MODULE_KEY.test(key)) throw new Error("that cannot be the name of a module.");
  const isText = isAttributes(entry) && entry.source && Object.values(entry).every((part) => typeof part === "string");
  if (!isText) throw new Error('a module has a "source", and only text besides.');
  if (entry.version !== undefined && !isVersion(entry.version))
    throw new Error('"version" must be a version such as 1.2.3.');
  return entry as LockedModule;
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

export function lockProvider(projectDir: string, source: ProviderSource, entry: LockedProvider): void {
  edit(projectDir, ({ providers }) =>
    providers.set(source.address, { ...entry, hashes: sorted(Object.entries(entry.hashes)) }),
  );
}

/** With no `entry`, it is removed. */
export function lockModule(projectDir: string, key: string, entry: LockedModule | undefined): void {
  edit(projectDir, ({ modules }) => (entry ? modules.set(key, entry) : modules.delete(key)));
}

/** Reads the file afresh and in one go, so that concurrent installs in this process lose no entry. */
function edit(projectDir: string, change: (lock: Lock) => unknown): void {
  const lock = readWhole(projectDir);
  change(lock);
  const content = {
    format: FORMAT,
    providers: sorted(lock.providers),
    modules: lock.modules.size > 0 ? sorted(lock.modules) : undefined,
  };
  writeAtomically(join(projectDir, LOCK_FILE), `${JSON.stringify(content, null, 2)}\n`);
}

function sorted<T>(entries: Iterable<[string, T]>): Record<string, T> {
  return Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function lockFileOf({ terraformHost }: LockedProvider): string {
  return terraformHost ? TERRAFORM_LOCK_FILE : LOCK_FILE;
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
  const matching = comparable.filter((hash) => expected.includes(hash));
  return matching.length >= (locked.terraformHost ? 1 : comparable.length) ? "matches" : "differs";
}

export function differsFromLock(source: ProviderSource, locked: LockedProvider, origin: string): SettleError {
  return new SettleError({
    code: "provider-hash-mismatch",
    summary: `${source.address} ${locked.version} is not the package that ${lockFileOf(locked)} records`,
    detail: `The one from ${origin} has another hash: it is a different build, damaged, or tampered with. It was not run.`,
    next: {
      text: locked.terraformHost
        ? `If you trust this build, lock it in ${LOCK_FILE}:`
        : `If you trust this build, remove "${source.address}" from ${LOCK_FILE} and add it again:`,
      commands: [`settle add ${source.address}@${locked.version}`],
    },
  });
}
