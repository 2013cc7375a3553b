import { spawn } from "node:child_process";
import { createDecipheriv } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Launch } from "../launch.ts";
import { identify, type ProcessId } from "../processes.ts";

/** How long a service has between SIGTERM and SIGKILL. */
export const GRACE_MS = 10_000;

export interface Orders extends Launch {
  /** Where the report is kept. Its output may echo a secret, so it is encrypted with `key`. */
  readonly reportFile: string;
  readonly key: string;
  /** The user's own file, which gets the whole output as it is. */
  readonly logFile?: string;
}

export interface Report {
  readonly pid?: number;
  readonly tail: string;
  /** Such as "exited with code 1". */
  readonly ended?: string;
}

/*
 * A process of its own, since it outlives the run. It leads the service's process group, holds its output pipes, and
 * takes the whole group along when the service ends. It starts nothing until it has read whole orders, so a run that
 * dies before it has recorded the supervisor leaves nothing behind.
 */
const SOURCE = `
const fs = require("node:fs"), crypto = require("node:crypto");
process.title = "settle-service";
const orders = JSON.parse(fs.readFileSync(0, "utf8"));
const reply = (message) => { try { fs.writeSync(1, JSON.stringify(message) + "\\n"); } catch {} };
let tail = "", pid, ended, saving, stopping;
function save() {
  saving = undefined;
  const nonce = crypto.randomBytes(12), cipher = crypto.createCipheriv("aes-256-gcm", Buffer.from(orders.key, "hex"), nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify({ pid, tail, ended })), cipher.final()]);
  try {
    fs.writeFileSync(orders.reportFile + ".new", Buffer.concat([nonce, cipher.getAuthTag(), body]), { mode: 0o600 });
    fs.renameSync(orders.reportFile + ".new", orders.reportFile);
  } catch {}
}
function end() { save(); process.kill(0, "SIGKILL"); }
function stop() { if (!stopping) { stopping = setTimeout(end, ${GRACE_MS}); process.kill(0, "SIGTERM"); } }
process.on("SIGTERM", stop).on("uncaughtException", (error) => { ended = "could not run: " + error.message; save(); reply({ error: error.message }); end(); });
const log = orders.logFile && fs.openSync(orders.logFile, "a", 0o600);
const child = require("node:child_process").spawn(orders.file, orders.args, { ...orders.options, stdio: ["ignore", "pipe", "pipe"] });
child.on("spawn", () => { pid = child.pid; save(); reply({ pid }); }).on("close", end);
child.on("exit", (code, signal) => { ended = signal ? "was ended by " + signal : "exited with code " + code; save(); stop(); });
for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => {
  try { if (log) fs.writeSync(log, text); } catch {}
  tail += text;
  if (tail.length > 16384) tail = tail.slice(-16384).replace(/^.*\\n?/, "");
  saving ??= setTimeout(save, 500);
});
`;

/** Starts a supervisor, and the service under it once `record` has resolved. */
export async function supervise(
  orders: Orders,
  record: (supervisor: ProcessId) => Promise<void>,
): Promise<{ supervisor: ProcessId; pid: number }> {
  const child = spawn(process.execPath, ["-e", SOURCE], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  child.stdin.on("error", () => {});
  try {
    await once(child, "spawn");
    const supervisor = identify(child.pid ?? 0);
    if (supervisor) {
      await record(supervisor);
      child.stdin.end(JSON.stringify(orders));
    }
    for await (const line of createInterface(child.stdout)) {
      const { pid, error } = JSON.parse(line) as { pid?: number; error?: string };
      if (supervisor && pid) return { supervisor, pid };
      throw new Error(error);
    }
    throw new Error("its supervisor ended at once");
  } finally {
    child.stdin.end();
    child.stdout.destroy();
    child.unref();
  }
}

/** Undefined if it is missing or unreadable. That is harmless, since no status depends on a report. */
export async function readReport(file: string, key: string): Promise<Report | undefined> {
  try {
    const sealed = await readFile(file);
    const decipher = createDecipheriv("aes-256-gcm", Buffer.from(key, "hex"), sealed.subarray(0, 12));
    decipher.setAuthTag(sealed.subarray(12, 28));
    return JSON.parse(Buffer.concat([decipher.update(sealed.subarray(28)), decipher.final()]).toString());
  } catch {
    return undefined;
  }
}
