import type { Attribute, Block, Body, Expr } from "./ast.ts";
import { expression } from "./expressions.ts";
import { Scanner } from "./scanner.ts";
import { placeOf, type Source } from "./source.ts";
import { bareTemplate, quoted } from "./templates.ts";

/* The native syntax. Each of these throws a `SettleError` at the first thing that is wrong. */

export function parseBody(source: Source): Body {
  return body(new Scanner(source), undefined);
}

export function parseExpression(source: Source): Expr {
  const s = new Scanner(source);
  s.multiline = true;
  const parsed = expression(s);
  if (s.peek() !== "") throw s.expected("the end of the expression");
  return parsed;
}

export function parseTemplate(source: Source): Expr {
  return bareTemplate(new Scanner(source));
}

/** `opening` is where the enclosing block starts. */
function body(s: Scanner, opening: number | undefined): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  while (s.skipLines() !== (opening === undefined ? "" : "}")) {
    if (s.peek() === "") throw s.error("This block is never closed", opening);
    const start = s.at;
    const name = s.expectName("the name of an argument or a block");
    const attribute = argument(s, start, name);
    const earlier = attribute && attributes.get(name);
    if (earlier) throw s.error(`"${name}" is set twice`, start, `It was first set at ${placeOf(earlier)}.`);
    if (attribute) attributes.set(name, attribute);
    else blocks.push(block(s, start, name));
    if (s.peek() !== "\n" && s.peek() !== "") {
      throw s.expected("a new line", "Each argument and block ends its line, with no comma after it.");
    }
  }
  return { attributes: [...attributes.values()], blocks };
}

function argument(s: Scanner, start: number, name: string): Attribute | undefined {
  const { source, end } = s;
  return s.take("=") ? { source, start, end, name, value: expression(s) } : undefined;
}

function block(s: Scanner, start: number, type: string): Block {
  const labels: string[] = [];
  while (!s.sees("{")) labels.push(label(s, type));
  const { source, end } = s;
  s.advance(1);
  const inner = s.inside(false, () => (/^[\n}]?$/.test(s.peek()) ? body(s, start) : oneLineBody(s)));
  s.expect("}", "to close a block that opens with an argument on its first line");
  return { source, start, end, type, labels, body: inner };
}

function label(s: Scanner, type: string): string {
  if (s.peek() !== '"') return s.expectName(`"=" or "{" after ${type}`);
  const text = quoted(s);
  if (text.kind === "literal" && text.value.kind === "string") return text.value.data;
  throw s.error("The label of a block cannot be a template", text.start);
}

function oneLineBody(s: Scanner): Body {
  const start = s.at;
  const attribute = argument(s, start, s.expectName("the name of an argument"));
  if (!attribute) throw s.expected('"="', "A block on one line holds a single argument, and no block.");
  return { attributes: [attribute], blocks: [] };
}
