import type { Problem } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import { currentProject, RunLocal, warmUp } from "../kit/index.ts";
import type { Host } from "./host.ts";
import type { InstallContext } from "./install/progress.ts";
import type { ProviderSource } from "./install/source.ts";

interface Spare {
  host?: Promise<Host>;
  readonly warnings: Problem[];
}

/** By source: a process started when the program first named it, until a connection takes it. */
const spares = new RunLocal(() => new Map<string, Spare>());

/** Starts the provider's process while the rest of the program runs. */
export function startEarly(source: ProviderSource): void {
  const bySource = spares.get();
  if (!bySource || bySource.has(source.address)) return;
  const spare: Spare = { warnings: [] };
  const project = currentProject();
  bySource.set(source.address, spare);
  warmUp((ended) => {
    if (ended.aborted) return;
    spare.host = startHost(source, { ...project, signal: ended, warn: (problem) => spare.warnings.push(problem) });
    // A failure is reported by the connection that takes it. If none does, nothing needed the provider.
    spare.host.catch(() => {});
    ended.addEventListener("abort", () => void spare.host?.then((host) => host.close()).catch(() => {}));
  });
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
