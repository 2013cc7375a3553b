import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import yauzl from "yauzl";
import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { formatSize } from "./http.ts";

const MAX_ENTRIES = 10_000;
const MAX_BYTES = 8 * 2 ** 30;
const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;

/** Streams a zip into a new folder. yauzl refuses names that lead out of it, and entries that lie about their size. */
export async function unzip(
  file: string,
  folder: string,
  signal: AbortSignal | undefined,
  onProgress: (done: number, total: number) => void,
  maxBytes = MAX_BYTES,
): Promise<void> {
  let zip: yauzl.ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(file, { autoClose: false });
    if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
    const entries: yauzl.Entry[] = [];
    for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/")) entries.push(entry);
    const total = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
    if (total > maxBytes) throw new Error(`it unpacks to more than ${formatSize(maxBytes)}`);

    await mkdir(folder, { recursive: true });
    let done = 0;
    for (const entry of entries) {
      const mode = entry.externalFileAttributes >>> 16;
      if ((mode & FILE_TYPE) === SYMBOLIC_LINK) throw new Error(`${entry.fileName} is a symbolic link`);
      const path = join(folder, entry.fileName);
      // A zip made on Windows has no modes.
      const runs = (mode & 0o111) !== 0 || basename(path).startsWith("terraform-provider-");
      await mkdir(dirname(path), { recursive: true });
      await pipeline(
        await zip.openReadStreamPromise(entry),
        async function* (chunks: AsyncIterable<Buffer>) {
          for await (const chunk of chunks) {
            done += chunk.length;
            onProgress(done, total);
            yield chunk;
          }
        },
        createWriteStream(path, { flags: "wx", mode: runs ? 0o755 : 0o644, highWaterMark: 1 << 20 }),
        { signal },
      );
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw new SettleError({
      code: "invalid-provider-package",
      summary: `${basename(file)} cannot be unpacked`,
      detail: messageOf(error),
    });
  } finally {
    zip?.close();
  }
}
