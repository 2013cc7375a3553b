import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";

const pending: (() => void)[] = [];

process.on("exit", () => {
  for (const undo of pending.reverse()) {
    try {
      undo();
    } catch (error) {
      console.error("cleanup failed:", error);
      process.exitCode ||= 1;
    }
  }
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/** Runs `undo` when this process ends, latest first. It must be synchronous. */
export function atExit(undo: () => void): void {
  pending.push(undo);
}

/** An empty folder that is removed at exit. */
export function tempDir(prefix = "settle"): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), `${prefix}-`)));
  atExit(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}
