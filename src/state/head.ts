import { isAttributes } from "../model/value.ts";
import type { DataKey } from "../secrets/data-key.ts";
import { newerFormat } from "../secrets/envelope.ts";
import { isKeyring, type Keyring } from "../secrets/keyring.ts";
import { parseJson } from "../support/parse-json.ts";
import { type Backend, corrupt } from "./backend.ts";
import { formatAfter, MIGRATIONS } from "./migrations.ts";

/** The one part of a stack's state that is in the clear. Every commit replaces it. */
export interface Head {
  readonly format: number;
  readonly serial: number;
  readonly encryption: Keyring;
  /** Signs the set of rows, so that one that went missing or was put back from an older copy is noticed. */
  readonly seal: string;
  /** Version 0.1.0 ignores these two, and drops them when it writes. */
  readonly project?: string;
  /** The `Author` of the last commit, encrypted. A run that is killed is thus still named in the history. */
  readonly author?: string;
}

export function parseHead(text: string, where: string, newestFormat: number): Head {
  const head = parseJson(text);
  if (isAttributes(head) && typeof head.format === "number") {
    const { format, serial, encryption, seal, project, author } = head;
    if (format > newestFormat) throw newerFormat(`the state in ${where}`, format, newestFormat);
    if (typeof serial === "number" && isKeyring(encryption) && typeof seal === "string") {
      const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
      return { format, serial, encryption, seal, project: text(project), author: text(author) };
    }
  }
  throw corrupt(where, "Its header cannot be read.");
}

/** Needs no key. Absent for a stack that was never written. */
export async function storedHead(backend: Backend, stack: string): Promise<Head | undefined> {
  const { head } = await backend.read(stack);
  return head === undefined ? undefined : parseHead(head, backend.describe(stack), formatAfter(MIGRATIONS));
}

/** The authentication tags of a stack's rows. Their XOR is updated by each write, without reading the other rows. */
export class RowTags {
  readonly #tags = new Map<string, bigint>();
  #sum = 0n;

  set(uid: string, tag: Buffer): void {
    const value = BigInt(`0x${tag.toString("hex")}`);
    this.#sum ^= (this.#tags.get(uid) ?? 0n) ^ value;
    this.#tags.set(uid, value);
  }

  delete(uid: string): void {
    this.#sum ^= this.#tags.get(uid) ?? 0n;
    this.#tags.delete(uid);
  }

  uids(): string[] {
    return [...this.#tags.keys()];
  }

  seal(key: DataKey, format: number, serial: number): string {
    return key.sign(`${format} ${serial} ${this.#sum}`, "head");
  }
}
