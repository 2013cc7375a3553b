import { type Change, diff } from "../../../model/diff.ts";
import { overlaps, type Path, valueAt } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, isList } from "../../../model/value.ts";
import type { Handling } from "./behavior.ts";
import { definitionChanges } from "./definitions.ts";
import { counterpart, withValuesOf } from "./item-paths.ts";
import { toManifest } from "./manifest.ts";
import type { Tracked } from "./tracked.ts";

/** What applying `manifest` changes: in the cluster, or else only in what Settle holds. */
export function changesTo(
  prior: Tracked,
  manifest: Attributes,
  ignored: readonly Path[],
  handling: Handling,
): Change[] {
  const { current, object } = prior;
  const repairs = diff(current, withValuesOf(manifest, current, ignored));
  const own = repairs.length > 0 ? repairs : diff(prior.manifest, manifest);
  // A definition that existed already was recorded without being applied, so compare with the cluster's own.
  if (handling.chart?.isDefinition && own.length === 0) return definitionChanges(object.outputs, manifest);
  const byHelm = helmsManifest(handling, prior);
  const additions = byHelm ? addedBy(withValuesOf(byHelm, manifest, ignored), manifest, object.outputs) : [];
  return [...own.filter(({ path }) => !additions.some((added) => overlaps(added.path, path))), ...additions];
}

export function helmsManifest({ chart }: Handling, { location }: Tracked): Attributes | undefined {
  return chart?.byHelm && toManifest(chart.byHelm, location);
}

/** The fields and items that `former` has beyond `manifest`, and that the object still holds. */
function addedBy(former: Attributes, manifest: Attributes, live: Attributes): Change[] {
  return diff(former, manifest).filter(({ path, before, after }) => {
    const place = counterpart(former, path, live);
    const held = place && valueAt(live, place);
    if (after === undefined)
      return isAttributes(before)
        ? isAttributes(held) && Object.keys(before).some((name) => name in held)
        : equal(held, before);
    return isList(before) && isList(held) && held.length === before.length;
  });
}
