import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, readFile, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeAtomically } from "../../../support/atomic-file.ts";
import { cacheDir, type Project } from "./machine.ts";

export const HASH: RegExp = /^(?:zh:[0-9a-f]{64}|h1:[A-Za-z0-9+/]{43}=)$/;

/** Terraform's `zh:` hash, of a zip file. */
export async function archiveHash(file: string, project: Project): Promise<string> {
  return remembered(await fileStamp(file), project, async () => `zh:${await sha256Of(file)}`);
}

/** Terraform's `h1:` hash, of an unpacked folder. */
export async function contentHash(folder: string, project: Project): Promise<string> {
  const files = await filesUnder(folder);
  return remembered(await folderStamp(folder, files), project, async () => {
    const listing = createHash("sha256");
    for (const file of files) listing.update(`${await sha256Of(join(folder, file))}  ${file}\n`);
    return `h1:${listing.digest("base64")}`;
  });
}

/** Changes whenever the file does, without reading it. Nobody can set a ctime back. */
export async function fileStamp(file: string): Promise<string> {
  const { dev, ino, size, mtimeNs, ctimeNs } = await stat(file, { bigint: true });
  return digest([dev, ino, size, mtimeNs, ctimeNs].join(" "));
}

async function folderStamp(folder: string, files: readonly string[]): Promise<string> {
  const stamps = await Promise.all(files.map(async (file) => [file, await fileStamp(join(folder, file))]));
  return digest(JSON.stringify(stamps));
}

/** A provider can exceed a gigabyte, so it is hashed once and then recognised by its stamp. */
async function remembered(stamp: string, project: Project, compute: () => Promise<string>): Promise<string> {
  const memo = join(cacheDir(project), "hashes", stamp);
  const known = await readFile(memo, "utf8").catch(() => "");
  if (HASH.test(known)) return known;
  const hash = await compute();
  try {
    await mkdir(dirname(memo), { recursive: true });
    writeAtomically(memo, hash);
  } catch {
    // A read-only cache costs time and nothing else.
  }
  return hash;
}

/** Slash-separated and sorted bytewise, as `h1:` requires. */
async function filesUnder(folder: string): Promise<string[]> {
  const files: string[] = [];
  const visit = async (prefix: string): Promise<void> => {
    for (const entry of await readdir(join(folder, prefix), { withFileTypes: true })) {
      if (entry.isDirectory()) await visit(`${prefix}${entry.name}/`);
      else files.push(`${prefix}${entry.name}`);
    }
  };
  await visit("");
  return files.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

async function sha256Of(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}
