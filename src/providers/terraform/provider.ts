import { unbox } from "../../cty/dynamic.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { valueAt } from "../../model/path.ts";
import type { CallContext, ConnectContext, Marked, Provider, ResourceType } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, isAttributes, isKnown, stringsIn } from "../../model/value.ts";
import { toConfig } from "./change/config.ts";
import { type Host, wire } from "./host.ts";
import type { ProviderSource } from "./install/source.ts";
import { Instances } from "./instances.ts";
import { Planner } from "./planner.ts";
import { failureIn } from "./plugin/diagnostics.ts";
import { HostedType } from "./resource-type.ts";
import { BoundRule } from "./rules/bound.ts";
import { ruleFor, typesWithRules } from "./rules/defined.ts";
import { mergeRules, type Rule, type RuleContext } from "./rules/rule.ts";
import { shippedRules } from "./rules/shipped.ts";
import { sensitivePaths } from "./schema/walk.ts";
import { unreachableOr } from "./unreachable.ts";

/** One configured Terraform provider. */
export class HostedProvider implements Provider {
  readonly version: string;
  private readonly types = new Map<string, { instances: Instances; planner: Planner }>();

  private constructor(
    private readonly host: Host,
    private readonly source: ProviderSource,
    private readonly config: Attributes,
    private readonly context: ConnectContext,
  ) {
    this.version = host.binary.version;
  }

  /** Takes the host over, and closes it if it cannot be configured. */
  static async configure(
    host: Host,
    source: ProviderSource,
    given: Attributes,
    context: ConnectContext,
  ): Promise<Provider> {
    try {
      const block = host.schemas.provider;
      // What is required can depend on the environment, so that is left to the provider.
      const config = toConfig(block, given, `The provider ${source.address}`, { requireAll: false });
      for (const path of sensitivePaths(block, config)) {
        for (const text of stringsIn(valueAt(config, path))) context.addSecret(text);
      }
      const failure = await host.configure(config, context.warn);
      if (failure) throw unreachableOr(failure);
      const provider = new HostedProvider(host, source, given, context);
      provider.warnOfStrayRules();
      return provider;
    } catch (error) {
      await host.close();
      throw error;
    }
  }

  async identity(): Promise<string | undefined> {
    const context = { address: this.source.address, signal: new AbortController().signal, log() {}, warn() {} };
    return shippedRules(this.source)?.identity?.(this.ruleContext(context));
  }

  async resourceType(type: string, own?: unknown): Promise<ResourceType> {
    let parts = this.types.get(type);
    if (!parts) {
      const schema = this.host.schemas.resource(type);
      if (!schema) throw this.noSuchType(type, "resource");
      const instances = new Instances(this.host, type, schema);
      parts = { instances, planner: new Planner(instances, (text) => this.context.addSecret(text)) };
      this.types.set(type, parts);
    }
    const rule = mergeRules([ruleFor(this.source, type, this.context), own as Rule | undefined]);
    const bound = new BoundRule(rule, (context, elapsed) => this.ruleContext(context, elapsed));
    return new HostedType(parts.instances, parts.planner, bound);
  }

  async lookup(type: string, args: Attributes, context: CallContext): Promise<Marked<Attributes>> {
    const { host } = this;
    const block = host.schemas.dataSource(type)?.block;
    if (!block) throw this.noSuchType(type, "data source");
    const config = wire(toConfig(block, args, type), block.type);
    await host.validate("validateData", type, config, context.warn);
    const reply = await host.ask("readData", { type_name: type, config });
    const failure = failureIn(reply, "lookup-failed", context.warn);
    if (failure) throw unreachableOr(failure);
    const state = host.decode(reply.state, block.type);
    if (!isAttributes(state) || !isKnown(state)) {
      throw host.fault("gave no whole answer", `The result of ${type} was null or held unknown values.`);
    }
    return { value: unbox(state, block.type) as Attributes, secretPaths: sensitivePaths(block, state) };
  }

  close(): Promise<void> {
    return this.host.close();
  }

  /** A rule for a misspelt type would silently verify nothing. */
  private warnOfStrayRules(): void {
    const { resources } = this.host.schemas.index;
    for (const type of typesWithRules(this.context)) {
      if (!type.startsWith(`${this.source.type}_`) || Object.hasOwn(resources, type)) continue;
      this.context.warn({
        code: "unused-rule",
        summary: `A rule is defined for ${type}, which ${this.source.address} ${this.version} does not have`,
        detail: didYouMean(type, Object.keys(resources)),
      });
    }
  }

  private ruleContext(context: CallContext, elapsed = 0): RuleContext {
    return {
      address: context.address,
      config: this.config,
      env: this.context.env,
      signal: context.signal,
      elapsed,
      afterDelete: false,
      inputs: {},
      data: async (type, args = {}) => (await this.lookup(type, args, context)).value,
      log: (message) => context.log(message),
    };
  }

  private noSuchType(type: string, kind: "resource" | "data source"): SettleError {
    const { resources, dataSources } = this.host.schemas.index;
    const [own, other] = kind === "resource" ? [resources, dataSources] : [dataSources, resources];
    const mixUp =
      kind === "resource"
        ? "It is a data source: read it with .data()."
        : "It is a resource: declare it with .resource().";
    return new SettleError({
      code: "unknown-type",
      summary: `The provider ${this.source.address} ${this.version} has no ${kind} ${type}`,
      detail: Object.hasOwn(other, type) ? mixUp : didYouMean(type, Object.keys(own)),
    });
  }
}
