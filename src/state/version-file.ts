import { randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { StateRecord, Uid } from "../model/state.ts";
import { decode, encode } from "../model/value-codec.ts";
import { decrypt, encrypt } from "../secrets/data-key.ts";
import type { Difference } from "./difference.ts";
import { linesOf } from "./lines.ts";

/** A file of the history: a line for each record that a version wrote, and for each uid that it removed. */
export interface VersionFile {
  /** The version's number and a random part, so that no name is ever written twice. */
  readonly name: string;
  /** Its own key, which only the index holds. Encrypting the index again thus moves every version to a new key. */
  readonly key: string;
}

export function sealVersion(version: number, { put, remove }: Difference): { file: VersionFile; body: Buffer } {
  const name = `${version}-${randomBytes(6).toString("hex")}`;
  const key = randomBytes(32);
  const lines = Buffer.concat([...remove, ...put].map((item) => Buffer.from(`${encode(item)}\n`)));
  return { file: { name, key: key.toString("base64") }, body: encrypt(key, gzipSync(lines, { level: 1 }), name) };
}

/** Applies a version to the records of the one before it. False if its file is missing or was altered. */
export function applyVersion(records: Map<Uid, StateRecord>, { name, key }: VersionFile, body?: Buffer): boolean {
  const zipped = body && decrypt(Buffer.from(key, "base64"), body, name);
  if (!zipped) return false;
  for (const line of linesOf(gunzipSync(zipped))) {
    const item = decode(line) as Uid | StateRecord;
    if (typeof item === "string") records.delete(item);
    else records.set(item.uid, item);
  }
  return true;
}

/** Undefined for a file that is not a version's. */
export function versionOfFile(name: string): number | undefined {
  const version = /^(\d+)-[0-9a-f]{12}/.exec(name)?.[1];
  return version === undefined ? undefined : Number(version);
}
