import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../connection/cluster.ts";
import { logPath } from "./pods.ts";
import { type Pod, unprobedSince } from "./trouble.ts";
import { pending, type Verdict } from "./verdict.ts";

const DURATION = 2000;
/** Older containers have shown that they stay up, however far a busy node's reports lag. */
const YOUTH = 120_000;
const LOG_PATIENCE = 10_000;

interface Case {
  /** Undefined once it has stayed up. */
  doubt?: Verdict;
  isWatched: boolean;
}

/**
 * Kubernetes calls a container without a probe ready as soon as it starts, so a crash loop usually begins with a
 * moment of apparent health. Such a container has to stay up for a short while before it is believed.
 */
export class StartupWatch {
  /** By pod and restart. */
  private readonly cases = new Map<string, Case>();

  constructor(private readonly cluster: Cluster) {}

  /** Undefined when no doubt is left. One pod stands for all; `changed` is called when the answer does. */
  doubt(pods: readonly Pod[], changed: () => void): Verdict | undefined {
    const since = Date.now() - YOUTH;
    const young = pods.filter((pod) => unprobedSince(pod, since).length > 0);
    const pod = young.find((candidate) => this.cases.has(keyOf(candidate))) ?? young[0];
    if (!pod) return undefined;
    const containers = unprobedSince(pod, since);
    const known = this.cases.get(keyOf(pod)) ?? {
      doubt: pending(`container ${containers[0]} has no readiness probe, so it must stay up for ${DURATION / 1000}s`),
      isWatched: false,
    };
    this.cases.set(keyOf(pod), known);
    if (known.doubt && !known.isWatched) void this.keep(known, pod, containers, changed);
    return known.doubt;
  }

  /** A log can also end because something cut the connection, so one that did is tried again at the next look. */
  private async keep(known: Case, pod: Pod, containers: readonly string[], changed: () => void): Promise<void> {
    known.isWatched = true;
    const endings = await Promise.all(containers.map((container) => this.ends(pod, container)));
    const ended = containers.find((_, index) => endings[index]);
    const before = known.doubt?.detail;
    known.doubt = ended ? pending(`pod ${pod.metadata.name}, container ${ended} has already ended`) : undefined;
    known.isWatched = false;
    if (known.doubt?.detail !== before) changed();
  }

  /** A pod's status lags seconds behind its containers, but a followed log ends when its container does. */
  private async ends({ metadata }: Pod, container: string): Promise<boolean> {
    const path = logPath(metadata.namespace, metadata.name);
    const query = { container, follow: true, tailLines: 0 };
    const signal = AbortSignal.timeout(LOG_PATIENCE + DURATION);
    const log = await this.cluster.client.stream({ path, query, signal }).catch(() => undefined);
    // Where logs may not be read, the status has the same time to catch up.
    const ended = new Promise<boolean>((resolve) => {
      log?.on("error", () => {}).on("end", () => resolve(true));
      log?.resume();
    });
    return Promise.race([ended, sleep(DURATION, false, { ref: false })]).finally(() => log?.destroy());
  }
}

function keyOf({ metadata, status }: Pod): string {
  return `${metadata.uid} ${status?.containerStatuses?.map(({ restartCount }) => restartCount)}`;
}
