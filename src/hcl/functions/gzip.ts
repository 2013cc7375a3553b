import { crc32 } from "node:zlib";
import { BitWriter, type Token, writeBlock, writeStored } from "./huffman.ts";

/*
 * `base64gzip` usually fills `user_data`, where one different byte replaces a machine. Deflate leaves an encoder many
 * choices, and zlib makes them differently from Go. This one makes them as Go does at its default level.
 */

const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const WINDOW = 32_768;
const SHORTEST = 4;
const LONGEST = 258;
/** A match of the shortest length is not worth a distance beyond this. */
const NEAR = 4096;
/** A match this long is taken without a look at the next position. */
const SETTLE_FOR = 16;
/** A match this long ends the search. */
const STOP_AT = 128;
const CANDIDATES = 128;
const TOKENS_PER_BLOCK = 16_384;

export function gzip(input: Buffer): Buffer {
  const writer = new BitWriter();
  let tokens: Token[] = [];
  let start = 0;
  let end = 0;
  const flush = (): void => {
    if (tokens.length > 0) writeBlock(writer, tokens, input.subarray(start, end));
    tokens = [];
    start = end;
  };
  for (const token of tokensOf(input)) {
    end += typeof token === "number" ? 1 : token.length;
    if (tokens.push(token) === TOKENS_PER_BLOCK) flush();
  }
  flush();
  // Terraform flushes before it closes, and each leaves an empty block.
  writeStored(writer, Buffer.alloc(0), false);
  writeStored(writer, Buffer.alloc(0), true);
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc32(input), 0);
  trailer.writeUInt32LE(input.length, 4);
  return Buffer.concat([HEADER, Buffer.from(writer.bytes), trailer]);
}

/** Lazy matching: a match is given up if the next position starts a longer one. */
function* tokensOf(input: Buffer): Generator<Token> {
  const earlier = chainsOf(input);
  const matchAt = (at: number): Exclude<Token, number> | undefined => {
    const limit = Math.min(LONGEST, input.length - at);
    let best: { length: number; distance: number } | undefined;
    let from = earlier[at] ?? -1;
    for (let tries = 0; tries < CANDIDATES && from >= 0 && at - from <= WINDOW; tries++) {
      let length = 0;
      while (length < limit && input[from + length] === input[at + length]) length++;
      if (length > (best?.length ?? SHORTEST - 1) && (length > SHORTEST || at - from <= NEAR)) {
        best = { length, distance: at - from };
        if (length >= Math.min(STOP_AT, limit)) break;
      }
      from = earlier[from] ?? -1;
    }
    return best;
  };

  let match = matchAt(0);
  for (let at = 0; at < input.length; ) {
    const next = match && match.length >= SETTLE_FOR ? undefined : matchAt(at + 1);
    if (match && match.length >= (next?.length ?? 0)) {
      yield match;
      at += match.length;
      match = matchAt(at);
    } else {
      yield input[at++] as number;
      match = next;
    }
  }
}

/** For each position, the last one before it whose four bytes hash alike. Collisions count against `CANDIDATES`. */
function chainsOf(input: Buffer): Int32Array {
  const latest = new Int32Array(1 << 17).fill(-1);
  return Int32Array.from({ length: Math.max(0, input.length - SHORTEST + 1) }, (_, at) => {
    const hash = Math.imul(input.readInt32BE(at), 0x1e35a7bd) >>> 15;
    const previous = latest[hash] as number;
    latest[hash] = at;
    return previous;
  });
}
