import { CONVERSIONS } from "./conversions.ts";
import { CRYPTO } from "./crypto.ts";
import type { Definition } from "./define.ts";
import { ENCODINGS } from "./encodings.ts";
import { FILES } from "./files.ts";
import { FORMATS } from "./format.ts";
import { LISTS } from "./lists.ts";
import { MAPS } from "./maps.ts";
import { NETWORKS } from "./networks.ts";
import { NUMBERS } from "./numbers.ts";
import { REGEXES } from "./regexes.ts";
import { SEARCHES } from "./searches.ts";
import { SETS } from "./sets.ts";
import { TEXTS } from "./strings.ts";
import { TEMPLATES } from "./templates.ts";
import { TIMES } from "./times.ts";

let table: ReadonlyMap<string, Definition> | undefined;

/** Built on first use, since the functions that render templates import the evaluator, which imports this. */
function all(): ReadonlyMap<string, Definition> {
  table ??= new Map(
    [
      CONVERSIONS,
      CRYPTO,
      ENCODINGS,
      FILES,
      FORMATS,
      LISTS,
      MAPS,
      NETWORKS,
      NUMBERS,
      REGEXES,
      SEARCHES,
      SETS,
      TEMPLATES,
      TEXTS,
      TIMES,
    ].flatMap((group) => Object.entries(group)),
  );
  return table;
}

/** `try` and `can` are not here: they take expressions rather than values, so the evaluator has them. */
export function builtIn(name: string): Definition | undefined {
  return all().get(name);
}

export function builtInNames(): string[] {
  return [...all().keys(), "can", "try"];
}
