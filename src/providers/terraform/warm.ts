import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { currentProject, endOfRun, type ProgramRun, RunLocal, warmUp } from "../kit/index.ts";
import type { Host } from "./host.ts";
import type { InstallContext } from "./install/progress.ts";
import { BUILT_IN, type ProviderSource, parseSource } from "./install/source.ts";

interface Spare {
  host?: Promise<Host>;
  /** The same process, whoever has it now. */
  first?: Promise<Host>;
  /** Settles once the process has been spawned, or cannot be. */
  spawned?: Promise<unknown>;
  readonly warnings: Problem[];
}

/** Finding a provider takes longer than this only when it has to be downloaded or hashed. */
const SPAWN_PATIENCE = 50;

/** By source: a process started when the program first named it, until a connection takes it. */
const spares = new RunLocal(() => new Map<string, Spare>());

/** Starts the provider's process while the rest of the program runs. */
export function startEarly(source: ProviderSource): void {
  const bySource = spares.get();
  if (!bySource || source.address === BUILT_IN || bySource.has(source.address)) return;
  const spare: Spare = { warnings: [] };
  const project = currentProject();
  bySource.set(source.address, spare);
  warmUp((ended) => ended.aborted || spare.first || startSpare(spare, source, { ...project, signal: ended }));
}

/** Starts the providers that a folder has locked, so that they boot while its files are parsed. */
export async function startLocked(run: ProgramRun): Promise<void> {
  const { projectDir, env } = run.settings;
  const { lockedSources } = await import("./install/lock.ts");
  // A lock file that cannot be read is reported by whatever needs it.
  const addresses = await lockedSources(projectDir).catch(() => []);
  const spawning = addresses.map((address) => {
    const spare: Spare = { warnings: [] };
    spares.in(run).set(address, spare);
    void startSpare(spare, parseSource(address), { projectDir, env, signal: run.ended });
    return spare.spawned;
  });
  await Promise.race([Promise.allSettled(spawning), sleep(SPAWN_PATIENCE, undefined, { ref: false })]);
}

function startSpare(spare: Spare, source: ProviderSource, context: Omit<InstallContext, "warn">): Promise<Host> {
  const starter = starterOf(source, { ...context, warn: (problem) => spare.warnings.push(problem) });
  spare.host = starter.then((start) => start());
  spare.spawned = starter;
  spare.first = spare.host;
  // A failure is reported by the connection that takes it. If none does, nothing needed the provider.
  spare.host.catch(() => {});
  context.signal?.addEventListener("abort", () => void spare.host?.then((host) => host.close()).catch(() => {}));
  return spare.host;
}

/** A process for what needs no configuration: schemas and functions. Call it from the running program. */
export function sharedHost(source: ProviderSource): () => Promise<Host> {
  const context = { ...currentProject(), signal: endOfRun() };
  startEarly(source);
  const spare = spares.get()?.get(source.address) as Spare;
  return () => spare.first ?? startSpare(spare, source, context);
}

/** The process that was started early, or a new one. The caller closes it. */
export async function takeHost(source: ProviderSource, context: ConnectContext): Promise<Host> {
  const spare = spares.get(context)?.get(source.address);
  const host = spare?.host;
  if (!host) return (await starterOf(source, context))();
  spare.host = undefined;
  return host.finally(() => {
    for (const problem of spare.warnings) context.warn(problem);
  });
}

async function starterOf(source: ProviderSource, context: InstallContext): Promise<() => Promise<Host>> {
  const [{ Host }, { locateProvider }] = await Promise.all([import("./host.ts"), import("./install/locate.ts")]);
  const binary = await locateProvider(source, context);
  return () => Host.start(binary, context);
}
