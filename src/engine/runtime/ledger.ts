import type { Address } from "../../model/address.ts";
import type { LiveObject } from "../../model/provider.ts";
import type {
  MemoRecord,
  OutputsRecord,
  ProviderRecord,
  ResourceRecord,
  StateRecord,
  StateStore,
  StateWrite,
} from "../../model/state.ts";

/** The stack's records as this run has left them so far. What did not change is never written. */
export class Ledger {
  readonly resources = new Map<string, ResourceRecord>();
  readonly providers = new Map<string, ProviderRecord>();
  readonly memos = new Map<Address, MemoRecord>();
  readonly #all = new Map<string, StateRecord>();
  readonly #byId = new Map<string, Set<string>>();
  readonly #holders = new Map<Address, string>();

  constructor(
    private readonly store: StateStore,
    /** Turns a store's failure into what the writer is rejected with. */
    private readonly broken: (error: unknown) => unknown,
  ) {
    for (const record of store.records) this.#index(record);
  }

  get outputs(): OutputsRecord | undefined {
    const record = this.#all.get("outputs");
    return record?.kind === "outputs" ? record : undefined;
  }

  /** The record that holds an address; deposed ones hold none. */
  at(address: Address): ResourceRecord | undefined {
    return this.resources.get(this.#holders.get(address) ?? "");
  }

  /** The records of this very object, as far as its id can tell. */
  holding(type: string, object: LiveObject): ResourceRecord[] {
    return [...(this.#byId.get(identityOf({ type, object })) ?? [])].flatMap((uid) => this.resources.get(uid) ?? []);
  }

  write(change: StateWrite): Promise<void> {
    return this.#write(change, false);
  }

  /** Resolves once it is durable and so is every write before it, even if an earlier run left the same intent. */
  declare(intent: ResourceRecord): Promise<void> {
    return this.#write({ put: [intent] }, true);
  }

  async #write({ put = [], remove = [], unhurried }: StateWrite, evenIfEmpty: boolean): Promise<void> {
    const changed = [...put, ...this.#displacedBy(put, remove)].filter((record) => {
      const stored = this.#all.get(record.uid);
      return !sameData(stored, record);
    });
    const removed = remove.filter((uid) => this.#all.has(uid));
    if (changed.length + removed.length === 0 && !evenIfEmpty) return;
    for (const uid of [...removed, ...changed.map((record) => record.uid)]) this.#unindex(uid);
    for (const record of changed) this.#index(record);
    try {
      await this.store.write({ put: changed, remove: removed, unhurried });
    } catch (error) {
      throw this.broken(error);
    }
  }

  /** An address has one holder, so a record that takes one deposes the last in the same write. */
  #displacedBy(put: readonly StateRecord[], remove: readonly string[]): ResourceRecord[] {
    const written = new Set(remove);
    for (const { uid } of put) written.add(uid);
    const displaced: ResourceRecord[] = [];
    for (const record of put) {
      const holder = record.kind === "resource" && !record.deposed ? this.at(record.address) : undefined;
      if (holder && !written.has(holder.uid)) displaced.push({ ...holder, deposed: true });
    }
    return displaced;
  }

  #index(record: StateRecord): void {
    this.#all.set(record.uid, record);
    if (record.kind === "provider") this.providers.set(record.uid, record);
    if (record.kind === "memo") this.memos.set(record.address, record);
    if (record.kind !== "resource") return;
    this.resources.set(record.uid, record);
    const identity = identityOf(record);
    if (identity) this.#byId.set(identity, (this.#byId.get(identity) ?? new Set<string>()).add(record.uid));
    if (!record.deposed) this.#holders.set(record.address, record.uid);
  }

  #unindex(uid: string): void {
    const record = this.#all.get(uid);
    if (record?.kind === "memo") this.memos.delete(record.address);
    if (record?.kind === "resource" && this.#holders.get(record.address) === uid) this.#holders.delete(record.address);
    if (record?.kind === "resource") this.#byId.get(identityOf(record))?.delete(uid);
    for (const table of [this.#all, this.resources, this.providers]) table.delete(uid);
  }
}

function identityOf({ type, object }: Pick<ResourceRecord, "type" | "object">): string {
  const id = object.uniqueId ?? object.id;
  return id && `${type} ${id}`;
}

/** Equal once stored, which leaves undefined fields out. */
function sameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  const own = (data: Record<string, unknown>, name: string): unknown =>
    Object.hasOwn(data, name) ? data[name] : undefined;
  return (
    Object.keys(left).every((name) => sameData(left[name], own(right, name))) &&
    Object.keys(right).every((name) => right[name] === undefined || Object.hasOwn(left, name))
  );
}
