import { createHmac, randomBytes, scrypt } from "node:crypto";
import { isAttributes } from "../model/value.ts";
import { decrypt, derive, encrypt } from "./data-key.ts";

/** Stands in a list of recipients for whoever knows the passphrase. */
export const PASSPHRASE = "passphrase";

/** A data key, wrapped once for each recipient. It is kept in the clear, beside whatever the key protects. */
export interface Keyring {
  /** Tells keys apart. Adding a recipient keeps it; rotating does not. */
  readonly id: string;
  readonly recipients: Readonly<Record<string, string>>;
  /** Without it, anyone who can write the ring could list themselves and be given the key at the next rotation. */
  readonly mac: string;
}

export function makeKeyring(secret: Buffer, recipients: Keyring["recipients"]): Keyring {
  const names = Object.keys(recipients).sort().join("\n");
  return {
    id: derive(secret, "key id").toString("base64url", 0, 12),
    recipients,
    mac: createHmac("sha256", derive(secret, "keyring")).update(names).digest("base64url"),
  };
}

export function isGenuine(ring: Keyring, secret: Buffer): boolean {
  const expected = makeKeyring(secret, ring.recipients);
  return expected.id === ring.id && expected.mac === ring.mac;
}

export function isKeyring(data: unknown): data is Keyring {
  return (
    isAttributes(data) &&
    typeof data.id === "string" &&
    typeof data.mac === "string" &&
    isAttributes(data.recipients) &&
    Object.values(data.recipients).every((wrapped) => typeof wrapped === "string")
  );
}

/** Log2 of scrypt's N. Every command pays it once; it is stored, so that a later version can raise it. */
const COST = 15;
const HIGHEST_COST = 20;

export async function wrapWithPassphrase(secret: Buffer, passphrase: string): Promise<string> {
  const salt = randomBytes(16);
  const wrapped = encrypt(await stretch(passphrase, salt, COST), secret, PASSPHRASE);
  return ["scrypt", COST, salt.toString("base64"), wrapped.toString("base64")].join(":");
}

export async function unwrapWithPassphrase(text: string, passphrase: string): Promise<Buffer | undefined> {
  const [, cost, salt = "", wrapped = ""] = /^scrypt:([1-9]\d):(.+):(.+)$/.exec(text) ?? [];
  if (!(Number(cost) <= HIGHEST_COST)) return undefined;
  const key = await stretch(passphrase, Buffer.from(salt, "base64"), Number(cost));
  return decrypt(key, Buffer.from(wrapped, "base64"), PASSPHRASE);
}

function stretch(passphrase: string, salt: Buffer, cost: number): Promise<Buffer> {
  const options = { N: 2 ** cost, r: 8, p: 1, maxmem: 2 ** (cost + 11) };
  return new Promise((resolve, reject) => {
    // Systems differ in how they compose accents.
    scrypt(passphrase.normalize(), salt, 32, options, (error, key) => (error ? reject(error) : resolve(key)));
  });
}
