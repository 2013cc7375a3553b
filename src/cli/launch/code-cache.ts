import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { attempt } from "../../support/attempt.ts";

// `import` would evaluate every lazy export of these modules, which slows start-up.
const require = createRequire(import.meta.url);
const fs: typeof import("node:fs") = require("node:fs");
const { crc32 }: typeof import("node:zlib") = require("node:zlib");

const CHECKSUM = 4;
const KEEP_FOR = 30 * 24 * 3_600_000;

/**
 * Runs an ASCII script and returns its value. Compiling is much of a short command, so the bytecode is kept under
 * `folder`. V8 compiles only the functions that run, so the cache is saved again after each new `kindOfRun`, and grows
 * to fit what this user does. A cache that cannot be read or written is simply no cache.
 */
export function runCached(filename: string, folder: string, kindOfRun: () => string): unknown {
  const source = fs.readFileSync(filename);
  const path = join(folder, digest([filename, process.version, process.execArgv, process.env.NODE_OPTIONS].join()));
  const sourceChecksum = crc32(source);
  const cached = attempt(() => load(path, sourceChecksum));
  const script = new Script(source.toString("latin1"), { filename, cachedData: cached?.bytecode });
  const kinds = cached && !script.cachedDataRejected ? cached.kinds : [];

  process.once("exit", (code) => {
    const kind = digest(kindOfRun());
    if (code === 1 || kinds.includes(kind)) return;
    const bytecode = script.createCachedData();
    // If it is smaller, V8 has dropped bytecode that the earlier kinds need.
    if (kinds.length > 0 && bytecode.length < (cached as Cached).bytecode.length) return;
    attempt(() => save(path, sourceChecksum, { kinds: [...kinds, kind], bytecode }));
  });
  return script.runInThisContext();
}

interface Cached {
  readonly kinds: readonly string[];
  readonly bytecode: Buffer;
}

/** V8 checks only the length of the source, and crashes on damaged bytecode, so the checksum covers both. */
function load(path: string, sourceChecksum: number): Cached | undefined {
  const file = fs.readFileSync(path);
  const body = file.subarray(CHECKSUM);
  if (file.readUInt32BE() !== crc32(body, sourceChecksum)) return undefined;
  const end = body.indexOf("\n");
  return { kinds: body.toString("utf8", 0, end).split(" "), bytecode: body.subarray(end + 1) };
}

function save(path: string, sourceChecksum: number, { kinds, bytecode }: Cached): void {
  const file = Buffer.concat([Buffer.alloc(CHECKSUM), Buffer.from(`${kinds.join(" ")}\n`), bytecode]);
  file.writeUInt32BE(crc32(file.subarray(CHECKSUM), sourceChecksum));
  const folder = dirname(path);
  const draft = `${path}.${Math.random().toString(36).slice(2)}`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(draft, file, { mode: 0o600, flag: "wx" });
  fs.renameSync(draft, path);
  for (const name of fs.readdirSync(folder)) {
    if (fs.statSync(join(folder, name)).mtimeMs < Date.now() - KEEP_FOR) fs.rmSync(join(folder, name));
  }
}

function digest(text: string): string {
  return crc32(text).toString(16);
}
