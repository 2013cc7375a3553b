import { unbox } from "../../cty/dynamic.ts";
import type { Address } from "../../model/address.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { child, overlaps, type Path, parsePath } from "../../model/path.ts";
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
import { type Attributes, equal, isKnown, UNKNOWN } from "../../model/value.ts";
import { changesBetween } from "../../providers/terraform/change/changes.ts";
import { locateInput, storedInputs, toConfig } from "../../providers/terraform/change/config.ts";
import { checkIgnoredPaths, withChangesIgnored } from "../../providers/terraform/change/ignore.ts";
import { proposedState } from "../../providers/terraform/change/proposed.ts";
import type { Instances } from "../../providers/terraform/instances.ts";
import { Planner } from "../../providers/terraform/planner.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { sensitivePaths, withoutWriteOnly } from "../../providers/terraform/schema/walk.ts";
import { fromTerraformInstance } from "../../providers/terraform/stored.ts";
import type { Computed, Mock } from "../mock-cloud.ts";
import { invent, withUnknowns } from "./invent.ts";
import type { SchemaMocks } from "./schema-mocks.ts";

/** A Terraform type that its provider validates and plans, and whose objects a plain mock keeps. */
export class SchemaType implements ResourceType {
  readonly #block: Block;
  readonly #planner: Planner;
  readonly #plain: ResourceType;
  readonly #computed = new Map<Address, Attributes>();
  /** A provider that is not configured may crash, and would then be started again for every resource. */
  #crashes = false;

  constructor(
    private readonly mocks: SchemaMocks,
    private readonly instances: Instances,
    private readonly mock: Mock,
    plain: (computed: Computed) => ResourceType,
  ) {
    this.#block = instances.schema.block;
    this.#planner = new Planner(instances, () => {}, { validates: false });
    this.#plain = plain((address) => this.#computed.get(address) ?? {});
  }

  async plan(request: PlanRequest, context: CallContext): Promise<TypePlan> {
    const { instances, mocks, mock } = this;
    const { prior } = request;
    const config = toConfig(this.#block, request.inputs, instances.type, { about: request.about });
    checkIgnoredPaths(this.#block, request.ignoreChanges, instances.type);
    const unspoilt = mocks.withoutInventions(config);
    await mocks.host.validate("validateResource", instances.type, instances.encode(unspoilt), context.warn);

    const isItsOwnFault = (error: unknown): boolean =>
      mocks.configured &&
      !prior &&
      equal(unspoilt, config) &&
      error instanceof SettleError &&
      error.diagnostics[0]?.code === "plan-failed";
    const plan = await this.#ask(request, context).catch((error: unknown) => {
      if (isItsOwnFault(error)) throw error;
      this.#crashes ||= !mocks.configured;
      const guess = this.#bySchemaAlone(request, config);
      if (guess.action === "update" && !mock.replaceOn && !equal(prior?.inputs, guess.inputs))
        context.warn(unplanned(instances.type));
      return guess;
    });
    const secretPaths = [...(plan.secretPaths ?? []), ...pathsIn(mock.secrets)];
    // The provider may plan a change to an invented attribute, which a real object would not get.
    const isUntouched =
      prior &&
      equal(prior.inputs, plan.inputs) &&
      !plan.changes.some(({ path, after }) => path[0] === "tags_all" && isKnown(after));
    if (isUntouched) return { ...plan, action: "same", changes: [], attributes: stateOf(prior), secretPaths };
    const forcing = prior ? pathsIn(mock.replaceOn) : [];
    const changes = plan.changes.map((change) =>
      forcing.some((path) => overlaps(path, change.path)) ? { ...change, forcesReplacement: true } : change,
    );
    return {
      ...plan,
      changes,
      secretPaths,
      action: changes.some(({ forcesReplacement }) => forcesReplacement) ? "replace" : plan.action,
    };
  }

  async create(plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    return this.#kept(await this.#plain.create(await this.#prepare(plan, undefined, context), context));
  }

  async update(prior: LiveObject, plan: TypePlan, context: CreateContext): Promise<LiveObject> {
    return this.#kept(await this.#plain.update(prior, await this.#prepare(plan, prior, context), context));
  }

  delete(object: LiveObject, context: CallContext): Promise<void> {
    return this.#plain.delete(object, context);
  }

  async observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const observed = await this.#plain.observe(object, context);
    return observed.status === "gone" || !observed.object
      ? observed
      : { ...observed, object: this.#kept(observed.object) };
  }

  async import(id: string, inputs: Attributes, context: CallContext): Promise<LiveObject | undefined> {
    const plan = await this.plan({ inputs, ignoreChanges: [] }, context);
    await this.#prepare(plan, undefined, context);
    const object = await this.#plain.import(id, plan.inputs, context);
    return object && this.#kept(object);
  }

  locateInput(path: Path): Path {
    return locateInput(this.#block.type, path);
  }

  async #ask(request: PlanRequest, context: CallContext): Promise<TypePlan> {
    if (this.#crashes) throw new Error("it cannot plan offline");
    const { prior } = request;
    if (!prior) return this.#planner.plan({ ...request, replacing: undefined }, context);
    // A provider may normalise an invented argument and plan that as a change, so those are blanked for the plan.
    const madeUp = Object.entries(prior.outputs).filter(
      ([name, value]) =>
        this.#block.fields.get(name)?.optional &&
        prior.inputs[name] === undefined &&
        this.mocks.invented.has(value as string),
    );
    const attributes = { ...stateOf(prior), ...Object.fromEntries(madeUp.map(([name]) => [name, ""])) };
    const stored = fromTerraformInstance({ attributes, schema_version: this.instances.schema.version }, prior.inputs);
    const plan = await this.#planner.plan({ ...request, prior: stored }, context);
    const kept = madeUp.filter(([name]) => child(plan.attributes, name) === "");
    return { ...plan, attributes: { ...(plan.attributes as Attributes), ...Object.fromEntries(kept) } };
  }

  #bySchemaAlone({ prior, ignoreChanges }: PlanRequest, declared: Attributes): TypePlan {
    const block = this.#block;
    const before = prior ? stateOf(prior) : null;
    const config = before ? withChangesIgnored(block, before, declared, ignoreChanges) : declared;
    const planned = withoutWriteOnly(
      block,
      before ? proposedState(block, before, config) : withUnknowns(block, config),
    );
    const changes = changesBetween(block, before, planned, []);
    return {
      action: !prior ? "create" : changes.length > 0 ? "update" : "same",
      changes,
      attributes: { id: prior?.id ?? UNKNOWN, ...(unbox(planned, block.type) as Attributes) },
      inputs: storedInputs(block, config),
      secretPaths: sensitivePaths(block, planned),
    };
  }

  /** Invents the computed attributes, and returns the plain mock's plan. The plain mock chooses the id. */
  #prepare({ attributes, inputs }: TypePlan, prior: LiveObject | undefined, context: CallContext): Promise<TypePlan> {
    const { id: _, ...planned } = attributes as Attributes;
    const owner = this.mocks.ownerOf(this.instances.type, context);
    this.#computed.set(context.address, invent(this.#block, planned, prior?.outputs, owner));
    return this.#plain.plan({ prior, inputs, ignoreChanges: [] }, context);
  }

  #kept(object: LiveObject): LiveObject {
    this.mocks.invented.add(object.id);
    return { ...object, secretPaths: [...(object.secretPaths ?? []), ...sensitivePaths(this.#block, object.outputs)] };
  }
}

function stateOf({ outputs, id }: LiveObject): Attributes {
  return { ...outputs, id };
}

function pathsIn(texts: readonly string[] = []): Path[] {
  return texts.map((text) => parsePath(text) ?? [text]);
}

function unplanned(type: string): Problem {
  return {
    code: "not-planned-offline",
    summary: `The provider cannot plan ${type} offline, so this change is taken for an update`,
    next: { text: `Say what replaces one: mocks: { ${type}: { replaceOn: […] } }` },
  };
}
