import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** A pid alone may come to name another process. With its start time it cannot. */
export type ProcessId = { readonly pid: number; readonly birth: string };

const HAS_PROC = process.platform === "linux";

/** Undefined once the process has ended, even if nobody has reaped it. */
export function identify(pid: number): ProcessId | undefined {
  if (HAS_PROC) {
    const stat = statOf(pid);
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return stat && { pid, birth: `${boot}/${stat.startTime}` };
  }
  const { stdout, error } = spawnSync("/bin/ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  if (error) throw error;
  const [state, ...started] = stdout.trim().split(/\s+/);
  return state && !state.startsWith("Z") ? { pid, birth: started.join(" ") } : undefined;
}

export function isRunning(process: ProcessId | undefined): boolean {
  return process !== undefined && identify(process.pid)?.birth === process.birth;
}

/** Does nothing if the group has ended. */
export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // macOS answers EPERM for a group whose members have all exited but are not yet reaped.
    const hasEnded = code === "ESRCH" || (code === "EPERM" && !identify(leader));
    if (!hasEnded) throw error;
  }
}

/** True only where it is certain that this port is held, and not by `leader` or anything that it started. */
export function isHeldByStranger(port: number, leader: number): boolean {
  const sockets = HAS_PROC ? listeningSockets(port) : new Set();
  if (sockets.size === 0) return false;
  try {
    return !familyOf(leader).some((pid) => openFilesOf(pid).some((file) => sockets.has(file)));
  } catch (error) {
    // One of the family changed its user, so its sockets cannot be seen.
    if ((error as NodeJS.ErrnoException).code === "EACCES") return false;
    throw error;
  }
}

function statOf(pid: number): { parent: number; session: number; startTime: string } | undefined {
  const text = unlessVanished(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  // The second field is the program's name, which may itself hold spaces and brackets.
  const fields = text?.slice(text.lastIndexOf(") ") + 2).split(" ");
  if (!fields || fields[0] === "Z" || fields[0] === "X") return undefined;
  return { parent: Number(fields[1]), session: Number(fields[3]), startTime: fields[19] ?? "" };
}

function familyOf(leader: number): number[] {
  const processes = readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => ({ pid, ...statOf(pid) }));
  const family = new Set(processes.filter(({ session }) => session === leader).map(({ pid }) => pid));
  for (const member of family) for (const { pid, parent } of processes) if (parent === member) family.add(pid);
  return [...family];
}

function openFilesOf(pid: number): (string | undefined)[] {
  const descriptors = unlessVanished(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  return descriptors.map((descriptor) => unlessVanished(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)));
}

function listeningSockets(port: number): Set<string> {
  const LISTENING = "0A";
  const suffix = `:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const rows = ["tcp", "tcp6"]
    .flatMap((table) => unlessVanished(() => readFileSync(`/proc/net/${table}`, "utf8"))?.split("\n") ?? [])
    .map((row) => row.trim().split(/\s+/))
    .filter(([, local, , state]) => state === LISTENING && local?.endsWith(suffix));
  return new Set(rows.map((row) => `socket:[${row[9]}]`));
}

function unlessVanished<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return undefined;
    throw error;
  }
}
