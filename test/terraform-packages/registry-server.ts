import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { crc32, deflateRawSync } from "node:zlib";
import * as openpgp from "openpgp";
import { PLATFORM } from "../../src/providers/terraform/install/machine.ts";

export const OTHER_PLATFORM = "plan9_arm";

export interface ZipEntry {
  name: string;
  content: string | Buffer;
  mode?: number;
  /** What the zip claims that it unpacks to. */
  size?: number;
}

export function zip(entries: ZipEntry[]): Buffer {
  const body: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  const fields = (...values: [bytes: number, value: number][]) =>
    Buffer.concat(
      values.map(([bytes, value]) => {
        const field = Buffer.alloc(bytes);
        field.writeUIntLE(value, 0, bytes);
        return field;
      }),
    );
  for (const { name, content, mode = 0o100644, size = Buffer.byteLength(content) } of entries) {
    const packed = deflateRawSync(content, { level: 1 });
    const label = Buffer.from(name);
    const sizes = fields([4, crc32(content)], [4, packed.length], [4, size], [2, label.length], [2, 0]);
    const common = Buffer.concat([fields([2, 20], [2, 0x800], [2, 8], [4, 0]), sizes]);
    const local = Buffer.concat([fields([4, 0x04034b50]), common, label, packed]);
    directory.push(fields([4, 0x02014b50], [2, 0x314]), common, fields([6, 0], [4, mode * 65536], [4, offset]), label);
    body.push(local);
    offset += local.length;
  }
  const listing = Buffer.concat(directory);
  const count = entries.length;
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...body, listing, end]);
}

export const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");

export async function newKey(options: { date?: Date; keyExpirationTime?: number } = {}) {
  return openpgp.generateKey({ userIDs: [{ name: "Publisher" }], format: "object", ...options });
}

export interface Publication {
  versions?: string[];
  entries?: (version: string, platform: string) => ZipEntry[];
  key?: Awaited<ReturnType<typeof newKey>>;
  signedAt?: Date;
  /** Signs the checksums as text, whose line ends do not matter. */
  textMode?: boolean;
  /** Changes a document on its way out. `kind` is versions, download, sums, signature or zip. */
  tamper?: (kind: string, body: any) => any;
  /** Answers a request in the registry's place, by returning true. */
  intercept?: (kind: string, response: ServerResponse, headers: any) => boolean | undefined;
}

/** A provider registry on loopback, written from the registry protocol's documentation. */
export async function startRegistry() {
  const publisherKey = await newKey();
  const published = new Map<string, Publication>();
  const requests: string[] = [];
  const archives = new WeakMap<ZipEntry[], Buffer>();

  async function answer(type: string, publication: Publication, kind: string, version: string) {
    const { versions = ["1.0.0"], key = publisherKey, signedAt } = publication;
    const entries =
      publication.entries ??
      ((version, platform) => [
        { name: `terraform-provider-${type}_v${version}`, content: `${version} for ${platform}` },
        { name: "docs/LICENSE", content: "Terms" },
      ]);
    if (kind === "versions") return { versions: versions.map((version) => ({ version, protocols: ["5.0"] })) };
    if (!versions.includes(version)) return undefined;
    const archive = (platform: string): Buffer => {
      const files = entries(version, platform);
      return archives.get(files) ?? archives.set(files, zip(files)).get(files)!;
    };
    const filename = (platform: string) => `terraform-provider-${type}_${version}_${platform}.zip`;
    const sums = () =>
      Buffer.from([PLATFORM, OTHER_PLATFORM].map((name) => `${sha256(archive(name))}  ${filename(name)}\n`).join(""));
    if (kind === "zip") return archive(PLATFORM);
    if (kind === "sums") return sums();
    if (kind === "signature") {
      const message = await (publication.textMode
        ? openpgp.createMessage({ text: sums().toString() })
        : openpgp.createMessage({ binary: sums() }));
      const options = { message, signingKeys: key.privateKey, date: signedAt };
      return Buffer.from(await openpgp.sign({ ...options, detached: true, format: "binary" }));
    }
    return {
      filename: filename(PLATFORM),
      download_url: `/moved/acme/${type}/${version}/zip`,
      shasum: sha256(archive(PLATFORM)),
      shasums_url: "../../sums",
      shasums_signature_url: `${url}/v1/acme/${type}/${version}/signature`,
      signing_keys: { gpg_public_keys: [{ ascii_armor: key.publicKey.armor() }] },
    };
  }

  const server = createServer(async (request, response) => {
    const path = request.url!;
    if (path === "/.well-known/terraform.json") return response.end('{"providers.v1": "/v1/"}');
    if (path.startsWith("/moved/")) return response.writeHead(302, { location: path.replace("moved", "v1") }).end();
    const [type = "", version = "", kind = "versions"] = path.split("/").slice(3);
    requests.push(`${type} ${kind}`);
    const publication = published.get(type);
    if (publication?.intercept?.(kind, response, request.headers)) return;
    const honest = publication && (await answer(type, publication, kind, version));
    if (!honest) return response.writeHead(404).end();
    const body = publication.tamper?.(kind, honest) ?? honest;
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `http://${host}`;

  return {
    host,
    keyId: publisherKey.publicKey.getKeyID().toHex().toUpperCase(),
    /** Returns the provider's source. */
    publish(type: string, publication: Publication = {}): string {
      published.set(type, publication);
      return `${host}/acme/${type}`;
    },
    asked: (type: string, kind = "") => requests.filter((line) => line.startsWith(`${type} ${kind}`)).length,
  };
}
