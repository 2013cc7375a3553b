import { formatPath, parsePath } from "../../model/path.ts";
import { isReadOnly } from "../../providers/terraform/schema/walk.ts";
import type { Carried } from "./carry.ts";

export interface Lifecycle {
  readonly protect?: true;
  readonly retainOnDelete?: true;
  readonly createBeforeDelete?: true;
  readonly ignoreChanges?: readonly string[];
}

/** The options that stand for an instance's `lifecycle` block. */
export function lifecycleOf({ instance, source, examined }: Carried): Lifecycle {
  const settings = source?.blocks.find(({ type }) => type === "lifecycle")?.arguments;
  const listed = (settings?.get("ignore_changes") ?? "").replace(
    /"(?:[^"\\]|\\.)*"|((?:#|\/\/).*)/g,
    (text, comment) => (comment ? "" : text),
  );
  const { fields } = examined.block;
  const ignored = /^"?all"?$/.test(listed)
    ? [...fields.keys()].filter((name) => name !== "id").map((name) => [name])
    : // Each is a traversal, which the JSON syntax and old files put in quotes.
      (listed.match(/"(?:[^"\\]|\\.)*"|\w[\w.-]*(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\][\w.-]*)*/g) ?? []).map(
        (text) => parsePath(text.startsWith('"') ? text.slice(1, -1).replaceAll('\\"', '"') : text) ?? [],
      );
  const ignoreChanges = ignored
    .filter(([name]) => {
      const field = fields.get(String(name));
      return field && !isReadOnly(field);
    })
    .map(formatPath);
  // OpenTofu allows an expression here. Protecting too much is the mistake that can be undone.
  const protect = !/^(?:false)?$/.test(settings?.get("prevent_destroy") ?? "");
  return {
    ...(protect && { protect }),
    ...(instance.skipDestroy && { retainOnDelete: true }),
    ...(instance.createBeforeDestroy && { createBeforeDelete: true }),
    ...(ignoreChanges.length > 0 && { ignoreChanges }),
  };
}

/** What its `resource` block does that the program will not. */
export function featuresLeftBehind({ source }: Carried): string[] {
  const lifecycle = source?.blocks.find(({ type }) => type === "lifecycle");
  const used = [...(source?.blocks ?? []), ...(lifecycle?.blocks ?? [])].map(({ type }) => type);
  const names = new Set([...used, ...(source?.arguments.keys() ?? []), ...(lifecycle?.arguments.keys() ?? [])]);
  return ["provisioner", "replace_triggered_by", "precondition", "postcondition"].filter((name) => names.has(name));
}
