import type { ResourceRecord } from "../../model/state.ts";
import { MultiMap } from "./multimap.ts";

/** The stored edges, in both directions. A node is the uid of a record, or the address of a group. */
export class StoredEdges {
  readonly #users = new MultiMap<string, ResourceRecord>();
  readonly #members = new MultiMap<string, ResourceRecord>();

  constructor(records: Iterable<ResourceRecord>) {
    for (const record of records) {
      for (const dependency of record.dependencies) this.#users.add(dependency, record);
      for (const group of record.groups ?? []) this.#members.add(group, record);
    }
  }

  usersOf(node: string): readonly ResourceRecord[] {
    return this.#users.get(node);
  }

  membersOf(group: string): readonly ResourceRecord[] {
    return this.#members.get(group);
  }

  isUsed(record: ResourceRecord): boolean {
    return [record.uid, ...(record.groups ?? [])].some((node) => this.usersOf(node).length > 0);
  }
}
