import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import type { Keyring } from "./keyring.ts";

const NONCE = 12;
const TAG = 16;

/** A stack's key, unwrapped. Every use names a context, so that nothing sealed for one place opens in another. */
export class DataKey {
  readonly #sealing: Buffer;
  readonly #signing: Buffer;

  constructor(
    secret: Buffer,
    readonly ring: Keyring,
  ) {
    this.#sealing = derive(secret, "seal");
    this.#signing = derive(secret, "sign");
  }

  seal(text: string, context: string): Buffer {
    return encrypt(this.#sealing, Buffer.from(text), context);
  }

  /** Undefined if it was altered, or sealed under another key or context. */
  open(sealed: Buffer, context: string): string | undefined {
    return decrypt(this.#sealing, sealed, context)?.toString();
  }

  sign(text: string, context: string): string {
    return createHmac("sha256", this.#signing).update(`${context}\0`).update(text).digest("base64url").slice(0, 22);
  }
}

export function derive(secret: Buffer, purpose: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", `settle ${purpose}`, 32));
}

let unusedNonces: Buffer = Buffer.alloc(0);

/** Drawn in bulk, since asking for a few random bytes costs as much as encrypting a record. */
function nextNonce(): Buffer {
  if (unusedNonces.length === 0) unusedNonces = randomBytes(NONCE * 256);
  const nonce = unusedNonces.subarray(0, NONCE);
  unusedNonces = unusedNonces.subarray(NONCE);
  return nonce;
}

/** AES-256-GCM: the nonce, the ciphertext, then the tag. */
export function encrypt(key: Buffer, plain: Buffer, context: string): Buffer {
  const nonce = nextNonce();
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(context));
  return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

export function decrypt(key: Buffer, sealed: Buffer, context: string): Buffer | undefined {
  if (sealed.length < NONCE + TAG) return undefined;
  const cipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, NONCE));
  cipher.setAAD(Buffer.from(context)).setAuthTag(tagOf(sealed));
  try {
    return Buffer.concat([cipher.update(sealed.subarray(NONCE, -TAG)), cipher.final()]);
  } catch {
    return undefined;
  }
}

export function tagOf(sealed: Buffer): Buffer {
  return sealed.subarray(-TAG);
}
