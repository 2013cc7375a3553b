import { string } from "../values/value.ts";
import type { Expr, Loop } from "./ast.ts";
import { expression, literal, loopHeader } from "./expressions.ts";
import type { Scanner } from "./scanner.ts";

/** Text never runs past the end of a line, since `~` strips the space of one line only. */
type Piece = { readonly start: number } & (
  | { readonly kind: "text"; text: string }
  | { readonly kind: "value" | "if"; readonly expr: Expr }
  | { readonly kind: "for"; readonly loop: Loop }
  | { readonly kind: "else" | "endif" | "endfor" }
);

const QUOTED_RUN = /[^"\\$%\r\n]+/y;
const LINE_RUN = /[^$%\n]+/y;
const ESCAPE = /\\(?:[nrt"\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const HEREDOC = /<<-?[\p{ID_Start}_][\p{ID_Continue}-]*\r?\n/uy;
const LEADING_SPACE = /^\p{White_Space}*/u;
const CLOSERS: ReadonlySet<Piece["kind"]> = new Set(["else", "endif", "endfor"]);
const SPACE = /\p{White_Space}/u;

/** Collects the pieces of one template. */
class Pieces {
  readonly all: Piece[] = [];
  #stripNext = false;
  #text = "";

  constructor(private readonly s: Scanner) {}

  add(text: string): void {
    this.#text += text;
  }

  endText(): void {
    if (this.#text === "") return;
    const text = this.#stripNext ? this.#text.replace(LEADING_SPACE, "") : this.#text;
    this.all.push({ kind: "text", start: this.s.at, text });
    this.#text = "";
    this.#stripNext = false;
  }

  /** At a `$` or `%`: an escape, an interpolation, a directive, or just that character. */
  sigil(): void {
    const { s } = this;
    const start = s.at;
    const sigil = s.text[start] as string;
    if (s.text[start + 1] !== "{") {
      const escaped = s.text.startsWith(`${sigil}{`, start + 1);
      this.add(escaped ? `${sigil}{` : sigil);
      s.advance(escaped ? 3 : 1);
      return;
    }
    this.endText();
    const last = this.all.at(-1);
    const strip = s.text[start + 2] === "~";
    if (strip && last?.kind === "text") last.text = withoutTrailingSpace(last.text);
    s.advance(strip ? 3 : 2);
    s.inside(true, () => {
      this.all.push(sigil === "$" ? { kind: "value", start, expr: expression(s) } : directive(s, start));
      this.#stripNext = s.take("~}");
      if (!this.#stripNext && !s.take("}")) {
        throw s.expected('"}"', `To write ${sigil}{ as it is, double its first character: ${sigil}${sigil}{.`);
      }
    });
  }

  /** Reads through the next line break, or to the end. */
  line(): void {
    const { s } = this;
    for (;;) {
      this.add(s.match(LINE_RUN) ?? "");
      if (s.at >= s.text.length || s.text[s.at] === "\n") break;
      this.sigil();
    }
    if (s.at < s.text.length) {
      this.add("\n");
      s.advance(1);
    }
    this.endText();
  }
}

function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (end > 0 && SPACE.test(text[end - 1] as string)) end--;
  return text.slice(0, end);
}

function directive(s: Scanner, start: number): Piece {
  const kind = s.name();
  if (kind === "if") return { kind, start, expr: expression(s) };
  if (kind === "for") return { kind, start, loop: loopHeader(s) };
  if (kind === "else" || kind === "endif" || kind === "endfor") return { kind, start };
  throw s.error("A directive is one of if, else, endif, for and endfor", start, "To write %{ as it is, write %%{.");
}

export function quoted(s: Scanner): Expr {
  const start = s.at;
  const pieces = new Pieces(s);
  s.advance(1);
  for (;;) {
    pieces.add(s.match(QUOTED_RUN) ?? "");
    const next = s.text[s.at];
    if (next === '"') break;
    if (next === "\\") pieces.add(escaped(s));
    else if (next === "$" || next === "%") pieces.sigil();
    else
      throw s.error("This string is not closed on its line", start, "For several lines, use \\n or a <<EOT heredoc.");
  }
  pieces.endText();
  s.advance(1);
  return assemble(s, start, pieces.all);
}

function escaped(s: Scanner): string {
  const start = s.at;
  const sequence = s.match(ESCAPE);
  if (sequence?.length === 2) return JSON.parse(`"${sequence}"`);
  const code = sequence ? Number.parseInt(sequence.slice(2), 16) : -1;
  if (code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  throw s.error("This is not an escape sequence", start, "To write a backslash, double it.");
}

export function heredoc(s: Scanner): Expr {
  const start = s.at;
  const opening = s.match(HEREDOC);
  if (!opening) throw s.error("A heredoc opens with <<NAME or <<-NAME, and then a new line");
  const marker = opening.replace(/^<<-?/, "").trimEnd();
  const pieces = new Pieces(s);
  for (;;) {
    const lineEnd = s.text.indexOf("\n", s.at);
    if (lineEnd < 0) {
      throw s.error(
        "This heredoc is never closed",
        start,
        `End it with ${marker} on a line of its own, and a new line.`,
      );
    }
    if (s.text.slice(s.at, lineEnd).trim() === marker) {
      s.advance(lineEnd - s.at);
      break;
    }
    pieces.line();
  }
  if (opening[2] === "-") unindent(pieces.all);
  return assemble(s, start, pieces.all);
}

/** Removes the indent that all lines share. Blank lines neither count nor change. */
function unindent(pieces: readonly Piece[]): void {
  const lines: { text: string }[] = [];
  let shared = Number.POSITIVE_INFINITY;
  let atLineStart = true;
  for (const piece of pieces) {
    if (atLineStart) {
      if (piece.kind !== "text") return;
      const indent = LEADING_SPACE.exec(piece.text)?.[0].length ?? 0;
      if (indent < piece.text.length || !piece.text.endsWith("\n")) {
        shared = Math.min(shared, indent);
        lines.push(piece);
      }
    }
    atLineStart = piece.kind === "text" && piece.text.endsWith("\n");
  }
  for (const line of lines) line.text = line.text.slice(shared);
}

/** A whole source as a template, as in a template file or a JSON string. */
export function bareTemplate(s: Scanner): Expr {
  const pieces = new Pieces(s);
  while (s.at < s.text.length) pieces.line();
  return assemble(s, 0, pieces.all);
}

/** Pairs up the directives. */
function assemble(s: Scanner, start: number, pieces: readonly Piece[]): Expr {
  const [only] = pieces;
  if (pieces.length <= 1 && (!only || only.kind === "text")) return literal(s, start, string(only?.text ?? ""));
  if (pieces.length === 1 && only?.kind === "value") return { kind: "group", ...s.from(start), inner: only.expr };

  let next = 0;
  const closes = (kind: Piece["kind"]): boolean => pieces[next]?.kind === kind && ++next > 0;
  const sequence = (from: number): Expr => {
    const parts: Expr[] = [];
    for (let piece = pieces[next]; piece && !CLOSERS.has(piece.kind); piece = pieces[next]) {
      next++;
      parts.push(part(piece));
    }
    return { kind: "template", ...s.from(from), parts };
  };
  const part = (piece: Piece): Expr => {
    if (piece.kind === "text") return literal(s, piece.start, string(piece.text));
    if (piece.kind === "value") return piece.expr;
    const range = s.from(piece.start);
    s.descend();
    const body = sequence(piece.start);
    const whenFalse = piece.kind === "if" && closes("else") ? sequence(piece.start) : literal(s, start, string(""));
    s.depth--;
    if (piece.kind === "if" && closes("endif")) {
      return { kind: "conditional", ...range, condition: piece.expr, whenTrue: body, whenFalse };
    }
    if (piece.kind === "for" && closes("endfor")) {
      return { kind: "repeat", ...range, loop: { kind: "for", ...range, ...piece.loop, value: body, grouped: false } };
    }
    throw s.error(`This %{ ${piece.kind} } has no %{ end${piece.kind} }`, piece.start);
  };
  const whole = sequence(start);
  const stray = pieces[next];
  if (stray) throw s.error(`This %{ ${stray.kind} } closes nothing`, stray.start);
  return whole;
}
