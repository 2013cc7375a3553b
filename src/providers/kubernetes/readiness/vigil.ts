import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../connection/cluster.ts";
import { logPath } from "./pods.ts";
import { onProbation, type Pod } from "./trouble.ts";
import { pending, type Verdict } from "./verdict.ts";

const DURATION = 2000;
const LOG_PATIENCE = 3000;

/**
 * Kubernetes calls a container without a probe ready as soon as it starts, so a crash loop usually begins with a
 * moment of apparent health. Such a container has to stay up for a short while before it is believed.
 */
export class Vigil {
  /** By pod UID. Undefined: it stayed up. */
  private readonly verdicts = new Map<string, Verdict | undefined>();

  constructor(private readonly cluster: Cluster) {}

  /** Undefined when there is no doubt left. One pod stands for all; `done` is called when its vigil ends. */
  doubt(pods: readonly Pod[], done: () => void): Verdict | undefined {
    const now = Date.now();
    const kept = pods.find(({ metadata }) => this.verdicts.has(metadata.uid));
    if (kept) return onProbation(kept, now).length > 0 ? this.verdicts.get(kept.metadata.uid) : undefined;
    const pod = pods.find((candidate) => onProbation(candidate, now).length > 0);
    if (!pod) return undefined;

    const { uid, name } = pod.metadata;
    const containers = onProbation(pod, now);
    this.verdicts.set(uid, pending(`container ${containers[0]} has no readiness probe, so it must stay up for 2s`));
    void Promise.all(containers.map((container) => this.ends(pod, container))).then((endings) => {
      const ended = containers.find((_, index) => endings[index]);
      this.verdicts.set(uid, ended ? pending(`pod ${name}, container ${ended} has already ended`) : undefined);
      done();
    });
    return this.verdicts.get(uid);
  }

  /** A pod's status lags seconds behind its containers, but a followed log ends when its container does. */
  private async ends({ metadata }: Pod, container: string): Promise<boolean> {
    const path = logPath(metadata.namespace, metadata.name);
    const query = { container, follow: true, tailLines: 0 };
    const signal = AbortSignal.timeout(LOG_PATIENCE + DURATION);
    const response = await this.cluster.client.open({ path, query, signal }).catch(() => undefined);
    // Where logs may not be read, the status has the same time to catch up.
    const ended = new Promise<boolean>((resolve) => {
      response?.on("error", () => {}).resume();
      if (response?.statusCode === 200) response.on("end", () => resolve(true));
    });
    return Promise.race([ended, sleep(DURATION, false, { ref: false })]).finally(() => response?.destroy());
  }
}
