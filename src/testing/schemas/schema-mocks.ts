import { unbox } from "../../cty/dynamic.ts";
import { isAws, offlineAws, withoutNetwork } from "../../migrate/inputs/aws.ts";
import { parseAddress } from "../../model/address.ts";
import type { CallContext, ConnectContext, Marked, ResourceType } from "../../model/provider.ts";
import { type Attributes, isAttributes, isList, mapAttributes, UNKNOWN, type Value } from "../../model/value.ts";
import { toConfig } from "../../providers/terraform/change/config.ts";
import { EPHEMERAL_TYPE } from "../../providers/terraform/ephemeral.ts";
import { Host, wire } from "../../providers/terraform/host.ts";
import { locateProvider } from "../../providers/terraform/install/locate.ts";
import { BUILT_IN, type ProviderSource, sourceOfPackage } from "../../providers/terraform/install/source.ts";
import { Instances } from "../../providers/terraform/instances.ts";
import { failureIn } from "../../providers/terraform/plugin/diagnostics.ts";
import { noSuchType } from "../../providers/terraform/provider.ts";
import { ruleFor } from "../../providers/terraform/rules/defined.ts";
import { shippedRules } from "../../providers/terraform/rules/shipped.ts";
import type { Block } from "../../providers/terraform/schema/types.ts";
import { sensitivePaths } from "../../providers/terraform/schema/walk.ts";
import { type Computed, layOver, type Mock } from "../mock-cloud.ts";
import { invent, type Owner, withUnknowns } from "./invent.ts";
import { SchemaType } from "./schema-type.ts";

/** Enough for three availability zones. */
const ITEMS_FOUND = 3;

/** A real provider that is asked to validate and to plan, and never to read or change anything. */
export class SchemaMocks {
  private constructor(
    readonly host: Host,
    private readonly source: ProviderSource,
    private readonly region: string,
    /** True only for providers that can be configured offline. Many sign in while they are configured. */
    readonly configured: boolean,
    readonly invented: Set<string>,
  ) {}

  static async start(
    packageName: string,
    given: Attributes,
    context: ConnectContext,
    invented: Set<string>,
  ): Promise<SchemaMocks | undefined> {
    const source = sourceOfPackage(packageName) as ProviderSource;
    if (source.address === BUILT_IN) return undefined;
    const { config, project } = isAws(source)
      ? offlineAws(given, context)
      : { config: shippedRules(source)?.logical && {}, project: withoutNetwork(context) };
    const host = await Host.start(await locateProvider(source, context), project);
    try {
      const toSettings = (settings: Attributes): Attributes =>
        toConfig(host.schemas.provider, settings, `The provider ${source.address}`, { requireAll: false });
      toSettings(given);
      const failure = config && (await host.configure(toSettings(config), { warn() {} }));
      if (failure) throw failure;
      return new SchemaMocks(host, source, String(given.region ?? "us-east-1"), Boolean(config), invented);
    } catch (error) {
      await host.close();
      throw error;
    }
  }

  resourceType(type: string, mock: Mock, plain: (computed: Computed) => ResourceType): ResourceType {
    const schema = this.host.schemas.resource(type);
    if (!schema) throw noSuchType(this.host, type, "resources");
    return new SchemaType(this, new Instances(this.host, type, schema), mock, plain);
  }

  /**
   * Without a mock, a data source that only computes is really read, and any other gets invented values. A mock's
   * answer is merged over invented values, and a mock that returns nothing means "not found".
   */
  async lookup(name: string, args: Attributes, context: CallContext, mocked?: () => Promise<Marked>): Promise<Marked> {
    const isEphemeral = name.startsWith(EPHEMERAL_TYPE);
    const [type, kind] = isEphemeral
      ? ([name.slice(EPHEMERAL_TYPE.length), "ephemerals"] as const)
      : ([name, "dataSources"] as const);
    const block = this.host.schemas.of(kind, type)?.block;
    if (!block) throw noSuchType(this.host, type, kind);
    const config = toConfig(block, args, type);
    await this.host.validate(
      isEphemeral ? "validateEphemeral" : "validateData",
      type,
      wire(this.withoutInventions(config), block.type),
      context.warn,
    );
    const given = await mocked?.();
    if (given && !isAttributes(given.value)) return given;
    const state =
      (!given && (await this.#compute(type, block, config))) ||
      invent(
        block,
        unbox(withUnknowns(block, config), block.type) as Attributes,
        undefined,
        this.ownerOf(type, context, ITEMS_FOUND),
      );
    const value = layOver(state, given?.value ?? {});
    return { value, secretPaths: sensitivePaths(block, value) };
  }

  ownerOf(type: string, { address }: CallContext, items = 1): Owner {
    const { prefix, name } = parseAddress(address);
    const own = items > 1 ? `${type.replace(/^[^_]+_/, "")}-${name}` : name;
    return {
      type,
      name: `${prefix}${own}`.replace(/[^A-Za-z0-9]+/g, "-").toLowerCase(),
      region: this.region,
      items,
      invented: this.invented,
    };
  }

  /** A made-up id would fail a check of its form that the real one passes, so it is validated as an unknown. */
  withoutInventions(value: Value): Value {
    if (typeof value === "string") return [...this.invented].some((text) => value.includes(text)) ? UNKNOWN : value;
    if (isList(value)) return value.map((item) => this.withoutInventions(item));
    return isAttributes(value) ? mapAttributes(value, (item) => this.withoutInventions(item)) : value;
  }

  close(): Promise<void> {
    return this.host.close();
  }

  async #compute(type: string, block: Block, config: Attributes): Promise<Attributes | undefined> {
    if (!this.configured || !ruleFor(this.source, type).pure) return undefined;
    const reply = await this.host.ask("readData", { type_name: type, config: wire(config, block.type) });
    return failureIn(reply, "lookup-failed")
      ? undefined
      : (unbox(this.host.decode(reply.state, block.type), block.type) as Attributes);
  }
}
