import { isInfinite, numText, sign } from "../values/number.ts";
import { hex } from "../values/text.ts";
import { isMappingVal, isSequenceVal, type Val } from "../values/value.ts";

/* `yamlencode` ends up in stored attributes, so its layout must be Terraform's to the byte. No library's is. */

const WIDTH = 80;
const MAX_PLAIN_KEY_BYTES = 128;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const BREAK = /[\n\r\x85\u2028\u2029]/;
const SPACE_AT_LINE_END = / (?:$|[\n\u2028\u2029])/;
const ESCAPES: ReadonlyMap<string, string> = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', (character, index) => [
    character,
    '0abtnvfre"\\NLP'[index] as string,
  ]),
);

class Writer {
  text = "";
  column = 0;

  write(part: string): void {
    this.text += part;
    this.column += part.length;
  }

  newLine(indent: number): void {
    if (this.column > 0) this.text += "\n";
    this.text += " ".repeat(indent);
    this.column = indent;
  }

  /** `indent` is that of the collection that the value is in. After a key, a block starts on a new line. */
  value(value: Val, indent: number, afterKey: boolean): void {
    const size = isSequenceVal(value) ? value.data.length : isMappingVal(value) ? value.data.size : 0;
    if (indent >= 0 && !(afterKey && size > 0)) this.write(" ");
    const inner = indent < 0 ? 0 : indent + 2;
    if (isSequenceVal(value)) {
      const own = afterKey ? indent : inner;
      if (size === 0) this.write("[]");
      for (const [index, item] of value.data.entries()) {
        if (afterKey || index > 0) this.newLine(own);
        this.write("-");
        this.value(item, own, false);
      }
    } else if (isMappingVal(value)) {
      if (size === 0) this.write("{}");
      for (const [index, [key, member]] of [...value.data].entries()) {
        if (afterKey || index > 0) this.newLine(inner);
        this.entry(key, member, inner);
      }
    } else if (value.kind === "string") this.string(value.data, Math.max(inner, 2));
    else if (value.kind !== "number") this.write(String(value.data));
    else this.write(isInfinite(value.data) ? `${sign(value.data) < 0 ? "-" : "+"}Inf` : numText(value.data));
  }

  entry(key: string, member: Val, indent: number): void {
    const plain = !BREAK.test(key) && Buffer.byteLength(key) <= MAX_PLAIN_KEY_BYTES;
    if (plain) this.quoted(key, undefined);
    else {
      this.write("? ");
      this.string(key, indent + 2);
      this.newLine(indent);
    }
    this.write(":");
    this.value(member, indent, plain);
  }

  string(text: string, indent: number): void {
    if (text.includes("\n") && !UNPRINTABLE.test(text) && !SPACE_AT_LINE_END.test(text)) this.literal(text, indent);
    else this.quoted(text, indent);
  }

  literal(text: string, indent: number): void {
    const [last = "", beforeLast = "\n"] = [text.at(-1), text.at(-2)];
    const chomping = !BREAK.test(last) ? "-" : BREAK.test(beforeLast) ? "+" : "";
    const lines = text.replace(/(?<=^|[\n\u2028\u2029])(?=[^\n\u2028\u2029])/g, " ".repeat(indent));
    this.write(`|${/^[ \n\u2028\u2029]/.test(text) ? "2" : ""}${chomping}\n${lines}`);
    if (chomping !== "-") this.column = 0;
  }

  /** With an `indent`, a long string is folded at its spaces. */
  quoted(text: string, indent: number | undefined): void {
    const characters = [...text];
    this.write('"');
    for (const [index, character] of characters.entries()) {
      const code = character.codePointAt(0) as number;
      const foldable = character === " " && index > 0 && index < characters.length - 1 && characters[index - 1] !== " ";
      if (foldable && indent !== undefined && this.column > WIDTH) {
        this.newLine(indent);
        if (characters[index + 1] === " ") this.write("\\");
      } else if (ESCAPES.has(character)) this.write(`\\${ESCAPES.get(character)}`);
      else if (!UNPRINTABLE.test(character)) this.write(character);
      else {
        const [letter, width] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
        this.write(`\\${letter}${hex(code, width).toUpperCase()}`);
      }
    }
    this.write('"');
  }
}

/** Of a known value. */
export function toYaml(value: Val): string {
  const writer = new Writer();
  writer.value(value, -1, false);
  writer.newLine(0);
  const bare = value.kind === "null" || value.kind === "bool" || value.kind === "number";
  return bare ? `${writer.text}...\n` : writer.text;
}
