import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { cacheDir } from "../../support/cache-dir.ts";
import type { ProgramRun } from "../runtime/run.ts";
import { Bundle } from "./bundle.ts";
import { CompileCache } from "./compile-cache.ts";
import { Ingredients } from "./ingredients.ts";

/** Gets a program file ready to run. esbuild is loaded only when some file has changed. */
export async function loadProgram(path: string, run: ProgramRun): Promise<Bundle> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new SettleError({
      code: "missing-program",
      summary: `There is no program at ${path}`,
      next: { text: "Name the program in settle.yaml, or start one here:", commands: ["settle init"] },
    });
  }
  return load(realpathSync(path), run);
}

/** A module whose default export is that of `specifier`, as a file in the project's folder would import it. */
export function loadPackageExport(specifier: string, run: ProgramRun): Promise<Bundle> {
  const entry = join(realpathSync(run.settings.projectDir), `${encodeURIComponent(specifier)}.import`);
  const text = `import * as all from ${JSON.stringify(specifier)}; export default Reflect.get(all, "default");`;
  return load(entry, run, text);
}

async function load(entry: string, { settings, sources }: ProgramRun, text?: string): Promise<Bundle> {
  const cache = new CompileCache(cacheDir(settings), entry);
  let compiled = cache.read();
  if (!compiled) {
    const { compile } = await import("./compile.ts");
    const ingredients = new Ingredients();
    compiled = await compile(entry, sources, ingredients, text);
    cache.write(compiled, ingredients);
  }
  sources.bundle = new Bundle(entry, compiled, sources);
  return sources.bundle;
}
