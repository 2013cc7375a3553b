import type { Site } from "../../model/diagnostic.ts";
import { expressionOf, isPlainObject } from "../sdk/expression.ts";
import { type Frame, misuse } from "./frame.ts";

type Exports = Readonly<Record<string, unknown>>;

export interface Ran {
  /** What the default export gave. */
  readonly returned: unknown;
  /** The other exports of the modules that it lay in. To be read once the program has ended. */
  named(): Exports;
}

export function isCode(value: unknown): value is () => unknown {
  return typeof value === "function" && !expressionOf(value);
}

/**
 * Calls the program's default export, if that is a function. A CommonJS module arrives as one default export that holds
 * all of its own, so the function may lie deeper. Missing it there would leave a program that declares nothing.
 */
export async function runDefaultExport(exports: Exports, frame: Frame, site: Site): Promise<Ran> {
  const outer = isCode(exports.default) ? exports.default : await exports.default;
  const inner = modulesAround(outer);
  const entry = inner.length > 0 ? inner.at(-1)?.default : outer;
  const named = (): Exports => {
    const { default: last, ...own } = exports;
    if (!isCode(entry) && (isCode(last) || modulesAround(last).length > 0)) {
      throw unusable(site, "was assigned only after its file had loaded");
    }
    return Object.assign(own, ...inner.map(({ default: _, __esModule, ...rest }) => rest));
  };
  if (!isCode(entry)) return { returned: entry, named };

  if (/^class\b(?!\s*\()/.test(Function.prototype.toString.call(entry))) {
    // A CommonJS file that has declared its resources may also export a class for others to use.
    if (inner.length > 0 && frame.declarations.length > 0) return { returned: undefined, named };
    throw unusable(site, "is a class");
  }
  if (/Generator/.test(Object.prototype.toString.call(entry))) throw unusable(site, "is a generator function");

  const returned = await entry();
  if (modulesAround(returned).length === 0) return { returned, named };
  // It handed over to another module, as `module.exports = () => import("./infra.mjs")` does.
  const next = await runDefaultExport({ default: returned }, frame, site);
  return { returned: next.returned, named: () => ({ ...named(), ...next.named() }) };
}

/** The objects on the way along `default` to a function. Empty if none is there: that `default` is only an output. */
function modulesAround(value: unknown): Exports[] {
  const modules: Exports[] = [];
  let inner = value;
  for (; isPlainObject(inner) && !modules.includes(inner); inner = inner.default) modules.push(inner);
  return isCode(inner) ? modules : [];
}

function unusable(site: Site, why: string): Error {
  return misuse(site, {
    code: "invalid-default-export",
    summary: `The program's default export ${why}, so Settle cannot run it`,
    next: { text: "Export a plain or async function that declares the resources, or declare them at the top level." },
  });
}
