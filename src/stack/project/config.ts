import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { MASK } from "../../model/secrets.ts";
import { didYouMean } from "../../model/suggest.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import type { Keyring } from "../../secrets/keyring.ts";
import { parseJson } from "../../support/parse-json.ts";
import { parseYamlDocument } from "../../support/yaml-file.ts";
import type { OutputsOptions } from "../types.ts";
import { CONFIG_CHANGED, type ConfigFile } from "./config-file.ts";
import { STATE_UNREACHABLE, type Target, Workspace } from "./workspace.ts";

export interface ConfigEntry {
  readonly key: string;
  /** `[secret]` for a secret, unless `showSecrets`. A list or a map is JSON. */
  readonly value: string;
  readonly secret: boolean;
}

interface NewEntry extends ConfigEntry {
  /** `value` is a list or a map, and is stored as one. */
  readonly isJson?: boolean;
}

export async function listConfig(target: Target, options: OutputsOptions = {}): Promise<ConfigEntry[]> {
  const workspace = await Workspace.open(target);
  const keys = keysOf(await workspace.configFile()).sort();
  const entries: ConfigEntry[] = [];
  for (const key of keys) entries.push(await entryOf(workspace, key, options));
  return entries;
}

export async function getConfig(target: Target, key: string, options: OutputsOptions = {}): Promise<ConfigEntry> {
  const workspace = await Workspace.open(target);
  requireKey(await workspace.configFile(), key);
  return entryOf(workspace, key, options);
}

export async function setConfig(target: Target, entries: readonly NewEntry[]): Promise<{ file: string }> {
  for (;;) {
    try {
      return await setIn(await Workspace.open(target), entries);
    } catch (error) {
      // Another command has just made or rotated the key. The next try reads it.
      if (codeOf(error) !== CONFIG_CHANGED) throw error;
    }
  }
}

async function setIn(workspace: Workspace, entries: readonly NewEntry[]): Promise<{ file: string }> {
  const file = await workspace.configFile();
  for (const { key, secret } of entries) {
    if (!/^[^\s\p{Cc}=]{1,256}$/u.test(key) || key === "<<") {
      // `config set password=hunter2` is a common slip, so what follows the sign is not repeated.
      const summary = `${JSON.stringify(key.replace(/=.*/s, "=…"))} cannot be a config key`;
      const detail = 'A key has up to 256 characters, with no space or "=". Give the value as an argument of its own.';
      throw new SettleError({ code: "invalid-config-key", summary, detail });
    }
    if (!secret && file.sealed.has(key)) {
      throw new SettleError({
        code: "secret-config",
        summary: `"${key}" is a secret, and this would store it in the clear`,
        next: { text: "Add --secret. If it is no longer one, first remove it:", commands: [`settle config rm ${key}`] },
      });
    }
  }
  for (const entry of entries) if (entry.isJson) await checkCollection(entry);
  const valuesOf = (wanted: (entry: NewEntry) => unknown): Map<string, string> =>
    new Map(entries.filter(wanted).map(({ key, value }) => [key, value]));
  const secrets = valuesOf(({ secret }) => secret);
  await file.write({
    plain: valuesOf(({ secret, isJson }) => !secret && !isJson),
    json: valuesOf(({ isJson }) => isJson),
    secrets,
    dataKey: secrets.size > 0 ? await keyFor(workspace) : undefined,
  });
  return { file: file.name };
}

export function isCollection(text: string): boolean {
  return parseJson(text) instanceof Object;
}

/** Refuses a value that would make the config file unreadable. No message repeats the value, which may be a secret. */
async function checkCollection({ key, value, secret }: NewEntry): Promise<void> {
  const refusal = (detail: string) =>
    new SettleError({ code: "invalid-config", summary: `"${key}" cannot be set as JSON`, detail });
  if (secret) throw refusal("A secret is text. Leave out --json, and parse it in the program.");
  if (!isCollection(value)) throw refusal(`It is not a list or a map in JSON, such as '["a", "b"]'.`);
  if (Object.keys(parseJson(value) as object).join() === "secret") {
    throw refusal('A map with only the key "secret" stands for a secret. To set one, use --secret.');
  }
  // The brackets stand for the two levels above it in the file, which count towards the nesting limit.
  await parseYamlDocument(`[[${value}]]`, "the value");
}

export async function removeConfig(target: Target, key: string): Promise<{ file: string }> {
  const file = await (await Workspace.open(target)).configFile();
  requireKey(file, key);
  await file.write({ remove: key });
  return { file: file.name };
}

/** The first secret is encrypted with the state's key, so that the same people can decrypt both. */
async function keyFor(workspace: Workspace): Promise<DataKey> {
  const { ring: own, name } = await workspace.configFile();
  const ring = await (own ? stateRingIfAtHand(workspace) : workspace.stateRing());
  if (!own && ring) return workspace.keychain.unlock(ring, `the state of stack "${workspace.stack}"`);
  if (!ring || ring.id === own?.id) return workspace.firstKey();
  // Whoever was ever given the file's key may have kept it, whether or not this copy of the file lists them.
  throw new SettleError({
    code: "stale-config-key",
    summary: `${name} has another key than the state of stack "${workspace.stack}"`,
    detail:
      "The file may be from before a `key remove` or `key rotate`. Someone who was removed could read this secret.",
    next: {
      text: "Merge the newer file into this branch. If there is none, give both a new key, for the state's recipients:",
      commands: [`settle key rotate --stack ${workspace.stack}`],
    },
  });
}

/** Config can be edited offline, and by people who have no access to the store. */
async function stateRingIfAtHand(workspace: Workspace): Promise<Keyring | undefined> {
  try {
    return await workspace.stateRing();
  } catch (error) {
    if (![STATE_UNREACHABLE, "state-refused", "no-aws-credentials"].includes(codeOf(error) ?? "")) throw error;
    workspace.warn({
      code: "key-not-checked",
      summary: "The state could not be read, so the config file's key may be one that was since rotated",
      detail: messageOf(error),
      next: { text: "Before you commit the file, make sure that this branch has the last `key remove`." },
    });
    return undefined;
  }
}

function codeOf(error: unknown): string | undefined {
  return error instanceof SettleError ? error.diagnostics[0]?.code : undefined;
}

async function entryOf(workspace: Workspace, key: string, { showSecrets }: OutputsOptions): Promise<ConfigEntry> {
  const file = await workspace.configFile();
  const value = file.plain.get(key);
  if (value === undefined) {
    return { key, value: showSecrets ? file.reveal(key, await workspace.configKey()) : MASK, secret: true };
  }
  const exact = (_: string, item: unknown): unknown => (typeof item === "bigint" ? String(item) : item);
  return { key, value: typeof value === "string" ? value : JSON.stringify(value, exact), secret: false };
}

function keysOf(file: ConfigFile): string[] {
  return [...file.plain.keys(), ...file.sealed.keys()];
}

function requireKey(file: ConfigFile, key: string): void {
  if (file.plain.has(key) || file.sealed.has(key)) return;
  throw new SettleError({
    code: "missing-config",
    summary: `${file.name} has no config key "${key}"`,
    detail: didYouMean(key, keysOf(file)),
  });
}
