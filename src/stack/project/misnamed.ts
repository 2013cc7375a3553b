import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Problem, SettleError } from "../../model/diagnostic.ts";

/** Only `NAME.yaml` is read. Passing over a `NAME.yml` would start a new local stack, or run on default config. */
export function checkYmlTwin(dir: string, name: string, warn?: (problem: Problem) => void): void {
  const twin = name.replace(/\.yaml$/, ".yml");
  if (!existsSync(join(dir, twin))) return;
  const problem = { code: "misnamed-file", summary: `Settle reads ${name}, not ${twin}`, position: { file: twin } };
  if (existsSync(join(dir, name)))
    warn?.({ ...problem, next: { text: `Move what it holds into ${name}, and delete it.` } });
  else throw new SettleError({ ...problem, next: { text: `Rename it to ${name}.` } });
}
