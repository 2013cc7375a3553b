import { createRequire } from "node:module";

/*
 * The built package is one script, `dist/bundle.cjs`, in which each module runs when it is first needed. Node takes
 * longer to find and link many small modules than a short command takes to run. Each public entry point is a few
 * lines that take their exports from here, so the SDK exists once.
 */

type Entries = Readonly<Record<string, () => object>>;

/** The script's only export. It is handed `require`, `import.meta` and `import()`, which a cached script lacks. */
export type Bundle = (require: NodeJS.Require, meta: object, importModule: (specifier: string) => unknown) => Entries;

const require = createRequire(import.meta.url);
let entries: Entries | undefined;

export const loadedEntryPoints: Set<string> = new Set();

/** The exports of one entry point. `load` matters only the first time. */
export function entryPoint(name: string, load = (): Bundle => require("./bundle.cjs")): object | undefined {
  const meta = { url: import.meta.url, resolve: (specifier: string) => import.meta.resolve(specifier) };
  entries ??= load()(require, meta, (specifier) => import(specifier));
  loadedEntryPoints.add(name);
  return entries[name]?.();
}
