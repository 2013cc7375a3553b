import type { Problem } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { currentProject, endOfRun, RunLocal, warmUp } from "../kit/index.ts";
import type { Host } from "./host.ts";
import type { InstallContext } from "./install/progress.ts";
import { BUILT_IN, type ProviderSource } from "./install/source.ts";

interface Spare {
  host?: Promise<Host>;
  /** The same process, whoever has it now. */
  first?: Promise<Host>;
  readonly warnings: Problem[];
}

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

function startSpare(spare: Spare, source: ProviderSource, context: Omit<InstallContext, "warn">): Promise<Host> {
  spare.host = startHost(source, { ...context, warn: (problem) => spare.warnings.push(problem) });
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
  if (!host) return startHost(source, context);
  spare.host = undefined;
  return host.finally(() => {
    for (const problem of spare.warnings) context.warn(problem);
  });
}

async function startHost(source: ProviderSource, context: InstallContext): Promise<Host> {
  const [{ Host }, { locateProvider }] = await Promise.all([import("./host.ts"), import("./install/locate.ts")]);
  return Host.start(await locateProvider(source, context), context);
}
