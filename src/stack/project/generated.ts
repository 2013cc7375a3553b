import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import { valueAt } from "../../model/path.ts";
import type { Value } from "../../model/value.ts";
import type { EvaluatorOptions } from "../../program/runtime/evaluator.ts";
import { contentOf } from "../../support/generated-code.ts";
import { parseJson } from "../../support/parse-json.ts";
import { readOptionalTextFile } from "../../support/text-file.ts";
import type { Workspace } from "./workspace.ts";

const MISSING = /"\.[./]*\/(?:[^"]*\/)?(providers|modules)\/[^/"]+\.mjs"$/;
const HEADER = /^\/\/ Written by `settle add (\S+)`.*\n\/\/ Version (\S+)\.\n/;

/** What `settle add` wrote follows from `settle.lock`, so it need not be committed: a run writes it again. */
export function restoring(workspace: Workspace): Pick<EvaluatorOptions, "prepare" | "repair"> {
  const { dir } = workspace;
  const readLockText = (): string | undefined =>
    readOptionalTextFile(join(dir, "settle.lock"), { shownAs: "settle.lock" });
  return {
    async prepare() {
      const lock = readLockText();
      if (lock === undefined) return;
      if (lock.includes('"modules"')) await (await import("./add-module.ts")).restoreModules(workspace);
      const stale = await staleProviders(dir, parseJson(lock) as Value);
      if (stale.length > 0) await (await import("./add-provider.ts")).restoreBindings(workspace, stale);
    },
    async repair(error) {
      const summaries = error instanceof SettleError ? error.diagnostics.map(({ summary }) => summary) : [];
      const folders = new Set(summaries.flatMap((summary) => MISSING.exec(summary)?.[1] ?? []));
      if (folders.size === 0 || readLockText() === undefined) return false;
      await (await import("./add-provider.ts")).restoreBindings(workspace);
      await (await (await import("./add-module.ts")).addModules(workspace, undefined, {})).writeClasses();
      return true;
    },
  };
}

/** Those whose classes were written for another version than the one that is locked now. */
async function staleProviders(dir: string, lock: Value): Promise<string[]> {
  const folder = join(dir, "providers");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".mjs")) : [];
  const texts = await Promise.all(names.map((name) => contentOf(join(folder, name))));
  return texts.flatMap((text) => {
    const [, source = "", version] = HEADER.exec(text ?? "") ?? [];
    const locked = valueAt(lock, ["providers", source, "version"]);
    return locked !== undefined && locked !== version ? source : [];
  });
}
