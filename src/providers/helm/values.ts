import { resolve } from "node:path";
import { SettleError } from "../../model/diagnostic.ts";
import {
  type Attributes,
  attribute,
  Decimal,
  isAttributes,
  isList,
  mapAttributes,
  type Value,
} from "../../model/value.ts";
import { readTextFile } from "../../support/text-file.ts";
import { parseYaml } from "../../support/yaml-file.ts";

/** The files in order, as repeated `--values` flags would merge them. */
export async function readValuesFiles(files: readonly string[], projectDir: string): Promise<Attributes> {
  let merged: Attributes = {};
  for (const file of files) {
    const text = readTextFile(resolve(projectDir, file), { shownAs: file });
    for (const { value, positionOf } of await parseYaml(text, file, { kubernetes: true })) {
      if (isAttributes(value)) merged = mergeValues(merged, value);
      else if (value !== null) {
        throw new SettleError({
          code: "invalid-values",
          summary: `${file} must hold a map of values, not ${isList(value) ? "a list" : "a single value"}`,
          position: positionOf(),
        });
      }
    }
  }
  return merged;
}

/** Maps merge; anything else replaces. A null is kept, since it tells helm to drop the chart's default. */
export function mergeValues(base: Attributes, over: Attributes): Attributes {
  const merged = mapAttributes(over, (value, name) => {
    const under = attribute(base, name);
    return isAttributes(value) && isAttributes(under) ? mergeValues(under, value) : value;
  });
  return { ...base, ...merged };
}

/** JSON that a YAML parser reads back unchanged. */
export function valuesText(value: Value): string {
  if (typeof value === "bigint" || value instanceof Decimal) return String(value);
  if (isList(value)) return `[${value.map(valuesText).join(", ")}]`;
  if (isAttributes(value)) {
    const entries = Object.entries(value).map(([name, item]) => `${valuesText(name)}: ${valuesText(item)}`);
    return `{${entries.join(", ")}}`;
  }
  // YAML refuses these characters raw, or takes them for line breaks.
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
