import type { Address } from "../model/address.ts";
import { formatPath, type Path } from "../model/path.ts";
import type { ProviderRecord, Uid } from "../model/state.ts";
import { type ProviderSource, packageNameOf } from "../providers/terraform/install/source.ts";

interface Group {
  readonly address: Address;
  readonly parent?: Group;
}

/** A provider's record without its config, which another tool's state does not give. The first run stores that. */
export function providerRecord(uid: Uid, address: Address, source: ProviderSource): ProviderRecord {
  return { kind: "provider", uid, address, package: packageNameOf(source), secretPaths: [], hosts: [] };
}

/** A component and those around it, outermost first. */
export function groupsAround(parent: Group | undefined): Address[] | undefined {
  return parent && [...(groupsAround(parent.parent) ?? []), parent.address];
}

export function distinctPaths(paths: readonly Path[]): Path[] {
  return [...new Map(paths.map((path) => [formatPath(path), path])).values()];
}
