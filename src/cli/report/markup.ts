import { harmless, type Line } from "../render/text.ts";

/** HTML that is safe as it stands. Only `html` makes it, so any plain string on the way in is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

export function html(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(template.map((literal, index) => literal + sourceOf(contents[index])).join(""));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(sourceOf).join("");
  return harmless(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function spans(line: Line): Markup {
  return html`${line.map((span) => (typeof span === "string" ? span : html`<span class="${span.tone}">${span.text}</span>`))}`;
}

/** Rendered lines, as the terminal would show them. */
export function pre(lines: readonly Line[]): Markup {
  return html`<pre>${lines.map((line) => html`${spans(line)}\n`)}</pre>`;
}
