import { createHash } from "node:crypto";
import { SettleError } from "../../../model/diagnostic.ts";
import { diff } from "../../../model/diff.ts";
import { RetryableError } from "../../../model/errors.ts";
import { overlaps, type Path, valueAt } from "../../../model/path.ts";
import type {
  CallContext,
  CreateContext,
  FirstLook,
  LiveObject,
  Observation,
  ObserveContext,
  PlanRequest,
  ResourceType,
  TypePlan,
} from "../../../model/provider.ts";
import { type Attributes, isAttributes, isKnown, Unknown, type Value } from "../../../model/value.ts";
import { encode } from "../../../model/value-codec.ts";
import { type ApiObject, describe, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { type Reply, rethrowAsUnknown } from "../connection/reply.ts";
import { apply, applyExisting, dismissManagers, hasVanished } from "./apply.ts";
import { type Behavior, settingsOf } from "./behavior.ts";
import { changesTo } from "./changes.ts";
import { withValuesOf } from "./item-paths.ts";
import { inputPath, manifestPath, secretPathsOf, toManifest, withPatch } from "./manifest.ts";
import { keyOf, textAt } from "./naming.ts";
import { writeFailure } from "./object-type.ts";
import type { Observer } from "./observer.ts";
import { managersOf } from "./ownership.ts";
import { project } from "./projection.ts";
import { conflictsIn, isInvalid, refusal } from "./refusal.ts";
import { Tracked, track } from "./tracked.ts";

const MANAGER_PREFIX = "settle-patch-";
const IDENTITY: readonly Path[] = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

/** A field that the object had before the patch set it. A list is one field. */
type Displaced = readonly [path: Path, value: Value];

interface PatchMemory {
  readonly manager: string;
  readonly displaced: readonly Displaced[];
}

const memoryOf = (object: LiveObject) => object.private as unknown as PatchMemory;

/** Some fields of an object, held under a field manager of their own. It never creates or deletes the object. */
export class PatchType implements ResourceType {
  constructor(
    private readonly behavior: Behavior,
    private readonly cluster: Cluster,
    private readonly observer: Observer,
  ) {}

  async plan(request: PlanRequest, { signal }: CallContext): Promise<TypePlan> {
    const prior = request.prior && new Tracked(request.prior);
    const inputs = prior ? withValuesOf(request.inputs, prior.object.inputs, request.ignoreChanges) : request.inputs;
    const ignored = request.ignoreChanges.map((path) => manifestPath(inputs, path));
    const common = { inputs, attributes: new Unknown({}), secretPaths: secretPathsOf(inputs), private: ignored };
    if (!prior) {
      // No dry run for a replacement: it would conflict with the old patch, which still holds the fields.
      const notes = request.replacing ? [] : await this.tryCreate(inputs, signal);
      return { ...common, action: "create", changes: diff({}, inputs), notes };
    }
    if (keyOf(inputs) !== keyOf(prior.object.inputs)) {
      const forces = (path: Path) => IDENTITY.some((field) => overlaps(field, path));
      const changes = diff(prior.object.inputs, inputs).map((it) => ({ ...it, forcesReplacement: forces(it.path) }));
      return { ...common, action: "replace", changes };
    }
    const manifest = toManifest(inputs, prior.location);
    const all = changesTo(prior, manifest, ignored, this.behavior);
    const changes = all.map((change) => ({ ...change, path: inputPath(inputs, change.path) }));
    if (changes.length === 0 && !request.interrupted) return { ...common, action: "same", changes };
    if (isKnown(manifest))
      refuseFaults(prior.location, await this.reapply(prior, inputs, ignored, { dryRun: true, signal }));
    return { ...common, action: "update", changes };
  }

  async look({ inputs }: TypePlan, { signal }: CallContext): Promise<FirstLook> {
    const { location, live } = await this.target(inputs, signal);
    return location && live ? { noted: displacedBy(toManifest(inputs, location), live) as unknown as Value } : {};
  }

  async create({ inputs }: TypePlan, { token }: CreateContext): Promise<LiveObject> {
    const { location, live } = await this.target(inputs);
    const wanted = `${inputs.kind} ${textAt(inputs, "metadata", "name")}`;
    if (!location || !live) throw new RetryableError(`${wanted} does not exist yet`);
    const memory = { manager: MANAGER_PREFIX + token, displaced: displacedBy(toManifest(inputs, location), live) };
    const reply = await this.applyTo(live, location, inputs, { manager: memory.manager }).catch(rethrowAsUnknown);
    if (hasVanished(reply)) throw new RetryableError(`${wanted} was deleted meanwhile`);
    if (!reply.ok) throw writeFailure(location, reply);
    return this.record(inputs, location, reply.body(), memory);
  }

  async find(inputs: Attributes, { token, noted = [], signal }: CreateContext): Promise<LiveObject | undefined> {
    const { location, live } = await this.target(inputs, signal);
    const memory = { manager: MANAGER_PREFIX + token, displaced: noted as unknown as Displaced[] };
    return location && live && isManagedBy(live, memory) ? this.record(inputs, location, live, memory) : undefined;
  }

  async update(object: LiveObject, { inputs, private: ignored }: TypePlan): Promise<LiveObject> {
    const prior = new Tracked(object);
    const { manager, displaced } = memoryOf(object);
    const live = await this.cluster.reader.get(prior.location);
    const fresh = live ? displacedBy(toManifest(inputs, prior.location), live) : [];
    const reply = await this.reapply(prior, inputs, ignored as Path[], {});
    if (!reply.ok) throw writeFailure(prior.location, reply);
    const added = fresh.filter(([path]) => valueAt(prior.manifest, path) === undefined);
    return this.record(inputs, prior.location, reply.body(), { manager, displaced: [...displaced, ...added] });
  }

  /** Puts back the values that it overwrote. Removing them could empty a required field, or take aws-auth's roles. */
  async delete(object: LiveObject): Promise<void> {
    const { location, uid, manifest } = new Tracked(object);
    const memory = memoryOf(object);
    const live = await this.cluster.reader.get(location);
    if (live?.metadata.uid !== uid || !isManagedBy(live, memory)) return;
    const restored = memory.displaced.filter(([path]) => {
      const patches = managersOf(manifest, path, live).filter((name) => name.startsWith(MANAGER_PREFIX));
      return patches.length === 1 && patches[0] === memory.manager;
    });
    const bare = { apiVersion: location.apiVersion, kind: location.kind, metadata: { name: location.name, uid } };
    const body = restored.reduce<Attributes>((all, [path, value]) => withPatch(all, path, value), bare);
    const reply = await apply(this.cluster, location, body, { manager: memory.manager, force: true });
    if (hasVanished(reply)) return;
    if (!reply.ok) throw writeFailure(location, reply);
    await dismissManagers(this.cluster, location, reply.body(), (name) => name === memory.manager);
  }

  async observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const tracked = new Tracked(object);
    if (context.purpose !== "gone") return this.observer.observe(tracked, this.behavior, context);
    const live = await this.cluster.reader.get(tracked.location, context.signal);
    const remains = live?.metadata.uid === tracked.uid && isManagedBy(live, memoryOf(object));
    return remains ? { status: "pending", detail: "it still holds fields" } : { status: "gone" };
  }

  watch(object: LiveObject, changed: () => void, signal: AbortSignal): void {
    this.observer.watch(new Tracked(object), changed, signal);
  }

  /** Several patches may be on one object, so only equal inputs show a rename. */
  deriveKey(inputs: Attributes): string | undefined {
    return isKnown(inputs) ? createHash("sha256").update(encode(inputs)).digest("hex") : undefined;
  }

  async import(): Promise<never> {
    throw new SettleError({ code: "cannot-import", summary: "A patch cannot be imported. Declaring it is enough" });
  }

  private async tryCreate(inputs: Attributes, signal: AbortSignal): Promise<string[]> {
    if (!isKnown(inputs)) return [];
    const { location, live } = await this.target(inputs, signal);
    if (!location || !live) return ["waits for its object, which does not exist yet"];
    refuseFaults(
      location,
      await this.applyTo(live, location, inputs, { manager: MANAGER_PREFIX, dryRun: true, signal }),
    );
    return [`patches ${describe(location)}`];
  }

  private async target(inputs: Attributes, signal?: AbortSignal): Promise<{ location?: Location; live?: ApiObject }> {
    const { discovery, reader } = this.cluster;
    const [name, own] = ["name", "namespace"].map((field) => textAt(inputs, "metadata", field));
    if (!isKnown(inputs.metadata)) return {};
    if (!name)
      throw new SettleError({ code: "invalid-object", summary: "A patch needs the metadata.name of its object" });
    const served = await discovery.find(String(inputs.apiVersion), String(inputs.kind));
    if (!served) {
      discovery.forget();
      return {};
    }
    const location = { ...served, name, namespace: served.namespaced ? (own ?? this.cluster.namespace) : undefined };
    return { location, live: await reader.get(location, signal) };
  }

  private applyTo(
    live: ApiObject,
    location: Location,
    inputs: Attributes,
    options: Parameters<typeof apply>[3],
  ): Promise<Reply> {
    const body = withPatch(toManifest(inputs, location), ["metadata", "uid"], live.metadata.uid);
    return apply(this.cluster, location, body, { ...options, force: settingsOf(inputs, this.behavior).force });
  }

  private async reapply(
    prior: Tracked,
    inputs: Attributes,
    ignored: readonly Path[],
    options: Parameters<typeof apply>[3],
  ): Promise<Reply> {
    const { location, object } = prior;
    const { manager, displaced } = memoryOf(object);
    const written = toManifest(inputs, location);
    const dropped = displaced.filter(([path]) => valueAt(written, path) === undefined);
    const manifest = dropped.reduce((all, [path, value]) => withPatch(all, path, value), written);
    const { force } = settingsOf(inputs, this.behavior);
    return (await applyExisting(this.cluster, prior, { ...options, location, manifest, ignored, manager, force }))
      .reply;
  }

  private record(inputs: Attributes, { plural }: Location, live: ApiObject, memory: PatchMemory): LiveObject {
    const object = track(inputs, live, { ...memory, plural, cluster: this.cluster.fingerprint });
    return { ...object, uniqueId: memory.manager };
  }
}

function isManagedBy({ metadata }: ApiObject, { manager }: PatchMemory): boolean {
  return metadata.managedFields?.some((entry) => entry.manager === manager) ?? false;
}

/** The values that applying `manifest` would overwrite, except those that another patch has set. */
function displacedBy(manifest: Attributes, live: ApiObject): Displaced[] {
  const fieldsOf = (value: Value, path: Path): Displaced[] =>
    isAttributes(value)
      ? Object.entries(value).flatMap(([name, item]) => fieldsOf(item, [...path, name]))
      : [[path, value]];
  return fieldsOf(project(manifest, live), []).filter(
    ([path]) =>
      !IDENTITY.some((field) => overlaps(field, path)) &&
      !managersOf(manifest, path, live).some((name) => name.startsWith(MANAGER_PREFIX)),
  );
}

function refuseFaults(location: Location, reply: Reply): void {
  const isFault = conflictsIn(reply).length > 0 || (isInvalid(reply) && !hasVanished(reply));
  if (isFault) throw new SettleError(refusal(location, reply));
}
