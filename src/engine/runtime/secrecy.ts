import { type Path, valueAt } from "../../model/path.ts";
import { PathSet } from "../../model/path-set.ts";
import { attributesOf, type LiveObject, type Marked } from "../../model/provider.ts";
import type { SecretRegistry, ValueMasker } from "../../model/secrets.ts";
import { nameAt } from "../../model/show.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { isAttributes, isList, stringsIn, Unknown, type Value } from "../../model/value.ts";

// Masking every "true" or "admin" that a secret document holds would garble all other output.
const SHORTEST_INFERRED_SECRET = 6;
/** Such as `postgres` or `admin123`. */
const GUESSABLE = /^[A-Za-z][a-z_-]{0,15}\d{0,3}$/;

/** Teaches the masker the texts at `paths`. */
export function learnSecrets(secrets: SecretRegistry, value: Value | undefined, paths: readonly Path[]): void {
  for (const path of paths) {
    for (const text of stringsIn(valueAt(value, path))) if (text.length >= SHORTEST_INFERRED_SECRET) secrets.add(text);
  }
}

/**
 * Masks echoes, but not a guessable word where the program wrote it in the clear: `engine: "[secret]"` would tell
 * everyone that the password is `postgres`. Under any other name, or within any other text, it is still an echo.
 */
export function besides(secrets: SecretRegistry, ...written: readonly Marked[]): ValueMasker {
  let plain: Set<string> | undefined;
  const keyOf = (text: string, name?: string): string => JSON.stringify([text, name]);
  const findPlain = (): Set<string> => {
    const found = new Set<string>();
    for (const { value, secretPaths } of written) {
      const secret = new PathSet(secretPaths);
      forEachText(value, (text, at) => {
        if (!secret.covers(at)) found.add(keyOf(text, nameAt(at)));
        for (const [depth, step] of at.entries()) {
          if (typeof step === "string" && !secret.covers(at.slice(0, depth))) found.add(keyOf(step));
        }
      });
    }
    return found;
  };
  const isPlain = (text: string, name?: string): boolean => {
    plain ??= findPlain();
    return plain.has(keyOf(text, name));
  };
  return { mask: (text, name) => secrets.mask(text, (match) => GUESSABLE.test(match) && isPlain(text, name)) };
}

/** `paths`, and every other place where `value` echoes a known secret. `written` is what the program gave. */
export function withEchoes(
  secrets: SecretRegistry,
  value: Value,
  paths: readonly Path[],
  written: Marked,
): readonly Path[] {
  learnSecrets(secrets, value, paths);
  const found = [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
  const echoes = besides(secrets, written);
  let marked: PathSet | undefined;
  forEachText(value, (text, at) => {
    const isEcho = secrets.appearsIn(text) && echoes.mask(text, nameAt(at)) !== text;
    if (!isEcho) return;
    marked ??= new PathSet(paths);
    if (!marked.covers(at)) found.push([...at]);
  });
  return found;
}

/** `at` changes once `visit` returns. */
function forEachText(
  value: Value | undefined,
  visit: (text: string, at: Path) => void,
  at: (string | number)[] = [],
): void {
  if (typeof value === "string") visit(value, at);
  else if (value instanceof Unknown) forEachText(value.known, visit, at);
  else if (isList(value) || isAttributes(value)) {
    for (const [step, part] of isList(value) ? value.entries() : Object.entries(value)) {
      at.push(step);
      forEachText(part, visit, at);
      at.pop();
    }
  }
}

export function inputsOf(record: ResourceRecord): Marked {
  return { value: record.object.inputs, secretPaths: secretPathsOf(record) };
}

/** A record with its object as observed. Inputs that drifted are no longer the program's words, and may hold echoes. */
export function asObserved(secrets: SecretRegistry, record: ResourceRecord, object: LiveObject): ResourceRecord {
  const seen = { ...record, object };
  for (const side of [object.inputs, object.outputs]) learnSecrets(secrets, side, secretPathsOf(seen));
  if (object.inputs === record.object.inputs) return seen;
  const known = secretPathsOf(seen);
  const echoes = withEchoes(secrets, object.inputs, known, inputsOf(record)).filter(
    (path) => !known.includes(path) && valueAt(object.inputs, path) !== valueAt(record.object.inputs, path),
  );
  return echoes.length > 0 ? { ...seen, secretPaths: [...record.secretPaths, ...echoes] } : seen;
}

export function secretPathsOf(record: ResourceRecord): readonly Path[] {
  return record.object.secretPaths ? [...record.secretPaths, ...record.object.secretPaths] : record.secretPaths;
}

/** A record as programs read it. */
export function readRecord(secrets: SecretRegistry, record: ResourceRecord): Marked {
  const value = attributesOf(record.object);
  const secretPaths = withEchoes(secrets, value, secretPathsOf(record), inputsOf(record));
  return { value, secretPaths, about: record.object.private };
}
