import { resolve } from "node:path";
import type { Message } from "esbuild";
import { type Problem, SettleError } from "../../model/diagnostic.ts";
import type { Sources } from "../runtime/sources.ts";
import { PRELUDE_LINES } from "./bundle.ts";

const MISSING_MODULE = /^Could not resolve "(.*)"$/;
const MISSING_EXPORT = [
  /^No matching export in "(?<file>.*)" for import "(?<name>.*)"$/,
  /^Import "(?<name>.*)" will always be undefined because there is no matching export in "(?<file>.*)"$/,
];
const NEAR_EXPORT = /^Did you mean to import (".*") instead\?$/;
/** Where `settle add` writes a provider's classes. */
const GENERATED = /^\.[./]*\/providers\/([\w-]+)\.mjs$/;

/** One of the compiler's errors, in Settle's words. Its paths start from `folder`. */
export function toProblem({ text, location, detail, notes }: Message, folder: string, sources: Sources): Problem {
  const show = (file: string): string => sources.show(resolve(folder, file));
  const position = location
    ? {
        file: show(location.file),
        line: location.line - (location.file.endsWith(".json") ? 0 : PRELUDE_LINES),
        column: Buffer.from(location.lineText).subarray(0, location.column).toString().length + 1,
      }
    : undefined;
  const [own] = detail instanceof SettleError ? detail.diagnostics : [];
  if (own) return { ...own, position: own.position ?? position };

  const module = MISSING_MODULE.exec(text)?.[1];
  if (module !== undefined) {
    return { code: "missing-module", summary: `There is no module "${module}"`, position, next: howToGet(module) };
  }
  const { file, name } = MISSING_EXPORT.map((pattern) => pattern.exec(text)?.groups).find(Boolean) ?? {};
  if (file !== undefined) {
    const [near] = notes.flatMap((note) => NEAR_EXPORT.exec(note.text)?.[1] ?? []);
    const summary = `${show(file)} has no export "${name}"`;
    return { code: "missing-export", summary, detail: near && `Did you mean ${near}?`, position };
  }
  return { code: "syntax-error", summary: `The program does not compile: ${text}`, position };
}

function howToGet(module: string): Problem["next"] {
  const provider = GENERATED.exec(module)?.[1];
  if (provider) {
    const text = "If it is a provider's classes, write them, with its own namespace if that is not hashicorp:";
    return { text, commands: [`settle add hashicorp/${provider}`] };
  }
  const [name] = /^(@[\w.-]+\/)?\w[\w.-]*/.exec(module) ?? [];
  return name ? { text: "If it is a package, install it:", commands: [`npm install ${name}`] } : undefined;
}
