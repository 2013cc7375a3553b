import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/* A cache only saves time: one that cannot be read or written is never an error. */

export function readCacheFile(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}

/** Other runs may be reading or writing it, so it appears whole or not at all. */
export async function writeCacheFile(path: string, content: Uint8Array | string): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(partial, content, { mode: 0o600 });
    await rename(partial, path);
  } catch {
    await rm(partial, { force: true }).catch(() => {});
  }
}
