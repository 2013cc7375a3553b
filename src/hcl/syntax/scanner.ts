import type { SettleError } from "../../model/diagnostic.ts";
import { errorAt } from "../fault.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Range, Source } from "./source.ts";

const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const LONE_CR = "A line ends in a carriage return alone";
const SAVE_AGAIN = "Save the file with LF or CRLF line ends.";
const RETYPE = "Type an ordinary space in its place.";
const ASCII_NAME = /[A-Za-z_][\w-]*/y;
const WHOLE_NAME = new RegExp(`^${NAME.source}$`, "u");

export function isName(text: string): boolean {
  return WHOLE_NAME.test(text);
}

/** A place in a source. What a character means depends on where it stands, so there is no token list. */
export class Scanner {
  readonly text: string;
  at = 0;
  /** Where the last thing that was taken ended. */
  end = 0;
  /** Between brackets a line break is mere space. Elsewhere it ends an argument. */
  multiline = false;
  depth = 0;

  constructor(readonly source: Source) {
    this.text = source.text;
  }

  /** Skips space and comments, and gives the next character; "" at the end. */
  peek(): string {
    const { text } = this;
    for (;;) {
      const character = text[this.at] ?? "";
      if (character === " " || character === "\t") this.at++;
      else if (character === "\n" && this.multiline) this.at++;
      else if (character === "\r" && text[this.at + 1] === "\n") this.at++;
      else if (character === "#" || (character === "/" && text[this.at + 1] === "/")) {
        const end = text.indexOf("\n", this.at);
        // Otherwise a file whose lines end in CR alone would be one long comment, and declare nothing.
        if (end < 0 && /\r./.test(text.slice(this.at))) throw this.error(LONE_CR, this.at, SAVE_AGAIN);
        this.at = end < 0 ? text.length : end;
      } else if (character === "/" && text[this.at + 1] === "*") {
        const end = text.indexOf("*/", this.at + 2);
        if (end < 0) throw this.error("This comment is never closed");
        this.at = end + 2;
      } else return character;
    }
  }

  skipLines(): string {
    while (this.peek() === "\n") this.at++;
    return this.peek();
  }

  sees(token: string): boolean {
    return this.peek() === token[0] && this.text.startsWith(token, this.at);
  }

  advance(length: number): void {
    this.at += length;
    this.end = this.at;
  }

  take(token: string): boolean {
    const found = this.sees(token);
    if (found) this.advance(token.length);
    return found;
  }

  expect(token: string, purpose: string): void {
    if (!this.take(token)) throw this.expected(`"${token}" ${purpose}`);
  }

  /** Takes what a sticky pattern matches right here, with no space skipped. */
  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return undefined;
    const found = this.text.slice(this.at, pattern.lastIndex);
    this.advance(found.length);
    return found;
  }

  name(): string | undefined {
    this.peek();
    const start = this.at;
    const plain = this.match(ASCII_NAME);
    if (!(this.text.charCodeAt(this.at) > 127)) return plain;
    this.at = start;
    return this.match(NAME);
  }

  expectName(what: string): string {
    const name = this.name();
    if (name === undefined) throw this.expected(what);
    return name;
  }

  keyword(word: string): boolean {
    if (!this.sees(word)) return false;
    const { at, end } = this;
    if (this.name() === word) return true;
    this.at = at;
    this.end = end;
    return false;
  }

  /** Goes one level down. The caller restores `depth`. */
  descend(): void {
    if (++this.depth <= MAX_NESTING) return;
    const here = { source: this.source, start: this.at, end: this.at };
    throw errorAt(here, "too-deep", `This is nested deeper than the limit of ${MAX_NESTING} levels`);
  }

  /** Reads what lies inside a pair of brackets. */
  inside<T>(multiline: boolean, read: () => T): T {
    const outer = this.multiline;
    this.descend();
    this.multiline = multiline;
    const result = read();
    this.multiline = outer;
    this.depth--;
    return result;
  }

  from(start: number): Range {
    return { source: this.source, start, end: this.end };
  }

  expected(what: string, advice?: string): SettleError {
    const next = this.text.codePointAt(this.at);
    const character = next === undefined ? "" : String.fromCodePoint(next);
    const found =
      character === "" ? "the end of the text" : character === "\n" ? "the end of the line" : JSON.stringify(character);
    if (character === "\r") return this.error(LONE_CR, this.at, SAVE_AGAIN);
    if (character === "\u00a0") return this.error(`Expected ${what}, and found a no-break space`, this.at, RETYPE);
    const quotes = /['`‘’“”]/.test(character) ? 'Strings are written in straight double quotes: "text".' : undefined;
    return this.error(`Expected ${what}, and found ${found}`, this.at, quotes ?? advice);
  }

  error(summary: string, start = this.at, advice?: string): SettleError {
    return errorAt({ source: this.source, start, end: Math.max(start, this.end) }, "syntax-error", summary, advice);
  }
}
