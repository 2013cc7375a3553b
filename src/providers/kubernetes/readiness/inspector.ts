import type { ObserveContext } from "../../../model/provider.ts";
import { stringsIn } from "../../../model/value.ts";
import { type ApiObject, groupKind, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import type { Settings } from "../objects/behavior.ts";
import { FactFinder } from "./facts.ts";
import { blockerOf, currentPods, isWorkload, lastLogLines, podsOf, runsUnprobed } from "./pods.ts";
import { readiness } from "./rules.ts";
import { StartupWatch } from "./startup-watch.ts";
import { type Pod, type Trouble, worstTrouble } from "./trouble.ts";
import { explain, failed, pending, STALE, type Verdict } from "./verdict.ts";

/** Most waits end sooner than this, and need no explanation. */
const EVENTS_AFTER = 3000;

interface WarningEvent {
  readonly reason?: string;
  readonly message?: string;
  readonly lastTimestamp?: string;
  readonly eventTime?: string;
}

/** Judges an object, and finds out from its pods and events why it is not ready or not gone. */
export class Inspector {
  private readonly facts: FactFinder;
  private readonly startups: StartupWatch;
  /** By UID: how far into the wait its pods' trouble began. */
  private readonly troubledSince = new Map<string, number>();

  /** `onNews` is given the UID of an object whose verdict may have changed although the cluster has not. */
  constructor(
    private readonly cluster: Cluster,
    private readonly onNews: (uid: string) => void,
  ) {
    this.startups = new StartupWatch(cluster);
    this.facts = new FactFinder(cluster);
  }

  async judge(location: Location, object: ApiObject, settings: Settings, context: ObserveContext): Promise<Verdict> {
    if (settings.ready === false) return { status: "ready", evidence: "provider's word" };
    const claimed = readiness(object, await this.facts.about(location, object), settings.ready);
    if (claimed.isFault) {
      return (this.timeInTrouble(object, context) >= settings.failAfter ? failed : pending)(String(claimed.detail));
    }
    const isDoubted = context.purpose === "ready" && !settings.ready && runsUnprobed(object);
    if (claimed === STALE || (claimed.status === "ready" && !isDoubted)) return claimed;

    const pods = (await optional(currentPods(this.cluster, object, context.signal))) ?? [];
    const trouble = worstTrouble(pods, Date.now()) ?? (await optional(this.blockage(object, claimed, context)));
    const counts = trouble !== undefined && trouble.severity !== "delayed";
    const hasLasted = counts && this.timeInTrouble(object, context) >= settings.failAfter;
    if (claimed.status === "ready" && !trouble)
      return this.startups.doubt(pods, () => this.onNews(object.metadata.uid)) ?? claimed;
    const verdict = claimed.status === "ready" ? pending("started, but not yet steady") : claimed;
    if (!trouble) {
      const warning = context.elapsed >= EVENTS_AFTER ? await optional(this.delay(object, pods, context)) : undefined;
      return warning ? { ...verdict, detail: `${verdict.detail}; ${warning}` } : verdict;
    }
    const detail = `${verdict.detail}; ${trouble.text}`;
    if (verdict.status === "pending" && !(trouble.severity === "stuck" && hasLasted))
      return pending(detail.split("\n")[0] as string);
    if (context.purpose !== "ready" || !trouble.log) return failed(detail);
    const lines = await optional(lastLogLines(this.cluster, location.namespace, trouble.log));
    return failed(lines ? `${detail}\nIts last log lines:\n${lines.replace(/^/gm, "  ")}` : detail);
  }

  /** What keeps a deleted object from going. */
  async departure(object: ApiObject, { signal }: ObserveContext): Promise<Verdict> {
    const { deletionTimestamp, finalizers = [] } = object.metadata;
    if (!deletionTimestamp) return pending("not yet being deleted");
    const reasons: string[] = [];
    const holding = (names: readonly string[]) => `held by finalizer${names.length > 1 ? "s" : ""} ${names.join(", ")}`;
    if (isWorkload(object)) {
      const pods = (await optional(podsOf(this.cluster, object, signal))) ?? [];
      if (pods.length > 0) reasons.push(pods.length === 1 ? "1 pod remains" : `${pods.length} pods remain`);
      const stuck = pods.find((pod) => pod.metadata.finalizers?.some((name) => !isRoutine(name)));
      if (stuck) reasons.push(`pod ${stuck.metadata.name} is ${holding(stuck.metadata.finalizers ?? [])}`);
    }
    const isNamespace = groupKind(object) === "Namespace";
    const own = [...finalizers, ...(isNamespace ? stringsIn(object.spec?.finalizers) : [])];
    const telling = reasons.length > 0 ? own.filter((name) => !isRoutine(name)) : own;
    if (telling.length > 0) reasons.push(holding(telling));
    // A namespace's conditions name what is left in it, and the finalizers on that.
    if (isNamespace)
      reasons.push(...(object.status?.conditions ?? []).filter((it) => it.status === "True").map(explain));
    return pending(reasons.join("; ") || "being deleted");
  }

  /** Counted from the trouble's start, so that a pod that waited long for a node gets the same grace. */
  private timeInTrouble({ metadata }: ApiObject, context: ObserveContext): number {
    if (context.purpose !== "ready") return -1;
    const since = this.troubledSince.get(metadata.uid) ?? context.elapsed;
    this.troubledSince.set(metadata.uid, since);
    return context.elapsed - since;
  }

  /** A StatefulSet's rollout that waits for a pod of an earlier version. One that cannot start ends the wait. */
  private async blockage(set: ApiObject, verdict: Verdict, { signal }: ObserveContext): Promise<Trouble | undefined> {
    const pod = verdict.status === "pending" ? await blockerOf(this.cluster, set, signal) : undefined;
    if (!pod) return undefined;
    const { name, namespace } = pod.metadata;
    const own = worstTrouble([pod], Date.now());
    const text = `pod ${name} of the previous version is not ready, and may have to be deleted by hand`;
    if (!own || own.severity === "delayed") return { text, severity: "delayed" };
    return {
      text: `${text}\n${own.text}\nThe rollout goes on after: kubectl delete pod -n ${namespace} ${name}`,
      severity: own.severity,
    };
  }

  /** Why a wait drags on although no container is in trouble. */
  private async delay(object: ApiObject, pods: readonly Pod[], context: ObserveContext): Promise<string | undefined> {
    return this.lastWarning(pods.find((pod) => readiness(pod as ApiObject).status !== "ready") ?? object, context);
  }

  private async lastWarning({ metadata }: ApiObject<unknown, unknown>, { signal }: ObserveContext) {
    const collection = { apiVersion: "v1", plural: "events", namespace: metadata.namespace ?? "default" };
    const fieldSelector = `type=Warning,involvedObject.uid=${metadata.uid}`;
    const events = (await this.cluster.reader.list(collection, { fieldSelector }, signal)) as WarningEvent[];
    const timeOf = (event: WarningEvent) => Date.parse(event.lastTimestamp ?? event.eventTime ?? "") || 0;
    const last = events.sort((a, b) => timeOf(a) - timeOf(b)).at(-1);
    return last && `${last.reason}: ${last.message?.trim()}`;
  }
}

function isRoutine(finalizer: string): boolean {
  return finalizer === "foregroundDeletion" || finalizer === "batch.kubernetes.io/job-tracking";
}

/** An explanation that cannot be had, as when a role forbids reading pods, must not change the verdict. */
function optional<T>(explanation: Promise<T>): Promise<T | undefined> {
  return explanation.catch(() => undefined);
}
