import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { isAttributes, type Value } from "../../model/value.ts";
import type { DataKey } from "../../secrets/data-key.ts";
import { isKeyring, type Keyring } from "../../secrets/keyring.ts";
import { editSettings, readSettings, type Settings, type SettingsEditor } from "./settings.ts";

const SEALED = "v1:";

export const CONFIG_CHANGED = "config-changed";

export const configFileName = (stack: string): string => `settle.${stack}.yaml`;

/** `settle.STACK.yaml`. It carries its own copy of the stack's keyring, so any commit of it opens by itself. */
export class ConfigFile {
  /** A single value is text as it was written; lists and maps keep their shape. */
  readonly plain = new Map<string, Value>();
  readonly sealed = new Map<string, string>();
  readonly ring: Keyring | undefined;

  private constructor(
    readonly name: string,
    private readonly path: string,
    private readonly settings: Settings,
  ) {
    const { values, invalid } = settings;
    const [config, encryption] = [values.config ?? {}, values.encryption ?? undefined];
    if (!isAttributes(config)) throw invalid(["config"], "config must hold lines of the form key: value.");
    if (encryption !== undefined && !isKeyring(encryption)) {
      throw invalid(["encryption"], "Its encryption section is damaged.", "Restore it from version control.");
    }
    this.ring = encryption;
    for (const [key, value] of Object.entries(config)) {
      if (isAttributes(value) && Object.keys(value).join() === "secret") {
        if (typeof value.secret !== "string" || !value.secret.startsWith(SEALED)) {
          throw invalid(
            ["config", key],
            `The secret "${key}" is not encrypted.`,
            `Delete it, and run: settle config set ${key} --secret`,
          );
        }
        this.sealed.set(key, value.secret.slice(SEALED.length));
      } else if (value !== null) this.plain.set(key, typeof value === "object" ? value : String(value));
    }
  }

  static async read(dir: string, stack: string): Promise<ConfigFile> {
    const name = configFileName(stack);
    const hint = "Config values go under config:, indented.";
    return new ConfigFile(name, join(dir, name), await readSettings(join(dir, name), ["config", "encryption"], hint));
  }

  /** `dataKey` is the one that `ring` wraps. */
  reveal(key: string, dataKey: DataKey | undefined): string {
    const text = dataKey?.open(Buffer.from(this.sealed.get(key) ?? "", "base64"), `config ${key}`);
    if (text !== undefined) return text;
    throw this.settings.invalid(
      ["config", key],
      dataKey
        ? `The secret "${key}" cannot be decrypted: it was altered, renamed, or copied from another file.`
        : `The secret "${key}" cannot be decrypted: the file's encryption section is missing.`,
      `Restore the file, or run: settle config set ${key} --secret`,
    );
  }

  /** With `dataKey`, its ring is stored too, and `secrets` are sealed under it. */
  write(change: {
    plain?: ReadonlyMap<string, string>;
    json?: ReadonlyMap<string, string>;
    secrets?: ReadonlyMap<string, string>;
    remove?: string;
    dataKey?: DataKey;
  }): Promise<void> {
    const { plain = [], json = [], secrets = [], remove, dataKey } = change;
    return editSettings(this.path, (editor) => {
      if (remove !== undefined) editor.delete(["config", remove]);
      for (const [key, value] of plain) editor.set(["config", key], value);
      for (const [key, text] of json) editor.set(["config", key], editor.parse(text));
      if (!dataKey) return;
      for (const [key, value] of secrets) {
        editor.set(["config", key], { secret: SEALED + dataKey.seal(value, `config ${key}`).toString("base64") });
      }
      this.#storeRing(editor, dataKey.ring);
    });
  }

  #storeRing(editor: SettingsEditor, ring: Keyring): void {
    // A new ring suits only the secrets that were read. One that was set since would be left under the old key.
    const changed =
      ring === this.ring ? editor.get(["encryption", "id"]) !== ring.id : editor.text !== this.settings.text;
    if (changed) {
      const summary = `Another command changed ${this.name} just now`;
      throw new SettleError({ code: CONFIG_CHANGED, summary, next: { text: "Run this one again." } });
    }
    if (ring !== this.ring) editor.set(["encryption"], ring);
  }
}
