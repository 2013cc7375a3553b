import type { ProviderDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { ProviderRecord, Uid } from "../../model/state.ts";
import { attribute, equal } from "../../model/value.ts";
import type { Trace } from "../evaluate/expressions.ts";
import type { Traced } from "../evaluate/pass.ts";
import type { Connection } from "../runtime/connections.ts";

/** A declared provider, as far as it is known. */
export interface ProviderView {
  readonly declaration: ProviderDeclaration;
  readonly trace: Trace;
  readonly config: Traced;
  /** The config keys that say where it points. */
  readonly locating: readonly string[];
  /** The uids of the resources that it points into; undefined for one that is yet to be made. */
  readonly hosts: readonly (Uid | undefined)[];
  /** Absent while its config is unknown. */
  readonly connection?: Connection;
}

/**
 * Whether what was made through a stored provider is where a declared one points.
 * `astray`: it is the same provider, and points elsewhere for no reason that this stack knows of.
 */
export type Locality = "here" | "elsewhere" | "undecided" | "astray";

export function isSameInstance(
  stored: ProviderRecord,
  { address, aliases, package: source }: ProviderDeclaration,
): boolean {
  return !stored.superseded && stored.package === source.name && [address, ...aliases].includes(stored.address);
}

export function locality(stored: ProviderRecord, view: ProviderView): Locality {
  const { declaration, connection, config, hosts } = view;
  if (stored.package !== declaration.package.name) return "elsewhere";
  const own = isSameInstance(stored, declaration);
  const hostSwapped =
    stored.hosts.some((uid) => !hosts.includes(uid)) && hosts.some((uid) => !uid || !stored.hosts.includes(uid));
  if (stored.identity !== undefined && connection?.identity !== undefined) {
    if (stored.identity === connection.identity) return "here";
    return own && !hostSwapped ? "astray" : "elsewhere";
  }
  const before = stored.config;
  if (!before) return "here";
  const sameLocation = view.locating.every(
    (key) => stored.ephemeral?.includes(key) || equal(attribute(before, key), attribute(config.value, key)),
  );
  // An unchanged config is not enough for a provider that has an identity: a replaced cluster may be reached through
  // the same kubeconfig path.
  if (own && (!hostSwapped || (sameLocation && stored.identity === undefined))) return "here";
  if (!connection) return "undecided";
  return equal(before, config.value) ? "here" : "elsewhere";
}

export function identityChanged(stored: ProviderRecord, identity: string | undefined): SettleError {
  return new SettleError({
    code: "provider-identity-changed",
    address: stored.address,
    summary: `${stored.address} points at something other than it did`,
    detail: `Its resources were made in ${stored.identity}, and it now reaches ${identity}. Nothing was changed there.`,
    next: {
      text: "Point it back. If the change is meant, accept it:",
      commands: [`settle up --rebind ${stored.address}`],
    },
  });
}
