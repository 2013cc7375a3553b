import { type Attributes, attribute, Unknown, type Value } from "../model/value.ts";
import { type Boxed, carrierType } from "./dynamic.ts";
import { type CtyNumber, numberText } from "./number.ts";
import { type CtyType, isLoose, memberType } from "./type.ts";

/** Encodes a value that is already of `type`. Attributes that an object lacks are sent as null. */
export function toMsgpack(value: Value, type: CtyType): Uint8Array {
  const writer = new Writer();
  writer.value(value, type);
  return writer.bytes.subarray(0, writer.at);
}

class Writer {
  bytes = Buffer.allocUnsafe(256);
  at = 0;

  value(value: Value, type: CtyType): void {
    if (value === null) this.byte(0xc0);
    else if (value instanceof Unknown) for (const byte of [0xd4, 0, 0]) this.byte(byte);
    else if (type === "string") this.string(value as string);
    else if (type === "bool") this.byte(value ? 0xc3 : 0xc2);
    else if (type === "number") this.number(value as CtyNumber);
    else if (type === "dynamic") this.boxed(value as Boxed);
    else if (isLoose(type)) this.boxed({ type: carrierType(value, type[1]), value });
    else if (type[0] === "object" || type[0] === "map") {
      const names = Object.keys(type[0] === "object" ? type[1] : value);
      this.header(names.length, 0x80, 16, 0xde);
      for (const name of names) {
        this.string(name);
        this.value(attribute(value as Attributes, name) ?? null, memberType(type, name) as CtyType);
      }
    } else {
      const elements = value as readonly Value[];
      this.header(elements.length, 0x90, 16, 0xdc);
      for (const [index, element] of elements.entries()) this.value(element, memberType(type, index) as CtyType);
    }
  }

  private boxed({ type, value }: Boxed): void {
    this.byte(0x92);
    this.text(JSON.stringify(type), 0, 0, 0xc5);
    this.value(value, type);
  }

  private number(value: CtyNumber): void {
    this.reserve(9);
    if (typeof value === "number" && Number.isInteger(value) && value >= -32 && value < 128) this.byte(value & 0xff);
    else if (Number.isSafeInteger(value) || (typeof value === "bigint" && BigInt.asIntN(64, value) === value)) {
      this.byte(0xd3);
      this.at = this.bytes.writeBigInt64BE(BigInt(value as number | bigint), this.at);
    } else if (typeof value === "number" && !Number.isFinite(value)) {
      this.byte(0xcb);
      this.at = this.bytes.writeDoubleBE(value, this.at);
    } else {
      // To a provider that compares exactly, the binary float nearest to 0.1 is not the 0.1 that the user wrote.
      this.string(numberText(value));
    }
  }

  private string(text: string): void {
    if (text.length >= 32 || !this.shortAscii(text)) this.text(text, 0xa0, 32, 0xda);
  }

  /** Most strings are names of attributes, for which a loop is several times quicker than a call into Node. */
  private shortAscii(text: string): boolean {
    this.reserve(1 + text.length);
    const { bytes, at } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      bytes[at + 1 + index] = code;
    }
    bytes[at] = 0xa0 | text.length;
    this.at += 1 + text.length;
    return true;
  }

  private text(text: string, shortCode: number, shortLimit: number, code16: number): void {
    const length = Buffer.byteLength(text);
    this.header(length, shortCode, shortLimit, code16);
    this.reserve(length);
    this.at += this.bytes.write(text, this.at);
  }

  /** In every family, the code for a 32-bit length follows the one for 16 bits. */
  private header(length: number, shortCode: number, shortLimit: number, code16: number): void {
    this.reserve(5);
    if (length < shortLimit) this.byte(shortCode | length);
    else {
      const wide = length > 0xffff;
      this.byte(wide ? code16 + 1 : code16);
      this.at = this.bytes.writeUIntBE(length, this.at, wide ? 4 : 2);
    }
  }

  private byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.at++] = byte;
  }

  private reserve(length: number): void {
    if (this.at + length <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.at + length));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
  }
}
