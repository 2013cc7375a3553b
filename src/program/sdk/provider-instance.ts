import { type Address, formatAddress, parseAddress } from "../../model/address.ts";
import type { Entries, Expression, ProviderDeclaration } from "../../model/declaration.ts";
import type { Site } from "../../model/diagnostic.ts";
import type { ProviderPackage } from "../../model/provider.ts";
import { captureSite, describeSite, type Frame, misuse, openFrame } from "../runtime/frame.ts";
import type { ConfigEntry, ProgramRun } from "../runtime/run.ts";
import { toEntries } from "./expression.ts";
import { OPTION_NAMES, OptionReader, type ProviderOptions } from "./options.ts";
import { checkName, claimAddress, type Placement, PROVIDER, place, providerOf, TOP_LEVEL } from "./placement.ts";

const DEFAULT = "default";

/** Other names for a namespace in config. A key that went unread would leave the provider on ambient settings. */
const SPELT_OUT = new Map([["k8s", ["kubernetes"]]]);

/** In place of a config: the instance declares nothing, and stands for the run's default one, whoever configures it. */
export const AS_CONFIGURED: unique symbol = Symbol("as configured");

/** One kind of provider, of which a program may have several instances. */
export interface ProviderFamily {
  readonly package: ProviderPackage;
  /**
   * The type in its instances' addresses: `[anything.]NAMESPACE.Provider`, such as `k8s.Provider`.
   * The stack's `NAMESPACE:key` config configures the default instance.
   */
  readonly type: `${string}.Provider`;
}

/** A provider that the program configures itself. One named `default`, outside any group, is the default instance. */
export class ProviderInstance {
  declare private readonly isProvider: true;

  constructor(family: ProviderFamily, name: string, config: unknown, options?: ProviderOptions) {
    const site = captureSite(new.target);
    if (config === AS_CONFIGURED) {
      Object.defineProperty(this, PROVIDER, { get: () => defaultInstance(family, site) });
      return;
    }
    const subject = `${family.type} "${checkName(name, `a ${family.type}`, site)}"`;
    const frame = openFrame(subject, site, { stored: true });
    const reader = new OptionReader(options, OPTION_NAMES.provider, subject, site);
    const own = place(frame, reader);
    const { address, aliases } = claimAddress(frame, own, family.type, name, reader);
    const declaration: ProviderDeclaration = {
      kind: "provider",
      address,
      site,
      package: frame.run.bind(family.package),
      config: toEntries(config, `the config of ${address}`, site),
      dependsOn: own.dependsOn,
      aliases,
    };
    if (address === defaultAddress(family)) adoptAsDefault(frame.run, declaration);
    Object.defineProperty(this, PROVIDER, { value: declaration });
    frame.declarations.push(declaration);
  }
}

/** Whether it is the instance that resources get when they are given none. */
export function isDefaultInstance(instance: ProviderInstance, family: ProviderFamily): boolean {
  return providerOf(instance)?.address === defaultAddress(family);
}

function defaultInstance(family: ProviderFamily, site: Site): ProviderDeclaration {
  const frame = openFrame(family.type, site, { stored: false });
  return chooseProvider(frame, family, TOP_LEVEL, new OptionReader(undefined, [], family.type, site));
}

function defaultAddress(family: ProviderFamily): Address {
  return formatAddress("", family.type, DEFAULT);
}

function adoptAsDefault(run: ProgramRun, declaration: ProviderDeclaration): void {
  const implicit = run.defaultProviders.get(declaration.package.name);
  if (implicit) {
    throw misuse(declaration.site, {
      code: "default-provider-in-use",
      summary: `${declaration.address} is declared after it was first used`,
      detail: `${describeSite(implicit.site)} took the default instance that the stack's config describes.`,
      next: { text: "Declare the provider first, or give it another name." },
    });
  }
  run.defaultProviders.set(declaration.package.name, declaration);
}

/** The instance from the `provider` option, else the one inherited, else the run's default. */
export function chooseProvider(
  frame: Frame,
  family: ProviderFamily,
  placement: Placement,
  options: OptionReader,
): ProviderDeclaration {
  const { run } = frame;
  const { name } = family.package;
  const given = options.list("provider").map(providerOf);
  if (given.length > 0 && !given.some((provider) => provider?.package.name === name)) {
    throw misuse(options.site, {
      code: "wrong-provider",
      summary: `${options.subject} cannot be managed through ${given[0]?.address}`,
      detail: name === "program" ? "A type that the program defines takes no provider." : `It needs a ${family.type}.`,
    });
  }
  let provider = placement.providers.get(name) ?? run.defaultProviders.get(name);
  if (!provider) {
    const address = defaultAddress(family);
    const config: Entries = defaultConfig(run, address).map(([key, entry]) => [key, configExpression(entry)]);
    const { site } = options;
    provider = {
      kind: "provider",
      address,
      site,
      package: run.bind(family.package),
      config,
      dependsOn: [],
      aliases: [],
    };
    run.defaultProviders.set(name, provider);
    run.unannounced.add(provider);
  }
  if (run.unannounced.delete(provider)) frame.declarations.push(provider);
  return provider;
}

/** What the stack's config says about the provider at this address. Only default instances have any. */
export function defaultConfig(run: ProgramRun, address: Address): [key: string, entry: ConfigEntry][] {
  const { prefix, type, name } = parseAddress(address);
  if (prefix !== "" || name !== DEFAULT) return [];
  const namespace = type.split(".").at(-2) ?? "";
  const starts = [namespace, ...(SPELT_OUT.get(namespace) ?? [])].map((each) => `${each}:`);
  return [...run.settings.config]
    .filter(([key]) => starts.some((start) => key.startsWith(start)))
    .map(([key, entry]) => [key.slice(key.indexOf(":") + 1), entry]);
}

export function configExpression({ value, secret }: ConfigEntry): Expression {
  return secret ? { kind: "secret", of: { kind: "literal", value } } : { kind: "literal", value };
}
