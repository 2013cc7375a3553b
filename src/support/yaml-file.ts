import type { Alias, CST, ParsedNode, Scalar, YAMLMap } from "yaml";
import { type Position, SettleError } from "../model/diagnostic.ts";
import type { Path } from "../model/path.ts";
import { isAttributes, isList, type Value } from "../model/value.ts";
import { readTextFile, type TextFileOptions } from "./text-file.ts";

const MAX_DEPTH = 100;
/** What aliases may add to a text. A few lines of them can otherwise stand for billions of values. */
const MAX_ALIASED_VALUES = 1_000_000;

export interface YamlOptions {
  /**
   * Read scalars as Kubernetes and Helm do, by YAML 1.1: `yes` and `off` are booleans and `0644` is octal.
   * Dates and `12:30` stay text. Left out: YAML 1.2.
   */
  readonly kubernetes?: boolean;
  /** A number or boolean that would print differently from how it was written (`1.10`, `007`, `True`) stays text. */
  readonly keepText?: boolean;
  /** Let the last of two equal keys win, for text that the user did not write and cannot mend. */
  readonly duplicateKeys?: boolean;
}

export interface YamlDocument {
  /** Null for an empty document. Integers past 2^53 are `bigint`. Aliases share their anchor's value. */
  readonly value: Value;
  /** Where the value at this path was written, or else the nearest one that holds it. */
  positionOf(path?: Path): Position;
}

/** The documents of a user's YAML or JSON file. */
export function readYamlFile(path: string, options: TextFileOptions & YamlOptions = {}): Promise<YamlDocument[]> {
  return Promise.resolve().then(() => parseYaml(readTextFile(path, options), options.shownAs ?? path, options));
}

/** For a text that holds one document at most. */
export async function parseYamlDocument(text: string, file: string, options?: YamlOptions): Promise<YamlDocument> {
  const [first, second] = (await parseYaml(text, file, options)).filter(({ value }) => value !== null);
  if (second) throw invalid(second.positionOf(), "It holds a second document, and only one is expected.");
  return first ?? { value: null, positionOf: () => ({ file }) };
}

/** Every document of a text, empty ones too. `file` names the text in errors, which never quote it. */
export async function parseYaml(text: string, file: string, options: YamlOptions = {}): Promise<YamlDocument[]> {
  const yaml = await import("yaml");
  const lines = new yaml.LineCounter();
  const at = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };

  const parser = new yaml.Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new yaml.Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    // The stack also holds the document and the scalar being read.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(at(parser.offset));
  }
  tokens.push(...parser.end());

  const composer = new yaml.Composer({
    intAsBigInt: true,
    logLevel: "error",
    resolveKnownTags: false,
    // The library's own check compares every key of a map with every other.
    uniqueKeys: false,
    version: options.kubernetes ? "1.1" : "1.2",
    customTags: (tags) => tags.filter((tag) => typeof tag === "string" || isJsonLike(tag)),
  });
  const reader = new Reader(yaml, options, at, text.length + MAX_ALIASED_VALUES);

  return [...composer.compose(tokens)].map((document) => {
    const [error] = document.errors;
    if (error)
      throw invalid(at(error.pos[0]), hiddenCause(text, error.pos[0]) ?? `${error.message.replace(/: ["'].*/s, "")}.`);
    const positionOf = (path: Path = []): Position => {
      const node = document.getIn(path, true);
      if (yaml.isNode(node) && node.range) return at(node.range[0]);
      return path.length > 0 ? positionOf(path.slice(0, -1)) : at(document.range[0]);
    };
    return { value: reader.document(document.contents), positionOf };
  });
}

/** Copy-and-paste mistakes that the parser's own message does not name. */
function hiddenCause(text: string, offset: number): string | undefined {
  const line = text.slice(text.lastIndexOf("\n", offset) + 1).split("\n", 1)[0] ?? "";
  if (line.startsWith("```")) return "This line is a Markdown code fence. Delete it, and its partner.";
  return line.includes("\u00a0") ? "This line has a no-break space, which YAML does not take for a space." : undefined;
}

function isJsonLike({ tag, format }: { tag: string; format?: string }): boolean {
  return format !== "TIME" && !/:(timestamp|binary|set|omap|pairs)$/.test(tag);
}

/** An anchored value, with how many values it holds and how deep they go. */
interface Anchored {
  readonly value: Value;
  readonly size: number;
  readonly height: number;
}

/** Makes values of nodes in one pass. The library's own conversion reads a merged map again for every use. */
class Reader {
  readonly #anchors = new Map<string, Anchored>();
  #size = 0;
  #deepest = 0;

  constructor(
    private readonly yaml: typeof import("yaml"),
    private readonly options: YamlOptions,
    private readonly at: (offset: number) => Position,
    private readonly maxSize: number,
  ) {}

  document(contents: ParsedNode | null): Value {
    this.#anchors.clear();
    return this.#read(contents, 0);
  }

  #read(node: ParsedNode | null, depth: number): Value {
    if (!node) return null;
    if (this.yaml.isAlias(node)) return this.#follow(node, depth);
    const [sizeBefore, deepestBefore] = [this.#size++, this.#deepest];
    this.#deepest = depth;
    let value: Value;
    if (this.yaml.isScalar(node)) value = scalarOf(node, this.options);
    else if (this.yaml.isSeq(node)) value = node.items.map((item) => this.#read(item as ParsedNode, depth + 1));
    else value = this.#map(node, depth + 1);
    if (node.anchor)
      this.#anchors.set(node.anchor, { value, size: this.#size - sizeBefore, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return value;
  }

  #follow(alias: Alias.Parsed, depth: number): Value {
    const anchored = this.#anchors.get(alias.source);
    if (!anchored)
      throw this.#invalid(alias, "An alias names no anchor that ends before it. Quote text that starts with *.");
    this.#size += anchored.size;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#deepest > MAX_DEPTH) throw tooDeep(this.at(alias.range[0]));
    if (this.#size <= this.maxSize) return anchored.value;
    throw this.#invalid(alias, `Its aliases stand for more than the limit of ${MAX_ALIASED_VALUES} values.`);
  }

  #map(map: YAMLMap.Parsed, depth: number): Value {
    const entries = new Map<string, Value>();
    const written = new Set<string>();
    for (const pair of map.items) {
      const [key, value] = [this.#read(pair.key, depth), this.#read(pair.value, depth)];
      if (key === "<<" && this.yaml.isScalar(pair.key) && pair.key.type === "PLAIN") {
        for (const merged of isList(value) ? value : [value]) {
          if (!isAttributes(merged)) throw this.#invalid(pair.key, "Only maps can be merged with <<.");
          for (const [name, item] of Object.entries(merged)) if (!entries.has(name)) entries.set(name, item);
        }
        continue;
      }
      if (isList(key) || isAttributes(key))
        throw this.#invalid(pair.key, "A key must be text. Quote text that starts with {{.");
      const name = String(key);
      if (written.has(name) && !this.options.duplicateKeys)
        throw this.#invalid(pair.key, `The key "${name}" appears twice.`);
      written.add(name);
      entries.set(name, value);
    }
    return Object.fromEntries(entries);
  }

  #invalid(node: ParsedNode, detail: string): SettleError {
    return invalid(this.at(node.range[0]), detail);
  }
}

function scalarOf({ value, source }: Scalar.Parsed, { keepText }: YamlOptions): Value {
  if (keepText && ["number", "bigint", "boolean"].includes(typeof value) && String(value) !== source) return source;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  // The library gives `<<` as a symbol, and no value can be NaN.
  return typeof value === "symbol" || Number.isNaN(value) ? source : ((value ?? null) as Value);
}

function tooDeep(position: Position): SettleError {
  return invalid(position, `It nests deeper than the limit of ${MAX_DEPTH} levels.`);
}

function invalid(position: Position, detail: string): SettleError {
  return new SettleError({ code: "invalid-yaml", summary: `Cannot read ${position.file} as YAML`, detail, position });
}
