import { withValueAt } from "../../model/path.ts";
import type { Shown } from "../../model/plan.ts";
import { MASK } from "../../model/secrets.ts";
import { show } from "../../model/show.ts";
import { type Attributes, mapAttributes } from "../../model/value.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import type { OutputsOptions } from "../types.ts";
import { IN_THE_CLEAR } from "./viewer.ts";

/** For the terminal and for JSON. */
export async function readOutputs(target: Target, options: OutputsOptions = {}): Promise<Record<string, Shown>> {
  const { value, secretPaths } = await (await Workspace.open(target)).outputs();
  return show(value, options.showSecrets ? [] : secretPaths, IN_THE_CLEAR) as Record<string, Shown>;
}

/** For programs, which get big integers as they are. */
export async function plainOutputs(target: Target, options: OutputsOptions): Promise<Attributes> {
  const { value, secretPaths } = await (await Workspace.open(target)).outputs();
  if (options.showSecrets) return value;
  // Each output is masked by itself, since `withValueAt` copies whatever it is given.
  const masked = new Map(Object.entries(value));
  // Deepest first: a path cannot be followed into a value that is already masked.
  for (const [name, ...path] of secretPaths.toSorted((a, b) => b.length - a.length)) {
    if (name === undefined) return mapAttributes(value, () => MASK);
    masked.set(String(name), withValueAt(masked.get(String(name)) ?? {}, path, MASK));
  }
  return Object.fromEntries(masked);
}
