import { SettleError } from "../../../model/diagnostic.ts";
import { diff } from "../../../model/diff.ts";
import { InUseError } from "../../../model/errors.ts";
import type { Path } from "../../../model/path.ts";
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
import { type Attributes, equal } from "../../../model/value.ts";
import type { Cluster } from "../connection/cluster.ts";
import { secretPathsOf } from "../objects/manifest.ts";
import type { ObjectType } from "../objects/object-type.ts";
import { type HooksInputs, isKept, labelOf } from "./hook.ts";
import { findMarked, HookRun, type Reference, removeMarked } from "./hook-run.ts";

type Progress = {
  readonly finished: boolean;
  /** What its runs may have left in the cluster. It goes when the resource does. */
  readonly made: readonly Reference[];
};

const inputsOf = ({ inputs }: { inputs: Attributes }) => inputs as HooksInputs;
const progressOf = (object: LiveObject) => object.private as Progress;
const runsOnDelete = ({ event }: HooksInputs) => event.endsWith("-delete");

/**
 * The hooks of one event. Create and update only record what is to be run, durably; the hooks then run while the
 * engine waits for "ready".
 */
export class HooksType implements ResourceType {
  readonly #runs = new Map<string, HookRun>();
  readonly #departed = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly objects: ObjectType,
  ) {}

  async plan({ prior, inputs: wanted }: PlanRequest): Promise<TypePlan> {
    const next = inputsOf({ inputs: wanted });
    const isSettled =
      prior &&
      (runsOnDelete(next)
        ? equal(prior.inputs, wanted)
        : progressOf(prior).finished && prior.inputs.revision === next.revision);
    const inputs = isSettled ? prior.inputs : wanted;
    const common = { inputs, attributes: inputs, secretPaths: secretPathsIn(inputsOf({ inputs })) };
    if (isSettled) return { ...common, action: "same", changes: [] };

    const verb = runsOnDelete(next) ? "when the chart is deleted, runs" : "runs";
    const notes = next.hooks.map((hook) => `${verb} ${labelOf(hook)}`);
    const changes = diff(prior?.inputs ?? {}, inputs).map((change) =>
      // Under another name or in another namespace it is another release: the old one is deleted, with its hooks.
      prior && change.path[0] === "release" ? { ...change, forcesReplacement: true } : change,
    );
    const action = !prior ? "create" : prior.inputs.release === next.release ? "update" : "replace";
    return { ...common, action, changes, notes };
  }

  async create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    const object = this.#record(context.token, plan, []);
    await context.checkpoint(object);
    return object;
  }

  async update(prior: LiveObject, plan: TypePlan): Promise<LiveObject> {
    const remaining = await findMarked(this.cluster, progressOf(prior).made, prior.id);
    return this.#record(
      prior.id,
      plan,
      remaining.map(({ reference }) => reference),
    );
  }

  /**
   * Until its hooks have succeeded the delete is refused, rather than accepted and waited for. So after a failure the
   * record is whole, and an `up` can still mend the hook or call the delete off.
   */
  async delete(object: LiveObject, context: CallContext): Promise<void> {
    if (!runsOnDelete(inputsOf(object))) return;
    const { status, detail } = await this.#runOf(object).advance(context);
    if (status === "pending") throw new InUseError(detail);
    if (status === "failed") {
      const [summary, ...log] = `The chart is kept, because of ${inputsOf(object).event} ${detail}`.split("\n");
      throw new SettleError({
        code: "hook-failed",
        summary: summary ?? "",
        detail: log.join("\n") || undefined,
        next: {
          text: "Mend the hook and try again, or go on without it:",
          commands: [`settle state rm ${context.address}`],
        },
      });
    }
    this.#departed.add(object.id);
  }

  async observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const progress = progressOf(object);
    const onDelete = runsOnDelete(inputsOf(object));
    if (this.#departed.has(object.id)) return { status: "gone" };
    if (context.purpose === "gone" && !onDelete) {
      const verdict = await removeMarked(this.cluster, progress.made, object.id);
      return verdict.status === "ready" ? { status: "gone" } : verdict;
    }
    if (onDelete || progress.finished) return { status: "ready" };
    if (context.purpose === "refresh") return { status: "pending", detail: "its hooks have not all succeeded" };
    const { status, detail } = await this.#runOf(object).advance(context);
    return { status, detail, object: { ...object, private: { ...progress, finished: status === "ready" } } };
  }

  watch(object: LiveObject, changed: () => void, signal: AbortSignal): void {
    const run = this.#runOf(object);
    const listen = async ({ apiVersion, kind, namespace, name }: Reference) => {
      const served = await this.cluster.discovery.find(apiVersion, kind);
      if (!served) return;
      const onObject = (live?: { metadata: { name: string } }) => (!live || live.metadata.name === name) && changed();
      await this.cluster.watches.listen({ ...served, namespace }, onObject, signal);
      changed();
    };
    // The engine's own polls meet and report whatever is wrong.
    for (const hook of inputsOf(object).hooks) listen(run.referenceTo(hook)).catch(() => {});
  }

  /** For a release that is taken over: helm has run these already, or would have at its uninstall. */
  async import(id: string, inputs: Attributes): Promise<LiveObject> {
    if (!inputs.hooks) throw new SettleError({ code: "cannot-import", summary: "A chart's hooks cannot be imported" });
    const progress: Progress = { finished: true, made: [] };
    return { id, inputs, outputs: {}, secretPaths: secretPathsIn(inputsOf({ inputs })), private: progress };
  }

  #record(id: string, plan: TypePlan, earlier: readonly Reference[]): LiveObject {
    const object = { id, inputs: plan.inputs, outputs: {}, secretPaths: plan.secretPaths };
    this.#runs.delete(id);
    const fresh = inputsOf(plan)
      .hooks.filter((hook) => !isKept(hook) && hook.kind !== "CustomResourceDefinition")
      .map((hook) => this.#runOf(object).referenceTo(hook));
    const made = [...earlier.filter((old) => !fresh.some((reference) => equal(reference, old))), ...fresh];
    return { ...object, private: { finished: false, made } satisfies Progress };
  }

  #runOf(object: LiveObject): HookRun {
    const run = this.#runs.get(object.id) ?? new HookRun(this.cluster, this.objects, object.id, inputsOf(object));
    this.#runs.set(object.id, run);
    return run;
  }
}

function secretPathsIn({ hooks }: HooksInputs): Path[] {
  return hooks.flatMap((hook, index) => secretPathsOf(hook).map((path) => ["hooks", index, ...path]));
}
