import type { Change } from "../../../model/diff.ts";
import { child, formatPath, type Path, parsePath, valueAt } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, type Value } from "../../../model/value.ts";
import { groupOf } from "../connection/api.ts";
import type { Reply } from "../connection/reply.ts";
import { counterpart } from "./item-paths.ts";
import { withPatch } from "./manifest.ts";
import { isBuiltIn } from "./naming.ts";

/** A field that is no longer set usually falls to a default. This writes the dry run's values into such changes. */
export function withFallbacks(
  changes: readonly Change[],
  before: Attributes,
  echo: Attributes,
): { changes: Change[]; notes: string[] } {
  const notes: string[] = [];
  const told = changes.map((change) => {
    const place = change.after === undefined ? counterpart(before, change.path, echo) : undefined;
    const after = place && remainsOf(change.before, valueAt(echo, place));
    if (after === undefined) return change;
    const stays = equal(after, change.before);
    const fate = stays ? "keeps its value, by default or for another manager" : "falls to its default";
    notes.push(`${formatPath(change.path)} is no longer set, and ${fate}`);
    return stays ? change : { ...change, after };
  });
  return { changes: told, notes };
}

function remainsOf(before: Value | undefined, after: Value | undefined): Value | undefined {
  if (!isAttributes(before) || !isAttributes(after)) return after ?? undefined;
  const entries = Object.entries(before).flatMap(([name, item]) => {
    const left = remainsOf(item, child(after, name));
    return left === undefined ? [] : [[name, left] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/**
 * The fields of `live` that an update was refused for, if the manifest does not set them: `rollingUpdate`, once the
 * strategy is `Recreate`. Apply removes only what its manager holds, so they have to be claimed first.
 */
export function leftoversInTheWay(reply: Reply, manifest: Attributes, live: Attributes): Path[] {
  if (reply.code !== 422) return [];
  const found = reply.causes.map(({ field = "", message = "" }) => {
    const path = parsePath(field) ?? [];
    const membersOf = (holder: Path, isSurplus: (name: string, value: Value) => boolean): Path[] => {
      const place = counterpart(manifest, holder, live);
      const held = place && valueAt(live, place);
      if (!place || !isAttributes(held)) return [];
      const unset = Object.entries(held).filter(([name]) => valueAt(manifest, [...holder, name]) === undefined);
      return unset.filter(([name, value]) => isSurplus(name, value)).map(([name]) => [...place, name]);
    };
    // Of fields that exclude each other the server names one, which may be the wanted one, or names their holder.
    const isChoice = (_: string, value: Value) => isAttributes(value);
    if (/may not specify more than 1/.test(message)) return membersOf(path.slice(0, -1), isChoice);
    if (/may not have more than one field/.test(message)) return membersOf(path, isChoice);
    const isNamed = /may not be specified|only allowed (for|when)|may only be (used|set)/.test(message);
    return isNamed ? membersOf(path.slice(0, -1), (name) => name === path.at(-1)) : [];
  });
  return found.every((paths) => paths.length > 0) ? found.flat() : [];
}

const POD_SPECS = [
  ["spec", "template", "spec"],
  ["spec", "jobTemplate", "spec", "template", "spec"],
];
const ACCOUNT_FIELDS = ["serviceAccountName", "serviceAccount"];

/** The server copies `serviceAccountName` to an older field, and back again once it is removed. */
export function withoutAccountCopy(manifest: Attributes, before: Attributes): Attributes {
  const names = (object: Attributes, spec: Path) => ACCOUNT_FIELDS.some((name) => valueAt(object, [...spec, name]));
  const spec = POD_SPECS.find((path) => names(before, path) && !names(manifest, path));
  if (!spec || !isBuiltIn(groupOf(String(manifest.apiVersion)))) return manifest;
  return ACCOUNT_FIELDS.reduce((all, name) => withPatch(all, [...spec, name], null), manifest);
}
