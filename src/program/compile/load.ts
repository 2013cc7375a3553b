import { realpathSync, statSync } from "node:fs";
import { SettleError } from "../../model/diagnostic.ts";
import { cacheDir } from "../../support/cache-dir.ts";
import type { ProgramRun } from "../runtime/run.ts";
import { Bundle } from "./bundle.ts";
import { CompileCache } from "./compile-cache.ts";
import { Ingredients } from "./ingredients.ts";

/** Gets a program file ready to run. esbuild is loaded only when some file has changed. */
export async function loadProgram(path: string, { settings, sources }: ProgramRun): Promise<Bundle> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new SettleError({
      code: "missing-program",
      summary: `There is no program at ${path}`,
      next: { text: "Name the program in settle.yaml, or start one here:", commands: ["settle init"] },
    });
  }
  const entry = realpathSync(path);
  const cache = new CompileCache(cacheDir(settings), entry);
  let compiled = cache.read();
  if (!compiled) {
    const { compile } = await import("./compile.ts");
    const ingredients = new Ingredients();
    compiled = await compile(entry, sources, ingredients);
    cache.write(compiled, ingredients);
  }
  sources.bundle = new Bundle(entry, compiled, sources);
  return sources.bundle;
}
