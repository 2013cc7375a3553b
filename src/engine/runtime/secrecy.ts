import { type Path, startsWith, valueAt } from "../../model/path.ts";
import { attributesOf, type Marked } from "../../model/provider.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { isAttributes, isList, stringsIn, Unknown, type Value } from "../../model/value.ts";

// Masking every "true" or "admin" that a secret document holds would garble all other output.
const SHORTEST_INFERRED_SECRET = 6;

/** Teaches the masker the texts at `paths`. */
export function learnSecrets(secrets: SecretRegistry, value: Value | undefined, paths: readonly Path[]): void {
  for (const path of paths) {
    for (const text of stringsIn(valueAt(value, path))) if (text.length >= SHORTEST_INFERRED_SECRET) secrets.add(text);
  }
}

/** `paths`, and every other place where `value` echoes a known secret. */
export function withEchoes(secrets: SecretRegistry, value: Value, paths: readonly Path[]): readonly Path[] {
  learnSecrets(secrets, value, paths);
  const found = [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
  const at: (string | number)[] = [];
  const visit = (item: Value | undefined): void => {
    if (typeof item === "string") {
      if (secrets.appearsIn(item) && !found.some((path) => startsWith(at, path))) found.push([...at]);
    } else if (item instanceof Unknown) visit(item.known);
    else if (isList(item) || isAttributes(item)) {
      for (const [step, part] of isList(item) ? item.entries() : Object.entries(item)) {
        at.push(step);
        visit(part);
        at.pop();
      }
    }
  };
  visit(value);
  return found;
}

export function secretPathsOf(record: ResourceRecord): readonly Path[] {
  return record.object.secretPaths ? [...record.secretPaths, ...record.object.secretPaths] : record.secretPaths;
}

/** A record as programs read it. */
export function readRecord(secrets: SecretRegistry, record: ResourceRecord): Marked {
  const value = attributesOf(record.object);
  return { value, secretPaths: withEchoes(secrets, value, secretPathsOf(record)) };
}
