import { isKnown, type Value } from "../model/value.ts";
import { encode } from "../model/value-codec.ts";
import { isNumber } from "./number.ts";

/**
 * A set as a list in one fixed order, so that equal sets are equal lists. Elements that hold unknowns are never
 * merged, since they may turn out to differ.
 */
export function canonicalSet(elements: readonly Value[]): readonly Value[] {
  if (elements.length < 2) return elements;
  return elements
    .map((element) => ({ element, key: typeof element === "string" ? ` ${element}` : encode(element) }))
    .sort((a, b) => {
      const numeric = isNumber(a.element) && isNumber(b.element) ? Number(a.element) - Number(b.element) : 0;
      return Number(isNumber(b.element)) - Number(isNumber(a.element)) || numeric || compareText(a.key, b.key);
    })
    .filter(({ element, key }, index, sorted) => key !== sorted[index - 1]?.key || !isKnown(element))
    .map(({ element }) => element);
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
