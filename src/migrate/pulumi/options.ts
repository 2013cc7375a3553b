import { formatPath, type Path, parsePath } from "../../model/path.ts";
import { isAttributes, stringsIn } from "../../model/value.ts";
import type { DraftObject } from "../program/code.ts";
import type { PulumiResource } from "./read.ts";

/** The paths that an option of Pulumi's lists, as paths into Settle's inputs. Those that `translate` empties are lost. */
export function pathsOf(
  { raw }: PulumiResource,
  option: string,
  translate: (path: Path) => Path,
): { paths: Path[]; lost: string[] } {
  const given = [...stringsIn(raw[option])].map((text) => {
    // Settle has no wildcard inside a path, so it ends there.
    const path = parsePath(text.replace(/(?:\[\*\]|\.\*).*/, "")) ?? [];
    return { text, path: text === "*" && option === "ignoreChanges" ? ["*"] : translate(path) };
  });
  return {
    paths: given.flatMap(({ path }) => (path.length > 0 ? [path] : [])),
    lost: given.flatMap(({ text, path }) => (path.length > 0 ? [] : text)),
  };
}

/** The options of a resource, and what cannot be said of them. */
export function optionsOf(
  resource: PulumiResource,
  translate: (path: Path) => Path,
): { options: DraftObject; remarks: string[] } {
  const { protect, retainOnDelete, customTimeouts, deletedWith, initErrors, taint } = resource.raw;
  const options: Record<string, DraftObject[string]> = {};
  const remarks: string[] = [];
  if (protect === true) options.protect = true;
  if (retainOnDelete === true) options.retainOnDelete = true;
  for (const option of ["ignoreChanges", "replaceOnChanges"]) {
    const { paths, lost } = pathsOf(resource, option, translate);
    if (paths.length > 0)
      options[option] = [...new Set(paths.map((path) => (path[0] === "*" ? "*" : formatPath(path))))];
    if (lost.length > 0) remarks.push(`Its ${option} named ${lost.join(", ")}, which has no counterpart.`);
  }
  const seconds = Object.entries(isAttributes(customTimeouts) ? customTimeouts : {}).filter(
    ([name, limit]) => name !== "read" && limit,
  );
  if (seconds.length > 0)
    options.timeouts = Object.fromEntries(seconds.map(([name, limit]) => [name, `${Math.ceil(Number(limit))}s`]));
  if (deletedWith) remarks.push("It had deletedWith, which Settle lacks: it will be sent a delete of its own.");
  if (taint === true || [...stringsIn(initErrors)].length > 0)
    remarks.push("Pulumi did not count it as healthy. `settle up --replace` makes it afresh.");
  return { options, remarks };
}
