import type { Address } from "../../model/address.ts";
import { matchAddress } from "../../model/address-match.ts";
import type { Problem } from "../../model/diagnostic.ts";
import { RecordSet } from "../../model/record-set.ts";
import type { ProviderRecord, RecordStatus, ResourceRecord, StateRecord, StateWrite } from "../../model/state.ts";
import { describeRepairs, repairState } from "../../model/verify-state.ts";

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

/** A state's records for a command that edits them. What was wrong with them is reported, and mended by its write. */
export function openRecords(
  stored: readonly StateRecord[],
  warn: (problem: Problem) => void,
): { records: readonly StateRecord[]; write(...edits: ((state: RecordSet) => StateWrite)[]): StateWrite } {
  const { records, repairs } = repairState(stored);
  if (repairs.length > 0) warn(describeRepairs(repairs));
  return {
    records,
    write(...edits) {
      const state = new RecordSet(records);
      const touched = new Set(repairs.map(({ record }) => record.uid));
      for (const edit of edits) {
        const { put, remove } = state.apply(edit(state));
        for (const uid of [...put.map((record) => record.uid), ...remove]) touched.add(uid);
      }
      return state.writeOf(touched);
    },
  };
}
