import { createHmac, randomBytes } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readCacheFile, writeCacheFile } from "./cache-file.ts";
import { cacheDir } from "./install/machine.ts";
import type { Diagnosed } from "./plugin/diagnostics.ts";
import type { Binary, Surroundings } from "./plugin/process.ts";

const KEY_BYTES = 32;
/** How many digests that this run had no use for are kept for another stack or branch. */
const SPARE = 4096;

/**
 * Remembers the configs that a binary found nothing to say about; aws takes seconds over its own. Configs hold
 * secrets, so only keyed digests are kept, and the key lies outside the cache, which CI systems copy around.
 */
export class ValidationCache {
  private readonly asked = new Map<string, Promise<Diagnosed>>();
  private readonly confirmed = new Set<string>();

  private constructor(
    private readonly key: Buffer,
    private readonly path: string,
    private readonly clean: ReadonlySet<string>,
    /** What else a verdict may depend on: the environment, and then the provider's own config. */
    private setting: string,
  ) {}

  static async open(binary: Binary, surroundings: Surroundings): Promise<ValidationCache> {
    const key = await loadKey(surroundings);
    const name = digest(key, surroundings.projectDir, binary.fingerprint);
    const path = join(cacheDir(surroundings), "verdicts", name);
    const clean = new Set((await readCacheFile(path))?.toString().split("\n"));
    return new ValidationCache(key, path, clean, digest(key, "env", environmentOf(binary, surroundings)));
  }

  configured(config: Uint8Array): void {
    this.setting = digest(this.key, this.setting, config);
  }

  /** `confirm` keeps it as clean for later runs. */
  verdictOn(subject: string, content: Uint8Array): { id: string; wasClean: boolean; confirm(): void } {
    const id = digest(this.key, `${this.setting} ${subject}`, content);
    return { id, wasClean: this.clean.has(id), confirm: () => void this.confirmed.add(id) };
  }

  async check(subject: string, config: Uint8Array, validate: () => Promise<Diagnosed>): Promise<Diagnosed> {
    const { id, wasClean, confirm } = this.verdictOn(subject, config);
    const answer = wasClean ? undefined : (this.asked.get(id) ?? validate());
    if (answer) this.asked.set(id, answer);
    try {
      const reply = (await answer) ?? {};
      if (!reply.diagnostics) confirm();
      return reply;
    } catch (error) {
      this.asked.delete(id);
      throw error;
    }
  }

  async save(): Promise<void> {
    if ([...this.confirmed].every((id) => this.clean.has(id))) return;
    // Another instance of this provider may have saved since this one opened.
    const saved = (await readCacheFile(this.path))?.toString().split("\n") ?? [];
    const spare = saved.filter((id) => !this.confirmed.has(id)).slice(0, SPARE);
    writeCacheFile(this.path, [...this.confirmed, ...spare].join("\n"));
  }
}

function digest(key: Buffer, subject: string, content: Uint8Array | string): string {
  return createHmac("sha256", key).update(`${subject}\0`).update(content).digest("hex").slice(0, 32);
}

/**
 * A provider takes defaults from the environment, and may require what it does not find there. So which variables are
 * set counts, and the values of the provider's own, but not those of credentials: they change on every run.
 */
function environmentOf({ address }: Binary, { env }: Surroundings): string {
  const own = `${address.slice(address.lastIndexOf("/") + 1).toUpperCase()}_`;
  const set = Object.keys(env).filter((name) => env[name]);
  return set
    .map((name) => (name.startsWith(own) && !/KEY|TOKEN|SECRET|PASSWORD/.test(name) ? `${name}=${env[name]}` : name))
    .sort()
    .join("\0");
}

/** A key that is lost, or that two first runs race to write, only costs some validations. */
async function loadKey({ projectDir, env }: Surroundings): Promise<Buffer> {
  const folder = env.XDG_CONFIG_HOME || env.APPDATA || join(env.HOME || homedir(), ".config");
  const path = resolve(projectDir, folder, "settle", "cache-key");
  const stored = await readCacheFile(path);
  if (stored?.length === KEY_BYTES) return stored;
  const key = randomBytes(KEY_BYTES);
  writeCacheFile(path, key);
  return key;
}
