import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { causeChain, type Position } from "../../model/diagnostic.ts";
import { attempt } from "../../support/attempt.ts";
import type { Bundle } from "../compile/bundle.ts";

const HERE = dirname(fileURLToPath(import.meta.url));
/** `src` when run from source, `dist` when bundled. */
const OWN_FOLDER = (basename(HERE) === "runtime" ? dirname(dirname(HERE)) : HERE) + sep;
const INSTALLED = /[\\/](node_modules|\.settle)[\\/]/;
const STACK_LINE = /^\s+at (?:.*? \((.+):(\d+):(\d+)\)|(?:async )?(.+):(\d+):(\d+))$/;

export interface CallStack {
  readonly stack?: string;
}

/** The call stack below `above`. V8 formats it only when `stack` is read, which is where the cost lies. */
export function captureCallStack(limit: number, above: object): CallStack {
  const trace = {};
  const usual = Error.stackTraceLimit;
  Error.stackTraceLimit = limit;
  Error.captureStackTrace(trace, above as () => void);
  Error.stackTraceLimit = usual;
  return trace;
}

export function stackLines({ stack }: CallStack): string[] {
  return typeof stack === "string" ? stack.split("\n").filter((line) => /^\s+at /.test(line)) : [];
}

/** Tells the user's own code from everyone else's in stack traces. */
export class Sources {
  bundle?: Bundle;
  readonly #known = new Map<string, Position | "installed" | undefined>();

  constructor(private readonly projectDir: string) {}

  /** The innermost place in the user's own files. */
  positionIn(trace: CallStack): Position | undefined {
    for (const line of stackLines(trace)) {
      const origin = this.originOf(line);
      if (typeof origin === "object") return origin;
    }
    return undefined;
  }

  locate(error: unknown): Position | undefined {
    for (const link of causeChain(error)) {
      const position = link instanceof Error ? this.positionIn(link) : undefined;
      if (position) return position;
    }
    return undefined;
  }

  /** Where one line of a stack trace points. Undefined for Node's code and for Settle's. */
  originOf(stackLine: string): Position | "installed" | undefined {
    if (!this.#known.has(stackLine)) this.#known.set(stackLine, this.#parse(stackLine));
    return this.#known.get(stackLine);
  }

  show(file: string): string {
    // Node and the compiler follow symbolic links, so most paths start from the project's real one.
    const real = file.startsWith(this.projectDir + sep) ? undefined : attempt(() => realpathSync(this.projectDir));
    return relative(real ?? this.projectDir, file)
      .split(sep)
      .join("/");
  }

  #parse(stackLine: string): Position | "installed" | undefined {
    const [script, line, column] = STACK_LINE.exec(stackLine)?.slice(1).filter(Boolean) ?? [];
    if (script === undefined) return undefined;
    const position =
      script === this.bundle?.name
        ? this.bundle.original(Number(line), Number(column))
        : {
            file: script.startsWith("file:") ? fileURLToPath(script) : script,
            line: Number(line),
            column: Number(column),
          };
    if (!position || !isAbsolute(position.file) || position.file.startsWith(OWN_FOLDER)) return undefined;
    const file = this.show(position.file);
    return INSTALLED.test(`/${file}`) ? "installed" : { ...position, file };
  }
}
