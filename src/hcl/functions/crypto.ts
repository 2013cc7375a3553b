import { constants, createHash, createPrivateKey, type KeyObject, privateDecrypt, randomBytes } from "node:crypto";
import { fail } from "../fault.ts";
import { string, type Val } from "../values/value.ts";
import { type Definitions, impure, integer, NUMBER, ofStrings, STRING, text } from "./define.ts";
import { fromBase64 } from "./encodings.ts";
import { library } from "./libraries.ts";

const NAMESPACES: ReadonlyMap<string, string> = new Map([
  ["dns", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"],
  ["url", "6ba7b811-9dad-11d1-80b4-00c04fd430c8"],
  ["oid", "6ba7b812-9dad-11d1-80b4-00c04fd430c8"],
  ["x500", "6ba7b814-9dad-11d1-80b4-00c04fd430c8"],
]);
const UUID = /^(?:urn:uuid:|\{)?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32})\}?$/i;
const OPENSSH_KEY = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)-----END/;

/** The name of each hash function, with its algorithm and how it writes the result. */
export const HASHES = [
  ["md5", "md5", "hex"],
  ["sha1", "sha1", "hex"],
  ["sha256", "sha256", "hex"],
  ["sha512", "sha512", "hex"],
  ["base64sha256", "sha256", "base64"],
  ["base64sha512", "sha512", "base64"],
] as const;

function uuidText(bytes: Buffer): string {
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function namedUuid(namespace: string, name: string): string {
  const [, id] =
    UUID.exec(NAMESPACES.get(namespace) ?? namespace) ?? fail("The namespace is dns, url, oid, x500 or a UUID");
  const bytes = createHash("sha1")
    .update((id as string).replaceAll("-", ""), "hex")
    .update(name)
    .digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return uuidText(bytes);
}

function bcrypt(password: string, given: Val | undefined): Val {
  const cost = given ? integer(given, "cost") : 10;
  if (cost > 31) fail("The cost must be at most 31");
  if (Buffer.byteLength(password) > 72) fail("The string is longer than 72 bytes");
  const { genSaltSync, hashSync } = library("bcryptjs");
  return string(hashSync(password, genSaltSync(cost < 4 ? 10 : cost).replace("$2b$", "$2a$")));
}

/** Node reads PEM, but not the format that `ssh-keygen` writes. */
function openSshKey(bytes: Buffer): KeyObject {
  let at = "openssh-key-v1\0".length;
  const field = (): Buffer => {
    const start = at + 4;
    at = start + bytes.readUInt32BE(at);
    return bytes.subarray(start, at);
  };
  // Past the cipher, the key derivation and its options, the count of keys and the public key.
  for (let skipped = 0; skipped < 3; skipped++) field();
  at += 4;
  field();
  // Into the private part, and past its two check numbers and the key's type.
  at += 12;
  field();
  const [n, e, d, qi, p, q] = Array.from({ length: 6 }, () => BigInt(`0x${field().toString("hex")}`)) as [
    bigint,
    bigint,
    bigint,
    bigint,
    bigint,
    bigint,
  ];
  const parts = Object.entries({ n, e, d, p, q, qi, dp: d % (p - 1n), dq: d % (q - 1n) }).map(([name, value]) => {
    const digits = value.toString(16);
    return [name, Buffer.from(digits.length % 2 ? `0${digits}` : digits, "hex").toString("base64url")];
  });
  return createPrivateKey({ format: "jwk", key: { kty: "RSA", ...Object.fromEntries(parts) } });
}

function rsaDecrypt(ciphertext: string, pem: string): string {
  const bytes = fromBase64(ciphertext);
  let padded: Buffer;
  try {
    const [, openSsh] = OPENSSH_KEY.exec(pem) ?? [];
    const key = openSsh ? openSshKey(Buffer.from(openSsh, "base64")) : createPrivateKey(pem);
    // Node 20 refuses to remove PKCS #1 padding itself, for fear of timing attacks on servers.
    padded = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, bytes);
  } catch {
    return fail("The key is not an unencrypted RSA private key that fits the ciphertext");
  }
  const separator = padded.indexOf(0, 2);
  if (padded.readUInt16BE(0) !== 2 || separator < 10) fail("The key does not decrypt the ciphertext");
  return padded.toString("utf8", separator + 1);
}

export const CRYPTO: Definitions = {
  ...Object.fromEntries(
    HASHES.map(([name, algorithm, form]) => [
      name,
      ofStrings((input) => createHash(algorithm).update(input).digest(form)),
    ]),
  ),
  uuid: impure(ofStrings(() => uuidText(randomBytes(16)))),
  uuidv5: ofStrings(namedUuid),
  rsadecrypt: ofStrings(rsaDecrypt),
  bcrypt: impure({
    parameters: [STRING],
    rest: NUMBER,
    returns: "string",
    run: ([password, cost, surplus]) =>
      surplus ? fail("It takes at most two arguments") : bcrypt(text(password), cost),
  }),
};
