import { type HistoryFiles, lockLost } from "../backend.ts";
import type { Bucket } from "./bucket.ts";

/** A write goes only over the object as it was read, so a run that lost its lease cannot undo a newer history. */
export class HistoryObjects implements HistoryFiles {
  readonly #etags = new Map<string, string | undefined>();

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly stack: string,
    /** Whether another run has taken the stack. */
    private readonly deposed: () => Promise<boolean>,
  ) {}

  async get(name: string): Promise<Buffer | undefined> {
    const stored = await this.bucket.get(this.prefix + name);
    this.#etags.set(name, stored?.etag);
    return stored?.body;
  }

  async put(name: string, body: Buffer): Promise<void> {
    if (await this.deposed()) throw lockLost(this.stack);
    const etag = await this.bucket.put(this.prefix + name, body, this.#etags.get(name));
    if (etag !== undefined) this.#etags.set(name, etag);
    // An earlier try may have landed and lost its reply.
    else if (!(await this.get(name))?.equals(body)) throw lockLost(this.stack);
  }

  async list(): Promise<string[]> {
    return (await this.bucket.list(this.prefix)).objects.map(({ key }) => key.slice(this.prefix.length));
  }

  remove(names: readonly string[]): Promise<void> {
    return this.bucket.delete(names.map((name) => this.prefix + name));
  }
}
