import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "./attempt.ts";

const RENAME_PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 1280];

/** Writes a file so that a reader sees all of the old content or all of the new, even with several writers. */
export function writeAtomically(path: string, content: Uint8Array | string, mode?: number): void {
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID()}`);
  try {
    writeFileSync(draft, content, { mode });
    moveIntoPlace(draft, path);
  } catch (error) {
    attempt(() => rmSync(draft));
    throw error;
  }
}

/** Renames a file or folder. Windows refuses while a reader or a virus scanner has either one open, so it is retried. */
export function moveIntoPlace(from: string, to: string): void {
  for (const pause of process.platform === "win32" ? RENAME_PAUSES_MS : []) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!hasCode(error, "EPERM", "EACCES", "EBUSY")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  renameSync(from, to);
}

/** Makes a new name in a folder survive a power cut. Windows and some network file systems cannot sync a folder. */
export function syncFolder(path: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } catch (error) {
    if (!hasCode(error, "EINVAL", "ENOTSUP")) throw error;
  } finally {
    closeSync(descriptor);
  }
}

function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}
