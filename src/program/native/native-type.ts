import { messageOf } from "../../model/diagnostic.ts";
import { diff } from "../../model/diff.ts";
import { InUseError, OutcomeUnknownError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import {
  attributesOf,
  type CallContext,
  type CreateContext,
  type LiveObject,
  type Marked,
  type Observation,
  type ObserveContext,
  type PlanRequest,
  type ResourceType,
  type TypePlan,
} from "../../model/provider.ts";
import { type Attributes, attribute, equal } from "../../model/value.ts";
import { misuse } from "../runtime/frame.ts";
import { copyOf, toValue } from "../sdk/expression.ts";
import { OptionReader } from "../sdk/options.ts";
import { type CheckedLookup, type CheckedType, checkFunctions } from "./checked-type.ts";
import type { ClientContext, CreationContext, Existing, OperationContext, Rule } from "./definition.ts";
import { planChange } from "./native-plan.ts";
import { Reply } from "./replies.ts";

const RULE_PARTS = ["ready", "gone", "inUse"];

/** What a connection gives to every operation. */
export interface Connection {
  readonly projectDir: string;
  readonly client: unknown;
}

type Context = OperationContext & ClientContext<unknown>;

function contextFor({ projectDir, client }: Connection, call: CallContext): Context {
  const { address } = call;
  return {
    address,
    projectDir,
    client,
    // A getter, so that the engine need not make a signal that nobody reads.
    get signal() {
      return call.signal;
    },
    log: (message) => call.log(String(message)),
    warn: (problem) => call.warn(problem),
  };
}

function shown({ id, inputs, outputs }: LiveObject): Existing<Attributes, Attributes> {
  return { id, inputs: copyOf(inputs), outputs: copyOf(outputs) };
}

export async function readLookup(
  lookup: CheckedLookup,
  connection: Connection,
  args: Attributes,
  call: CallContext,
): Promise<Marked> {
  const result = await lookup.definition.read(copyOf(args), contextFor(connection, call));
  return {
    value: toValue(result, `the result of ${lookup.type}`, lookup.site) ?? null,
    secretPaths: lookup.secretPaths,
  };
}

/** A definition, as the engine sees a resource type. */
export class NativeType implements ResourceType {
  readonly find?: ResourceType["find"];
  readonly watch?: ResourceType["watch"];
  readonly #rule: Rule;
  /** The outputs that a create in progress has saved. They stand if its reply leaves them out. */
  readonly #checkpointed = new WeakMap<CreateContext, Attributes>();

  constructor(
    private readonly type: CheckedType,
    private readonly connection: Connection,
    rule?: unknown,
  ) {
    checkFunctions(new OptionReader(rule, RULE_PARTS, `The rule for ${type.type}`, () => undefined), RULE_PARTS);
    this.#rule = (rule ?? {}) as Rule;
    const { definition } = type;
    if (definition.find) {
      this.find = async (inputs, call) => {
        const found = await definition.find?.(copyOf(inputs), this.#creationContext(inputs, call));
        return found === undefined || found === null ? undefined : this.#made(this.#reply(found, "find"), inputs, call);
      };
    }
    if (definition.watch) {
      const { client } = connection;
      this.watch = (object, changed, signal) => definition.watch?.(shown(object), changed, { client, signal });
    }
  }

  async plan(request: PlanRequest, call: CallContext): Promise<TypePlan> {
    const { definition, checkShape } = this.type;
    checkShape?.(request.inputs);
    const { prior, inputs, replacing } = request;
    if (definition.check) await definition.check(inputs, contextFor(this.connection, call));
    const plan = planChange(this.type, request);
    if (prior && plan.action === "update") definition.checkUpdate?.(shown(prior), plan.inputs);
    if (definition.checkCreate && (plan.action === "replace" || (plan.action === "create" && !replacing))) {
      await definition.checkCreate(inputs, prior && shown(prior), contextFor(this.connection, call));
    }
    return plan;
  }

  async create({ inputs }: TypePlan, call: CreateContext): Promise<LiveObject> {
    const returned = await this.type.definition.create(copyOf(inputs), this.#creationContext(inputs, call));
    // The call went through, so a bad reply must not read as "nothing was made".
    let reply: Reply;
    let id: string;
    try {
      reply = this.#reply(returned, "create");
      id = reply.id();
    } catch (error) {
      throw new OutcomeUnknownError(messageOf(error));
    }
    try {
      return this.#made(reply, inputs, call);
    } catch (error) {
      await call.checkpoint({ id, inputs, outputs: {}, secretPaths: this.type.secretPaths }, { tainted: true });
      throw error;
    }
  }

  async update(prior: LiveObject, { inputs }: TypePlan, call: CreateContext): Promise<LiveObject> {
    const { definition, secretPaths, stable, type } = this.type;
    const returned = await definition.update?.(shown(prior), copyOf(inputs), contextFor(this.connection, call));
    const outputs = this.#reply(returned ?? {}, "update")
      .only("id", "outputs")
      .over(prior.outputs, "outputs");
    for (const name of stable) {
      const before = attribute(prior.outputs, name);
      if (before === undefined || equal(before, attribute(outputs, name))) continue;
      call.warn({
        code: "unstable-output",
        summary: `An update changed "${name}", which ${type} lists as stable`,
        position: this.type.site(),
        next: { text: "Take it out of stable, so that plans show what reads it as changing." },
      });
    }
    return { id: prior.id, inputs, outputs, secretPaths };
  }

  async delete(object: LiveObject, call: CallContext): Promise<void> {
    try {
      await this.type.definition.delete(shown(object), contextFor(this.connection, call));
    } catch (error) {
      throw this.#rule.inUse?.(messageOf(error)) ? new InUseError(messageOf(error)) : error;
    }
  }

  async observe(object: LiveObject, call: ObserveContext): Promise<Observation> {
    const seen = await this.#observe(object, call);
    const leaving = call.purpose === "gone";
    if (seen.status === "gone" && leaving && this.#rule.gone) {
      const returned = await this.#rule.gone(copyOf(attributesOf(object)), contextFor(this.connection, call));
      const reply = this.#reply(returned, "gone rule");
      return { status: reply.status("gone", "pending"), detail: reply.detail() };
    }
    if (seen.status === "ready" && !leaving && this.#rule.ready) {
      const attributes = copyOf(attributesOf(seen.object ?? object));
      const reply = this.#reply(await this.#rule.ready(attributes, contextFor(this.connection, call)), "ready rule");
      return {
        ...seen,
        status: reply.status("ready", "pending", "failed"),
        detail: reply.detail(),
        evidence: "verified",
      };
    }
    return seen;
  }

  async import(id: string, declared: Attributes, call: CallContext): Promise<LiveObject | undefined> {
    const { definition, secretPaths, type, site } = this.type;
    const context = contextFor(this.connection, call);
    let reply: Reply;
    if (definition.import) {
      const found = await definition.import(id, copyOf(declared), context);
      if (!found) return undefined;
      reply = this.#reply(found, "import");
    } else if (definition.observe) {
      const object = shown({ id, inputs: declared, outputs: {} });
      reply = this.#reply(await definition.observe(object, { ...context, purpose: "refresh", elapsed: 0 }), "observe");
      if (reply.status("ready", "pending", "failed", "gone") === "gone") return undefined;
    } else {
      throw misuse(site, { code: "cannot-import", summary: `${type} cannot be imported, since it has no observe` });
    }
    const live = reply.over(declared, "inputs");
    const inputs = Object.keys(declared).length > 0 ? managed(live, declared) : live;
    return this.#identified(
      { id: definition.import ? reply.id() : id, inputs, outputs: reply.over({}, "outputs"), secretPaths },
      context,
    );
  }

  async #observe(object: LiveObject, call: ObserveContext): Promise<Observation> {
    const { definition, secretPaths } = this.type;
    const { purpose, elapsed } = call;
    if (!definition.observe) return { status: purpose === "gone" ? "gone" : "ready", evidence: "provider's word" };
    const context = Object.assign(contextFor(this.connection, call), { purpose, elapsed });
    const reply = this.#reply(await definition.observe(shown(object), context), "observe");
    const status = reply.status("ready", "pending", "failed", "gone");
    if (status === "gone") return { status };
    reply.only("status", "detail", "id", "inputs", "outputs", "usable");
    // While a change is still taking effect, old live values are not drift.
    const inputs = purpose === "refresh" ? managed(reply.over(object.inputs, "inputs"), object.inputs) : object.inputs;
    return {
      status,
      detail: reply.detail(),
      usable: status === "pending" ? reply.usable() : undefined,
      object: await this.#identified(
        { id: object.id, inputs, outputs: reply.over(object.outputs, "outputs"), secretPaths },
        context,
      ),
      drift: inputs === object.inputs ? undefined : diff(object.inputs, inputs),
    };
  }

  async #identified(object: LiveObject, context: Context): Promise<LiveObject> {
    const { definition } = this.type;
    return definition.identify ? extend(object, { identity: await definition.identify(object.id, context) }) : object;
  }

  #creationContext(inputs: Attributes, call: CreateContext): Context & CreationContext {
    const checkpoint: CreationContext["checkpoint"] = async (given) => {
      const object = this.#made(this.#reply(given, "checkpoint"), inputs, call);
      this.#checkpointed.set(call, object.outputs);
      await call.checkpoint(object);
    };
    return Object.assign(contextFor(this.connection, call), { token: call.token, checkpoint });
  }

  #made(reply: Reply, inputs: Attributes, call: CreateContext): LiveObject {
    const outputs = reply.only("id", "outputs").over(this.#checkpointed.get(call) ?? {}, "outputs");
    return { id: reply.id(), inputs, outputs, secretPaths: this.type.secretPaths };
  }

  #reply(returned: unknown, operation: string): Reply {
    return new Reply(returned, `The ${operation} of ${this.type.type}`, this.type.site);
  }
}

/** What the program left unset is the cloud's to choose, and would otherwise differ in every plan. */
function managed(live: Attributes, stored: Attributes): Attributes {
  if (live === stored) return stored;
  return Object.fromEntries(Object.entries(live).filter(([name]) => Object.hasOwn(stored, name)));
}
