import { formatPath } from "../../model/path.ts";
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
  const { fields } = examined.block;
  const ignored = (source?.ignoreChanges ?? []).flatMap((path) =>
    path[0] === "*" ? [...fields.keys()].filter((name) => name !== "id").map((name) => [name]) : [path],
  );
  const ignoreChanges = ignored
    .filter(([name]) => {
      const field = fields.get(String(name));
      return field && !isReadOnly(field);
    })
    .map(formatPath);
  return {
    ...(source?.preventDestroy && { protect: true }),
    ...(instance.skipDestroy && { retainOnDelete: true }),
    ...(instance.createBeforeDestroy && { createBeforeDelete: true }),
    ...(ignoreChanges.length > 0 && { ignoreChanges }),
  };
}

/** What its `resource` block does that the program will not. */
export function featuresLeftBehind({ source }: Carried): string[] {
  const { provisioners = [], triggers = [], preconditions = [], postconditions = [], refusals = [] } = source ?? {};
  const features = {
    provisioner: provisioners,
    replace_triggered_by: triggers,
    precondition: preconditions,
    postcondition: postconditions,
  };
  return [
    ...Object.entries(features).flatMap(([name, uses]) => (uses.length > 0 ? name : [])),
    ...refusals.map(({ feature }) => feature),
  ];
}
