import { createHash } from "node:crypto";
import { SettleError } from "../../../model/diagnostic.ts";
import { OutcomeUnknownError, RetryableError } from "../../../model/errors.ts";
import type { CallContext, LiveObject, TypePlan } from "../../../model/provider.ts";
import type { Attributes } from "../../../model/value.ts";
import { encode } from "../../../model/value-codec.ts";
import { type ApiObject, asAttributes, describe, type Location } from "../connection/api.ts";
import type { Cluster } from "../connection/cluster.ts";
import { applyExisting } from "../objects/apply.ts";
import { TOKEN_PATH, toManifest, withPatch } from "../objects/manifest.ts";
import { kindOf, textAt } from "../objects/naming.ts";
import type { ObjectType } from "../objects/object-type.ts";
import { nameFor } from "../objects/plan.ts";
import { removeLive } from "../objects/remove.ts";
import { Tracked, track } from "../objects/tracked.ts";
import { readiness } from "../readiness/rules.ts";
import { failed, pending, READY, type Verdict } from "../readiness/verdict.ts";
import { annotationOf, type HooksInputs, hasPolicy, labelOf } from "./hook.ts";

/** Enough to find an object again. */
export type Reference = Omit<Location, "plural">;

const TASKS = ["batch/Job", "Pod"];
/** Helm takes any other kind for done once it is accepted. */
const AWAITED = [...TASKS, "apiextensions.k8s.io/CustomResourceDefinition"];

/**
 * One event's hooks, one after another. Each call of `advance` does what can be done now and returns, so the waiting
 * stays the engine's. Every object is marked with the run's token, so a later process takes up where this one stopped.
 */
export class HookRun {
  readonly token: string;
  readonly #hooks: readonly Attributes[];
  readonly #began = Date.now();
  #done = 0;
  #current: LiveObject | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly objects: ObjectType,
    id: string,
    inputs: HooksInputs,
  ) {
    this.#hooks = inputs.hooks;
    this.token = `${id}/${createHash("sha256").update(id).update(encode(inputs)).digest("hex").slice(0, 16)}`;
  }

  referenceTo(hook: Attributes): Reference {
    const namespace = textAt(hook, "metadata", "namespace");
    const name = nameFor(hook, this.token);
    return { apiVersion: String(hook.apiVersion), kind: String(hook.kind), name, ...(namespace && { namespace }) };
  }

  async advance(context: CallContext): Promise<Verdict> {
    for (let hook = this.#hooks[this.#done]; hook; hook = this.#hooks[++this.#done]) {
      const { status, detail } = await this.#attend(hook, context).catch((error) => {
        if (error instanceof RetryableError || error instanceof OutcomeUnknownError) return pending(error.message);
        if (error instanceof SettleError) return failed(error.message);
        throw error;
      });
      if (status !== "ready") {
        return { status, detail: `hook ${this.#done + 1}/${this.#hooks.length}, ${labelOf(hook)}: ${detail}` };
      }
      this.#current = undefined;
    }
    // Only now, since a Job's ServiceAccount is commonly an earlier hook with this same policy.
    return this.#remove(this.#hooks.filter((hook) => hasPolicy(hook, "hook-succeeded")).reverse());
  }

  async #attend(hook: Attributes, context: CallContext): Promise<Verdict> {
    this.#current ??= await this.#start(hook, context);
    if (!AWAITED.includes(kindOf(hook))) return READY;
    const seen = await this.objects.observe(this.#current, {
      ...context,
      purpose: "ready",
      elapsed: Date.now() - this.#began,
    });
    if (seen.status === "gone") return failed("it was deleted before it had finished");
    if (seen.status === "failed" && hasPolicy(hook, "hook-failed")) await this.#remove([hook]);
    return seen;
  }

  async #start(hook: Attributes, context: CallContext): Promise<LiveObject> {
    const { cluster, token } = this;
    const reference = this.referenceTo(hook);
    const location = { ...reference, ...(await cluster.discovery.expect(reference.apiVersion, reference.kind)) };
    const existing = await cluster.reader.get(location, context.signal);
    const tracked = existing && (await this.#reuse(hook, location, existing));
    if (tracked) return tracked;
    const plan: TypePlan = { action: "create", changes: [], attributes: {}, inputs: hook, private: { ignored: [] } };
    return this.objects.create(plan, { ...context, token, checkpoint: async () => {} });
  }

  /** Undefined once the object that has the name is on its way out. */
  async #reuse(hook: Attributes, location: Location, existing: ApiObject): Promise<LiveObject | undefined> {
    const { cluster, token } = this;
    const live = asAttributes(existing);
    const tracked = track(hook, existing, { plural: location.plural, cluster: cluster.fingerprint });
    if (existing.metadata.deletionTimestamp) return undefined;
    if (tokenOn(existing) === token && readiness(existing).status !== "failed") return tracked;
    if (annotationOf(live, "hook") === undefined) {
      throw new SettleError({
        code: "already-exists",
        summary: "it already exists, and is not a hook. It was left as it is.",
      });
    }
    if (hasPolicy(hook, "before-hook-creation") || TASKS.includes(kindOf(hook))) {
      await removeLive(cluster, location, existing);
      return undefined;
    }
    const manifest = withPatch(toManifest(hook, location), TOKEN_PATH, token);
    const { reply } = await applyExisting(cluster, new Tracked(tracked), {
      location,
      manifest,
      ignored: [],
      force: true,
    });
    if (!reply.ok) throw reply.failure();
    return tracked;
  }

  #remove(hooks: readonly Attributes[]): Promise<Verdict> {
    return removeMarked(
      this.cluster,
      hooks.map((hook) => this.referenceTo(hook)),
      this.token,
    );
  }
}

function tokenOn(live: ApiObject): string | undefined {
  return textAt(asAttributes(live), ...TOKEN_PATH);
}

/** Those of these objects that exist, with a token that starts with `mark`. */
export async function findMarked(cluster: Cluster, references: readonly Reference[], mark: string) {
  const found = await Promise.all(
    references.map(async (reference) => {
      const served = await cluster.discovery.find(reference.apiVersion, reference.kind);
      const location = served && { ...reference, ...served };
      const live = location && (await cluster.reader.get(location));
      return location && live && tokenOn(live)?.startsWith(mark) ? [{ reference, location, live }] : [];
    }),
  );
  return found.flat();
}

/** Ready once they are all gone. */
export async function removeMarked(cluster: Cluster, references: readonly Reference[], mark: string): Promise<Verdict> {
  const remaining: string[] = [];
  for (const { location, live } of await findMarked(cluster, references, mark)) {
    const { deletionTimestamp, finalizers = [] } = live.metadata;
    const isGone = !deletionTimestamp && (await removeLive(cluster, location, live));
    if (!isGone)
      remaining.push(describe(location) + (finalizers.length > 0 ? ` (held by ${finalizers.join(", ")})` : ""));
  }
  return remaining.length > 0 ? pending(`deleting ${remaining.join(", ")}`) : READY;
}
