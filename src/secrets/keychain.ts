import { randomBytes } from "node:crypto";
import { type Problem, SettleError } from "../model/diagnostic.ts";
import type { ConnectContext } from "../model/provider.ts";
import { readOptionalTextFile } from "../support/text-file.ts";
import { recipientOf, unwrapWith, wrapFor } from "./age.ts";
import { DataKey } from "./data-key.ts";
import { createIdentityFile, identityFile, invalidIdentity, parseIdentities } from "./identity-file.ts";
import {
  isGenuine,
  type Keyring,
  makeKeyring,
  PASSPHRASE,
  unwrapWithPassphrase,
  wrapWithPassphrase,
} from "./keyring.ts";

type Surroundings = Pick<ConnectContext, "env" | "warn">;

/** The credentials at hand for one command, and the data keys that they open. */
export class Keychain {
  readonly #env: Surroundings["env"];
  readonly #warn: (problem: Problem) => void;
  /** By key id: a stack's config and state share a key, and a passphrase is slow on purpose. */
  readonly #unwrapped = new Map<string, Buffer>();

  constructor({ env, warn }: Surroundings) {
    this.#env = env;
    this.#warn = warn;
  }

  /** `what` names the thing that the ring protects, for errors. */
  async unlock(ring: Keyring, what: string): Promise<DataKey> {
    return new DataKey(await this.#secretOf(ring, what), ring);
  }

  /** A first key: for `recipients` if there are any, else for whoever is running. */
  async create(recipients: readonly string[]): Promise<DataKey> {
    const passphrase = this.#env.SETTLE_PASSPHRASE ? [PASSPHRASE] : [];
    if (recipients.length > 0) return this.rotate([...recipients, ...passphrase]);
    if (passphrase.length > 0 && !this.#env.SETTLE_AGE_KEY) return this.rotate(passphrase);
    return this.rotate([...(await this.ensureIdentity()), ...passphrase]);
  }

  /** A new key for exactly these recipients, of whom the caller must be one. */
  async rotate(recipients: readonly string[], passphrase = this.#env.SETTLE_PASSPHRASE): Promise<DataKey> {
    const secret = randomBytes(32);
    const ring = makeKeyring(secret, await wrapForAll(recipients, secret, passphrase));
    if (!recipients.includes(PASSPHRASE) && !(await this.#unwrap(ring))) {
      throw new SettleError({
        code: "would-lock-out",
        summary: "You would not be able to open this stack",
        detail: `Its key would be wrapped for: ${recipients.join(", ") || "nobody"}.\n${await this.#describe()}`,
        next: { text: "Keep your own public key among the recipients. This prints it:", commands: ["settle key list"] },
      });
    }
    this.#unwrapped.set(ring.id, secret);
    return new DataKey(secret, ring);
  }

  /** The same key, wrapped for one more recipient. */
  async share(key: DataKey, recipient: string, passphrase: string | undefined): Promise<DataKey> {
    const secret = await this.#secretOf(key.ring, "the stack");
    const added = await wrapForAll([recipient], secret, passphrase);
    return new DataKey(secret, makeKeyring(secret, { ...key.ring.recipients, ...added }));
  }

  /** The caller's public keys. Makes an identity if there is none. */
  async ensureIdentity(): Promise<string[]> {
    const file = identityFile(this.#env);
    if (this.#identities().length === 0 && (await createIdentityFile(file))) {
      this.#warn({
        code: "key-created",
        summary: `Made a key for your state and secrets: ${file}`,
        detail: "Back it up now. Without it they cannot be read, by anyone. In CI, put its text in SETTLE_AGE_KEY.",
      });
    }
    return this.ownRecipients();
  }

  ownRecipients(): Promise<string[]> {
    return Promise.all(
      this.#identities().map(async (identity) => {
        const recipient = await recipientOf(identity);
        if (recipient) return recipient;
        throw invalidIdentity(this.#identitySource());
      }),
    );
  }

  async #secretOf(ring: Keyring, what: string): Promise<Buffer> {
    const secret = this.#unwrapped.get(ring.id) ?? (await this.#unwrap(ring));
    if (!secret) {
      throw new SettleError({
        code: "wrong-key",
        summary: `No key at hand opens ${what}`,
        detail: `It is encrypted for: ${Object.keys(ring.recipients).join(", ")}.\n${await this.#describe()}`,
        next: {
          text: "Set SETTLE_AGE_KEY or SETTLE_PASSPHRASE to one that does, or ask someone who has one to add yours:",
          commands: ["settle key add YOUR_PUBLIC_KEY"],
        },
      });
    }
    if (!isGenuine(ring, secret)) {
      throw new SettleError({
        code: "altered-keyring",
        summary: `The list of keys for ${what} was changed outside Settle`,
        next: { text: "Restore it, then change it with `settle key add` or `settle key remove`." },
      });
    }
    this.#unwrapped.set(ring.id, secret);
    return secret;
  }

  async #unwrap(ring: Keyring): Promise<Buffer | undefined> {
    const { [PASSPHRASE]: byPassphrase, ...byRecipient } = ring.recipients;
    for (const wrapped of Object.values(byRecipient)) {
      for (const identity of this.#identities()) {
        const secret = await unwrapWith(identity, wrapped);
        if (secret) return secret;
      }
    }
    // The new passphrase is tried too, so that a change of passphrase that was cut short can be run again.
    for (const passphrase of [this.#env.SETTLE_PASSPHRASE, this.#env.SETTLE_NEW_PASSPHRASE]) {
      const secret = byPassphrase && passphrase && (await unwrapWithPassphrase(byPassphrase, passphrase));
      if (secret) return secret;
    }
    return undefined;
  }

  #identities(): string[] {
    const text = this.#env.SETTLE_AGE_KEY || readOptionalTextFile(identityFile(this.#env));
    return text === undefined ? [] : parseIdentities(text, this.#identitySource());
  }

  #identitySource(): string {
    return this.#env.SETTLE_AGE_KEY ? "SETTLE_AGE_KEY" : identityFile(this.#env);
  }

  async #describe(): Promise<string> {
    const held = (await this.ownRecipients()).map((recipient) => `${recipient} (from ${this.#identitySource()})`);
    if (this.#env.SETTLE_PASSPHRASE) held.push("the passphrase in SETTLE_PASSPHRASE");
    if (held.length > 0) return `You have: ${held.join(", ")}.`;
    return `Neither SETTLE_AGE_KEY nor SETTLE_PASSPHRASE is set, and there is no ${identityFile(this.#env)}.`;
  }
}

async function wrapForAll(
  recipients: readonly string[],
  secret: Buffer,
  passphrase: string | undefined,
): Promise<Keyring["recipients"]> {
  const wrap = (recipient: string): Promise<string> => {
    if (recipient !== PASSPHRASE) return wrapFor(recipient, secret);
    if (passphrase) return wrapWithPassphrase(secret, passphrase);
    throw new SettleError({
      code: "no-passphrase",
      summary: "The key is to be wrapped for a passphrase, and none was given",
      next: { text: "Set SETTLE_PASSPHRASE, or SETTLE_NEW_PASSPHRASE to choose a new one." },
    });
  };
  return Object.fromEntries(await Promise.all(recipients.map(async (name) => [name, await wrap(name)])));
}
