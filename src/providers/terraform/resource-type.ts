import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { parseDuration } from "../../model/duration.ts";
import { InUseError, OutcomeUnknownError, RetryableError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import { child, type Path } from "../../model/path.ts";
import type {
  Assurances,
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
import { inferredInputs, locateInput, storedInputs, toConfig } from "./change/config.ts";
import { incompatible } from "./change/validity.ts";
import type { Instances } from "./instances.ts";
import type { Naming } from "./naming/naming.ts";
import type { Nature } from "./nature.ts";
import { Observer } from "./observer.ts";
import type { Planner, Prepared } from "./planner.ts";
import { failureIn, textOf } from "./plugin/diagnostics.ts";
import type { Request } from "./plugin/messages.ts";
import { Finder } from "./recovery/finder.ts";
import type { Prober } from "./recovery/probe.ts";
import type { TagSearcher } from "./recovery/tag-search.ts";
import type { BoundRule } from "./rules/bound.ts";
import { CONTAINERS, liesIn } from "./rules/containers.ts";
import type { Instance } from "./stored.ts";
import { isCutOff, isDenial, unreachableOr } from "./unreachable.ts";

/** What an apply left behind. It can hold both an object and a failure. */
interface Outcome {
  readonly instance?: Instance;
  readonly failure?: SettleError;
}

/** What the resources of one type share on one provider, whatever their rules. */
export interface TypeParts {
  readonly instances: Instances;
  readonly planner: Planner;
  readonly nature: Nature;
  readonly prober: Prober;
  readonly search?: TagSearcher;
  readonly adoptsByName: boolean;
  readonly naming?: Naming;
  /** True only if nothing has the name in these inputs or outputs. False says nothing. */
  isAbsent(values: Attributes, context: CallContext): Promise<boolean>;
  /** A name by which to tell a rename. For most types that is `nameOf`. */
  readonly keyOf?: (values: Attributes) => string | undefined;
  /** The import id that follows from inputs or planned attributes. */
  readonly nameOf?: (values: Attributes) => string | undefined;
}

/** One resource type of a Terraform provider, under one rule. */
export class HostedType implements ResourceType {
  readonly holdsData: boolean;
  readonly vetoDelete: ResourceType["vetoDelete"];
  readonly contains: ResourceType["contains"];
  readonly deriveKey: ResourceType["deriveKey"];
  readonly look: ResourceType["look"];
  readonly find: ResourceType["find"];
  private readonly instances: Instances;
  private readonly planner: Planner;
  private readonly finder: Finder;
  private readonly observer: Observer;

  constructor(
    parts: TypeParts,
    private readonly rule: BoundRule,
  ) {
    this.instances = parts.instances;
    this.planner = parts.planner;
    this.finder = new Finder(parts, rule);
    this.observer = new Observer(parts, rule);
    this.holdsData = rule.holdsData;
    this.vetoDelete = rule.vetoDelete;
    const { type } = parts.instances;
    if (Object.hasOwn(CONTAINERS, type) && !rule.standsAlone) {
      this.contains = ({ outputs }, other) => liesIn(type, outputs, other.type, other.object.outputs);
    }
    if (rule.repeatable) return;
    if (!rule.standsAlone) this.deriveKey = parts.keyOf;
    this.look = (plan, context) => this.finder.look(plan, context);
    this.find = (inputs, context) => this.finder.find(inputs, context);
  }

  async plan(request: PlanRequest, context: CallContext): Promise<TypePlan> {
    const plan = await this.planner.plan(request, context);
    const { prior, replacing } = request;
    const after = plan.attributes as Attributes;
    if (!replacing && plan.action !== "same") {
      await this.rule.check({ action: plan.action, before: prior?.outputs, after }, context);
    } else if (replacing && replacing.action !== "replace" && !this.rule.hasLastWord("refuse")) {
      // `--replace` overrules somebody's own rule, but a table refuses only what cannot work.
      const before = (replacing.private as Prepared).prior?.state;
      await this.rule.check({ action: "replace", before, after }, context);
    }
    return plan;
  }

  async create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    const { instances, rule } = this;
    await instances.host.ensureRunning();
    const prepared = plan.private as Prepared;
    const request = this.finder.marked(prepared, context);
    const { instance, failure } = await this.change({ ...prepared, request }, context, rule.repeatable).catch(
      (error: unknown) => {
        throw error === context.signal.reason ? error : new OutcomeUnknownError(messageOf(error));
      },
    );
    const object = instance && instances.store(instance, plan.inputs);
    if (object && !failure) return this.observer.expect(object, plan, context);
    // The provider may have skipped later steps of its setup. Only a rule can tell whether the object is sound.
    if (object) await context.checkpoint(object, { tainted: !rule.hasLastWord("ready") });
    throw object || !failure ? failure : await this.meaningOf(failure, plan, context);
  }

  async update(prior: LiveObject, plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    const { instance, failure } = await this.change(plan.private as Prepared, context, false);
    if (instance && !failure) return this.observer.expect(this.instances.store(instance, plan.inputs), plan, context);
    if (instance) await context.checkpoint(this.instances.store(instance, prior.inputs));
    throw failure;
  }

  async delete(object: LiveObject, context: CallContext): Promise<void> {
    const failure = await this.sendDelete(await this.instances.load(object, context), context);
    if (failure) throw this.rule.inUse(textOf(failure)) ? new InUseError(textOf(failure)) : failure;
  }

  patience(operation: "create" | "update" | "delete", { timeouts }: Attributes): number | undefined {
    const given = child(timeouts, operation) ?? child(timeouts, "default");
    return typeof given === "string" ? parseDuration(given) : undefined;
  }

  async convert(from: string, object: LiveObject, context: CallContext): Promise<LiveObject> {
    const instance = await this.instances.convert(from, object, context);
    return this.instances.store(instance, inferredInputs(this.instances.schema.block, instance.state));
  }

  locateInput(path: Path): Path {
    return locateInput(this.instances.schema.block.type, path);
  }

  observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    return this.observer.observe(object, context);
  }

  assurances(inputs: Attributes): Partial<Assurances> {
    return { ...this.observer.assurances(inputs), ...(!this.rule.repeatable && this.finder.assurances(inputs)) };
  }

  async import(id: string, inputs: Attributes, context: CallContext): Promise<LiveObject | undefined> {
    const { instances } = this;
    const { block } = instances.schema;
    const declared = Object.keys(inputs).length > 0 && toConfig(block, inputs, instances.type, { requireAll: false });
    const live = await instances.fetch(id, context).catch((error: unknown) => {
      throw error instanceof SettleError ? unreachableOr(error) : error;
    });
    if (!live) return undefined;
    return instances.store(live, declared ? storedInputs(block, declared) : inferredInputs(block, live.state));
  }

  /** For a create that failed and returned no object. */
  private async meaningOf(failure: SettleError, plan: TypePlan, context: CreateContext): Promise<Error> {
    const text = textOf(failure);
    if (isCutOff(failure)) return new OutcomeUnknownError(text);
    if (!this.rule.retryCreate(text) || !context.followsChange?.()) return failure;
    const mayHaveMade = !isDenial(failure) && (await this.finder.mayHaveMade(plan.inputs, context));
    return mayHaveMade ? failure : new RetryableError(text);
  }

  /** Rejects only when there was no usable answer. */
  private async change(
    { prior, planned, request }: Prepared,
    context: CallContext,
    harmless: boolean,
  ): Promise<Outcome> {
    const { instances, planner } = this;
    const reply = await instances.host.apply(request, { signal: context.signal, harmless });
    const instance = instances.received(reply.new_state, reply.private, reply.new_identity, {
      ...prior,
      state: planned,
    });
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
