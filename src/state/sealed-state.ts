import type { StateRecord } from "../model/state.ts";
import { decode } from "../model/value-codec.ts";
import { type DataKey, tagOf } from "../secrets/data-key.ts";
import { parseJson } from "../support/parse-json.ts";
import { type Commit, corrupt, type Snapshot } from "./backend.ts";
import { type Head, RowTags } from "./head.ts";
import type { Author, State } from "./history.ts";

/** Encoded records by uid; undefined removes one. */
export type Changes = Map<string, string | undefined>;

/** Turns records into a backend's rows and back, and keeps the seal over all of them. */
export class SealedState {
  readonly #tags = new RowTags();

  open(head: Head, rows: Snapshot["rows"], key: DataKey, where: string): State {
    const records = [...rows].map(([uid, sealed]) => {
      const record = key.open(sealed, `record ${uid}`);
      if (record === undefined) throw corrupt(where, `The record ${uid} fails its integrity check.`);
      this.#tags.set(uid, tagOf(sealed));
      return decode(record) as StateRecord;
    });
    if (this.#tags.seal(key, head.format, head.serial) !== head.seal) {
      throw corrupt(where, "A record is missing, or was put back from an older copy.");
    }
    const author = parseJson(key.open(Buffer.from(head.author ?? "", "base64"), "author") ?? "") as Author | undefined;
    return { records, fingerprint: head.seal, author };
  }

  uids(): string[] {
    return this.#tags.uids();
  }

  seal(
    changes: Changes,
    key: DataKey,
    { format, serial, project, author }: Pick<Head, "format" | "serial" | "project"> & { author?: Author },
  ): { head: Head; commit: Commit } {
    const put = new Map<string, Buffer>();
    const remove: string[] = [];
    for (const [uid, text] of changes) {
      if (text === undefined) {
        remove.push(uid);
        this.#tags.delete(uid);
      } else {
        const sealed = key.seal(text, `record ${uid}`);
        put.set(uid, sealed);
        this.#tags.set(uid, tagOf(sealed));
      }
    }
    const head: Head = {
      format,
      serial,
      encryption: key.ring,
      seal: this.#tags.seal(key, format, serial),
      project,
      author: author && key.seal(JSON.stringify(author), "author").toString("base64"),
    };
    return { head, commit: { head: JSON.stringify(head), put, remove } };
  }
}
