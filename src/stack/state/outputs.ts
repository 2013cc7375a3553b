import { withValueAt } from "../../model/path.ts";
import type { Shown } from "../../model/plan.ts";
import { MASK } from "../../model/secrets.ts";
import { show } from "../../model/show.ts";
import type { Attributes, Value } from "../../model/value.ts";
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
  // Deepest first: a path cannot be followed into a value that is already masked.
  const paths = secretPaths.toSorted((a, b) => b.length - a.length);
  return paths.reduce<Value>((masked, path) => withValueAt(masked, path, MASK), value) as Attributes;
}
