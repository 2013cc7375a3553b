import { type DynamicTypes, unbox } from "../../cty/dynamic.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { valueAt } from "../../model/path.ts";
import type { CallContext, ConnectContext, Marked, Provider, ResourceType } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, isAttributes, isKnown, stringsIn, type Value } from "../../model/value.ts";
import { toConfig } from "./change/config.ts";
import { EPHEMERAL_TYPE, Leases } from "./ephemeral.ts";
import { type Host, wire } from "./host.ts";
import type { ProviderSource } from "./install/source.ts";
import { Instances } from "./instances.ts";
import { namingOf } from "./naming/naming.ts";
import type { Defaults } from "./naming/template.ts";
import { Nature } from "./nature.ts";
import { Planner } from "./planner.ts";
import { deferral, failureIn } from "./plugin/diagnostics.ts";
import { Marks, withoutMark } from "./recovery/marks.ts";
import { Prober } from "./recovery/probe.ts";
import { TagSearcher } from "./recovery/tag-search.ts";
import { HostedType, type TypeParts } from "./resource-type.ts";
import { BoundRule } from "./rules/bound.ts";
import { ruleFor, warnOfStrayRules } from "./rules/defined.ts";
import { mergeRules, type Rule, type RuleContext } from "./rules/rule.ts";
import { shippedRules } from "./rules/shipped.ts";
import type { Tables } from "./rules/tables.ts";
import { NOUNS, type TypeKind } from "./schema/types.ts";
import { sensitivePaths } from "./schema/walk.ts";
import { lookupFailure, unreachableOr } from "./unreachable.ts";

const MIX_UPS = {
  resources: "It is a resource: declare it with .resource().",
  dataSources: "It is a data source: read it with .data().",
  ephemerals: "It is an ephemeral resource: open it with .ephemeral().",
} as const;

/** One configured Terraform provider. */
export class HostedProvider implements Provider {
  readonly version: string;
  private readonly types = new Map<string, Promise<TypeParts>>();
  private readonly prober = new Prober();
  private readonly leases: Leases;
  private defaults: Promise<Defaults> | undefined;

  private constructor(
    private readonly host: Host,
    private readonly source: ProviderSource,
    private readonly config: Attributes,
    private readonly context: ConnectContext,
    private readonly tables: Tables | undefined,
  ) {
    this.version = host.binary.version;
    this.leases = new Leases(host, context.warn);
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
      const failure = await host.configure(config, context);
      if (failure) throw unreachableOr(failure);
      const tables = await shippedRules(source)?.tables?.(given, context);
      warnOfStrayRules(source, host.binary.version, host.schemas.index.resources, context);
      return new HostedProvider(host, source, given, context, tables);
    } catch (error) {
      await host.close();
      throw error;
    }
  }

  async identity(): Promise<string | undefined> {
    return this.tables?.identity ?? shippedRules(this.source)?.identity?.(this.ruleContext(this.ownContext()));
  }

  async resourceType(type: string, own?: unknown): Promise<ResourceType> {
    const parts = await (this.types.get(type) ?? this.open(type));
    const tabled = this.tables?.ruleFor?.(type);
    const rule = mergeRules([ruleFor(this.source, type, this.context, tabled), own as Rule | undefined]);
    return new HostedType(parts, new BoundRule(rule, (context) => this.ruleContext(context), tabled));
  }

  async lookup(name: string, args: Attributes, context: CallContext): Promise<Marked<Attributes>> {
    const { host } = this;
    const isEphemeral = name.startsWith(EPHEMERAL_TYPE);
    const type = isEphemeral ? name.slice(EPHEMERAL_TYPE.length) : name;
    const kind = isEphemeral ? "ephemerals" : "dataSources";
    const block = host.schemas.of(kind, type)?.block;
    if (!block) throw noSuchType(host, type, kind);
    const config = wire(toConfig(block, args, type), block.type);
    await host.validate(isEphemeral ? "validateEphemeral" : "validateData", type, config, context.warn);
    const reply = await (isEphemeral
      ? this.leases
          .open(type, config)
          .then(({ result, diagnostics, deferred }) => ({ state: result, diagnostics, deferred }))
      : host.askOrDefer("readData", { type_name: type, config }, `${context.address} ${type}`));
    if (reply.deferred) throw deferral(reply, "lookup-failed");
    const failure = failureIn(reply, "lookup-failed", context.warn);
    if (failure) throw lookupFailure(failure);
    const state = host.decode(reply.state, block.type);
    if (!isAttributes(state) || !isKnown(state)) {
      throw host.fault("gave no whole answer", `The result of ${type} was null or held unknown values.`);
    }
    const unmarked = this.tables?.tagging ? withoutMark(this.tables.tagging, state) : state;
    const dynamic: DynamicTypes = [];
    const value = unbox(unmarked, block.type, dynamic) as Attributes;
    return {
      value,
      secretPaths: sensitivePaths(block, state),
      ...(dynamic.length > 0 && { about: { dynamic } as Value }),
    };
  }

  async close(): Promise<void> {
    this.tables?.close?.();
    await this.leases.close();
    return this.host.close();
  }

  private open(type: string): Promise<TypeParts> {
    const { host, tables, context, prober } = this;
    const schema = host.schemas.resource(type);
    if (!schema) throw noSuchType(host, type, "resources");
    const marks = Marks.of(type, schema.block, tables?.tagging, this.config, context);
    const instances = new Instances(host, type, schema, marks);
    const { logical = false, plansAlone } = shippedRules(this.source) ?? {};
    const planner = new Planner(instances, (text) => context.addSecret(text), { plansAlone });
    const search = TagSearcher.of(instances, tables?.tagging?.searchFor?.(type), (call) => this.ruleContext(call));
    const naming = namingOf(schema, tables?.importId?.(type));
    const keyed = naming ?? namingOf(schema, tables?.key?.(type) ?? null);
    const parts = Promise.resolve(keyed && this.namingDefaults()).then((defaults = {}) => ({
      instances,
      planner,
      prober,
      search,
      nature: new Nature(type, schema, tables, logical),
      adoptsByName: context.adoptByName !== false,
      isAbsent: async (values: Attributes, call: CallContext) =>
        (await tables?.isAbsent?.(type, values, this.ruleContext(call))) ?? false,
      naming,
      keyOf: keyed && ((values: Attributes) => keyed.importId(values, defaults)),
      nameOf: naming && ((values: Attributes) => naming.importId(values, defaults)),
    }));
    this.types.set(type, parts);
    return parts;
  }

  /** A name that lacks one of these is no name, so there is no harm in doing without. */
  private async namingDefaults(): Promise<Defaults | undefined> {
    this.defaults ??= this.tables?.defaults?.(this.ruleContext(this.ownContext())).catch(() => ({}));
    return this.defaults;
  }

  private ownContext(): CallContext {
    return { address: this.source.address, signal: new AbortController().signal, log() {}, warn() {} };
  }

  private ruleContext(context: CallContext): RuleContext {
    return {
      address: context.address,
      config: this.config,
      env: this.context.env,
      signal: context.signal,
      elapsed: 0,
      afterChange: false,
      afterDelete: false,
      inputs: {},
      isAwaited: () => false,
      data: async (type, args = {}) => (await this.lookup(type, args, context)).value,
      log: (message) => context.log(message),
    };
  }
}

export function noSuchType({ schemas, binary }: Host, type: string, kind: TypeKind): SettleError {
  const other = (Object.keys(MIX_UPS) as TypeKind[]).find((each) => schemas.of(each, type));
  return new SettleError({
    code: "unknown-type",
    summary: `The provider ${binary.address} ${binary.version} has no ${NOUNS[kind]} ${type}`,
    detail: other ? MIX_UPS[other] : didYouMean(type, schemas.namesOf(kind)),
  });
}
