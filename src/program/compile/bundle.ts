import { randomUUID } from "node:crypto";
import { SourceMap } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Position, SettleError } from "../../model/diagnostic.ts";
import { didYouMean } from "../../model/suggest.ts";
import { importModule } from "../../support/import-module.ts";
import type { Sources } from "../runtime/sources.ts";

/** The compiler puts one line of its own before each file. */
export const PRELUDE_LINES = 1;

const MISSING_EXPORT = /module '(?<url>.+)' does not provide an export named '(?<name>.+)'/;
const MISSING_COMMONJS_EXPORT =
  /^Named export '(?<name>.+)' not found\. The requested module '(?<url>.+)' is a CommonJS/;

export interface Compiled {
  readonly code: string;
  /** A source map whose paths are relative to the program file. */
  readonly map: string;
}

/** A compiled program, ready to be run once. */
export class Bundle {
  /** What stack traces call it. Being unique, it also keeps Node from answering the import from its cache. */
  readonly name = `settle-program-${randomUUID()}`;
  #map?: SourceMap;

  constructor(
    private readonly entry: string,
    private readonly compiled: Compiled,
    private readonly sources: Sources,
  ) {}

  /** Runs it, and gives its exports. It never touches the disk, since a program may hold secrets. */
  async run(): Promise<Record<string, unknown>> {
    const source = Buffer.from(`${this.compiled.code}\n//# sourceURL=${this.name}\n`).toString("base64");
    const url = `data:text/javascript;base64,${source}`;
    try {
      return await importModule(url);
    } catch (error) {
      throw (error instanceof Error && (await this.#explain(error, url))) || error;
    }
  }

  /** An absolute path, and a place in it. Undefined for code that the compiler added. */
  original(line: number, column: number): Position | undefined {
    this.#map ??= new SourceMap(JSON.parse(this.compiled.map));
    const entry = this.#map.findEntry(line - 1, column - 1);
    if (!("originalSource" in entry) || entry.generatedLine !== line - 1) return undefined;
    const url = new URL(entry.originalSource, pathToFileURL(this.entry));
    if (url.protocol !== "file:") return undefined;
    return { file: fileURLToPath(url), line: entry.originalLine + 1 - PRELUDE_LINES, column: entry.originalColumn + 1 };
  }

  /** Node's errors from linking point at no line of the user's, and may quote the whole URL. */
  async #explain({ message }: Error, ownUrl: string): Promise<SettleError | undefined> {
    const { url, name } = (MISSING_EXPORT.exec(message) ?? MISSING_COMMONJS_EXPORT.exec(message))?.groups ?? {};
    const position = url && name ? this.#importOf(name, url) : undefined;
    if (position && url && name) {
      const exported = await importModule(url).then(Object.keys, () => []);
      const hint = MISSING_EXPORT.test(message) ? undefined : "It is a CommonJS module: import its default export.";
      return new SettleError({
        code: "missing-export",
        summary: `The imported module has no export "${name}"`,
        detail: didYouMean(name, exported) ?? hint,
        position,
      });
    }
    if (!message.includes(ownUrl)) return undefined;
    return new SettleError({
      code: "missing-module",
      summary: message.replaceAll(ownUrl, this.sources.show(this.entry)),
      // biome-ignore lint/suspicious/noTemplateCurlyInString: it shows the user a template.
      next: { text: "Give import() a literal path, a template such as `./envs/${name}.ts`, or a file: URL." },
    });
  }

  #importOf(name: string, url: string): Position | undefined {
    const { code } = this.compiled;
    for (const statement of code.matchAll(/^(?:import|export) ([^;"]*) from "(.*)";$/gm)) {
      const [, names = "", from] = statement;
      const imported = names.split(/[\s,{}]+/).includes(name) || (name === "default" && /^\w/.test(names));
      if (from !== url || !imported) continue;
      const position = this.original(code.slice(0, statement.index).split("\n").length, 1);
      return position && { ...position, file: this.sources.show(position.file) };
    }
    return undefined;
  }
}
