import type { Address } from "../../model/address.ts";
import { isJoinAddress } from "../../model/address.ts";
import { RecordSet } from "../../model/record-set.ts";
import { type Edge, isUid, type ResourceRecord, type Uid } from "../../model/state.ts";
import { MultiMap } from "./multimap.ts";

/** The edges between records as the plan found them, in both directions. They lead around objects that are gone. */
export class StoredEdges {
  readonly #records: ReadonlyMap<Uid, ResourceRecord>;
  readonly #dependents = new MultiMap<Edge, ResourceRecord>();
  readonly #members = new MultiMap<Address, ResourceRecord>();

  constructor(records: ReadonlyMap<Uid, ResourceRecord>, gone: readonly Uid[]) {
    const remaining = gone.length > 0 ? new RecordSet(records.values()) : undefined;
    remaining?.apply({ remove: gone });
    this.#records = remaining?.resources ?? new Map(records);
    for (const record of this.#records.values()) {
      for (const dependency of record.dependencies) this.#dependents.add(dependency, record);
      for (const group of record.groups ?? []) this.#members.add(group, record);
    }
  }

  /** Undefined for a group. */
  recordAt(edge: Edge): ResourceRecord | undefined {
    return isUid(edge) ? this.#records.get(edge) : undefined;
  }

  dependentsOf(edge: Edge): readonly ResourceRecord[] {
    return this.#dependents.get(edge);
  }

  /** Its dependents, and those that depend on it through a join. */
  readersOf(uid: Uid): readonly ResourceRecord[] {
    const joins = this.#records.get(uid)?.groups?.filter(isJoinAddress) ?? [];
    if (joins.length === 0) return this.dependentsOf(uid);
    return [...new Set([uid, ...joins].flatMap((edge) => this.dependentsOf(edge)))];
  }

  /** Its dependents, their dependents, and so on. */
  allDependentsOf(record: ResourceRecord): ResourceRecord[] {
    const edges = new Set<Edge>([record.uid, ...(record.groups ?? [])]);
    const dependents = new Set<ResourceRecord>();
    for (const edge of edges) {
      for (const dependent of this.dependentsOf(edge)) {
        dependents.add(dependent);
        for (const next of [dependent.uid, ...(dependent.groups ?? [])]) edges.add(next);
      }
    }
    return [...dependents];
  }

  membersOf(group: Address): readonly ResourceRecord[] {
    return this.#members.get(group);
  }

  hasDependents(record: ResourceRecord): boolean {
    return [record.uid, ...(record.groups ?? [])].some((edge) => this.dependentsOf(edge).length > 0);
  }
}
