import { SettleError } from "../../model/diagnostic.ts";
import type { ConnectContext, Provider, ProviderPackage, Traits } from "../../model/provider.ts";
import type { Attributes } from "../../model/value.ts";
import {
  type CheckedLookup,
  type CheckedType,
  checkLookup,
  checkType,
  DEFINITIONS,
  type DefinedPackage,
} from "../../program/native/checked-type.ts";
import { resourceClass } from "../../program/native/define.ts";
import type {
  ClientContext,
  LookupDefinition,
  NativeDefinition,
  UntypedObject,
} from "../../program/native/definition.ts";
import { NativeType, readLookup } from "../../program/native/native-type.ts";
import { declareLookup, type Lookup } from "../../program/sdk/lookup.ts";
import type { LookupOptions, ProviderOptions } from "../../program/sdk/options.ts";
import type { Inputs, Untyped } from "../../program/sdk/output-types.ts";
import { type ProviderFamily, ProviderInstance } from "../../program/sdk/provider-instance.ts";
import type { ResourceClass } from "../../program/sdk/resource.ts";
import { checkFields, type Fields } from "./fields.ts";

export interface ProviderDefinition<Config, Client> {
  /** The package's name, as state stores it. */
  readonly name: string;
  /** Of its config keys, and of its instances' type, `NAMESPACE.Provider`. Left out: the name. */
  readonly namespace?: string;
  readonly config?: Fields<NoInfer<Config>>;
  connect(config: Config, context: ConnectContext): Client | Promise<Client>;
  /** What it points at, readably. State pins it. */
  identity?(client: Client): string | undefined | Promise<string | undefined>;
  /** The config keys that say where it points. */
  readonly locatedBy?: readonly (keyof NoInfer<Config> & string)[];
  close?(client: Client): void | Promise<void>;
}

export type ProviderClass<Config> = new (
  name: string,
  config: Inputs<Config>,
  options?: ProviderOptions,
) => ProviderInstance;

export interface NativeProvider<Config, Client> {
  readonly providerPackage: ProviderPackage;
  readonly Provider: ProviderClass<Config>;
  /** `inputs` are checked at plan, before `check`. `readLag` is 10s unless given: say `"0s"` where reads never lag. */
  resource<I extends object, O extends object>(
    definition: NativeDefinition<I, O, Client> & { readonly inputs?: Fields<NoInfer<I>> },
  ): ResourceClass<I, O>;
  lookup<A extends object, R>(
    definition: LookupDefinition<A, R, ClientContext<Client>> & { readonly args?: Fields<NoInfer<A>> },
  ): Lookup<A, R>;
}

const NATIVE_EXTRAS = ["check", "checkCreate", "checkUpdate", "replaces", "watch", "import", "identify"];
/** A built-in definition is nowhere in the user's code, so the engine shows the resource's own line. */
const NO_SITE = (): undefined => undefined;

export function defineProvider<Config extends object, Client>(
  definition: ProviderDefinition<Config, Client>,
): NativeProvider<Config, Client> {
  const { name, namespace = name, locatedBy, identity, close } = definition;
  const types = new Map<string, CheckedType>();
  const lookups = new Map<string, CheckedLookup>();
  const unknownType = (type: string): never => {
    throw new SettleError({
      code: "unknown-type",
      summary: `This version of Settle has no type ${type}`,
      next: { text: "Use the version that made it." },
    });
  };

  async function connect(config: Attributes, context: ConnectContext): Promise<Provider> {
    if (definition.config) checkFields(`${namespace}.Provider`, definition.config, config);
    const client = await definition.connect(config as Config, context);
    const connection = { projectDir: context.projectDir, client };
    return {
      identity: identity && (async () => identity(client)),
      close: close && (async () => close(client)),
      resourceType: async (type, rule) => new NativeType(types.get(type) ?? unknownType(type), connection, rule),
      lookup: async (type, args, call) => readLookup(lookups.get(type) ?? unknownType(type), connection, args, call),
    };
  }

  const providerPackage: DefinedPackage = {
    name,
    connect,
    locatedBy: locatedBy && (() => locatedBy),
    [DEFINITIONS]: (type) => types.get(type),
  };
  const family: ProviderFamily = { type: `${namespace}.Provider`, package: providerPackage };

  return {
    providerPackage,
    Provider: class Provider extends ProviderInstance {
      constructor(instanceName: string, config: unknown, options?: ProviderOptions) {
        super(family, instanceName, config, options);
      }
    },
    resource({ inputs: fields, ...given }) {
      const unchecked = checkType(given, NO_SITE, NATIVE_EXTRAS);
      const checked = fields ? withFields(unchecked, fields) : unchecked;
      types.set(checked.type, checked);
      return resourceClass(checked, family);
    },
    lookup({ args: fields, ...given }) {
      const read: typeof given.read = (args, context) => {
        if (fields) checkFields(given.type, fields, args as UntypedObject);
        return given.read(args, context);
      };
      lookups.set(given.type, checkLookup({ ...given, read }, NO_SITE));
      return (args: unknown, options?: LookupOptions): Untyped =>
        declareLookup({ type: given.type, provider: family, args, options });
    },
  };
}

function withFields(type: CheckedType, fields: Fields): CheckedType {
  const checkShape = (inputs: Attributes): void => checkFields(type.type, fields, inputs);
  // The engine asks for the key before it plans, so a key can be the first to trip over a mistyped input.
  const key: Traits["key"] = (inputs) => {
    try {
      return type.traits.key?.(inputs);
    } catch (error) {
      checkShape(inputs);
      throw error;
    }
  };
  return { ...type, checkShape, traits: { ...type.traits, key: type.traits.key && key } };
}
