import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, SettleError } from "../model/diagnostic.ts";
import { moveIntoPlace, syncFolder } from "../support/atomic-file.ts";
import type { HistoryFiles } from "./backend.ts";

/** The folder in a project for what Settle keeps on this machine. */
export const LOCAL_FOLDER = ".settle";

/** Makes a folder that ignores itself in git. */
export function makeIgnoredFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true });
  const ignore = join(folder, ".gitignore");
  if (!fs.existsSync(ignore)) fs.writeFileSync(ignore, "*\n");
}

/** A crash leaves the old file or the new one. The caller holds a lock, so one name for the draft is enough. */
export function writeDurably(path: string, body: Buffer | string): void {
  fs.writeFileSync(`${path}.new`, body, { flush: true });
  moveIntoPlace(`${path}.new`, path);
  syncFolder(dirname(path));
}

/** Outside the stack's database, so that damage to that file spares the history. */
export class HistoryFolder implements HistoryFiles {
  constructor(private readonly folder: string) {}

  async get(name: string): Promise<Buffer | undefined> {
    const path = join(this.folder, name);
    return fs.promises.readFile(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return undefined;
      throw new SettleError({ code: "state-unavailable", summary: `Cannot read ${path}`, detail: messageOf(error) });
    });
  }

  async put(name: string, body: Buffer): Promise<void> {
    fs.mkdirSync(this.folder, { recursive: true });
    writeDurably(join(this.folder, name), body);
  }

  async list(): Promise<string[]> {
    return fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
  }

  async remove(names: readonly string[]): Promise<void> {
    for (const name of names) fs.rmSync(join(this.folder, name), { force: true });
  }
}
