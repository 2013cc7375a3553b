import { mkdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { writeAtomically } from "../../support/atomic-file.ts";
import { attempt } from "../../support/attempt.ts";

/* A cache only saves time: one that cannot be read or written is never an error. */

export function readCacheFile(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}

/** Other runs may be reading or writing it, so it appears whole or not at all. */
export function writeCacheFile(path: string, content: Uint8Array | string): void {
  attempt(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomically(path, content, 0o600);
  });
}
