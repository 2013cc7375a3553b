import type { Address } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import type { ProviderRecord, RecordStatus, ResourceRecord, StateRecord } from "../../model/state.ts";

export interface ResourceSummary {
  readonly address: Address;
  readonly type: string;
  readonly id: string;
  readonly status: RecordStatus;
  readonly deposed: boolean;
  readonly provider: Address;
}

/** By address, the deposed after the live. */
export function resourcesIn(records: readonly StateRecord[]): ResourceRecord[] {
  const order = (a: ResourceRecord, b: ResourceRecord): number =>
    a.address === b.address ? Number(!!a.deposed) - Number(!!b.deposed) : a.address < b.address ? -1 : 1;
  return records.filter((record) => record.kind === "resource").sort(order);
}

export function providersIn(records: readonly StateRecord[]): ProviderRecord[] {
  return records.filter((record) => record.kind === "provider");
}

/** What a user means by an address: one resource with its deposed objects, or all that a component or scope holds. */
export function select(
  text: string,
  resources: readonly ResourceRecord[],
): { address: Address; records: ResourceRecord[] } {
  const namesOf = ({ address, groups = [] }: ResourceRecord): Address[] => [address, ...groups];
  const address = matchAddress(text, resources.flatMap(namesOf));
  return { address, records: resources.filter((record) => namesOf(record).includes(address)) };
}

/**
 * The write that forgets resources. Their users inherit their edges, so that a destroy keeps its order, and a provider
 * goes with the last resource that was made through it.
 */
export function forgetting(
  records: readonly StateRecord[],
  leaving: readonly ResourceRecord[],
): { put: StateRecord[]; remove: string[] } {
  const gone = new Map(leaving.map((record) => [record.uid, record]));
  const staying = resourcesIn(records).filter(({ uid }) => !gone.has(uid));
  const idle = new Set(leaving.map(({ provider }) => provider));
  for (const { provider } of staying) idle.delete(provider);
  const isGone = (uid: string): boolean => gone.has(uid);
  const kept = (uid: string): boolean => !gone.has(uid);
  const restored = new Set(leaving.filter(isOpenCreate).map(({ replaces }) => replaces));

  const users = staying
    .filter(({ uid, dependencies }) => restored.has(uid) || dependencies.some(isGone))
    .map((record): ResourceRecord => {
      const reached = new Set(record.dependencies);
      for (const uid of reached) for (const further of gone.get(uid)?.dependencies ?? []) reached.add(further);
      reached.delete(record.uid);
      const deposed = restored.has(record.uid) ? undefined : record.deposed;
      return withEdges({ ...record, deposed, dependencies: [...reached] }, kept);
    });
  const hosted = providersIn(records)
    .filter(({ uid, hosts }) => !idle.has(uid) && hosts.some(isGone))
    .map((provider) => ({ ...provider, hosts: provider.hosts.filter(kept) }));
  return { put: [...users, ...hosted], remove: [...gone.keys(), ...idle] };
}

export function withEdges(record: ResourceRecord, keep: (edge: string) => boolean): ResourceRecord {
  const { dependencies, containers, attachedTo } = record;
  return {
    ...record,
    dependencies: dependencies.filter(keep),
    containers: containers?.filter(keep),
    attachedTo: attachedTo?.filter(keep),
  };
}

/** A create that was sent, and of which nothing more is known. */
export function isOpenCreate({ status, object }: ResourceRecord): boolean {
  return status === "creating" && object.id === "";
}
