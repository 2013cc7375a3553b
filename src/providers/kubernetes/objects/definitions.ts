import type { Problem } from "../../../model/diagnostic.ts";
import { type Change, diff } from "../../../model/diff.ts";
import { formatPath, valueAt } from "../../../model/path.ts";
import { type Attributes, Decimal, equal, isAttributes, isList, type Value } from "../../../model/value.ts";
import { textAt } from "./naming.ts";

const VERSIONS = ["spec", "versions"];

/** Where the versions and schemas of a CustomResourceDefinition differ from those that the cluster holds. */
export function definitionChanges(live: Attributes, manifest: Attributes): Change[] {
  const [held = null, wanted = null] = [live, manifest].map((object) => valueAt(object, VERSIONS));
  return equal(held, wanted) ? [] : diff(withoutZeroes(held), withoutZeroes(wanted), VERSIONS);
}

/** The server leaves out most of what is false, zero or empty, and its numbers are read as doubles. */
function withoutZeroes(value: Value): Value {
  if (typeof value === "bigint" || value instanceof Decimal) return Number(String(value));
  if (isList(value)) return value.map(withoutZeroes);
  if (!isAttributes(value)) return value;
  const kept = Object.entries(value).filter(([, item]) => item && !(isList(item) && item.length === 0));
  return Object.fromEntries(kept.map(([name, item]) => [name, withoutZeroes(item)]));
}

export function staleDefinition(manifest: Attributes, [first, ...more]: readonly Change[]): Problem {
  return {
    code: "stale-definition",
    summary: `The chart's CustomResourceDefinition ${textAt(manifest, "metadata", "name")} differs from the cluster's, which is left as it is`,
    detail: `They differ at ${formatPath(first?.path ?? [])}${more.length > 0 ? ` and in ${more.length} more places` : ""}.`,
    next: { text: 'To upgrade the definitions in crds/ with the chart, give it `crds: "apply"`.' },
  };
}
