import { createHash, randomBytes } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { UnreachableError } from "../../../model/errors.ts";
import type { ResourceClass } from "../../kit/index.ts";
import { type CommandLine, checkLaunch, lastLines, launchOf, type Surroundings } from "../launch.ts";
import { identify, isHeldByStranger, isRunning, type ProcessId, signalGroup } from "../processes.ts";
import { local, type Machine } from "../provider.ts";
import { checkProbe, ownPortOf, type Probe, tryProbe } from "./probe.ts";
import { GRACE_MS, readReport, supervise } from "./supervisor.ts";

export interface ServiceInputs extends Surroundings {
  /** It must stay in the foreground: the service is gone when this process ends. */
  command: CommandLine;
  probe: Probe;
  /** A file to append its output to, as it is. Without one, only the last lines are kept, encrypted. */
  logFile?: string;
}

interface ServiceOutputs {
  pid: number;
}

/** How later runs find the service again. */
interface Handle {
  readonly host: string;
  readonly supervisor: ProcessId;
  readonly main?: ProcessId;
  readonly report: string;
  readonly key: string;
}

const REPORTS = ".settle/services";

/** A background process that outlives the run. It is ready when its probe answers, and gone when it has exited. */
export const Service: ResourceClass<ServiceInputs, ServiceOutputs> = local.resource<
  ServiceInputs,
  ServiceOutputs & { handle: Handle }
>({
  type: "local.Service",
  inputs: {
    command: "any",
    probe: { fields: { http: "string?", tcp: "integer?", proxied: "boolean?" } },
    env: "stringMap?",
    dir: "string?",
    logFile: "string?",
  },
  replaceOn: ["command", "env", "dir", "logFile"],
  stable: ["pid", "handle"],
  secrets: ["handle.key"],
  // Nothing is started before the checkpoint.
  repeatable: true,
  readLag: "0s",

  check(inputs) {
    if (process.platform === "win32") {
      throw new SettleError({ code: "unsupported-platform", summary: "local.Service needs Linux, macOS or WSL" });
    }
    checkLaunch(inputs, ["command"]);
    checkProbe(inputs.probe);
  },

  async create(inputs, { client: machine, address, token, checkpoint }) {
    const launch = launchOf(inputs.command, inputs, machine);
    await refuseOccupiedPort(inputs.probe);
    const logFile = inputs.logFile && resolve(machine.projectDir, inputs.logFile);
    if (logFile) await mkdir(dirname(logFile), { recursive: true });
    const report = await newReport(machine, address);
    const key = randomBytes(32).toString("hex");

    const orders = { ...launch, logFile, key, reportFile: resolve(machine.projectDir, report) };
    const handleOf = (supervisor: ProcessId): Handle => ({ host: thisHost(), supervisor, report, key });
    const { supervisor, pid } = await supervise(orders, (started) =>
      checkpoint({ id: token, outputs: { handle: handleOf(started) } }),
    ).catch((error) => {
      throw new SettleError({ code: "service-failed", summary: "Cannot start the service", detail: messageOf(error) });
    });
    return { id: token, outputs: { pid, handle: { ...handleOf(supervisor), main: identify(pid) } } };
  },

  async observe({ inputs, outputs: { handle, pid } }, { projectDir, purpose, elapsed }) {
    const leader = handle.supervisor.pid;
    const report = () => readReport(resolve(projectDir, handle.report), handle.key);

    if (purpose === "gone") {
      if (!isAlive(handle)) {
        await rm(resolve(projectDir, handle.report), { force: true });
        return { status: "gone" };
      }
      // The supervisor does this itself, unless it was killed.
      if (elapsed > GRACE_MS) signalGroup(leader, "SIGKILL");
      return { status: "pending", detail: "has not exited yet" };
    }
    // The supervisor outlives the service by a moment.
    const serviceEnded = !isAlive(handle) || (handle.main !== undefined && !isRunning(handle.main));
    if (purpose === "refresh" && serviceEnded) return { status: "gone" };
    if (!isAlive(handle)) {
      const { ended = "was killed", tail = "" } = (await report()) ?? {};
      return { status: "failed", detail: `${ended} before it was ready${tail && `:\n${lastLines(tail)}`}` };
    }

    const outputs = { pid: pid ?? (await report())?.pid };
    const port = ownPortOf(inputs.probe);
    const detail =
      (await tryProbe(inputs.probe)) ??
      (port && isHeldByStranger(port, leader) ? `port ${port} is answered by another process` : undefined);
    return { status: detail ? "pending" : "ready", detail, outputs };
  },

  // Only the probe can have changed, and `observe` will use the new one.
  update() {},

  delete({ outputs: { handle } }) {
    if (isAlive(handle)) signalGroup(handle.supervisor.pid, "SIGTERM");
  },
});

/** macOS changes its host name with the network, so there it says nothing about which machine this is. */
function thisHost(): string {
  return process.platform === "darwin" ? "a Mac" : hostname();
}

/** While either process lives, the group's number cannot have been reused, so the group is safe to signal. */
function isAlive({ host, supervisor, main }: Handle): boolean {
  if (host !== thisHost()) throw new UnreachableError(`it was started on ${host}, and this is ${thisHost()}`);
  return isRunning(main) || isRunning(supervisor);
}

async function refuseOccupiedPort(probe: Probe): Promise<void> {
  if (await tryProbe(probe)) return;
  throw new SettleError({
    code: "port-in-use",
    summary: `Another process already answers the probe${probe.tcp ? ` on port ${probe.tcp}` : ` at ${new URL(probe.http ?? "").host}`}`,
    detail: "The service was not started.",
    path: ["probe"],
    next: { text: "Stop that process, or give the service another port." },
  });
}

/** Also clears away the reports of the service's predecessors, which had no delete if they died by themselves. */
async function newReport({ projectDir, stack }: Machine, address: string): Promise<string> {
  const folder = resolve(projectDir, REPORTS);
  const prefix = createHash("sha256").update(`${stack} ${address}`).digest("hex").slice(0, 16);
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) if (name.startsWith(prefix)) await rm(join(folder, name), { force: true });
  return join(REPORTS, `${prefix}-${randomBytes(4).toString("hex")}`);
}
