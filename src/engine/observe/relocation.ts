import type { Address } from "../../model/address.ts";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import { formatPath, overlaps, type Path, valueAt, withValueAt } from "../../model/path.ts";
import type { Marked, ProviderPackage } from "../../model/provider.ts";
import type { ProviderRecord } from "../../model/state.ts";
import { type Attributes, isKnown, type Value } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import { withoutEphemerals } from "../evaluate/ephemeral.ts";
import type { Connection } from "../runtime/connections.ts";
import type { ProviderView } from "./locality.ts";

/*
 * A provider with no identity cannot say whether it reaches the same server as before. Its settings are all there is to
 * go by, and they may change for a good reason, as when a tunnel gets another port. So a run warns and goes on, but
 * nothing is deleted there or forgotten until somebody accepts the move.
 */

export interface Settings {
  readonly package: ProviderPackage;
  readonly config: Marked<Attributes>;
  readonly connection?: Connection;
  /** Whether a setting comes from a resource. That resource is then its host, and says where it points. */
  isHosted?(name: string): boolean;
}

export interface Relocation {
  readonly address: Address;
  /** Each setting that moved, in words. */
  readonly changes: readonly string[];
  /** What its record holds while the move is not accepted, and once it is. */
  readonly before: Pick<ProviderRecord, "config" | "secretPaths" | "identity">;
  readonly after: Pick<ProviderRecord, "config" | "secretPaths">;
}

export function settingsOf({ declaration, config, connection }: ProviderView): Settings {
  const isHosted = (name: string): boolean => Boolean(config.traces.get(name)?.uses.size);
  return { package: declaration.package, config: withoutEphemerals(config), connection, isHosted };
}

/** The values of the settings that locate it, by path. */
export function pinnedSettings(now: Settings): Attributes {
  const pinned = pinnedPaths(now, now.config.value);
  return Object.fromEntries(pinned.map((path) => [formatPath(path), valueAt(now.config.value, path) ?? null]));
}

export function relocation(stored: ProviderRecord, now: Settings): Relocation | undefined {
  const { address, config: was, identity } = stored;
  if (!was || (identity !== undefined && now.connection?.identity !== undefined)) return undefined;
  const is = now.config.value;
  const paths = new Map(
    [was, is].flatMap((config) => pinnedPaths(now, config)).map((path) => [formatPath(path), path]),
  );
  const moved = [...paths.values()].filter((path) => textOf(valueAt(was, path)) !== textOf(valueAt(is, path)));
  if (moved.length === 0) return undefined;

  const secretPaths = [
    ...new Map([...stored.secretPaths, ...now.config.secretPaths].map((path) => [formatPath(path), path])).values(),
  ];
  const describe = (path: Path): string =>
    secretPaths.some((secret) => overlaps(secret, path))
      ? `${formatPath(path)} has changed`
      : `${formatPath(path)} was ${readable(valueAt(was, path))}, and is now ${readable(valueAt(is, path))}`;
  const config = moved.reduce<Value>((all, path) => withValueAt(all, path, valueAt(was, path)), is) as Attributes;
  return {
    address,
    changes: moved.map(describe),
    before: { config, secretPaths, identity },
    after: { config: is, secretPaths },
  };
}

function pinnedPaths({ package: source, config: now, isHosted }: Settings, config: Attributes): Path[] {
  const paths = source.pinnedBy?.(config) ?? source.locatedBy?.(config).map((name) => [name]) ?? [];
  return paths.filter((path) => !isHosted?.(String(path[0])) && isKnown(valueAt(now.value, path)));
}

/** Stack config gives a port as text and a program as a number. A password in a URL is no part of where it points. */
function textOf(value: Value | undefined): string {
  const text = typeof value === "object" && value !== null ? encode(value) : String(value ?? "");
  return text.replace(/\/\/[^/@\s]*@/g, "//").replace(/\/$/, "");
}

function readable(value: Value | undefined): string {
  return textOf(value) || "not set";
}

export function hasMoved({ address, changes }: Relocation): Problem {
  return {
    code: "provider-moved",
    address,
    summary: `${address} may point at something other than it did`,
    detail: `${changes.join("\n")}\nNothing is deleted or forgotten through it until the change is accepted.`,
    next: acceptance(address),
  };
}

export function refusedSinceMoved({ address, changes }: Relocation, what: string): SettleError {
  return new SettleError({
    code: "provider-moved",
    summary: `${address} points somewhere new, and ${what}`,
    detail: `${changes.join("\n")}\nIts resources were made before that change. Nothing was deleted or forgotten.`,
    next: acceptance(address),
  });
}

function acceptance(address: Address): Problem["next"] {
  return { text: "Point it back. If the change is meant, accept it:", commands: [`settle up --rebind ${address}`] };
}
