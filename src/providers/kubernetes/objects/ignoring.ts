import { type Problem, SettleError } from "../../../model/diagnostic.ts";
import { formatPath, type Path, valueAt } from "../../../model/path.ts";
import type { CallContext } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, equal, isList } from "../../../model/value.ts";
import type { Cluster } from "../connection/cluster.ts";
import type { FieldSchema } from "../connection/schemas.ts";
import { isItemStep, keyedPaths, locate } from "./item-paths.ts";

/** What state keeps of `ignoreChanges`, as it was at the last write. */
export interface Ignoring {
  readonly ignored?: readonly Path[];
  /** For each of those: the same with its indexes turned into keys, so that it stays with its item. */
  readonly followed?: readonly Path[];
}

/** The patterns with indexes turned into keys: `containers[0]` stays with the container that it first named. */
export function follow(
  patterns: readonly Path[],
  manifest: Attributes,
  earlier: Ignoring = {},
  before = manifest,
): Path[] {
  return patterns.map((pattern) => {
    const at = earlier.ignored?.findIndex((each) => equal(each, pattern)) ?? -1;
    const known = at < 0 ? undefined : (earlier.followed?.[at] ?? withKeys(pattern, before));
    return known && locate(manifest, fixedPart(known)) ? known : withKeys(pattern, manifest);
  });
}

function fixedPart(pattern: Path): Path {
  const wild = pattern.findIndex((step) => String(step).includes("*"));
  return wild < 0 ? pattern : pattern.slice(0, wild);
}

function withKeys(pattern: Path, manifest: Attributes): Path {
  const fixed = fixedPart(pattern);
  return [...(keyedPaths(manifest, fixed)[0] ?? fixed), ...pattern.slice(fixed.length)];
}

/**
 * Refuses a pattern that no object of the kind could match. `lenient` is for options that a function gave to a whole set
 * of objects: there, only a likely typo is refused.
 */
export async function checkIgnored(
  cluster: Cluster,
  manifest: Attributes,
  patterns: readonly Path[],
  { warn, lenient }: Pick<CallContext, "warn"> & { readonly lenient?: boolean },
): Promise<void> {
  const matches = (pattern: Path) =>
    keyedPaths(manifest, pattern).some((path) => valueAt(manifest, locate(manifest, path) ?? path) !== undefined);
  for (const pattern of patterns.filter((each) => !matches(each))) {
    const problem = (why: string, detail?: string): Problem => ({
      code: "invalid-path",
      summary: `ignoreChanges has ${formatPath(pattern)}, and ${why}`,
      detail,
    });
    const schema = await cluster.schemas.of(String(manifest.apiVersion), String(manifest.kind));
    const fault = schema && faultIn(schema, pattern);
    if (fault && (!lenient || fault.near))
      throw new SettleError(problem(`a ${manifest.kind} ${fault.why}`, fault.near));
    const item = pattern.findIndex((_, at) => !locate(manifest, pattern.slice(0, at + 1)));
    const list = item < 0 || pattern[item] === "*" ? undefined : locate(manifest, pattern.slice(0, item));
    if (fault) warn(problem(`a ${manifest.kind} ${fault.why}`));
    else if (list && isList(valueAt(manifest, list))) warn(problem(`${formatPath(list)} has no such item`));
  }
}

function faultIn(root: FieldSchema, pattern: Path): { why: string; near?: string } | undefined {
  let schema: FieldSchema | undefined = root;
  for (const [at, step] of pattern.entries()) {
    if (!schema || schema.isOpen) return undefined;
    const where = formatPath(pattern.slice(0, at));
    const isWild = String(step).includes("*");
    if (schema.items) {
      if (step !== "*" && !isItemStep(step)) return { why: `has a list at ${where}: name an item, or write [*]` };
      schema = schema.items();
    } else if (isWild && schema.names.length > 0) return undefined;
    else {
      const near = didYouMean(String(step), schema.names);
      schema = schema.field(String(step));
      if (!schema) return { why: `has no ${formatPath(pattern.slice(0, at + 1))}`, near };
    }
  }
  return undefined;
}
