import { parseNum } from "../values/number.ts";
import { FALSE, NULL, number, string, TRUE, type Val } from "../values/value.ts";
import type { Expr, ForExpr, Literal, Loop, Operator, Step } from "./ast.ts";
import type { Scanner } from "./scanner.ts";
import { heredoc, quoted } from "./templates.ts";

const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]].flatMap((operators, level) =>
    operators.map((operator) => [operator, level] as const),
  ),
);
const KEYWORDS: ReadonlyMap<string, Val> = new Map([
  ["true", TRUE],
  ["false", FALSE],
  ["null", NULL],
]);
const NUMBER = /\d(?:\.*(?:\d|[eE][+-]?\d))*/y;

export function expression(s: Scanner): Expr {
  const condition = binary(s, 0);
  if (!s.take("?")) return condition;
  s.descend();
  const whenTrue = expression(s);
  s.expect(":", "and the result for a false condition");
  const whenFalse = expression(s);
  s.depth--;
  return { kind: "conditional", source: s.source, start: condition.start, end: s.end, condition, whenTrue, whenFalse };
}

function binary(s: Scanner, lowest: number): Expr {
  const { depth, source } = s;
  let left = unary(s);
  for (;;) {
    const first = s.peek();
    const pair = first + (s.text[s.at + 1] ?? "");
    const operator = (PRECEDENCE.has(pair) ? pair : first) as Operator;
    const level = PRECEDENCE.get(operator);
    if (level === undefined || level < lowest) break;
    s.advance(operator.length);
    s.descend();
    const right = binary(s, level + 1);
    left = { kind: "binary", source, start: left.start, end: s.end, operator, left, right };
  }
  s.depth = depth;
  return left;
}

function unary(s: Scanner): Expr {
  const operator = s.peek();
  if (operator !== "-" && operator !== "!") return accesses(s, term(s));
  const start = s.at;
  s.advance(1);
  s.descend();
  const operand = unary(s);
  s.depth--;
  return { kind: "unary", source: s.source, start, end: s.end, operator, operand };
}

/** The attributes, indexes and splats after a term. */
function accesses(s: Scanner, first: Expr): Expr {
  const { depth, source } = s;
  const { start } = first;
  let of = first;
  for (;;) {
    const next = s.peek();
    if (next !== "[" && (next !== "." || s.sees("..."))) break;
    const opening = s.at;
    s.advance(1);
    s.descend();
    const item = (): Expr => ({ kind: "item", source, start: opening, end: s.end });
    if (next === "[") {
      const key = s.inside(true, () => {
        const inner = s.take("*") ? undefined : expression(s);
        s.expect("]", "to close the index");
        return inner;
      });
      if (key) of = access(s, of, key, opening);
      else {
        const each = accesses(s, item());
        of = { kind: "splat", source, start, end: s.end, of, each };
      }
    } else if (s.take("*")) {
      // The older splat reaches only as far as the dots do: `x.*.a[0]` indexes the result.
      let each = item();
      while (!s.sees("...") && s.take(".")) {
        s.descend();
        each = afterDot(s, each, s.at - 1);
      }
      of = { kind: "splat", source, start, end: s.end, of, each };
    } else of = afterDot(s, of, opening);
  }
  s.depth = depth;
  return of;
}

function afterDot(s: Scanner, of: Expr, dot: number): Expr {
  const name = s.name();
  if (name !== undefined) return access(s, of, literal(s, dot, string(name)), dot, name);
  const digits = s.match(NUMBER);
  if (digits === undefined) throw s.expected("the name of an attribute");
  if (digits.includes(".")) throw s.error("Indexes cannot be chained with dots", dot, "Write them as [0][1].");
  return access(s, of, numberLiteral(s, digits), dot);
}

function access(s: Scanner, of: Expr, key: Expr, opening: number, name?: string): Expr {
  const { source, end } = s;
  if (of.kind !== "traversal" || key.kind !== "literal") {
    return { kind: "access", source, start: of.start, end, of, key, name };
  }
  const step: Step = { source, start: opening, end, key: key.value, name };
  return { kind: "traversal", source, start: of.start, end, root: of.root, steps: [...of.steps, step] };
}

export function literal(s: Scanner, start: number, value: Val): Literal {
  return { kind: "literal", source: s.source, start, end: s.end, value };
}

function numberLiteral(s: Scanner, digits: string): Literal {
  const start = s.end - digits.length;
  const value = parseNum(digits);
  if (value === undefined) throw s.error("This is not a number, or it is too large", start);
  return literal(s, start, number(value));
}

function term(s: Scanner): Expr {
  const first = s.peek();
  const { source, at: start } = s;
  if (first === '"') return quoted(s);
  if (s.take("(")) {
    return s.inside(true, () => {
      const inner = expression(s);
      s.expect(")", "to close the parenthesis");
      return { kind: "group", source, start, end: s.end, inner };
    });
  }
  if (s.take("[")) return s.inside(true, () => (s.keyword("for") ? forExpression(s, start, "]") : tuple(s, start)));
  if (s.take("{")) return s.inside(true, () => (s.keyword("for") ? forExpression(s, start, "}") : object(s, start)));
  if (s.sees("<<")) return heredoc(s);
  const digits = first >= "0" && first <= "9" ? s.match(NUMBER) : undefined;
  if (digits) return numberLiteral(s, digits);

  let name = s.expectName("an expression");
  while (s.take("::")) name += `::${s.expectName("the name of a function")}`;
  if (s.take("(")) return s.inside(true, () => call(s, start, name));
  if (name.includes(":")) throw s.expected('"(" and the arguments of the function');
  const keyword = KEYWORDS.get(name);
  return keyword ? literal(s, start, keyword) : { kind: "traversal", source, start, end: s.end, root: name, steps: [] };
}

function call(s: Scanner, start: number, name: string): Expr {
  const args: Expr[] = [];
  let spread = false;
  while (!s.take(")")) {
    args.push(expression(s));
    spread = s.take("...");
    if (!s.sees(")") && (spread || !s.take(","))) throw s.expected(spread ? '")" after "..."' : '"," or ")"');
  }
  return { kind: "call", source: s.source, start, end: s.end, name, args, spread };
}

function tuple(s: Scanner, start: number): Expr {
  const items: Expr[] = [];
  while (!s.take("]")) {
    items.push(expression(s));
    if (!s.sees("]") && !s.take(",")) throw s.expected('"," or "]"');
  }
  return { kind: "tuple", source: s.source, start, end: s.end, items };
}

function object(s: Scanner, start: number): Expr {
  const entries: { key: Expr; value: Expr }[] = [];
  s.multiline = false;
  while (s.skipLines() !== "}") {
    const key = objectKey(s);
    if (!s.take("=") && !s.take(":")) throw s.expected('"=" and the value of the attribute');
    entries.push({ key, value: expression(s) });
    if (!s.sees("}") && !s.take(",") && !s.take("\n")) throw s.expected('",", "}" or a new line');
  }
  s.advance(1);
  return { kind: "object", source: s.source, start, end: s.end, entries };
}

/** A bare word is its own text, even `true` or `null`. */
function objectKey(s: Scanner): Expr {
  const key = expression(s);
  if (key.kind === "traversal" && key.steps.length > 0) return key;
  if (key.kind !== "traversal" && key.kind !== "literal") return key;
  const word = s.text.slice(key.start, key.end);
  return key.kind === "traversal" || KEYWORDS.has(word) ? literal(s, key.start, string(word)) : key;
}

/** `k, v in collection`, after a `for`. */
export function loopHeader(s: Scanner): Loop {
  const first = s.expectName('a name after "for"');
  const second = s.take(",") ? s.expectName("a name for the value") : undefined;
  if (!s.keyword("in")) throw s.expected('"in"');
  return { keyName: second && first, valueName: second ?? first, collection: expression(s) };
}

function forExpression(s: Scanner, start: number, closing: "]" | "}"): ForExpr {
  const loop = loopHeader(s);
  s.expect(":", "after the collection");
  const key = closing === "}" ? expression(s) : undefined;
  if (key) s.expect("=>", "between the key and the value");
  const value = expression(s);
  const grouped = key !== undefined && s.take("...");
  const condition = s.keyword("if") ? expression(s) : undefined;
  s.expect(closing, "to close the for expression");
  return { kind: "for", source: s.source, start, end: s.end, ...loop, key, value, condition, grouped };
}
