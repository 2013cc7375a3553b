import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { messageOf, SettleError } from "../model/diagnostic.ts";

const MEBIBYTE = 1024 * 1024;
const DEFAULT_MAX_BYTES = 16 * MEBIBYTE;

export interface TextFileOptions {
  /** The file's name in errors, such as its path within the project. Left out: the path as given. */
  readonly shownAs?: string;
  /** Left out: 16 MiB. */
  readonly maxBytes?: number;
  readonly keepLineEnds?: boolean;
}

/** A file that a user wrote, as text with `\n` line ends and no byte order mark. */
export function readTextFile(path: string, options: TextFileOptions = {}): string {
  const text = readOptionalTextFile(path, options);
  if (text !== undefined) return text;
  const file = options.shownAs ?? path;
  throw new SettleError({ code: "file-not-found", summary: `There is no file ${file}` });
}

/** Like `readTextFile`, but undefined when there is no such file. */
export function readOptionalTextFile(path: string, options: TextFileOptions = {}): string | undefined {
  const { shownAs: file = path, maxBytes = DEFAULT_MAX_BYTES } = options;
  let bytes: Buffer | undefined;
  try {
    bytes = readUpTo(path, maxBytes);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    const detail = code === "EISDIR" ? "It is a folder." : code === "EACCES" ? "Permission denied." : messageOf(error);
    throw new SettleError({ code: "unreadable-file", summary: `Cannot read ${file}`, detail });
  }
  if (bytes) return decodeText(bytes, file, options.keepLineEnds);
  const limit = maxBytes >= MEBIBYTE ? `${Math.round(maxBytes / MEBIBYTE)} MiB` : `${maxBytes} bytes`;
  throw new SettleError({ code: "file-too-large", summary: `${file} is larger than the limit of ${limit}` });
}

/** Undefined past the limit. Reads to the end, since a pipe such as `/dev/stdin` has no size. */
function readUpTo(path: string, maxBytes: number): Buffer | undefined {
  const descriptor = openSync(path, "r");
  try {
    const { size } = fstatSync(descriptor);
    if (size > maxBytes) return undefined;
    const chunks: Buffer[] = [];
    for (let total = 0; total <= maxBytes; ) {
      const chunk = Buffer.allocUnsafe(Math.max(size - total, 65_536));
      const length = readSync(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Decodes UTF-8, or UTF-16 with a byte order mark. Any other encoding is refused rather than guessed. */
export function decodeText(bytes: Uint8Array, file: string, keepLineEnds = false): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    throw notText(file, lossy.slice(0, lossy.indexOf("\uFFFD")));
  }
  if (text.includes("\0")) throw notText(file, text.slice(0, text.indexOf("\0")));
  return keepLineEnds ? text : text.replace(/\r\n?/g, "\n");
}

function notText(file: string, readable: string): SettleError {
  return new SettleError({
    code: "bad-encoding",
    summary: `${file} is not UTF-8 text`,
    position: { file, line: readable.split("\n").length },
    next: { text: "Save it as UTF-8, or as UTF-16 with a byte order mark." },
  });
}
