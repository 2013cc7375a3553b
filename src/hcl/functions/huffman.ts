/* The blocks of deflate (RFC 1951). */

/** A byte, or a copy of earlier ones. */
export type Token = number | { readonly length: number; readonly distance: number };

/** A symbol, and the bits that follow it. */
type Coded = readonly [symbol: number, extra: number, extraBits: number];

const END_OF_BLOCK = 256;
const MAX_STORED = 65_535;
const FIXED_LITERALS = Array.from({ length: 288 }, (_, symbol) =>
  symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8,
);
const FIXED_DISTANCES: readonly number[] = new Array(30).fill(5);
const LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

export class BitWriter {
  readonly bytes: number[] = [];
  #pending = 0;
  #count = 0;

  write(value: number, bits: number): void {
    this.#pending |= value << this.#count;
    for (this.#count += bits; this.#count >= 8; this.#count -= 8) {
      this.bytes.push(this.#pending & 0xff);
      this.#pending >>>= 8;
    }
  }

  align(): void {
    this.write(0, (8 - this.#count) % 8);
  }
}

export function writeStored(writer: BitWriter, bytes: Buffer, last: boolean): void {
  writer.write(Number(last), 3);
  writer.align();
  writer.write(bytes.length, 16);
  writer.write(~bytes.length & 0xffff, 16);
  for (const byte of bytes) writer.write(byte, 8);
}

/** Writes whichever kind of block is the smallest. */
export function writeBlock(writer: BitWriter, tokens: readonly Token[], bytes: Buffer): void {
  const literals = [...tokens, END_OF_BLOCK].map(
    (token): Coded => (typeof token === "number" ? [token, 0, 0] : lengthCode(token.length)),
  );
  const copies = tokens.flatMap((token) => (typeof token === "number" ? [] : [ranged(token.distance - 1, 1)]));
  const distances: readonly Coded[] = copies.length > 0 ? copies : [[0, 0, 0]];
  const [literalLengths, distanceLengths] = [codeLengths(literals, 15), codeLengths(distances, 15)];
  const runs = runsOf([...literalLengths, ...distanceLengths]);
  const runLengths = codeLengths(runs, 7);
  const listed = Math.max(4, LENGTH_ORDER.findLastIndex((symbol) => runLengths[symbol]) + 1);

  const fixed = 3 + cost(literals, FIXED_LITERALS) + cost(distances, FIXED_DISTANCES);
  const dynamic =
    17 + 3 * listed + cost(runs, runLengths) + cost(literals, literalLengths) + cost(distances, distanceLengths);
  if (bytes.length <= MAX_STORED && (bytes.length + 5) * 8 < Math.min(fixed, dynamic)) {
    writeStored(writer, bytes, false);
    return;
  }
  writer.write(dynamic < fixed ? 4 : 2, 3);
  if (dynamic < fixed) {
    writer.write(literalLengths.length - 257, 5);
    writer.write(distanceLengths.length - 1, 5);
    writer.write(listed - 4, 4);
    for (const symbol of LENGTH_ORDER.slice(0, listed)) writer.write(runLengths[symbol] ?? 0, 3);
    runs.forEach(encoder(writer, runLengths));
  }
  const writeLiteral = encoder(writer, dynamic < fixed ? literalLengths : FIXED_LITERALS);
  const writeDistance = encoder(writer, dynamic < fixed ? distanceLengths : FIXED_DISTANCES);
  let copy = 0;
  for (const literal of literals) {
    writeLiteral(literal);
    if (literal[0] > END_OF_BLOCK) writeDistance(copies[copy++] as Coded);
  }
}

/** Each doubling of the value has two to the `fineBits` symbols. The bits below those follow the symbol. */
function ranged(value: number, fineBits: number): Coded {
  const extraBits = Math.max(0, 31 - Math.clz32(value) - fineBits);
  return [(extraBits << fineBits) + (value >> extraBits), value & ((1 << extraBits) - 1), extraBits];
}

function lengthCode(length: number): Coded {
  const [symbol, extra, extraBits] = ranged(length - 3, 2);
  return length === 258 ? [285, 0, 0] : [257 + symbol, extra, extraBits];
}

function cost(symbols: readonly Coded[], lengths: readonly number[]): number {
  return symbols.reduce((bits, [symbol, , extraBits]) => bits + (lengths[symbol] as number) + extraBits, 0);
}

function runsOf(lengths: readonly number[]): Coded[] {
  const runs: Coded[] = [];
  for (let at = 0; at < lengths.length; ) {
    const length = lengths[at] as number;
    const repeats = length === 0 || lengths[at - 1] === length;
    let run = 1;
    while (repeats && lengths[at + run] === length && run < (length === 0 ? 138 : 6)) run++;
    if (run < 3) run = 1;
    runs.push(
      run === 1 ? [length, 0, 0] : length > 0 ? [16, run - 3, 2] : run < 11 ? [17, run - 3, 3] : [18, run - 11, 7],
    );
    at += run;
  }
  return runs;
}

/** By package-merge. On a tie a package comes before a symbol, and a lower symbol gets the longer code. */
function codeLengths(symbols: readonly Coded[], maxBits: number): number[] {
  const counts = new Map<number, number>();
  for (const [symbol] of symbols) counts.set(symbol, (counts.get(symbol) ?? 0) + 1);
  const leaves = Array.from(counts, ([symbol, weight]) => ({ weight, symbols: [symbol] })).sort(
    (a, b) => a.weight - b.weight || Number(a.symbols[0]) - Number(b.symbols[0]),
  );
  let level = leaves;
  for (let bits = 1; bits < Math.min(maxBits, leaves.length - 1); bits++) {
    const packages = level.flatMap((left, index) => {
      const right = index % 2 === 0 ? level[index + 1] : undefined;
      return right ? [{ weight: left.weight + right.weight, symbols: [...left.symbols, ...right.symbols] }] : [];
    });
    level = [...packages, ...leaves].sort((a, b) => a.weight - b.weight);
  }
  const lengths: number[] = new Array(Math.max(...counts.keys()) + 1).fill(0);
  for (const chosen of level.slice(0, Math.max(1, 2 * leaves.length - 2))) {
    for (const symbol of chosen.symbols) lengths[symbol] = (lengths[symbol] as number) + 1;
  }
  return lengths;
}

/** Canonical codes, which are written from their highest bit. */
function encoder(writer: BitWriter, lengths: readonly number[]): (coded: Coded) => void {
  const codes: number[] = [];
  for (let bits = 1, next = 0; bits <= 15; bits++, next <<= 1) {
    for (const [symbol, length] of lengths.entries()) if (length === bits) codes[symbol] = next++;
  }
  return ([symbol, extra, extraBits]) => {
    for (let bit = (lengths[symbol] as number) - 1; bit >= 0; bit--)
      writer.write(((codes[symbol] as number) >> bit) & 1, 1);
    writer.write(extra, extraBits);
  };
}
