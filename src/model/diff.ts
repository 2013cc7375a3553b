import type { Path } from "./path.ts";
import { attribute, equal, isAttributes, isList, type Value } from "./value.ts";

/** One attribute that differs. An absent side means that the attribute is added or removed. */
export interface Change {
  readonly path: Path;
  readonly before?: Value;
  readonly after?: Value;
  readonly forcesReplacement?: boolean;
}

/** The smallest differing parts of two values. Lists of different lengths differ as a whole. */
export function diff(before: Value | undefined, after: Value | undefined, path: Path = []): Change[] {
  if (isAttributes(before) && isAttributes(after)) {
    const names = new Set([...Object.keys(after), ...Object.keys(before)]);
    return [...names].flatMap((name) => diff(attribute(before, name), attribute(after, name), [...path, name]));
  }
  if (isList(before) && isList(after) && before.length === after.length) {
    return after.flatMap((item, index) => diff(before[index], item, [...path, index]));
  }
  return equal(before, after) ? [] : [{ path, before, after }];
}
