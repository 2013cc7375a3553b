import { eastAsianWidth } from "get-east-asian-width";
import { harmless, type Line, type Span, textOf } from "../render/text.ts";

/** Too wide an estimate only cuts a line early; too narrow a one would wrap it and break the redraw. */
function widthOf(text: string): number {
  let width = 0;
  for (const character of text) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  return width;
}

/** A line cut to `columns`, so that it takes exactly one row. */
export function fit(line: Line, columns: number): Line {
  const fitted: Span[] = [];
  let room = columns;
  for (const span of line) {
    const whole = harmless(textOf(span).slice(0, columns + 1));
    const overflows = widthOf(whole) >= room;
    const text = overflows ? `${head(whole, room - 1)}…` : whole;
    fitted.push(typeof span === "string" ? text : { ...span, text });
    if (overflows) break;
    room -= widthOf(text);
  }
  return fitted;
}

function head(text: string, columns: number): string {
  let kept = "";
  let room = columns;
  for (const character of text) {
    room -= widthOf(character);
    if (room < 0) break;
    kept += character;
  }
  return kept;
}

/** Shortens an address from its middle, since its end tells it from its neighbours. */
export function shorten(address: string, columns: number): string {
  if (address.length <= columns) return address;
  const start = Math.floor((columns - 1) / 3);
  return `${address.slice(0, start)}…${address.slice(start + 1 - columns)}`;
}

export function bar(fraction: number, columns: number): Line {
  const filled = Math.floor(Math.min(1, fraction) * columns);
  return [
    { tone: "create", text: "█".repeat(filled) },
    { tone: "quiet", text: "░".repeat(columns - filled) },
  ];
}
