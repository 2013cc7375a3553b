import { box, unbox } from "../../../cty/dynamic.ts";
import { type CtyType, memberType } from "../../../cty/type.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import { child, formatPath, type Path, valueAt, withValueAt } from "../../../model/path.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { type Attributes, equal, isAttributes, isList, Unknown, type Value } from "../../../model/value.ts";
import type { Block } from "../schema/types.ts";
import { isReadOnly } from "../schema/walk.ts";

const EVERYTHING = "*";

/** A misspelt path would let through the very change that it was written to hold back. */
export function checkIgnoredPaths(block: Block, paths: readonly Path[], subject: string): void {
  for (const path of paths) {
    const [name] = path;
    if (name === EVERYTHING || block.fields.has(String(name))) continue;
    throw new SettleError({
      code: "unknown-attribute",
      summary: `ignoreChanges names ${formatPath(path)}, which ${subject} does not have`,
      detail: didYouMean(String(name), block.fields.keys()),
    });
  }
}

/** `config` with the prior value at each path. `*` stands for every attribute that can be set. */
export function withChangesIgnored(
  block: Block,
  prior: Attributes,
  config: Attributes,
  paths: readonly Path[],
): Attributes {
  return paths
    .flatMap((path) => (path[0] !== EVERYTHING ? [path] : [...block.fields.keys()].map((name) => [name])))
    .filter(([name]) => {
      const field = block.fields.get(String(name));
      return field && !isReadOnly(field) && !field.writeOnly;
    })
    .reduce((result: Value, path) => restore(prior, result, block.type, path), config) as Attributes;
}

function restore(prior: Value, config: Value, type: CtyType, path: Path): Value {
  const [step, ...rest] = path;
  if (step === undefined) return prior;
  if (config instanceof Unknown) return config;
  if (type === "dynamic") {
    const restored = withValueAt(unbox(config, type), path, valueAt(unbox(prior, type), path));
    // Inferring its type anew would make a tuple of a set, and so a change of nothing.
    return equal(restored, unbox(prior, type)) ? prior : box(restored);
  }
  const inner = memberType(type, step);
  if (inner === undefined) return config;
  if (type[0] === "map" && rest.length === 0) {
    const was = child(prior, step);
    return was === undefined && config === null ? null : withValueAt(config ?? {}, path, was);
  }
  // A lone block is written as an object, and so is the path into it.
  if (isList(config) && !/^\d+$/.test(String(step))) {
    return config.length === 1 ? restore(prior, config, type, [0, ...path]) : config;
  }
  const [was, given] = [child(prior, step), child(config, step)];
  if (was === undefined || given === undefined || !(isList(config) || isAttributes(config))) return config;
  return withValueAt(config, [step], restore(was, given, inner, rest));
}
