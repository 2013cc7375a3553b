import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

const SEQUENCE = 0x30;
const HOUR = 3_600_000;

/** A fresh self-signed certificate for one launch. `node:crypto` can sign but not issue, hence the DER by hand. */
export function selfSignedCertificate(): KeyPair {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = der(SEQUENCE, oid("2a8648ce3d040302"));
  const commonName = der(SEQUENCE, der(0x31, der(SEQUENCE, oid("550403"), der(0x0c, Buffer.from("localhost")))));
  const isAuthority = extension("551d13", der(0x01, Buffer.of(0xff)));
  const forLocalhost = extension("551d11", der(0x82, Buffer.from("localhost")));
  const body = der(
    SEQUENCE,
    der(0xa0, der(0x02, Buffer.of(2))),
    der(0x02, Buffer.of(1), randomBytes(15)),
    ecdsaWithSha256,
    commonName,
    der(SEQUENCE, time(Date.now() - HOUR), time(Date.now() + 24 * 365 * HOUR)),
    commonName,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, der(SEQUENCE, isAuthority, forLocalhost)),
  );
  const signature = der(0x03, Buffer.of(0), sign("sha256", body, privateKey));
  return {
    cert: toPem(der(SEQUENCE, body, ecdsaWithSha256, signature)),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}

export function toPem(certificate: Buffer): string {
  const lines = certificate.toString("base64").replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const longSize = size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...(size < 0x80 ? [size] : longSize)), content]);
}

function oid(hex: string): Buffer {
  return der(0x06, Buffer.from(hex, "hex"));
}

function extension(id: string, content: Buffer): Buffer {
  return der(SEQUENCE, oid(id), der(0x04, der(SEQUENCE, content)));
}

function time(epochMs: number): Buffer {
  const digits = `${new Date(epochMs).toISOString().slice(0, 19).replace(/\D/g, "")}Z`;
  // X.509 wants two-digit years until 2050.
  return digits < "2050" ? der(0x17, Buffer.from(digits.slice(2))) : der(0x18, Buffer.from(digits));
}
