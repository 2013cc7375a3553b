import type { ResourceBlock } from "../../hcl/config/module.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { child, type Path, valueAt, withValueAt } from "../../model/path.ts";
import type { CallContext, LiveObject } from "../../model/provider.ts";
import { type Attributes, equal, isKnown, type Value } from "../../model/value.ts";
import { storedInputs, toConfig } from "../../providers/terraform/change/config.ts";
import { Host } from "../../providers/terraform/host.ts";
import { locateProvider } from "../../providers/terraform/install/locate.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import type { ProviderSource } from "../../providers/terraform/install/source.ts";
import { Instances } from "../../providers/terraform/instances.ts";
import { namesSetBy } from "../../providers/terraform/module/arguments.ts";
import { Planner } from "../../providers/terraform/planner.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { Arguments, type Slot } from "./arguments.ts";
import { isAws, offlineAws } from "./aws.ts";
import { type Choice, chooseArguments, type Judge } from "./choose.ts";

const EXAMINED_AT_ONCE = 16;

export interface Subject {
  readonly type: string;
  readonly object: LiveObject;
  /** Its `resource` block. */
  readonly source?: ResourceBlock;
  /** The inputs that another tool recorded for it, and the names of those which that tool filled in itself. */
  readonly given?: { readonly inputs: Attributes; readonly defaults: readonly string[] };
  readonly ignoreChanges?: readonly Path[];
  /** The types of the objects that depend on it. */
  readonly dependents?: ReadonlySet<string>;
}

export interface Examined extends Choice {
  readonly block: Block;
  /** At the current schema version, with the chosen inputs. */
  readonly object: LiveObject;
  /** Arguments that it needs, and whose values no state holds. */
  readonly writeOnly: readonly string[];
  /** Whether the provider planned with these inputs, beyond validating them. */
  readonly planned: boolean;
}

/** Works out what inputs would describe an existing object. It reads no object and changes none. */
export class Examiner {
  private readonly types = new Map<string, Instances>();

  private constructor(
    private readonly host: Host,
    private readonly settings: Attributes,
    private readonly configured: boolean,
    private readonly context: CallContext,
  ) {}

  /** `complete` is false when some settings are unknown. The provider is then not configured: it could point anywhere. */
  static async start(
    source: ProviderSource,
    settings: Attributes,
    complete: boolean,
    context: InstallContext,
  ): Promise<Examiner> {
    const { config, project } = isAws(source)
      ? offlineAws(settings, context)
      : { config: complete && settings, project: context };
    const host = await Host.start(await locateProvider(source, context), project);
    const configure = async (given: Attributes): Promise<boolean> =>
      !(await host.configure(toConfig(host.schemas.provider, given, source.address, { requireAll: false }), {
        warn() {},
      }));
    const configured = config && (await configure(config).catch(() => false));
    const signal = context.signal ?? new AbortController().signal;
    return new Examiner(host, settings, configured, { address: source.address, signal, log() {}, warn() {} });
  }

  get resourceTypes(): string[] {
    return Object.keys(this.host.schemas.index.resources);
  }

  close(): Promise<void> {
    return this.host.close();
  }

  /** Runs `work` on several items at a time, reports progress, and then closes the provider. */
  async forEach<T>(
    items: readonly T[],
    onProgress: InstallContext["onProgress"],
    work: (item: T) => Promise<void>,
  ): Promise<void> {
    const queue = items.values();
    let done = 0;
    const worker = async (): Promise<void> => {
      for (const item of queue) {
        await work(item);
        onProgress?.({ source: this.context.address, phase: "importing", done: ++done, total: items.length });
      }
    };
    await Promise.all(Array.from({ length: EXAMINED_AT_ONCE }, worker)).finally(() => this.close());
  }

  private async upgrade({ type, object }: Subject): Promise<{ block: Block; object: LiveObject }> {
    const instances = this.instancesOf(type);
    return { block: instances.schema.block, object: instances.store(await instances.load(object, this.context), {}) };
  }

  /** An attribute that is newer than the state has no value there, and would be planned to get its default. */
  private async withNewDefaults(type: string, object: LiveObject, inputs: Attributes): Promise<LiveObject> {
    const plan = await new Planner(this.instancesOf(type), () => {}).planQuietly(object, inputs, this.context);
    const added = (plan?.changes ?? []).filter(
      ({ path, before, after }) =>
        before === undefined &&
        after !== undefined &&
        typeof after !== "object" &&
        valueAt(inputs, path) === undefined &&
        typeof path.at(-1) === "string" &&
        !/^(?:tags|labels)/.test(String(path[0])),
    );
    return {
      ...object,
      outputs: added.reduce(
        (all, { path, after }) => withValueAt(all, path, after),
        object.outputs as Value,
      ) as Attributes,
    };
  }

  async examine(subject: Subject): Promise<Examined> {
    const { type, source, given, dependents = new Set(), ignoreChanges = [] } = subject;
    const { block, object: upgraded } = await this.upgrade(subject);
    const object = given && this.configured ? await this.withNewDefaults(type, upgraded, given.inputs) : upgraded;
    const writeOnly = [...block.fields.values()]
      .filter((field) => field.writeOnly)
      .map(({ name }) => name)
      .filter((name) => given?.inputs[name] === undefined)
      .filter((name) => (source && namesSetBy(source).has(name)) ?? Boolean(object.outputs[`${name}_version`]));
    const standIns = Object.fromEntries(writeOnly.map((name) => [name, "a stand-in"]));

    const judge = (plans: boolean): Judge => this.judgeOf(type, object, standIns, plans, ignoreChanges);
    const own = given && (await withoutPlainDefaults(given, judge(this.configured)));
    const all = new Arguments(block, object.outputs, own ? new Set(Object.keys(own)) : source?.body);
    const isNoise = ({ key, field }: Slot): boolean =>
      (field.computed && (key === "arn" || key === "etag")) ||
      (field.computed && typeof this.settings[key] === "string" && this.settings[key] === object.outputs[key]) ||
      ((field.computed || field.isBlock) && [...dependents].some((dependent) => manages(dependent, type, key)));
    const choose = async (plans: boolean): Promise<Choice> => {
      const asGiven = own && { inputs: own, ...(await judge(plans).judge(own)) };
      if (asGiven && faultsOf(asGiven) === 0) return asGiven;
      const found = await chooseArguments(all, judge(plans), isNoise);
      return asGiven && faultsOf(asGiven) <= faultsOf(found) ? asGiven : found;
    };

    let choice = await choose(this.configured);
    // Some types call their API even to plan.
    const planned = this.configured && choice.complaints.length === 0;
    if (this.configured && !planned) choice = await choose(false);
    const inputs =
      choice.complaints.length > 0 ? choice.inputs : storedInputs(block, toConfig(block, choice.inputs, type));
    return { ...choice, block, object: { ...object, inputs }, writeOnly, planned };
  }

  private judgeOf(
    type: string,
    prior: LiveObject,
    standIns: Attributes,
    plans: boolean,
    ignoreChanges: readonly Path[],
  ): Judge {
    const { context, host, configured } = this;
    const instances = this.instancesOf(type);
    const planner = new Planner(instances, () => {});
    const plan = (inputs: Attributes, prior?: LiveObject) =>
      planner.plan({ prior, inputs: { ...inputs, ...standIns }, ignoreChanges }, context);
    const validate = (inputs: Attributes): Promise<void> => {
      const config = instances.encode(toConfig(instances.schema.block, { ...inputs, ...standIns }, type));
      return host.validate("validateResource", type, config, context.warn);
    };
    return {
      plans,
      planNew: async (inputs) =>
        !configured
          ? undefined
          : plan(inputs).then(
              ({ attributes }) => attributes,
              () => undefined,
            ),
      async judge(inputs) {
        try {
          const changes = plans ? (await plan(inputs, prior)).changes : await validate(inputs).then(() => []);
          return { complaints: [], changes: changes.map(({ path, after }) => ({ path, known: isKnown(after) })) };
        } catch (error) {
          context.signal.throwIfAborted();
          const problems =
            error instanceof SettleError
              ? error.diagnostics
              : [{ path: undefined, summary: String(error), detail: "" }];
          return {
            complaints: problems.map(({ path, summary, detail = "" }) => ({ path, text: `${summary} ${detail}` })),
            changes: [],
          };
        }
      },
    };
  }

  private instancesOf(type: string): Instances {
    const schema = this.host.schemas.resource(type);
    if (!schema) {
      const { address, version } = this.host.binary;
      throw new SettleError({
        code: "unknown-type",
        summary: `The provider ${address} ${version} has no resource ${type}`,
        next: {
          text: "Add the version that wrote the state, and import again:",
          commands: [`settle add ${address}@VERSION`],
        },
      });
    }
    const instances = this.types.get(type) ?? new Instances(this.host, type, schema);
    this.types.set(type, instances);
    return instances;
  }
}

function faultsOf({ complaints, changes }: Choice): number {
  return complaints.length > 0 ? Number.MAX_SAFE_INTEGER : changes.length;
}

/** Drops the inputs that the other tool defaulted and the provider would default alike. Generated names are kept. */
async function withoutPlainDefaults(
  { inputs, defaults }: NonNullable<Subject["given"]>,
  judge: Judge,
): Promise<Attributes> {
  const without = (names: readonly string[]): Attributes =>
    Object.fromEntries(Object.entries(inputs).filter(([name]) => !names.includes(name)));
  const filled = defaults.filter((name) => !/(?:^|_)name$|^(?:bucket|key|identifier)$/.test(name));
  const planned = filled.length > 0 ? await judge.planNew(without(filled)) : undefined;
  return without(filled.filter((name) => equal(child(planned, name), inputs[name])));
}

/**
 * Whether objects of one type look after an argument of another, as `aws_sqs_queue_policy` does a queue's `policy`
 * and `aws_route` a table's `route`. Writing the argument too would have the two undo each other.
 */
function manages(dependent: string, type: string, argument: string): boolean {
  const own = type.split("_");
  const rest = dependent.split("_").filter((word) => !own.includes(word));
  if (dependent === `${own[0]}_${argument}` || dependent === `${type}_${argument}`) return true;
  return rest.includes("rule") && /^(?:in|e)gress$|^(?:security_)?rule$/.test(argument);
}
