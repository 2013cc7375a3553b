import type { ResourceRecord, StateRecord, Uid } from "../model/state.ts";
import { encode } from "../model/value-codec.ts";

export interface Difference {
  readonly put: readonly StateRecord[];
  readonly remove: readonly Uid[];
}

/** Counts of resources. A replacement is a record removed and another added at the same address. */
export interface RecordCounts {
  readonly create: number;
  readonly update: number;
  readonly replace: number;
  readonly delete: number;
}

/** The write that turns one state into another. */
export function difference(from: readonly StateRecord[], to: readonly StateRecord[]): Difference {
  const left = new Map(from.map((record) => [record.uid, record]));
  const put = to.filter((record) => {
    const old = left.get(record.uid);
    left.delete(record.uid);
    return old !== record && (!old || encode(old) !== encode(record));
  });
  return { put, remove: [...left.keys()] };
}

export function countChanges(from: readonly StateRecord[], { put, remove }: Difference): RecordCounts {
  const old = new Map(from.filter(isResource).map(({ uid, address }) => [uid, address]));
  const written = put.filter(isResource);
  const added = written.filter(({ uid }) => !old.has(uid));
  const removed = remove.flatMap((uid) => old.get(uid) ?? []);
  const vacated = new Set(removed);
  const replace = added.filter(({ address }) => vacated.delete(address)).length;
  return {
    create: added.length - replace,
    update: written.length - added.length,
    replace,
    delete: removed.length - replace,
  };
}

function isResource(record: StateRecord): record is ResourceRecord {
  return record.kind === "resource";
}
