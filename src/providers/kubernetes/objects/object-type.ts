import { SettleError } from "../../../model/diagnostic.ts";
import { OutcomeUnknownError, RetryableError, UnreachableError } from "../../../model/errors.ts";
import { valueAt } from "../../../model/path.ts";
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
import { type ApiObject, asAttributes, describe, type Location, type ServedKind } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { type Reply, rethrowAsUnknown } from "../connection/reply.ts";
import { apply, applyExisting, applyNew, hasVanished } from "./apply.ts";
import { type Handling, settingsOf } from "./behavior.ts";
import { helmsManifest } from "./changes.ts";
import type { ConfigUsers } from "./config-users.ts";
import { typeHoldsData } from "./data.ts";
import { asDeclared, TOKEN_PATH, toManifest, withoutServerFields, withPatch } from "./manifest.ts";
import { isBuiltIn, parseType, textAt } from "./naming.ts";
import { hasTtl, type Observer } from "./observer.ts";
import { nameFor, type PlanDetails, Planner } from "./plan.ts";
import { project } from "./projection.ts";
import { alreadyExists, isInvalid, refusal } from "./refusal.ts";
import { propagationFor, remove } from "./remove.ts";
import { outputsOf, Tracked, track, withWaitFor } from "./tracked.ts";
import { vetoFor } from "./veto.ts";

/** Objects of one kind, handled one way. */
export class ObjectType implements ResourceType {
  readonly vetoDelete: ResourceType["vetoDelete"];
  readonly holdsData: boolean;

  constructor(
    private readonly type: string,
    private readonly handling: Handling,
    private readonly cluster: Cluster,
    private readonly observer: Observer,
    private readonly configUsers: ConfigUsers,
  ) {
    this.holdsData = typeHoldsData(type);
    this.vetoDelete = vetoFor(type);
  }

  plan(request: PlanRequest, context: CallContext): Promise<TypePlan> {
    return new Planner(this.cluster, this.configUsers, this.handling, request, context).plan();
  }

  async create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    const { inputs } = plan;
    const location = this.locate(await this.served(inputs), inputs, context.token);
    const manifest = withPatch(toManifest(inputs, location), TOKEN_PATH, context.token);
    if (hasTtl(manifest as unknown as ApiObject)) await this.observer.listenForEnding(location);
    const reply = await applyNew(this.cluster, location, manifest).catch(rethrowAsUnknown);
    if (reply.code === 409) return this.record(plan, location, await this.occupant(location, reply, context));
    if (reply.ok) return this.record(plan, location, reply.body());
    const failure = writeFailure(location, reply);
    throw failure instanceof UnreachableError && reply.code >= 500 ? new OutcomeUnknownError(failure.message) : failure;
  }

  async update(object: LiveObject, plan: TypePlan): Promise<LiveObject> {
    const prior = new Tracked(object);
    const location = { ...prior.location, ...(await this.served(plan.inputs)) };
    const { reply } = await applyExisting(this.cluster, prior, {
      location,
      manifest: toManifest(plan.inputs, location),
      ignored: (plan.private as PlanDetails).followed,
      byHelm: helmsManifest(this.handling, prior),
      force: settingsOf(plan.inputs, this.handling).force,
    });
    if (hasVanished(reply))
      throw new SettleError({ code: "vanished", summary: `${describe(location)} no longer exists` });
    if (!reply.ok) throw writeFailure(location, reply);
    return this.record(plan, location, reply.body());
  }

  async delete(object: LiveObject): Promise<void> {
    const { location, uid } = new Tracked(object);
    const { propagation = propagationFor(location, object.outputs.status !== undefined) } = settingsOf(
      object.inputs,
      {},
    );
    this.observer.deleted(uid, await remove(this.cluster, location, uid, propagation));
  }

  observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { inSet, waitFor } = this.handling;
    const isDeclared = inSet !== undefined;
    const tracked = new Tracked(isDeclared ? withWaitFor(object, inSet ? waitFor : undefined) : object);
    return this.observer.observe(tracked, isDeclared ? this.handling : { waitFor: tracked.memory.waitFor }, context);
  }

  watch(object: LiveObject, changed: () => void, signal: AbortSignal): void {
    this.observer.watch(new Tracked(object), changed, signal);
  }

  async find(inputs: Attributes, context: CreateContext): Promise<LiveObject | undefined> {
    const served = await this.cluster.discovery.find(String(inputs.apiVersion), String(inputs.kind));
    if (!served) return undefined;
    const location = this.locate(served, inputs, context.token);
    const live = await this.cluster.reader.get(location, context.signal);
    return live && isMadeBy(live, context) ? track(inputs, live, this.memoryOf(location)) : undefined;
  }

  async import(id: string, declared: Attributes, context: CallContext): Promise<LiveObject | undefined> {
    const served = declared.apiVersion ? await this.served(declared) : await this.servedByType();
    const slash = id.indexOf("/");
    const namespace =
      slash < 0 ? (textAt(declared, "metadata", "namespace") ?? this.cluster.namespace) : id.slice(0, slash);
    const location = { ...served, name: id.slice(slash + 1), namespace: served.namespaced ? namespace : undefined };
    const live = await this.cluster.reader.get(location, context.signal);
    if (!live || !this.mayTake(live)) return undefined;
    const memory = { ...this.memoryOf(location), adopted: true };
    // The server respells and drops much of a manifest. Only a dry run shows what this one comes to.
    if (declared.apiVersion && !this.handling.createOnly) {
      const options = { dryRun: true, force: true, signal: context.signal };
      const trial = await apply(this.cluster, location, toManifest(declared, location), options);
      if (trial.ok) return new Tracked(track(declared, trial.body(), memory)).refreshed(live);
    }
    // The inputs are what the cluster holds, so that the first plan shows where the program differs.
    const found = declared.apiVersion ? project(toManifest(declared, location), live) : asDeclared(outputsOf(live));
    const inputs = withoutServerFields(found);
    return track(inputs, live, memory);
  }

  /** As in helm, a release takes an existing object only if that is marked as its own. */
  private mayTake({ metadata }: ApiObject): boolean {
    const { marks } = this.handling.chart ?? {};
    if (!marks) return true;
    return (
      !metadata.deletionTimestamp && Object.entries(marks).every(([key, text]) => metadata.annotations?.[key] === text)
    );
  }

  /** Decides about an object that already has the name. It is ours if an earlier try at this create made it. */
  private async occupant(location: Location, reply: Reply, context: CreateContext): Promise<ApiObject> {
    const existing = await this.cluster.reader.get(location);
    // With nothing there, the conflict was over something else, such as a quota's counter.
    if (!existing) throw new RetryableError(reply.message);
    const { deletionTimestamp, finalizers = [] } = existing.metadata;
    if (!deletionTimestamp) {
      if (isMadeBy(existing, context) || this.handling.createOnly) return existing;
      throw new SettleError(alreadyExists(location, existing, context.address, this.handling));
    }
    const held = finalizers.length > 0 ? `, held by ${finalizers.join(", ")}` : "";
    throw new RetryableError(`an earlier ${describe(location)} is still being deleted${held}`);
  }

  private record(plan: TypePlan, location: Location, live: ApiObject): LiveObject {
    const details = plan.private as PlanDetails;
    this.observer.written(live);
    return track(plan.inputs, live, { ...this.memoryOf(location), ...(details.ignored.length > 0 && details) });
  }

  private memoryOf({ plural }: Location) {
    return { plural, cluster: this.cluster.fingerprint };
  }

  private locate(served: ServedKind, inputs: Attributes, token: string): Location {
    const namespace = textAt(inputs, "metadata", "namespace") ?? this.cluster.namespace;
    return { ...served, name: nameFor(inputs, token), namespace: served.namespaced ? namespace : undefined };
  }

  private served(inputs: Attributes): Promise<ServedKind> {
    return this.cluster.discovery.expect(String(inputs.apiVersion), String(inputs.kind));
  }

  private async servedByType(): Promise<ServedKind> {
    const { group, kind } = parseType(this.type);
    const served = await this.cluster.discovery.findInGroups(group ? (name) => name === group : isBuiltIn, kind);
    if (served) return served;
    throw new SettleError(await this.cluster.discovery.explainUnserved(group ? `${group}/v1` : "v1", kind));
  }
}

function isMadeBy(live: ApiObject, { token }: CreateContext): boolean {
  return valueAt(asAttributes(live), TOKEN_PATH) === token;
}

export function writeFailure(location: Location, reply: Reply): Error {
  const { code, message, status } = reply;
  if (!status || code === 401 || code === 429) return reply.failure();
  // These pass by themselves: a webhook's pods are starting, or a controller has yet to catch up with a new namespace.
  if (
    /failed calling webhook|conversion webhook for|status unknown for quota|serviceaccount "default" not found/.test(
      message,
    )
  ) {
    return new RetryableError(message);
  }
  return code >= 500 && !isInvalid(reply) ? reply.failure() : new SettleError(refusal(location, reply));
}
