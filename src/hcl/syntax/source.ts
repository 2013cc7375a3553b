import type { Position } from "../../model/diagnostic.ts";

export interface Source {
  readonly file: string;
  readonly text: string;
  /** For text that was taken out of a JSON string: where that string is. */
  readonly within?: Range;
  /** It may hold secrets, so no error quotes it. */
  readonly secret?: boolean;
}

/** Offsets count UTF-16 units, and `end` is exclusive. */
export interface Range {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

const EXCERPT_WIDTH = 110;

export function textOf({ source, start, end }: Range): string {
  return source.text.slice(start, end);
}

export function positionOf(range: Range): Required<Position> {
  const { source, start } = range;
  if (source.within) return positionOf(source.within);
  const starts = lineStartsOf(source);
  let [line, after] = [0, starts.length];
  while (after - line > 1) {
    const middle = (line + after) >> 1;
    if ((starts[middle] as number) <= start) line = middle;
    else after = middle;
  }
  return { file: source.file, line: line + 1, column: start - (starts[line] as number) + 1 };
}

const lineStarts = new WeakMap<Source, number[]>();

/** Worked out once for a file, since a plan asks for the position of every block in it. */
function lineStartsOf(source: Source): number[] {
  let starts = lineStarts.get(source);
  if (!starts) {
    const { text } = source;
    starts = [0];
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
    lineStarts.set(source, starts);
  }
  return starts;
}

/** `main.tf:12` */
export function placeOf(range: Range): string {
  const { file, line } = positionOf(range);
  return `${file}:${line}`;
}

/** The first line of a range, numbered, with the range underlined. */
export function excerptOf(range: Range): string {
  if (range.source.within) return excerptOf(range.source.within);
  const { line, column } = positionOf(range);
  const skipped = column > EXCERPT_WIDTH - 20 ? column - 40 : 0;
  const from = range.start - (column - 1) + skipped;
  const [shown = ""] = range.source.text.slice(from, from + EXCERPT_WIDTH).split(/\r?\n/);
  const indent = range.start - from;
  const underline = "^".repeat(Math.max(1, Math.min(range.end - range.start, shown.length - indent)));
  return `${line} | ${shown.replaceAll("\t", " ")}\n${" ".repeat(String(line).length)} | ${" ".repeat(indent)}${underline}`;
}
