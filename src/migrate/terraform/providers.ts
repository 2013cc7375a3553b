import { randomUUID } from "node:crypto";
import { type Address, formatAddress } from "../../model/address.ts";
import { asUid, type Uid } from "../../model/state.ts";
import type { Attributes } from "../../model/value.ts";
import { locateProvider } from "../../providers/terraform/install/locate.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { type ProviderSource, sourceFor } from "../../providers/terraform/install/source.ts";
import { providerType } from "../../providers/terraform/package.ts";
import { openProviderSchema, type ProviderSchema } from "../../providers/terraform/schema/provider-schema.ts";
import { freeName } from "../free-name.ts";
import { awsSettingsSeenIn, isAws } from "../inputs/aws.ts";
import type { ConfigKeys } from "../program/config-keys.ts";
import { type ProviderAddress, parseModule, parseProviderAddress } from "./address.ts";
import type { Configuration } from "./configuration.ts";
import { type ProviderSettings, readProviderBlock } from "./provider-settings.ts";
import type { Instance } from "./read.ts";

export const DEFAULT = "default";

/** One configuration of a provider that a state names. */
export interface CarriedProvider {
  readonly uid: Uid;
  readonly source: ProviderSource;
  readonly schemas: ProviderSchema;
  readonly name: string;
  readonly address: Address;
  readonly settings: ProviderSettings;
  /** `guessed`: from its objects alone. `stack`: the stack's config has settings for it already, and they win. */
  readonly basis: "files" | "guessed" | "stack";
}

export function addressOfProvider(instance: Instance): ProviderAddress {
  return parseProviderAddress(instance.provider) as ProviderAddress;
}

/** `terraform_data` is part of Terraform itself, and no program serves it. */
export function isBuiltIn(instance: Instance): boolean {
  return addressOfProvider(instance).source.startsWith("terraform.io/builtin/");
}

/** By how the state names them. `configured` has the keys that the stack's config holds. */
export async function carryProviders(
  instances: readonly Instance[],
  configuration: Configuration,
  keys: ConfigKeys,
  configured: readonly string[],
  context: InstallContext,
): Promise<Map<string, CarriedProvider>> {
  const providers = new Map<string, CarriedProvider>();
  const taken = new Set<Address>();
  for (const instance of instances) {
    if (providers.has(instance.provider)) continue;
    const written = addressOfProvider(instance);
    const source = sourceFor(written.source);
    const modules = (parseModule(written.module) ?? []).map((step) => step.name);
    const stem = [...modules, written.alias, written.key].filter((part) => part !== undefined).join("-") || DEFAULT;
    const name = freeName(stem, (each) => taken.has(formatAddress("", providerType(source), each)));
    const address = formatAddress("", providerType(source), name);
    taken.add(address);

    const schemas = await openProviderSchema(await locateProvider(source, context), context);
    const objects = instances
      .filter(({ provider }) => provider === instance.provider)
      .map(({ object }) => object.attributes);
    const seen: Attributes = isAws(source) ? awsSettingsSeenIn(objects) : {};
    const block = configuration.provider(written);
    const inStack = name === DEFAULT && configured.some((key) => key.startsWith(`${source.type}:`));
    let settings: ProviderSettings = { draft: seen, known: seen, complete: !inStack };
    if (block && !inStack) {
      const owner = { address: written, name: name === DEFAULT ? source.type : `${source.type}.${name}` };
      const read = readProviderBlock(block, schemas.provider, owner, configuration, keys);
      const region: Attributes = seen.region === undefined ? {} : { region: seen.region };
      settings = {
        ...read,
        draft: { ...region, ...read.draft },
        known: read.complete ? { ...region, ...read.known } : { ...read.known, ...seen },
      };
    }
    const basis = inStack ? "stack" : block ? "files" : "guessed";
    providers.set(instance.provider, { uid: asUid(randomUUID()), source, schemas, name, address, settings, basis });
  }
  return providers;
}
