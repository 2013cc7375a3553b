import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { moveIntoPlace } from "../../support/atomic-file.ts";

const LONGEST_EDIT = 30_000;

/** As in git, whoever creates `FILE.lock` may write. `work` is synchronous, so only a kill can leave the lock behind. */
export async function whileLocked(path: string, work: () => void): Promise<void> {
  const lock = `${existsSync(path) ? realpathSync(path) : path}.lock`;
  for (;;) {
    try {
      writeFileSync(lock, "", { flag: "wx" });
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw cannotWrite(path, messageOf(error));
    }
    const since = lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - since) > LONGEST_EDIT) {
      throw cannotWrite(path, `Another command has locked it. If none is running, delete ${lock}.`);
    }
    await sleep(5 + 20 * Math.random());
  }
  try {
    work();
  } finally {
    rmSync(lock, { force: true });
  }
}

/** A crash leaves the old file or the new one, never half of either. */
export function writeWhole(path: string, text: string): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // A device such as /dev/null must be written to, not replaced.
    if (existing && !existing.isFile()) writeFileSync(path, text);
    else replaceFile(existing ? realpathSync(path) : path, text, existing?.mode);
  } catch (error) {
    throw cannotWrite(path, messageOf(error));
  }
}

function replaceFile(path: string, text: string, mode: number | undefined): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, text, { mode, flush: true });
    moveIntoPlace(draft, path);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

export function cannotWrite(path: string, detail: string): SettleError {
  return new SettleError({ code: "unwritable-file", summary: `Cannot write ${basename(path)}`, detail });
}
