import { pathToFileURL } from "node:url";
import type { Run } from "./run.ts";

/** Gets a program file ready. What it returns runs the file afresh, and gives its exports. */
export async function loadProgram(path: string, _run: Run): Promise<() => Promise<Record<string, unknown>>> {
  return () => import(`${pathToFileURL(path)}?${crypto.randomUUID()}`);
}
