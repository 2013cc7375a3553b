import { parseNumber } from "../../cty/number.ts";
import type { Value } from "../../model/value.ts";

/*
 * Skims HCL for its shape: the blocks, the names of their arguments, and the values that need no evaluation.
 * It never fails. What it does not understand is kept as text, and what is not HCL is passed over.
 */

export interface HclBlock {
  readonly type: string;
  readonly labels: readonly string[];
  /** The text of each argument's expression. */
  readonly arguments: ReadonlyMap<string, string>;
  readonly blocks: readonly HclBlock[];
}

/** The value of a reference such as `var.region`, or undefined. */
export type Resolver = (reference: string) => Value | undefined;

const MAX_DEPTH = 100;
const SPACE = /(?:[ \t]+|(?:#|\/\/)[^\n]*|\/\*[\s\S]*?(?:\*\/|$))/y;
const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_-]*/uy;
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?(?![\w.])/iy;
const REFERENCE = /[\p{L}_][\p{L}\p{N}_.-]*/uy;
const HEREDOC = /<<-?([\w-]+)\n/y;
const ESCAPE = /\\(?:u[0-9a-fA-F]{4}|[nrt"\\])/y;

class Scanner {
  at = 0;

  constructor(readonly text: string) {}

  get ended(): boolean {
    return this.at >= this.text.length;
  }

  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  take(token: string): boolean {
    const found = this.text.startsWith(token, this.at);
    if (found) this.at += token.length;
    return found;
  }

  skipSpace(newlines = false): void {
    while (this.match(SPACE) || (newlines && this.take("\n")));
  }

  /** Passes over one expression, up to the end of its line or the bracket that closes around it. */
  expression(): string {
    const start = this.at;
    const open: string[] = [];
    let end = start;
    while (!this.ended) {
      if (open.at(-1) === '"') {
        if (this.take("\\")) this.at++;
        else if (this.take("${") || this.take("%{")) open.push("{");
        else if (this.take('"')) open.pop();
        else if (!this.take("$${") && !this.take("%%{")) this.at++;
      } else if (this.match(SPACE)) continue;
      else if (!this.heredoc()) {
        const character = this.text[this.at] ?? "";
        if (open.length === 0 && "\n})]".includes(character)) break;
        if ('"{[('.includes(character)) open.push(character);
        else if ("})]".includes(character)) open.pop();
        this.at++;
      }
      end = this.at;
    }
    return this.text.slice(start, end);
  }

  private heredoc(): boolean {
    const opening = this.match(HEREDOC);
    if (!opening) return false;
    const closing = new RegExp(`^[ \\t]*${opening.replace(/^<<-?|\n/g, "")}[ \\t]*$`, "gm");
    closing.lastIndex = this.at;
    this.at = closing.test(this.text) ? closing.lastIndex : this.text.length;
    return true;
  }
}

/** A file, as a block without a type. */
export function skimHcl(text: string): HclBlock {
  return body(new Scanner(text), "", [], 0);
}

function body(scanner: Scanner, type: string, labels: readonly string[], depth: number): HclBlock {
  const block = { type, labels, arguments: new Map<string, string>(), blocks: [] as HclBlock[] };
  for (scanner.skipSpace(true); !scanner.ended && !(depth > 0 && scanner.take("}")); scanner.skipSpace(true)) {
    const words: string[] = [];
    for (let word = label(scanner); word !== undefined; word = label(scanner)) words.push(word);
    const [name, ...rest] = words;
    if (name === undefined) scanner.at++;
    else if (scanner.take("=")) block.arguments.set(name, scanner.expression().trim());
    else if (depth < MAX_DEPTH && scanner.take("{")) block.blocks.push(body(scanner, name, rest, depth + 1));
  }
  return block;
}

function label(scanner: Scanner): string | undefined {
  const word = scanner.match(WORD) ?? scanner.match(/"[^"\n]*"/y)?.slice(1, -1);
  scanner.skipSpace();
  return word;
}

/** The value of an expression made of literals, templates and what `resolve` knows. Otherwise undefined. */
export function evaluateHcl(expression: string, resolve: Resolver = () => undefined): Value | undefined {
  const scanner = new Scanner(expression);
  const value = literal(scanner, resolve, 0);
  scanner.skipSpace(true);
  return scanner.ended ? value : undefined;
}

function literal(scanner: Scanner, resolve: Resolver, depth: number): Value | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const inner = (): Value | undefined => literal(scanner, resolve, depth + 1);
  scanner.skipSpace(true);
  if (scanner.take('"')) return template(scanner, inner);
  if (scanner.take("[")) return sequence(scanner, "]", inner);
  if (scanner.take("{")) {
    const entries = sequence(scanner, "}", (): [string, Value] | undefined => {
      const key = scanner.take('"') ? template(scanner, inner) : scanner.match(WORD);
      scanner.skipSpace();
      const value = key !== undefined && (scanner.take("=") || scanner.take(":")) ? inner() : undefined;
      return key === undefined || value === undefined ? undefined : [key, value];
    });
    return entries && Object.fromEntries(entries);
  }
  const number = scanner.match(NUMBER);
  if (number) return parseNumber(number);
  const word = scanner.match(REFERENCE);
  if (word === "true" || word === "false" || word === "null") return JSON.parse(word);
  return word === undefined ? undefined : resolve(word);
}

function sequence<T>(scanner: Scanner, closing: string, item: () => T | undefined): T[] | undefined {
  const items: T[] = [];
  for (scanner.skipSpace(true); !scanner.take(closing); scanner.skipSpace(true)) {
    const next = item();
    scanner.skipSpace();
    // Without a separator, an operator follows.
    if (next === undefined || !(scanner.match(/\s*,|\n/y) || scanner.text.startsWith(closing, scanner.at)))
      return undefined;
    items.push(next);
  }
  return items;
}

function template(scanner: Scanner, inner: () => Value | undefined): string | undefined {
  let text = "";
  while (!scanner.take('"')) {
    const escaped = scanner.match(ESCAPE);
    if (escaped) text += JSON.parse(`"${escaped}"`);
    else if (scanner.take("$${")) text += "${";
    else if (scanner.take("%%{")) text += "%{";
    else if (scanner.take("${")) {
      const value = inner();
      scanner.skipSpace();
      if (value === undefined || typeof value === "object" || !scanner.take("}")) return undefined;
      text += String(value);
    } else if (scanner.ended || scanner.take("%{") || scanner.take("\\")) return undefined;
    else text += scanner.text[scanner.at++];
  }
  return text;
}
