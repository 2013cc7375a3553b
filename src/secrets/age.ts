import { createDecipheriv, createPrivateKey, createPublicKey, diffieHellman, hkdfSync } from "node:crypto";
import { SettleError } from "../model/diagnostic.ts";
import { importModule } from "../support/import-module.ts";

// Importing the library takes longer than a small preview, so `openX25519` unwraps the usual kind of key without it.
const library = () => importModule<typeof import("age-encryption")>("age-encryption");

export async function generateIdentity(): Promise<string> {
  return (await library()).generateX25519Identity();
}

/** Undefined if the text is not an identity. */
export async function recipientOf(identity: string): Promise<string | undefined> {
  const { identityToRecipient } = await library();
  return identityToRecipient(identity).catch(() => undefined);
}

/** An ordinary age file, in base64, which `age --decrypt` opens too. */
export async function wrapFor(recipient: string, secret: Buffer): Promise<string> {
  const encrypter = new (await library()).Encrypter();
  try {
    encrypter.addRecipient(recipient);
    return Buffer.from(await encrypter.encrypt(secret)).toString("base64");
  } catch {
    const isPrivate = /AGE-SECRET-KEY/i.test(recipient);
    throw new SettleError({
      code: "invalid-recipient",
      summary: isPrivate ? "That is a private key, not a recipient" : `"${recipient}" is not an age recipient`,
      detail: "A recipient is a public key that starts with age1.",
      next: { text: "Its owner can print it:", commands: ["settle key list"] },
    });
  }
}

export async function unwrapWith(identity: string, wrapped: string): Promise<Buffer | undefined> {
  const file = Buffer.from(wrapped, "base64");
  try {
    if (identity.startsWith(X25519_IDENTITY)) return openX25519(identity, file);
    const decrypter = new (await library()).Decrypter();
    decrypter.addIdentity(identity);
    return Buffer.from(await decrypter.decrypt(file));
  } catch {
    return undefined;
  }
}

const X25519_IDENTITY = "AGE-SECRET-KEY-1";
const X25519_HEADER = /^age-encryption\.org\/v1\n-> X25519 (\S+)\n(\S+)\n--- \S+\n/;
const PKCS8_PREFIX = Buffer.from("302e020100300506032b656e04220420", "hex");
const BECH32 = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L";

/** Opens a file of one X25519 stanza and one chunk (c2sp.org/age). The keyring's own MAC stands in for the header's. */
function openX25519(identity: string, file: Buffer): Buffer | undefined {
  const [header, share = "", body = ""] = X25519_HEADER.exec(file.toString("latin1")) ?? [];
  if (!header) return undefined;
  const privateKey = createPrivateKey({
    key: Buffer.concat([PKCS8_PREFIX, scalarOf(identity)]),
    format: "der",
    type: "pkcs8",
  });
  const theirs = Buffer.from(share, "base64");
  const ours = createPublicKey(privateKey).export({ format: "der", type: "spki" }).subarray(-32);
  const publicKey = createPublicKey({
    key: { kty: "OKP", crv: "X25519", x: theirs.toString("base64url") },
    format: "jwk",
  });
  const shared = diffieHellman({ privateKey, publicKey });
  const wrapKey = hkdfSync("sha256", shared, Buffer.concat([theirs, ours]), "age-encryption.org/v1/X25519", 32);
  const fileKey = openChunk(wrapKey, Buffer.from(body, "base64"), 0);
  const payload = file.subarray(header.length);
  return openChunk(hkdfSync("sha256", fileKey, payload.subarray(0, 16), "payload", 32), payload.subarray(16), 1);
}

function scalarOf(identity: string): Buffer {
  const digits = [...identity.slice(X25519_IDENTITY.length, -6)].map((digit) => BECH32.indexOf(digit));
  const bits = digits.map((digit) => digit.toString(2).padStart(5, "0")).join("");
  return Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2)));
}

function openChunk(key: ArrayBuffer, sealed: Buffer, lastNonceByte: number): Buffer {
  const nonce = Buffer.alloc(12).fill(lastNonceByte, 11);
  const cipher = createDecipheriv("chacha20-poly1305", Buffer.from(key), nonce, { authTagLength: 16 });
  cipher.setAuthTag(sealed.subarray(-16));
  return Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
}
