import type { ResourceRecord } from "../../model/state.ts";
import { MultiMap } from "./multimap.ts";

/** The stored edges, in both directions. A node is the uid of a record, or the address of a group. */
export class StoredEdges {
  readonly #dependents = new MultiMap<string, ResourceRecord>();
  readonly #members = new MultiMap<string, ResourceRecord>();

  constructor(records: Iterable<ResourceRecord>) {
    for (const record of records) {
      for (const dependency of record.dependencies) this.#dependents.add(dependency, record);
      for (const group of record.groups ?? []) this.#members.add(group, record);
    }
  }

  dependentsOf(node: string): readonly ResourceRecord[] {
    return this.#dependents.get(node);
  }

  /** Its users, their users, and so on. */
  allDependentsOf(record: ResourceRecord): ResourceRecord[] {
    const nodes = new Set([record.uid, ...(record.groups ?? [])]);
    const users = new Set<ResourceRecord>();
    for (const node of nodes) {
      for (const user of this.dependentsOf(node)) {
        users.add(user);
        for (const next of [user.uid, ...(user.groups ?? [])]) nodes.add(next);
      }
    }
    return [...users];
  }

  membersOf(group: string): readonly ResourceRecord[] {
    return this.#members.get(group);
  }

  isUsed(record: ResourceRecord): boolean {
    return [record.uid, ...(record.groups ?? [])].some((node) => this.dependentsOf(node).length > 0);
  }
}
