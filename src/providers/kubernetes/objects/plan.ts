import { SettleError } from "../../../model/diagnostic.ts";
import { type Change, diff } from "../../../model/diff.ts";
import { formatPath, overlaps, type Path, valueAt } from "../../../model/path.ts";
import type { CallContext, PlanRequest, TypePlan } from "../../../model/provider.ts";
import { type Attributes, equal, isKnown, UNKNOWN, type Value } from "../../../model/value.ts";
import { asAttributes, describe, groupOf, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import type { Reply } from "../connection/reply.ts";
import { applyExisting, applyNew, hasVanished } from "./apply.ts";
import { type Handling, settingsOf } from "./behavior.ts";
import { plannedAttributes } from "./certain.ts";
import { changesTo, helmsManifest } from "./changes.ts";
import type { ConfigUsers } from "./config-users.ts";
import { takesClaimsAlong, typeHoldsData, wouldLoseData } from "./data.ts";
import { withFallbacks } from "./defaults.ts";
import { definitionChanges, staleDefinition } from "./definitions.ts";
import { checkIgnored, follow, type Ignoring } from "./ignoring.ts";
import { isUsuallyImmutable, refusedAsImmutable } from "./immutable.ts";
import { withValuesOf } from "./item-paths.ts";
import { generatedName, inputPath, manifestPath, secretPathsOf, toManifest, withPatch } from "./manifest.ts";
import { isBuiltIn, kindTag, textAt, typeOf } from "./naming.ts";
import { isPlainConfigMap } from "./plain-config-map.ts";
import { alreadyExists, conflictsIn, isInvalid, refusal } from "./refusal.ts";
import { Tracked } from "./tracked.ts";

/** Handed from `plan` to `create` and `update`. */
export type PlanDetails = Required<Ignoring>;

/** What a dry run showed. */
interface Trial extends Pick<TypePlan, "notes" | "lacks"> {
  readonly echo?: Attributes;
}

const IDENTITY: readonly Path[] = ["name", "namespace", "generateName"].map((field) => ["metadata", field]);

/** Plans one object. A dry run validates it wherever one can be made. */
export class Planner {
  constructor(
    private readonly cluster: Cluster,
    private readonly configUsers: ConfigUsers,
    private readonly handling: Handling,
    private readonly request: PlanRequest,
    private readonly context: CallContext,
  ) {}

  async plan(): Promise<TypePlan> {
    const { prior, inputs, ignoreChanges } = this.request;
    // Called for its errors: a bad option or annotation fails the plan.
    settingsOf(inputs, this.handling);
    await checkIgnored(this.cluster, inputs, ignoreChanges, { warn: this.context.warn, lenient: this.handling.inSet });
    const tracked = prior && new Tracked(prior);
    const ignored = ignoreChanges.map((path) => manifestPath(inputs, path));
    const followed = follow(ignored, inputs, tracked?.memory, prior?.inputs);
    const planned = tracked ? await this.planChange(tracked, followed) : await this.planCreate();
    return { ...planned, secretPaths: secretPathsOf(inputs), private: { ignored, followed } satisfies PlanDetails };
  }

  private async planCreate(): Promise<TypePlan> {
    const { inputs } = this.request;
    const [apiVersion, kind] = [String(inputs.apiVersion), String(inputs.kind)];
    const served = await this.cluster.discovery.find(apiVersion, kind);
    const written = valueAt(inputs, ["metadata", "namespace"]) || undefined;
    const usual = served ? this.cluster.namespace : UNKNOWN;
    const namespace = served?.namespaced === false ? undefined : (written ?? usual);
    const manifest = toManifest(inputs, { namespace });
    let trial: Trial = {};
    if (!served) trial = await this.unserved(apiVersion, kind);
    else if (isKnown(manifest)) {
      const location = { ...served, name: nameFor(manifest, this.context.address), namespace: namespace as string };
      trial = await this.tryCreate(location, withPatch(manifest, ["metadata", "name"], location.name));
    }
    const { echo, ...remarks } = trial;
    const attributes = plannedAttributes({ inputs, manifest, echo });
    return { action: "create", changes: diff({}, inputs), attributes, inputs, ...remarks };
  }

  private async tryCreate(location: Location, manifest: Attributes): Promise<Trial> {
    const { signal, address } = this.context;
    if (isPlainConfigMap(manifest) && (await this.cluster.reader.isListedAsFree(location, signal))) return {};
    const reply = await applyNew(this.cluster, location, manifest, { dryRun: true, signal });
    if (reply.code !== 409) return this.judge(location, reply);
    // The name of a replacement is held by what it replaces, unless a new name is the reason for it.
    const { replacing } = this.request;
    if (replacing && !replacing.changes.some(changesIdentity)) return {};
    const existing = await this.cluster.reader.get(location, signal);
    if (this.handling.createOnly) {
      if (existing) this.warnIfStale(asAttributes(existing));
      return { notes: ["exists already, and is left as it is"] };
    }
    if (existing && !existing.metadata.deletionTimestamp)
      throw new SettleError(alreadyExists(location, existing, address, this.handling));
    return { notes: ["waits for an earlier object of this name to go"] };
  }

  private async planChange(prior: Tracked, ignored: readonly Path[]): Promise<TypePlan> {
    const { inputs: before, outputs, id } = prior.object;
    const { createOnly, chart } = this.handling;
    if (createOnly) this.warnIfStale(outputs);
    // A Secret's inputs may have under `stringData` what its manifest has under `data`.
    const spellings = ignored.map((path, index) => (path[0] === "data" && this.request.ignoreChanges[index]) || path);
    const inputs = createOnly ? before : withValuesOf(this.request.inputs, before, spellings);
    const manifest = toManifest(inputs, this.identityAfter(prior, inputs));
    const changes = createOnly ? [] : changesTo(prior, manifest, ignored, this.handling);
    const shown = (forcing: readonly Change[], all = changes) =>
      all.map((change) => ({
        ...change,
        path: inputPath(inputs, change.path),
        ...(forcing.includes(change) && { forcesReplacement: true }),
      }));
    const replacement = (forcing: readonly Change[], ...notes: string[]): TypePlan => {
      const attributes = plannedAttributes({
        inputs,
        manifest: toManifest(inputs, { namespace: namespaceOf(manifest) }),
      });
      return { action: "replace", changes: shown(forcing), attributes, inputs, notes };
    };

    if (textAt(outputs, "metadata", "deletionTimestamp")) return replacement([], "it is being deleted");
    if (changes.length === 0 && !this.request.interrupted) {
      return { action: "same", changes, attributes: { ...inputs, ...outputs, id }, inputs };
    }
    const renames = changes.filter(changesIdentity);
    if (renames.length > 0) return replacement(renames);

    const trial = await this.tryUpdate(prior, manifest, changes, ignored);
    const { echo, immutable, lacks, notes = [] } = trial;
    const forcing = immutable ?? changes.filter(({ path }) => isUsuallyImmutable(prior.current, path));
    const holdsData =
      typeHoldsData(typeOf(prior.location.apiVersion, prior.location.kind)) || takesClaimsAlong(outputs);
    if (chart && holdsData && !this.request.replaceAsked && forcing.some(({ after }) => isKnown(after))) {
      throw wouldLoseData(describe(prior.location), this.context.address, forcing);
    }
    const unreached = await this.configUsers.notesOn(prior.location, changes);
    if (forcing.length > 0) return replacement(forcing, ...unreached);
    const told = echo ? withFallbacks(changes, prior.current, echo) : { changes, notes: [] };
    const attributes = plannedAttributes({ inputs, manifest, prior: outputs, echo });
    const remarks = { lacks, notes: [...notes, ...told.notes, ...unreached] };
    return { action: "update", changes: shown([], told.changes), attributes, inputs, ...remarks };
  }

  private warnIfStale(live: Attributes): void {
    const changes = definitionChanges(live, this.request.inputs);
    if (changes.length > 0) this.context.warn(staleDefinition(this.request.inputs, changes));
  }

  /** `immutable` is left out when the server did not say. */
  private async tryUpdate(
    prior: Tracked,
    manifest: Attributes,
    changes: readonly Change[],
    ignored: readonly Path[],
  ): Promise<Trial & { immutable?: readonly Change[] }> {
    const location = { ...prior.location, apiVersion: String(manifest.apiVersion) };
    if (!(await this.cluster.discovery.find(location.apiVersion, location.kind))) {
      return this.unserved(location.apiVersion, location.kind);
    }
    if (!isKnown(manifest)) return {};
    const { force } = settingsOf(manifest, this.handling);
    const byHelm = helmsManifest(this.handling, prior);
    const update = { location, manifest, ignored, force, byHelm, dryRun: true, signal: this.context.signal };
    const { reply, reclaimed = [], cleared = [] } = await applyExisting(this.cluster, prior, update);
    if (hasVanished(reply)) return { notes: ["it no longer exists, so it is made again"] };
    if (cleared.length > 0) return { immutable: [], notes: cleared.map((path) => `first removes ${formatPath(path)}`) };
    const immutable = refusedAsImmutable(reply, prior.current, changes);
    if (immutable) return { immutable };
    if (!reply.ok) return this.judge(location, reply);
    const notes = reclaimed.map(({ field, manager }) => `takes ${field} back from "${manager}"`);
    return { echo: reply.body(), immutable: [], notes };
  }

  /** Fails the plan only for what no earlier step of the run could cure, as it could a missing namespace or role. */
  private judge(location: Location, reply: Reply): Trial {
    if (reply.ok) return { echo: reply.body() };
    if (conflictsIn(reply).length > 0) throw new SettleError(refusal(location, reply));
    if (!reply.status || reply.code === 401 || reply.code === 429) throw reply.failure();
    const group = groupOf(location.apiVersion);
    // A webhook or policy may be judging by other objects, which this run may be about to make.
    const isOwnFault = isInvalid(reply) && !/admission webhook|AdmissionPolicy/.test(reply.message);
    if (isOwnFault && isBuiltIn(group)) throw new SettleError(refusal(location, reply));
    const problem = refusal(location, reply);
    const notes = [`not yet validated: ${problem.detail}`];
    return isOwnFault ? { notes, lacks: { tag: kindTag(group, location.kind), problem } } : { notes };
  }

  private async unserved(apiVersion: string, kind: string): Promise<Trial> {
    const problem = await this.cluster.discovery.explainUnserved(apiVersion, kind);
    return {
      notes: [`not yet validated: the cluster does not serve ${kind} yet`],
      lacks: { tag: kindTag(groupOf(apiVersion), kind), problem },
    };
  }

  private identityAfter({ location, object }: Tracked, inputs: Attributes) {
    const isGenerated = (from: Attributes) => !valueAt(from, ["metadata", "name"]);
    const name = isGenerated(inputs) && isGenerated(object.inputs) ? location.name : undefined;
    if (location.namespace === undefined) return { name };
    // Switching the kubeconfig's own default, as people do all day, must not move objects.
    const staysPut = !namespaceOf(object.inputs) && !this.cluster.namespaceIsExplicit;
    return { name, namespace: namespaceOf(inputs) || (staysPut ? location.namespace : this.cluster.namespace) };
  }
}

export function nameFor(manifest: Attributes, token: string): string {
  const name = textAt(manifest, "metadata", "name");
  const prefix = textAt(manifest, "metadata", "generateName");
  if (name && !/^\.{1,2}$|[/%]/.test(name)) return name;
  if (!name && prefix) return generatedName(prefix, token);
  throw new SettleError({
    code: "invalid-object",
    summary: name ? `"${name}" cannot be the name of a Kubernetes object` : "A Kubernetes object needs a name",
    path: ["metadata", "name"],
    next: { text: "Set metadata.name, or metadata.generateName for a name with a random ending." },
  });
}

function namespaceOf(manifest: Attributes): Value | undefined {
  return valueAt(manifest, ["metadata", "namespace"]);
}

function changesIdentity({ path, before, after }: Change): boolean {
  if (equal(path, ["apiVersion"])) return groupOf(String(before)) !== groupOf(String(after));
  return IDENTITY.some((field) => overlaps(path, field));
}
