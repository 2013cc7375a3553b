import { type Address, childPrefix, formatAddress } from "../../model/address.ts";
import type { Dependency, Group, ProviderDeclaration } from "../../model/declaration.ts";
import type { Site } from "../../model/diagnostic.ts";
import { extend } from "../../model/extend.ts";
import { describeSite, type Frame, misuse } from "../runtime/frame.ts";
import { describe, expressionOf } from "./expression.ts";
import type { OptionReader } from "./options.ts";
import type { Transform } from "./transforms.ts";

export const PLACEMENT = Symbol("placement");
export const PROVIDER = Symbol("provider");
const MAX_NAME_LENGTH = 1000;
const ADDRESS = /^([\w.@+%-]+\/)*[\w.@+%-]+:[\w.@+%-]+$/;

/** What the components and scopes around a declaration hand down to it. */
export interface Placement {
  readonly prefix: string;
  /** The prefixes that aliases say it once had. */
  readonly formerPrefixes: readonly string[];
  readonly groups: readonly Group[];
  /** By package name. */
  readonly providers: ReadonlyMap<string, ProviderDeclaration>;
  readonly dependsOn: readonly Dependency[];
  readonly protect?: boolean;
  readonly retainOnDelete?: boolean;
  readonly restartOnConfigChange?: boolean;
  /** Innermost first. */
  readonly transforms: readonly Transform[];
}

export const TOP_LEVEL: Placement = {
  prefix: "",
  formerPrefixes: [],
  groups: [],
  providers: new Map(),
  dependsOn: [],
  transforms: [],
};

export function placementOf(component: unknown): Placement | undefined {
  return (component as { [PLACEMENT]?: Placement } | null | undefined)?.[PLACEMENT];
}

export function providerOf(instance: unknown): ProviderDeclaration | undefined {
  return (instance as { [PROVIDER]?: ProviderDeclaration } | null | undefined)?.[PROVIDER];
}

/** What a declaration inherits, with its own options laid over that. */
export function place(frame: Frame, options: OptionReader): Placement {
  const around = surroundingsOf(frame, options);
  const transforms = options.transforms();
  const dependsOn = options.dependsOn();
  const providers = options.list("provider").map((instance) => {
    const provider = providerOf(instance);
    if (!provider) throw options.invalid("provider", "a provider", instance);
    return [provider.package.name, provider] as const;
  });
  return extend(around, {
    providers: providers.length > 0 ? new Map([...around.providers, ...providers]) : around.providers,
    dependsOn: dependsOn.length > 0 ? [...around.dependsOn, ...dependsOn] : around.dependsOn,
    protect: options.flag("protect") ?? around.protect,
    retainOnDelete: options.flag("retainOnDelete") ?? around.retainOnDelete,
    restartOnConfigChange: options.flag("restartOnConfigChange") ?? around.restartOnConfigChange,
    transforms: transforms.length > 0 ? [...transforms, ...around.transforms] : around.transforms,
  });
}

/** What a declaration inherits. */
export function surroundingsOf(frame: Frame, options: OptionReader): Placement {
  return within(frame.placement, options.parent());
}

function within(scope: Placement, parent: Placement | undefined): Placement {
  if (!parent) return scope;
  const innermost = scope.groups.at(-1);
  if (!innermost || parent.groups.includes(innermost)) return parent;
  if (parent.groups.every((group) => scope.groups.includes(group))) return scope;
  // The parent lies outside the scope. The address stays under the scope's prefix, since a deferred scope
  // keeps its records by that prefix.
  return {
    ...scope,
    groups: [...new Set([...parent.groups, ...scope.groups])],
    providers: new Map([...scope.providers, ...parent.providers]),
    dependsOn: [...new Set([...scope.dependsOn, ...parent.dependsOn])],
    protect: parent.protect ?? scope.protect,
    retainOnDelete: parent.retainOnDelete ?? scope.retainOnDelete,
    restartOnConfigChange: parent.restartOnConfigChange ?? scope.restartOnConfigChange,
    transforms: [...new Set([...parent.transforms, ...scope.transforms])],
  };
}

export function checkName(name: unknown, what: string, site: Site): string {
  if (typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH) return name;
  const found = typeof name === "string" ? `${name.length} characters` : describe(name);
  throw misuse(site, {
    code: "invalid-name",
    summary: `The name of ${what} must be text of 1 to ${MAX_NAME_LENGTH} characters, not ${found}`,
    next: expressionOf(name) && { text: 'To name it after a value, declare it inside expand("name", value, …).' },
  });
}

/** Takes an address for a declaration, and works out every address that it may have had. */
export function claimAddress(
  frame: Frame,
  { prefix, formerPrefixes }: Placement,
  type: string,
  name: string,
  options: OptionReader,
): { address: Address; aliases: Address[] } {
  const address = formatAddress(prefix, type, name);
  frame.claim(address, options.site);
  const given = options.texts("aliases");
  if (given.length === 0 && formerPrefixes.length === 0) return { address, aliases: [] };
  const names = [name, ...given.filter((alias) => !ADDRESS.test(alias))];
  const aliases = new Set([
    ...given.filter((alias) => ADDRESS.test(alias)),
    ...[prefix, ...formerPrefixes].flatMap((former) => names.map((each) => formatAddress(former, type, each))),
  ]);
  aliases.delete(address);
  return { address, aliases: [...aliases] };
}

/** The placement of what lies in a new group. */
export function placeInside(frame: Frame, own: Placement, group: Group, aliases: readonly Address[]): Placement {
  const prefix = childPrefix(group.address);
  // Components may share a prefix. A scope may not: while deferred, it keeps every record under its prefix.
  const rival = frame.claimant(`scope ${prefix}`) ?? (group.kind === "scope" && frame.claimant(`component ${prefix}`));
  if (rival) {
    throw misuse(group.site, {
      code: "duplicate-name",
      summary: `Two things would put their members under ${prefix}`,
      detail: `The first is at ${describeSite(rival)}.`,
      address: group.address,
      next: { text: "Give one of them another name." },
    });
  }
  frame.reserve(`${group.kind} ${prefix}`, group.site);
  const formerPrefixes = [...new Set(aliases.map(childPrefix))].filter((former) => former !== prefix);
  return { ...own, prefix, formerPrefixes, groups: [...own.groups, group] };
}
