import { diff } from "../../../model/diff.ts";
import { UnreachableError } from "../../../model/errors.ts";
import { valueAt } from "../../../model/path.ts";
import type { Observation, ObserveContext } from "../../../model/provider.ts";
import { type ApiObject, describe, groupKind, isDefinitions, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { Inspector } from "../readiness/inspector.ts";
import { isWorkload, podLabelsOf, podsIn } from "../readiness/pods.ts";
import { holds } from "../readiness/verdict.ts";
import { type Handling, settingsOf } from "./behavior.ts";
import { follow } from "./ignoring.ts";
import { withValuesOf } from "./item-paths.ts";
import { inputPath, manifestPath } from "./manifest.ts";
import { Sightings } from "./sightings.ts";
import { Tracked } from "./tracked.ts";

/** Grace periods run out, and events arrive, without any change to the object. */
const RECHECK_INTERVAL = 4000;

/** Observes the objects of one cluster, making use of what this run has already been told. */
export class Observer {
  private readonly inspector: Inspector;
  /** By UID: the reply to a write, good for the first look after it. Null: the reply said that it is gone. */
  private readonly replies = new Map<string, ApiObject | null>();
  /** By UID: how a Job ended. */
  private readonly endings = new Map<string, ApiObject>();
  private readonly sightings = new Sightings();
  private readonly watchers = new Map<string, () => void>();

  constructor(private readonly cluster: Cluster) {
    this.inspector = new Inspector(cluster, (uid) => this.watchers.get(uid)?.());
  }

  written(live: ApiObject): void {
    this.replies.set(live.metadata.uid, live);
    this.sightings.forget(live.metadata.uid);
  }

  deleted(uid: string, isGone: boolean): void {
    if (isGone) this.replies.set(uid, null);
    else this.replies.delete(uid);
  }

  /** A short TTL can remove a Job between two looks, so its ending is listened for before it is created. */
  listenForEnding(location: Location): Promise<void> {
    const listener = (job?: ApiObject) => {
      if (job?.metadata.name !== location.name || !hasEnded(job)) return;
      this.endings.set(job.metadata.uid, job);
    };
    return this.cluster.watches.listen(location, listener, new AbortController().signal);
  }

  async observe(tracked: Tracked, handling: Handling, context: ObserveContext): Promise<Observation> {
    const { purpose } = context;
    const live = await this.read(tracked, context);
    if (!live) return this.absence(tracked);
    const isExpiring = live.metadata.deletionTimestamp && hasEnded(live) && hasTtl(live);
    if (isExpiring && purpose === "refresh") return { status: "gone" };
    if (purpose === "gone") return this.inspector.departure(live, context);
    if (live.metadata.deletionTimestamp && !isExpiring) {
      const { detail } = await this.inspector.departure(live, context);
      return { status: "pending", detail: `being deleted: ${detail}`, object: tracked.updated(live) };
    }

    const settings = settingsOf(tracked.object.inputs, handling);
    const verdict = await this.inspector.judge(tracked.location, live, settings, context);
    if (purpose === "refresh" && !handling.createOnly) return { ...verdict, ...drifted(tracked, live, context) };
    if (verdict.status === "ready" && live.kind === "CustomResourceDefinition") this.cluster.discovery.forget();
    const { deletionTimestamp: _, ...metadata } = live.metadata;
    return { ...verdict, object: tracked.updated({ ...live, metadata }) };
  }

  watch({ location, object, uid }: Tracked, changed: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    const { watches } = this.cluster;
    const generation = Number(valueAt(object.outputs, ["metadata", "generation"]));
    const onObject = (live?: ApiObject) => {
      if (live && live.metadata.name !== location.name) return;
      // A shared watch may still be delivering what came before this run's write.
      const isCurrent = live?.metadata.uid === uid && Number(live.metadata.generation) >= generation;
      if (isCurrent && isDefinitions(location)) this.sightings.note(live);
      else this.sightings.forget(uid);
      changed();
    };
    // Look once more, since what happened before this listener joined went unheard.
    void watches.listen(location, onObject, signal).then(() => onObject());
    if (isWorkload(location)) {
      const labels = podLabelsOf(object.outputs as unknown as ApiObject);
      const isOurs = (pod?: ApiObject) => labels.every(([name, value]) => pod?.metadata.labels?.[name] === value);
      void watches.listen(podsIn(location.namespace), (pod) => isOurs(pod) && changed(), signal);
    }
    this.watchers.set(uid, changed);
    const timer = setInterval(changed, RECHECK_INTERVAL).unref();
    signal.addEventListener("abort", () => clearInterval(timer), { once: true });
  }

  private async read(tracked: Tracked, { purpose, signal }: ObserveContext): Promise<ApiObject | undefined> {
    const { uid, location } = tracked;
    const reply = this.replies.get(uid);
    this.replies.delete(uid);
    if (reply === null) return undefined;
    if (reply && purpose === "ready") return reply;
    const live = await (isDefinitions(location)
      ? this.readDefinition(tracked, purpose, signal)
      : this.cluster.reader[purpose === "refresh" ? "getAmongMany" : "get"](location, signal));
    if (live?.metadata.uid === uid) return live;
    return purpose === "ready" ? this.endings.get(uid) : undefined;
  }

  /** A definition is often hundreds of kilobytes. */
  private readDefinition({ uid, location, object }: Tracked, purpose: ObserveContext["purpose"], signal: AbortSignal) {
    const get = () => this.cluster.reader.getIfChanged(location, object.outputs as unknown as ApiObject, signal);
    return purpose === "ready" ? this.sightings.latest(uid, get) : get();
  }

  /** The wrong cluster would also say "not found", so that counts as gone only where the cluster is identified. */
  private async absence({ memory, location }: Tracked): Promise<Observation> {
    if (memory.cluster === this.cluster.fingerprint || (await this.cluster.uid())) return { status: "gone" };
    throw new UnreachableError(
      `${describe(location)} is not there, but this may be another cluster: its certificate authority differs, ` +
        "and this user may not read the namespace kube-system to make sure",
    );
  }
}

export function hasTtl(job: Pick<ApiObject, "apiVersion" | "kind" | "spec">): boolean {
  return groupKind(job) === "batch/Job" && (job.spec?.ttlSecondsAfterFinished ?? null) !== null;
}

function hasEnded(job: ApiObject): boolean {
  return groupKind(job) === "batch/Job" && Boolean(holds(job, "Complete") ?? holds(job, "Failed"));
}

function drifted(tracked: Tracked, live: ApiObject, { ignoreChanges }: ObserveContext) {
  const object = tracked.refreshed(live);
  const { memory, manifest, seen } = tracked;
  const patterns = ignoreChanges?.map((path) => manifestPath(object.inputs, path)) ?? memory.ignored ?? [];
  const now = withValuesOf(new Tracked(object).seen, seen, follow(patterns, manifest, memory));
  const drift = diff(seen, now).map((change) => ({ ...change, path: inputPath(object.inputs, change.path) }));
  return { object, drift };
}
