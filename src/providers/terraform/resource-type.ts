import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { InUseError, OutcomeUnknownError, RetryableError, UnreachableError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import type { Path } from "../../model/path.ts";
import type {
  CallContext,
  CreateContext,
  LiveObject,
  Observation,
  ObserveContext,
  PlanRequest,
  ResourceType,
  TypePlan,
} from "../../model/provider.ts";
import { type Attributes, isKnown } from "../../model/value.ts";
import { driftBetween } from "./change/changes.ts";
import { locateInput, storedInputs, toConfig } from "./change/config.ts";
import { incompatible } from "./change/validity.ts";
import type { Instances } from "./instances.ts";
import type { Planner, Prepared } from "./planner.ts";
import { failureIn, textOf } from "./plugin/diagnostics.ts";
import type { Request } from "./plugin/messages.ts";
import type { BoundRule } from "./rules/bound.ts";
import { configurablePart } from "./schema/walk.ts";
import type { Instance } from "./stored.ts";
import { unreachableOr } from "./unreachable.ts";

const ON_ITS_WORD = { evidence: "provider's word" } as const;

/** What an apply left behind. It can hold both an object and a failure. */
interface Outcome {
  readonly instance?: Instance;
  readonly failure?: SettleError;
}

/** One resource type of a Terraform provider, under one rule. */
export class HostedType implements ResourceType {
  readonly vetoDelete: ResourceType["vetoDelete"];

  constructor(
    private readonly instances: Instances,
    private readonly planner: Planner,
    private readonly rule: BoundRule,
  ) {
    this.vetoDelete = rule.vetoDelete;
  }

  async plan(request: PlanRequest, context: CallContext): Promise<TypePlan> {
    const plan = await this.planner.plan(request, context);
    if (plan.action !== "same" && !request.replacing) {
      const change = { action: plan.action, before: request.prior?.outputs, after: plan.attributes as Attributes };
      await this.rule.check(change, context);
    }
    return plan;
  }

  async create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    await this.instances.host.ensureRunning();
    const { instance, failure } = await this.change(plan, context, this.rule.repeatable).catch((error: unknown) => {
      throw error === context.signal.reason ? error : new OutcomeUnknownError(messageOf(error));
    });
    const object = instance && this.instances.store(instance, plan.inputs);
    if (object && !failure) return object;
    // The provider may have skipped later steps of its setup. Only a rule can tell whether the object is sound.
    if (object) await context.checkpoint(object, { tainted: !this.rule.checksReady });
    throw failure;
  }

  async update(prior: LiveObject, plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    const { instance, failure } = await this.change(plan, context, false);
    if (instance && !failure) return this.instances.store(instance, plan.inputs);
    if (instance) await context.checkpoint(this.instances.store(instance, prior.inputs));
    throw failure;
  }

  async delete(object: LiveObject, context: CallContext): Promise<void> {
    const failure = await this.sendDelete(await this.instances.load(object, context), context);
    if (failure) throw this.rule.inUse(textOf(failure)) ? new InUseError(textOf(failure)) : failure;
  }

  locateInput(path: Path): Path {
    return locateInput(this.instances.schema.block.type, path);
  }

  async observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { rule, instances } = this;
    // Without a rule a read adds nothing here: the provider has just said that it is done, and reads a logical
    // resource as present even after its delete.
    if (context.purpose === "gone")
      return (await rule.gone(object.outputs, context)) ?? { status: "gone", ...ON_ITS_WORD };
    if (context.purpose === "ready" && !rule.checksReady) return { status: "ready", ...ON_ITS_WORD };

    const stored = await instances.load(object, context);
    const live = await this.read(stored, context);
    // Some providers take a 403 for "not found", so a rule has the last word.
    if (!live) return (await rule.gone(object.outputs, context)) ?? { status: "gone", ...ON_ITS_WORD };
    const seen = instances.store(live, object.inputs);
    const drift = driftBetween(instances.schema.block, stored.state, live.state, object.inputs);
    const presence = (await rule.ready(seen.outputs, context)) ?? { status: "ready", ...ON_ITS_WORD };
    return extend(presence, { object: seen, drift });
  }

  async import(id: string, inputs: Attributes, context: CallContext): Promise<LiveObject | undefined> {
    const { instances } = this;
    const { block } = instances.schema;
    const declared = Object.keys(inputs).length > 0 && toConfig(block, inputs, instances.type, { requireAll: false });
    const stub = await instances.importStub(id, context).catch((error: unknown) => {
      throw error instanceof SettleError ? unreachableOr(error) : error;
    });
    const live = stub && (await instances.read(stub, context));
    if (live instanceof SettleError) throw unreachableOr(live);
    if (!live) return undefined;
    return instances.store(
      live,
      storedInputs(block, declared || { ...configurablePart(block, live.state), ...this.noId() }),
    );
  }

  /** The legacy SDK calls `id` optional, though no config may set it. */
  private noId(): Attributes {
    return this.instances.schema.block.fields.get("id")?.computed ? { id: null } : {};
  }

  private async read(instance: Instance, context: CallContext): Promise<Instance | undefined> {
    const live = await this.instances.read(instance, context);
    if (!(live instanceof SettleError)) return live;
    const meaning = this.rule.readError(textOf(live));
    if (meaning === "gone") return undefined;
    throw meaning === "retry" ? new RetryableError(textOf(live)) : new UnreachableError(textOf(live));
  }

  /** Rejects only when there was no usable answer. */
  private async change(plan: TypePlan, context: CallContext, harmless: boolean): Promise<Outcome> {
    const { instances, planner } = this;
    const { prior, planned, request } = plan.private as Prepared;
    const reply = await instances.host.apply(request, { signal: context.signal, harmless });
    const instance = instances.received(reply.new_state, reply.private, reply.new_identity, prior);
    const failure = failureIn(reply, prior ? "update-failed" : "create-failed", context.warn);
    if (failure) return { instance, failure };
    if (!instance) return { failure: instances.host.fault("returned no object", "It reported no error either.") };
    if (!isKnown(instances.decode(reply.new_state))) {
      return { instance, failure: instances.host.fault("left values unknown", "They have been stored as null.") };
    }
    const broken = reply.legacy_type_system ? [] : incompatible(planned, instance.state, instances.schema.block.type);
    if (broken.length === 0) return { instance };
    return { instance, failure: planner.contradiction("did not do as it planned", "its plan", broken) };
  }

  private async sendDelete(
    { state, data, identity }: Instance,
    context: CallContext,
  ): Promise<SettleError | undefined> {
    const { instances } = this;
    const { host } = instances;
    const nothing = instances.encode(null);
    const shared = { type_name: instances.type, prior_state: instances.encode(state), config: nothing };
    const known = instances.encodeIdentity(identity);
    const request: Request<"apply"> = extend(shared, {
      planned_state: nothing,
      planned_private: data,
      planned_identity: known,
    });
    if (host.schemas.index.plansDestroy) {
      const question = extend(shared, { proposed_new_state: nothing, prior_private: data, prior_identity: known });
      const plan = await host.ask("plan", question);
      const refusal = failureIn(plan, "delete-failed", context.warn);
      if (refusal) return refusal;
      if (instances.decode(plan.planned_state) !== null)
        return host.fault("planned to keep an object", "It was asked to delete it.");
      request.planned_private = plan.planned_private;
    }
    const reply = await host.apply(request, { signal: context.signal, harmless: true });
    const failure = failureIn(reply, "delete-failed", context.warn);
    if (failure || instances.decode(reply.new_state) === null) return failure;
    return host.fault("kept an object that it was asked to delete", "It reported no error.");
  }
}
