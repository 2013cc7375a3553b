import { UNKNOWN, Unknown } from "../model/value.ts";
import { canonicalNumber, fromInteger } from "./number.ts";

const REFINED = 12;

/** An unknown of which something is certain. */
export class RefinedUnknown extends Unknown {
  constructor(readonly refinements: { notNull?: boolean; prefix?: string; least?: number; most?: number }) {
    super();
  }
}

/** Plain msgpack, before a type gives it meaning. Binary reads as text, and every extension as unknown. */
export function parseMsgpack(bytes: Uint8Array): unknown {
  const reader = new Reader(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
  const data = reader.next();
  if (reader.at !== bytes.length) throw new SyntaxError("msgpack has bytes after its value");
  return data;
}

class Reader {
  at = 0;

  constructor(private readonly bytes: Buffer) {}

  next(): unknown {
    const code = this.bytes[this.take(1)] as number;
    if (code < 0x80) return code;
    if (code < 0x90) return this.map(code - 0x80);
    if (code < 0xa0) return this.array(code - 0x90);
    if (code < 0xc0) return this.text(code - 0xa0);
    if (code >= 0xe0) return code - 0x100;
    if (code === 0xc0) return null;
    if (code === 0xc1) throw new SyntaxError("msgpack holds a reserved code");
    if (code <= 0xc3) return code === 0xc3;
    if (code <= 0xc6) return this.text(this.unsigned(1 << (code - 0xc4)));
    if (code <= 0xc9) return this.extension(this.unsigned(1 << (code - 0xc7)));
    if (code === 0xca) return this.float(this.bytes.readFloatBE(this.take(4)));
    if (code === 0xcb) return this.float(this.bytes.readDoubleBE(this.take(8)));
    if (code <= 0xce) return this.unsigned(1 << (code - 0xcc));
    if (code === 0xcf) return fromInteger(this.bytes.readBigUInt64BE(this.take(8)));
    if (code <= 0xd2) return this.bytes.readIntBE(this.take(1 << (code - 0xd0)), 1 << (code - 0xd0));
    if (code === 0xd3) return fromInteger(this.bytes.readBigInt64BE(this.take(8)));
    if (code <= 0xd8) return this.extension(1 << (code - 0xd4));
    if (code <= 0xdb) return this.text(this.unsigned(1 << (code - 0xd9)));
    if (code <= 0xdd) return this.array(this.unsigned(2 << (code - 0xdc)));
    return this.map(this.unsigned(2 << (code - 0xde)));
  }

  private float(value: number): unknown {
    return canonicalNumber(value) ?? value;
  }

  /** A refinement is always safe to ignore, and those of numbers are. */
  private extension(length: number): unknown {
    const start = this.take(1 + length);
    if (this.bytes[start] !== REFINED || length <= 1) return UNKNOWN;
    const given = parseMsgpack(this.bytes.subarray(start + 1, this.at)) as Record<number, never>;
    return new RefinedUnknown({ notNull: given[1] === false, prefix: given[2], least: given[5], most: given[6] });
  }

  private array(length: number): unknown[] {
    const elements = [];
    while (elements.length < length) elements.push(this.next());
    return elements;
  }

  private map(length: number): object {
    // With no prototype, `__proto__` is a key like any other.
    const members: Record<string, unknown> = Object.create(null);
    for (let left = length; left > 0; left--) members[String(this.next())] = this.next();
    return members;
  }

  private text(length: number): string {
    return this.bytes.toString("utf8", this.take(length), this.at);
  }

  private unsigned(width: number): number {
    return this.bytes.readUIntBE(this.take(width), width);
  }

  private take(length: number): number {
    this.at += length;
    if (this.at > this.bytes.length) throw new SyntaxError("msgpack ends early");
    return this.at - length;
  }
}
