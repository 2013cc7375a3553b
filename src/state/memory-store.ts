import type { StateRecord, StateStore, StateWrite } from "../model/state.ts";
import { decode, encode } from "../model/value-codec.ts";

/** A store that lasts as long as the object. Records pass through the codec, as they do in a real one. */
export class MemoryStore implements StateStore {
  readonly records: readonly StateRecord[];
  readonly #rows: Map<string, string>;
  #serial: number;

  constructor(records: readonly StateRecord[] = [], serial: number = Math.min(records.length, 1)) {
    this.#rows = new Map(records.map((record) => [record.uid, encode(record)]));
    this.#serial = serial;
    this.records = this.current();
  }

  get serial(): number {
    return this.#serial;
  }

  /** The records with every write so far. */
  current(): StateRecord[] {
    return [...this.#rows.values()].map((row) => decode(row) as StateRecord);
  }

  /** What the next run would open. */
  reopen(): MemoryStore {
    return new MemoryStore(this.current(), this.#serial);
  }

  async write({ put = [], remove = [] }: StateWrite): Promise<void> {
    if (put.length + remove.length === 0) return;
    const rows = put.map((record) => [record.uid, encode(record)] as const);
    for (const uid of remove) this.#rows.delete(uid);
    for (const [uid, row] of rows) this.#rows.set(uid, row);
    this.#serial++;
  }

  async close(): Promise<void> {}
}
