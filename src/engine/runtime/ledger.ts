import { RecordSet, type WholeWrite } from "../../model/record-set.ts";
import { forget, type Parting } from "../../model/records.ts";
import type { ResourceRecord, StateStore, StateWrite, Uid } from "../../model/state.ts";
import { type Repair, repairState } from "../../model/verify-state.ts";

/** The stack's records as this run has left them so far. What did not change is never written. */
export class Ledger extends RecordSet {
  /** What was wrong with the state as it was opened. */
  readonly repairs: readonly Repair[];
  /** Repaired records that the store has yet to see. They go with the first write. */
  #unsaved: readonly Uid[];
  #opening: ReadonlySet<Uid> | undefined;
  readonly #watchers: ((record: ResourceRecord) => void)[] = [];

  constructor(
    private readonly store: StateStore,
    /** Turns a store's failure into what the writer is rejected with. */
    private readonly broken: (error: unknown) => unknown,
  ) {
    const { records, repairs } = repairState(store.records);
    super(records);
    this.repairs = repairs;
    this.#unsaved = repairs.map(({ record }) => record.uid);
  }

  /** Whether the record was there before this run. */
  wasStored(uid: Uid): boolean {
    this.#opening ??= new Set(this.store.records.map((record) => record.uid));
    return this.#opening.has(uid);
  }

  write(change: StateWrite): Promise<void> {
    return this.#save(this.apply(change), change.unhurried);
  }

  /** Resolves once it is durable and so is every write before it, even if an earlier run left the same intent. */
  declare(intent: ResourceRecord): Promise<void> {
    return this.#save(this.apply({ put: [intent] }), false, true);
  }

  forget(records: readonly ResourceRecord[], parting: Parting): Promise<void> {
    return this.#save(this.apply(forget(this, records, parting), parting !== "gone"));
  }

  /** Calls `written` with each resource record that changes from now on. */
  watch(written: (record: ResourceRecord) => void): void {
    this.#watchers.push(written);
  }

  async #save({ put, remove }: WholeWrite, unhurried?: boolean, evenIfEmpty?: boolean): Promise<void> {
    for (const written of this.#watchers) for (const record of put) if (record.kind === "resource") written(record);
    if (this.#unsaved.length > 0) {
      ({ put, remove } = this.writeOf(new Set([...this.#unsaved, ...put.map(({ uid }) => uid), ...remove])));
    }
    this.#unsaved = [];
    if (put.length + remove.length === 0 && !evenIfEmpty) return;
    try {
      await this.store.write({ put, remove, unhurried });
    } catch (error) {
      throw this.broken(error);
    }
  }
}
