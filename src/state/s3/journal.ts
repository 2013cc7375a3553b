import { parseJson } from "../../support/parse-json.ts";
import { type Commit, corrupt, type Snapshot } from "../backend.ts";
import { linesOf } from "../lines.ts";
import type { Bucket } from "./bucket.ts";

/** Compaction rewrites every row, so it waits until reading the journal has become the greater cost. */
const MOST_ENTRIES = 200;
const FEWEST_ENTRIES = 16;
const READS_AT_ONCE = 32;
const ENTRY = /\/\d{12}$/;

/** The first line of an object. Each further line is a row: `[uid, base64]`, or `[uid]` for one that is removed. */
interface Preamble {
  readonly sequence: number;
  readonly head: string;
}

/**
 * One stack: a snapshot, and the numbered entries after it. Each number can be written once.
 *
 * An empty entry is a fence. It takes the number that a run which lost its lock would write next, and outlives
 * compaction, so that run's next write fails however late it comes.
 */
export class Journal implements Snapshot {
  head: string | undefined;
  readonly rows = new Map<string, Buffer>();
  #sequence = 0;
  #snapshot: { etag?: string; size: number } = { size: 0 };
  /** The sizes of the entries that the next compaction deletes, by key. */
  readonly #entries = new Map<string, number>();

  private constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly where: string,
  ) {}

  static async read(bucket: Bucket, prefix: string, where: string): Promise<Journal> {
    // An entry can vanish under a reader when a writer compacts.
    for (let attempt = 0; attempt < 4; attempt++) {
      const journal = new Journal(bucket, prefix, where);
      if (await journal.#load()) return journal;
    }
    throw corrupt(where, "An entry of its journal is missing.");
  }

  /** Puts a snapshot in place of whatever is there, without reading it. False if another run has just written one. */
  static async overwrite(bucket: Bucket, prefix: string, { head, put }: Commit): Promise<boolean> {
    const entries = (await bucket.list(`${prefix}journal/`)).objects.filter(({ key }) => ENTRY.test(key));
    // It covers every entry, so they are ignored from the moment that it lands.
    const sequence = entries.reduce((last, { key }) => Math.max(last, Number(key.slice(-12))), 0);
    const body = serialise({ sequence, head }, put, []);
    const old = await bucket.get(`${prefix}snapshot`);
    if (!old?.body.equals(body) && (await bucket.put(`${prefix}snapshot`, body, old?.etag)) === undefined) return false;
    await bucket.delete(entries.filter(({ size }) => size > 0).map(({ key }) => key));
    return true;
  }

  /** False if another run has written the next entry. */
  async append({ head, put, remove }: Commit): Promise<boolean> {
    const key = this.#keyOf(this.#sequence + 1);
    const body = serialise({ sequence: this.#sequence + 1, head }, put, remove);
    const written = (await this.bucket.put(key, body, undefined)) !== undefined;
    // An earlier try may have landed and lost its reply.
    if (!written && !(await this.bucket.get(key))?.body.equals(body)) return false;
    this.#sequence++;
    this.head = head;
    for (const uid of remove) this.rows.delete(uid);
    for (const [uid, row] of put) this.rows.set(uid, row);
    this.#entries.set(key, body.length);
    return true;
  }

  /** Takes in whatever the run that lost the lock still manages to write, until a fence lands. */
  async fence(): Promise<void> {
    for (;;) {
      const key = this.#keyOf(++this.#sequence);
      if ((await this.bucket.put(key, Buffer.alloc(0), undefined)) !== undefined) return;
      const entry = await this.bucket.get(key);
      if (!entry) throw corrupt(this.where, "An entry of its journal vanished while it was being read.");
      if (entry.body.length === 0) return;
      this.#apply(entry.body);
      this.#entries.set(key, entry.body.length);
    }
  }

  /** Whether another run has written or fenced since. */
  async overtaken(): Promise<boolean> {
    return (await this.bucket.get(this.#keyOf(this.#sequence + 1))) !== undefined;
  }

  get wantsCompaction(): boolean {
    const bytes = [...this.#entries.values()].reduce((sum, size) => sum + size, 0);
    return this.#entries.size >= (bytes > this.#snapshot.size ? FEWEST_ENTRIES : MOST_ENTRIES);
  }

  /** Safe to interrupt: entries go only once a snapshot that covers them is stored. */
  async compact(): Promise<void> {
    if (this.head === undefined) return;
    const body = serialise({ sequence: this.#sequence, head: this.head }, this.rows, []);
    const etag = await this.bucket.put(`${this.prefix}snapshot`, body, this.#snapshot.etag);
    if (etag === undefined) return;
    this.#snapshot = { etag, size: body.length };
    await this.bucket.delete([...this.#entries.keys()]);
    this.#entries.clear();
  }

  async #load(): Promise<boolean> {
    // Listed first: whatever is deleted after this is covered by the snapshot that is read next, or is seen missing.
    const { objects } = await this.bucket.list(`${this.prefix}journal/`);
    const snapshot = await this.bucket.get(`${this.prefix}snapshot`);
    if (snapshot) {
      this.#sequence = this.#apply(snapshot.body).sequence;
      this.#snapshot = { etag: snapshot.etag, size: snapshot.body.length };
    }
    const entries = objects.filter(({ key }) => ENTRY.test(key)).sort((a, b) => (a.key < b.key ? -1 : 1));
    for (const { key, size } of entries) if (size > 0) this.#entries.set(key, size);
    const unread = entries.filter(({ key }) => key > this.#keyOf(this.#sequence));
    for (let start = 0; start < unread.length; start += READS_AT_ONCE) {
      const batch = unread.slice(start, start + READS_AT_ONCE);
      const bodies = await Promise.all(batch.map(({ key }) => this.bucket.get(key)));
      for (const [index, entry] of bodies.entries()) {
        if (!entry || batch[index]?.key !== this.#keyOf(++this.#sequence)) return false;
        if (entry.body.length > 0) this.#apply(entry.body);
      }
    }
    return true;
  }

  #apply(body: Buffer): Preamble {
    const [first, ...rows] = [...linesOf(body)].map(parseJson);
    const preamble = first as Preamble | undefined;
    const isRow = (row: unknown): row is [string, string?] =>
      Array.isArray(row) && row.length > 0 && row.every((cell) => typeof cell === "string");
    if (typeof preamble?.head !== "string" || !Number.isInteger(preamble.sequence) || !rows.every(isRow)) {
      throw corrupt(this.where, "One of its objects cannot be read.");
    }
    this.head = preamble.head;
    for (const [uid, row] of rows) {
      if (row === undefined) this.rows.delete(uid);
      else this.rows.set(uid, Buffer.from(row, "base64"));
    }
    return preamble;
  }

  #keyOf(sequence: number): string {
    return `${this.prefix}journal/${String(sequence).padStart(12, "0")}`;
  }
}

/** By lines, since a large snapshot is more than one string can hold. */
function serialise(preamble: Preamble, put: Commit["put"], remove: Commit["remove"]): Buffer {
  const lines = [
    preamble,
    ...remove.map((uid) => [uid]),
    ...[...put].map(([uid, row]) => [uid, row.toString("base64")]),
  ];
  return Buffer.concat(lines.map((line) => Buffer.from(`${JSON.stringify(line)}\n`)));
}
