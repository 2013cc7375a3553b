import type { CST, Document } from "yaml";
import { messageOf, type Position, SettleError } from "./diagnostic.ts";
import type { Path } from "./path.ts";
import { readTextFile, type TextFileOptions } from "./text-file.ts";
import type { Value } from "./value.ts";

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
  /** Null for an empty document. Integers past 2^53 are `bigint`. */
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
    merge: true,
    logLevel: "error",
    resolveKnownTags: false,
    // The library's own check compares every key of a map with every other.
    uniqueKeys: false,
    version: options.kubernetes ? "1.1" : "1.2",
    customTags: (tags) => tags.filter((tag) => typeof tag === "string" || isJsonLike(tag)),
  });
  const budget = { left: text.length + MAX_ALIASED_VALUES };

  return [...composer.compose(tokens)].map((document: Document.Parsed) => {
    const [error] = document.errors;
    if (error) throw invalid(at(error.pos[0]), `${error.message.replace(/: ["'].*/s, "")}.`);
    if (options.keepText) {
      yaml.visit(document, {
        Scalar(_, scalar) {
          const converted = ["number", "bigint", "boolean"].includes(typeof scalar.value);
          if (converted && String(scalar.value) !== scalar.source) scalar.value = scalar.source;
        },
      });
    }
    yaml.visit(document, {
      Map(_, map) {
        const seen = new Set<string>();
        for (const { key } of map.items) {
          if (!yaml.isScalar(key) || key.source === "<<") continue;
          const name = String(key.value);
          if (seen.has(name) && !options.duplicateKeys) throw invalid(at(key.range?.[0] ?? 0), `The key "${name}" appears twice.`);
          seen.add(name);
        }
      },
    });
    const positionOf = (path: Path = []): Position => {
      const node = document.getIn(path, true);
      if (yaml.isNode(node) && node.range) return at(node.range[0]);
      return path.length > 0 ? positionOf(path.slice(0, -1)) : at(document.range[0]);
    };
    try {
      return { value: toValue(document.toJS({ maxAliasCount: -1 }), 0, budget, positionOf), positionOf };
    } catch (fault) {
      throw fault instanceof SettleError ? fault : invalid(positionOf(), `${messageOf(fault)}.`);
    }
  });
}

function isJsonLike({ tag, format }: { tag: string; format?: string }): boolean {
  return format !== "TIME" && !/:(timestamp|binary|set|omap|pairs)$/.test(tag);
}

function toValue(data: unknown, depth: number, budget: { left: number }, where: () => Position): Value {
  if (--budget.left < 0) {
    throw invalid(where(), `Its aliases stand for more than the limit of ${MAX_ALIASED_VALUES} values.`);
  }
  if (typeof data === "bigint") return Number.isSafeInteger(Number(data)) ? Number(data) : data;
  if (typeof data !== "object" || data === null) return (data ?? null) as Value;
  if (depth >= MAX_DEPTH) throw tooDeep(where());
  const convert = (item: unknown): Value => toValue(item, depth + 1, budget, where);
  if (Array.isArray(data)) return data.map(convert);
  return Object.fromEntries(Object.entries(data).map(([name, item]) => [name, convert(item)]));
}

function tooDeep(position: Position): SettleError {
  return invalid(position, `It nests deeper than the limit of ${MAX_DEPTH} levels.`);
}

function invalid(position: Position, detail: string): SettleError {
  return new SettleError({ code: "invalid-yaml", summary: `Cannot read ${position.file} as YAML`, detail, position });
}
