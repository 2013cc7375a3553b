import type { Path } from "../../model/path.ts";
import { freeName } from "../free-name.ts";
import { quote } from "./code.ts";

/** Providers do not mark all of their credentials sensitive: aws marks none. */
export const CREDENTIAL: RegExp =
  /(?:secret|secret_id|password|passphrase|token|credentials|(?:access|api|client|consumer|private|secret)_?key)$/;

/** Whether a text gives itself away as a secret, though nobody marked it: a private key, or a URL with a password. */
export function looksSecret(text: string): boolean {
  return /PRIVATE KEY-----|:\/\/[^\s/@:]*:[^\s/@]+@/.test(text);
}

/** Moves values out of the program and into the stack's config. */
export class ConfigKeys {
  /** By key: the secrets to store. */
  readonly secrets: Map<string, string> = new Map();
  /** Keys that the user must set, since their values were nowhere to be found. */
  readonly missing: { key: string; secret: boolean; because: string }[] = [];
  private readonly keysByValue = new Map<string, string>();
  private readonly taken: Set<string>;

  constructor(existing: Iterable<string> = []) {
    this.taken = new Set(existing);
  }

  secret(path: Path, value: string): string {
    const key = this.keysByValue.get(value) ?? this.newKey(path);
    this.keysByValue.set(value, key);
    this.secrets.set(key, value);
    return `config.requireSecret(${quote(key)})`;
  }

  ask(path: Path, secret: boolean, because: string): string {
    const key = this.newKey(path);
    this.missing.push({ key, secret, because });
    return `config.${secret ? "requireSecret" : "require"}(${quote(key)})`;
  }

  private newKey(path: Path): string {
    const stem = path
      .join(".")
      .replace(/[/:]/g, ".")
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 150);
    const key = freeName(stem, (name) => this.taken.has(name));
    this.taken.add(key);
    return key;
  }
}
