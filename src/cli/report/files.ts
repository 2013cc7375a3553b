import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { type Diagnostic, messageOf, type Problem, SettleError } from "../../model/diagnostic.ts";
import type { RunRecord } from "./record.ts";

const FORMATS = new Map<string, () => Promise<(run: RunRecord) => string>>([
  [".md", async () => (await import("./markdown.ts")).markdownReport],
  [".html", async () => (await import("./html.ts")).htmlReport],
  [".json", async () => (await import("./terraform-json.ts")).terraformReport],
]);

/** Refuses a report that could not be written, before a long run rather than after it. */
export function checkReports(files: readonly string[]): void {
  for (const file of files) {
    formatOf(file);
    try {
      mkdirSync(dirname(file), { recursive: true });
      accessSync(dirname(file), constants.W_OK);
    } catch (error) {
      throw new SettleError(unwritable(file, error));
    }
  }
}

/** Resolves with an error for each report that could not be written. */
export async function writeReports(files: readonly string[], run: RunRecord): Promise<Diagnostic[]> {
  const faults: Diagnostic[] = [];
  for (const file of files) {
    try {
      writeFileSync(file, (await formatOf(file)())(run));
    } catch (error) {
      faults.push({ severity: "error", ...unwritable(file, error) });
    }
  }
  return faults;
}

function formatOf(file: string): () => Promise<(run: RunRecord) => string> {
  const format = FORMATS.get(extname(file).toLowerCase());
  if (format) return format;
  throw new SettleError({
    code: "usage",
    summary: `Cannot tell what kind of report "${file}" is`,
    detail:
      "End its name in .md for a pull-request comment, in .html for a page, or in .json for a plan as Terraform writes one.",
  });
}

function unwritable(file: string, error: unknown): Problem {
  return { code: "report-not-written", summary: `Cannot write the report "${file}"`, detail: messageOf(error) };
}
