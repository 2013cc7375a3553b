import { diff } from "../../../model/diff.ts";
import { UnreachableError } from "../../../model/errors.ts";
import type {
  CallContext,
  CreateContext,
  LiveObject,
  Observation,
  ObserveContext,
  PlanRequest,
  ResourceType,
  TypePlan,
} from "../../../model/provider.ts";
import type { Attributes } from "../../../model/value.ts";
import { collectionPath, objectPath } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { rethrowAsUnknown } from "../connection/reply.ts";
import { writeFailure } from "../objects/object-type.ts";
import { remove } from "../objects/remove.ts";
import {
  chartOf,
  decodeRevision,
  isInstalled,
  lineageOf,
  locationOf,
  type ReleaseName,
  type Revision,
  releaseBusy,
  releaseExists,
  revisionsOf,
  type StoredRevision,
  secretsOf,
  toSecret,
  WRITTEN_BY,
} from "./store.ts";

/** helm's default. */
const HISTORY = 10;

/** Travels as the declaration's `rule`, since it is large and no use in a plan. */
export interface ReleaseContent {
  /** The encoded revision, as helm rendered it. */
  readonly record: string;
  /** `NOTES.txt`, with secrets masked. */
  readonly notes?: string;
  /** It may add to a history that is there already. */
  readonly continues: boolean;
}

type Memory = {
  /** The revision that says what Settle applied. Absent if the cluster would not take one. */
  readonly written?: number;
  readonly lineage: number;
};

const memoryOf = (object: LiveObject) => object.private as Memory;

function nameIn({ release }: Attributes): ReleaseName {
  const [namespace = "", name = ""] = String(release).split("/");
  return { namespace, name };
}

/** A chart's entry in Helm's own history. Its inputs are `release`, `chart` and `revision`. */
export class ReleaseType implements ResourceType {
  constructor(
    private readonly cluster: Cluster,
    /** Absent for a record whose chart has left the program. */
    private readonly content: ReleaseContent | undefined,
  ) {}

  async plan({ prior, inputs, interrupted, replacing }: PlanRequest): Promise<TypePlan> {
    const changes = diff(prior?.inputs ?? {}, inputs);
    const common = { inputs, attributes: inputs, changes };
    if (prior && prior.inputs.release !== inputs.release) return { ...common, action: "replace" };
    const written = prior && memoryOf(prior).written;
    const isOvertaken = written !== undefined && prior?.outputs.latest !== written;
    if (prior && changes.length === 0 && !isOvertaken && !interrupted) return { ...common, action: "same" };
    await this.writableRevisions(nameIn(inputs), prior !== undefined || replacing !== undefined);
    const notes = isOvertaken ? [`records what the program says, after helm's revision ${prior?.outputs.latest}`] : [];
    return { ...common, action: prior ? "update" : "create", notes };
  }

  create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    return this.write(plan.inputs, false, context).catch(rethrowAsUnknown);
  }

  update(_: LiveObject, plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    return this.write(plan.inputs, true, context);
  }

  async find(inputs: Attributes, { token }: CreateContext): Promise<LiveObject | undefined> {
    const [latest] = (await revisionsOf(this.cluster, nameIn(inputs))) ?? [];
    return latest?.secret.metadata.annotations?.[WRITTEN_BY] === token ? recordOf(inputs, latest) : undefined;
  }

  async import(_: string, inputs: Attributes): Promise<LiveObject | undefined> {
    const [latest] = (await revisionsOf(this.cluster, nameIn(inputs))) ?? [];
    if (!isInstalled(latest)) return undefined;
    return recordOf({ ...inputs, chart: chartOf(latest), revision: latest.version }, latest);
  }

  async observe(object: LiveObject, { purpose }: ObserveContext): Promise<Observation> {
    const { written, lineage } = memoryOf(object);
    const revisions =
      written === undefined ? undefined : await revisionsOf(this.cluster, nameIn(object.inputs), purpose === "gone");
    if (!revisions) return { status: purpose === "gone" ? "gone" : "ready", evidence: "provider's word" };
    const [latest] = revisions;
    if (!latest || lineageOf(latest) !== lineage) return { status: "gone" };
    if (purpose === "gone") return { status: "pending", detail: `revision ${latest.version} remains` };
    if (!isInstalled(latest)) return { status: "gone" };
    const { outputs } = recordOf(object.inputs, latest);
    return { status: "ready", object: { ...object, outputs }, drift: diff(object.outputs, outputs) };
  }

  async delete(object: LiveObject): Promise<void> {
    const { written, lineage } = memoryOf(object);
    const revisions = written === undefined ? [] : await revisionsOf(this.cluster, nameIn(object.inputs), true);
    if (!revisions) throw new UnreachableError(`this user may not list the Secrets that record ${object.id}`);
    if (revisions[0] && lineageOf(revisions[0]) !== lineage) return;
    // The latest goes last, so that what a crash leaves is still found.
    for (const each of revisions.reverse()) {
      await remove(this.cluster, locationOf(each, each.version), each.secret.metadata.uid, "Background");
    }
  }

  /** The current revisions. Throws if the release is somebody else's, or helm is at work on it. */
  private async writableRevisions(release: ReleaseName, isOurs: boolean): Promise<StoredRevision[]> {
    const revisions = (await revisionsOf(this.cluster, release)) ?? [];
    const [latest] = revisions;
    if (!isInstalled(latest)) return revisions;
    if (!isOurs && !this.content?.continues) throw releaseExists(latest);
    if (/^(pending|uninstalling)/.test(latest.info.status)) throw releaseBusy(latest);
    return revisions;
  }

  private async write(inputs: Attributes, isOurs: boolean, context: CreateContext): Promise<LiveObject> {
    const { record, notes } = this.content as ReleaseContent;
    const rendered = decodeRevision(record);
    const earlier = await this.writableRevisions(rendered, isOurs);
    const version = Math.max(rendered.version, (earlier[0]?.version ?? 0) + 1);
    const description = `${version === 1 ? "Install" : "Upgrade"} complete, by Settle`;
    const info = { ...rendered.info, status: "deployed", last_deployed: new Date().toISOString(), description };
    // With server-side apply, helm would conflict with the fields that Settle holds.
    const revision = { ...rendered, version, info, apply_method: "csa" };
    const path = collectionPath(secretsOf(revision));
    const reply = await this.cluster.client.send({
      method: "POST",
      path,
      body: toSecret(revision, { [WRITTEN_BY]: context.token }),
    });
    if (notes) context.log(notes);
    if (reply.status && [403, 404, 413, 422].includes(reply.code)) {
      const summary = "The chart is installed, but helm will not list it: its release cannot be recorded";
      context.warn({ code: "release-not-recorded", summary, detail: reply.message });
      return { id: String(inputs.release), inputs, outputs: {}, private: { lineage: lineageOf(revision) } };
    }
    if (!reply.ok) throw writeFailure(locationOf(revision, version), reply);
    for (const old of earlier) if (old.info.status === "deployed") await this.supersede(old);
    await this.prune(revision, context);
    return recordOf(inputs, revision);
  }

  private async supersede(old: StoredRevision): Promise<void> {
    const location = locationOf(old, old.version);
    const body = toSecret({ ...old, info: { ...old.info, status: "superseded" } });
    const contentType = "application/merge-patch+json";
    const reply = await this.cluster.client.send({ method: "PATCH", path: objectPath(location), contentType, body });
    if (!reply.ok && !reply.lacks(location.name)) throw writeFailure(location, reply);
  }

  private async prune(revision: Revision, { signal }: CallContext): Promise<void> {
    for (let version = revision.version - HISTORY; version > 0; version--) {
      const location = locationOf(revision, version);
      const old = await this.cluster.reader.get(location, signal);
      if (!old) return;
      await remove(this.cluster, location, old.metadata.uid, "Background");
    }
  }
}

function recordOf(inputs: Attributes, latest: Revision): LiveObject {
  const memory: Memory = { written: latest.version, lineage: lineageOf(latest) };
  return {
    id: String(inputs.release),
    inputs,
    outputs: { latest: latest.version, deployed: chartOf(latest) },
    private: memory,
  };
}
