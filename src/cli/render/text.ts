export type Tone = "create" | "update" | "destroy" | "alarm" | "waiting" | "quiet" | "strong";

export type Span = string | { readonly tone: Tone; readonly text: string };

/** Renderers make lines of raw text. Whatever shows them (terminal, Markdown, HTML) escapes it. */
export type Line = readonly Span[];

export const BLANK: Line = [];

export function toned(tone: Tone, text: string): Span {
  return { tone, text };
}

export function textOf(span: Span): string {
  return typeof span === "string" ? span : span.text;
}

export function indented(width: number, lines: readonly Line[]): Line[] {
  return lines.map((line) => (line.length > 0 ? [" ".repeat(width), ...line] : line));
}

/** One line for each line of a text. */
export function paragraph(text: string, tone?: Tone): Line[] {
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => (line === "" ? BLANK : [tone ? toned(tone, line) : line]));
}

/** Control characters move the cursor; direction overrides and line separators make text read as other text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Escapes the characters that could mislead a terminal or its reader. */
export function harmless(text: string): string {
  return text.replace(UNSAFE, (character) => SHORT_ESCAPES[character] ?? unicodeEscape(character));
}

/** JSON that parses to the same data and is safe on a terminal, which `JSON.stringify` alone is not. */
export function harmlessJson(data: unknown, indent?: number): string {
  return JSON.stringify(data, null, indent).replace(UNSAFE, (character) =>
    character === "\n" ? character : unicodeEscape(character),
  );
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

const COLORS: Readonly<Record<Tone, string>> = {
  create: "32",
  update: "33",
  destroy: "31",
  alarm: "1;31",
  waiting: "36",
  quiet: "2",
  strong: "1",
};

export function plain(line: Line): string {
  return harmless(line.map(textOf).join(""));
}

export function colored(line: Line): string {
  return line
    .map((span) =>
      typeof span === "string" ? harmless(span) : `\x1b[${COLORS[span.tone]}m${harmless(span.text)}\x1b[0m`,
    )
    .join("");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `a, b, c and 4 more`. */
export function listed(items: readonly string[], limit = 5): string {
  const shown = items.slice(0, limit).join(", ");
  return items.length > limit ? `${shown} and ${items.length - limit} more` : shown;
}

/** A table with its columns aligned. Empty cells at the end of a row leave no trailing spaces. */
export function columns(rows: readonly (readonly string[])[]): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => cell !== "");
    return row
      .slice(0, last + 1)
      .map((cell, column) => (column < last ? cell.padEnd((widths[column] ?? 0) + 2) : cell));
  });
}

/** The two ends of a list that is too long. */
export function capped(lines: readonly Line[], limit: number): Line[] {
  if (lines.length <= limit + 1) return [...lines];
  const half = Math.floor(limit / 2);
  return [...lines.slice(0, half), [toned("quiet", `  … ${lines.length - 2 * half} more …`)], ...lines.slice(-half)];
}
