import { fromJson, fromMsgpack } from "../../cty/decode.ts";
import { toMsgpack } from "../../cty/msgpack-write.ts";
import type { CtyType } from "../../cty/type.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import type { ConnectContext } from "../../model/provider.ts";
import type { Value } from "../../model/value.ts";
import { equal } from "../../model/value.ts";
import { type Diagnosed, failureIn } from "./plugin/diagnostics.ts";
import type { MethodName, Request, Response, WireValue } from "./plugin/messages.ts";
import { Plugin } from "./plugin/plugin.ts";
import type { Binary, Surroundings } from "./plugin/process.ts";
import { cachedProviderSchema, fetchProviderSchema, type ProviderSchema } from "./schema/provider-schema.ts";
import type { Schema } from "./schema/types.ts";
import { ValidationCache } from "./validation-cache.ts";

/** Providers switch features on by this, so it is a Terraform version and never Settle's own. */
const TERRAFORM_VERSION = "1.13.0";
const STOP_INTERVAL = 100;
const NULL: WireValue = { msgpack: toMsgpack(null, "dynamic") };
const client_capabilities = { write_only_attributes_allowed: true };
/** Only a plan and a lookup can wait for their turn. A read that is put off could not be asked. */
const MAY_DEFER = { client_capabilities: { ...client_capabilities, deferral_allowed: true } };

type Warn = (problem: Problem) => void;

/** A change in flight. A `harmless` one can be cut short and done again, with nothing lost. */
interface Operation {
  readonly signal: AbortSignal;
  readonly harmless: boolean;
}

/** One configuration of one provider: its schemas, and a process that is started again if it crashes. */
export class Host {
  private current: Promise<Plugin>;
  private config: WireValue | undefined;
  private mask: ConnectContext["mask"];
  private readonly started: Plugin[] = [];
  private readonly stopped = new Set<Plugin>();
  /** What the provider has put off. */
  private readonly deferred = new Set<string>();
  private readonly operations = new Set<Operation>();
  private closed = false;

  private constructor(
    readonly binary: Binary,
    readonly schemas: ProviderSchema,
    private readonly validations: ValidationCache,
    private readonly surroundings: Surroundings,
    plugin: Plugin,
  ) {
    this.started.push(plugin);
    this.current = Promise.resolve(plugin);
  }

  static async start(binary: Binary, surroundings: Surroundings): Promise<Host> {
    const [plugin, cached, validations] = await Promise.all([
      Plugin.start(binary, surroundings),
      cachedProviderSchema(binary, surroundings),
      ValidationCache.open(binary, surroundings),
    ]);
    try {
      if (cached?.index.needsSchemaCall) await plugin.call("schema", {});
      return new Host(
        binary,
        cached ?? (await fetchProviderSchema(plugin, surroundings)),
        validations,
        surroundings,
        plugin,
      );
    } catch (error) {
      await plugin.close();
      throw error;
    }
  }

  /** Returns the provider's objection, if it has one. */
  async configure(
    value: Value,
    { warn, mask }: Pick<ConnectContext, "warn" | "mask">,
  ): Promise<SettleError | undefined> {
    this.mask = mask;
    if (mask) (await this.current).maskLogWith(mask);
    const config = { msgpack: toMsgpack(value, this.schemas.provider.type) };
    const reply = await this.validations.check("provider", config.msgpack, () =>
      this.ask("validateProvider", { config }),
    );
    const invalid = failureIn(reply, "invalid-provider-config", warn);
    if (invalid) throw invalid;
    this.config = config;
    this.validations.configured(config.msgpack);
    return this.sendConfig(await this.current, warn);
  }

  async validate(
    name: "validateResource" | "validateData" | "validateEphemeral",
    type: string,
    config: WireValue,
    warn: Warn,
  ): Promise<void> {
    const ask = () => this.ask(name, { type_name: type, config });
    const reply = await this.validations.check(`${name} ${type}`, config.msgpack as Uint8Array, ask);
    const invalid = failureIn(reply, "invalid-config", warn);
    if (invalid) throw invalid;
  }

  /** Remembers the questions that this binary has answered with no change, and answers them so itself. */
  async planUnlessUnchanged(
    question: Request<"plan">,
    ask: () => Promise<Response<"plan">>,
  ): Promise<Response<"plan">> {
    const { type_name, config, prior_state, prior_private, prior_identity } = question;
    const { block } = this.schemas.resource(type_name ?? "") as Schema;
    const parts = [config?.msgpack, prior_state?.msgpack, prior_private, prior_identity?.identity_data?.msgpack];
    const subject = `plan ${type_name} ${parts.map((part) => part?.length)}`;
    const verdict = this.validations.verdictOn(subject, Buffer.concat(parts.filter((part) => part !== undefined)));
    const reply = verdict.wasClean
      ? { planned_state: prior_state, planned_private: prior_private, legacy_type_system: true }
      : await ask();
    const isUnchanged = (): boolean =>
      !reply.diagnostics &&
      !reply.deferred &&
      equal(this.decode(reply.planned_state, block.type), this.decode(prior_state, block.type));
    if (verdict.wasClean || isUnchanged()) verdict.confirm();
    return reply;
  }

  /** A call that changes nothing. The engine walks away from one that it no longer wants. */
  async ask<N extends MethodName>(name: N, request: Request<N>): Promise<Response<N>> {
    return (await this.plugin()).call(name, this.complete(request));
  }

  /**
   * A question that the provider may put off. One that it puts off twice goes to a new process: providers remember what
   * they found missing, such as a kind of Kubernetes object, since Terraform starts them anew between plan and apply.
   */
  async askOrDefer<N extends "plan" | "readData">(name: N, request: Request<N>, subject: string): Promise<Response<N>> {
    const asked = this.current;
    const question = { ...request, ...MAY_DEFER };
    const reply = await this.ask(name, question);
    if (!(reply as Diagnosed).deferred) return reply;
    if (!this.deferred.has(subject)) {
      this.deferred.add(subject);
      return reply;
    }
    if (this.current === asked && !this.closed) this.current = this.restart();
    (await asked).closeWhenIdle();
    return this.ask(name, question);
  }

  async list(request: Request<"list">): Promise<Response<"list">[]> {
    return (await this.plugin()).stream("list", request);
  }

  /** Never abandoned: its answer is the state. */
  async apply(request: Request<"apply">, operation: Operation): Promise<Response<"apply">> {
    const plugin = await this.plugin();
    const { signal, harmless } = operation;
    if (harmless && isInterrupted(signal)) throw signal.reason;
    let reminder: NodeJS.Timeout | undefined;
    // Stop reaches only the calls that the provider has begun, and may have to wait for others to end, so it repeats.
    const askToStop = (): void => {
      reminder = setInterval(() => this.stopIfHarmless(plugin), STOP_INTERVAL);
    };
    this.operations.add(operation);
    if (harmless) signal.addEventListener("abort", askToStop);
    try {
      const reply = await plugin.call("apply", this.complete(request));
      // An error that Stop caused is no failure of the resource, and what was stopped can simply be done again.
      if (this.stopped.has(plugin) && failureIn(reply, "stopped")) signal.throwIfAborted();
      return reply;
    } finally {
      signal.removeEventListener("abort", askToStop);
      clearInterval(reminder);
      this.operations.delete(operation);
    }
  }

  /** Starts the process again, if need be, before a change is sent: a failure here has made nothing. */
  async ensureRunning(): Promise<void> {
    await this.plugin();
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.current.catch(() => {});
    await Promise.all([this.validations.save(), ...this.started.map((plugin) => plugin.close())]);
  }

  decode(wire: WireValue | undefined, type: CtyType): Value {
    try {
      if (wire?.msgpack?.length) return fromMsgpack(wire.msgpack, type);
      return wire?.json?.length ? fromJson(Buffer.from(wire.json).toString(), type) : null;
    } catch (error) {
      // The parser's own message could quote a secret.
      const reason = error instanceof TypeError ? error.message : "it cannot be parsed";
      throw this.fault("sent a value that does not fit its own schema", `The value is wrong because ${reason}.`);
    }
  }

  /** The provider broke the protocol. */
  fault(what: string, detail: string): SettleError {
    return new SettleError({
      code: "provider-fault",
      summary: `The provider ${this.binary.address} ${this.binary.version} ${what}`,
      detail,
      next: { text: "This is a bug in the provider. Try another version, and report it to its maintainers." },
    });
  }

  /** Adds the fields that are the same in every request; a message without them leaves them out. */
  private complete<R extends object>(request: R): R {
    return { client_capabilities, provider_meta: this.schemas.index.hasMeta ? NULL : undefined, ...request };
  }

  /**
   * Stop cancels everything in the process, and a create that is cancelled may leave an object that nobody records.
   * So it is sent only after an interrupt, and only once all that is still in flight is harmless.
   */
  private stopIfHarmless(plugin: Plugin): void {
    if (![...this.operations].every(({ signal, harmless }) => harmless && isInterrupted(signal))) return;
    // Some SDKs go on cancelling for ever after, so later calls get a new process.
    this.stopped.add(plugin);
    plugin.call("stop", {}).catch(() => {});
  }

  private async plugin(): Promise<Plugin> {
    const seen = this.current;
    const plugin = await seen;
    if (this.closed || (plugin.channel.isOpen && !this.stopped.has(plugin))) return plugin;
    if (this.current === seen) this.current = this.restart();
    return this.current;
  }

  private async restart(): Promise<Plugin> {
    const plugin = await Plugin.start(this.binary, this.surroundings);
    this.started.push(plugin);
    if (this.mask) plugin.maskLogWith(this.mask);
    if (this.schemas.index.needsSchemaCall) await plugin.call("schema", {});
    const failure = this.config && (await this.sendConfig(plugin));
    if (failure) throw failure;
    return plugin;
  }

  private async sendConfig(plugin: Plugin, warn?: Warn): Promise<SettleError | undefined> {
    const request = this.complete({ terraform_version: TERRAFORM_VERSION, config: this.config });
    return failureIn(await plugin.call("configure", request), "provider-config-refused", warn);
  }
}

/** The engine's timeout is no reason to stop: a provider enforces its own. */
function isInterrupted(signal: AbortSignal): boolean {
  return signal.aborted && signal.reason?.name !== "TimeoutError";
}

export function wire(value: Value, type: CtyType): WireValue {
  return { msgpack: toMsgpack(value, type) };
}
