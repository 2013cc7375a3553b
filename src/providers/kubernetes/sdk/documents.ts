import { readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Position, SettleError } from "../../../model/diagnostic.ts";
import type { Path } from "../../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";
import { readYamlFile, type YamlDocument } from "../../../support/yaml-file.ts";
import { textAt } from "../objects/naming.ts";

const MANIFEST_FILE = /^[^.].*\.(ya?ml|json)$/i;

export interface WrittenObject {
  readonly manifest: Attributes;
  readonly position: Position;
}

/** The manifests that a file, a folder or a glob stands for. */
export async function filesAt(path: string, projectDir: string): Promise<string[]> {
  const absolute = resolve(projectDir, path);
  const found = statSync(absolute, { throwIfNoEntry: false });
  if (!found && /[*?[{]/.test(path)) {
    const { glob } = await import("tinyglobby");
    const matches = (await glob(path, { cwd: projectDir })).filter((name) => MANIFEST_FILE.test(basename(name)));
    if (matches.length === 0) throw noFiles(`that matches ${path}`);
    return matches.sort();
  }
  if (!found?.isDirectory()) return [path];
  const names = readdirSync(absolute).filter((name) => MANIFEST_FILE.test(name));
  if (names.length === 0) throw noFiles(`in ${path}`);
  return names.sort().map((name) => join(path, name));
}

function noFiles(where: string): SettleError {
  return new SettleError({ code: "invalid-input", summary: `There is no .yaml, .yml or .json file ${where}` });
}

export async function readObjects(path: string, projectDir: string): Promise<WrittenObject[]> {
  return objectsIn(await readYamlFile(resolve(projectDir, path), { kubernetes: true, shownAs: path }));
}

/** The objects in YAML documents. Empty documents hold none, and lists of either sort are opened. */
export function objectsIn(documents: readonly YamlDocument[]): WrittenObject[] {
  return documents.flatMap((document) => objectsAt(document, document.value, []));
}

function objectsAt(document: YamlDocument, value: Value, path: Path, implied?: Attributes): WrittenObject[] {
  if (value === null || (isAttributes(value) && Object.keys(value).length === 0)) return [];
  if (isList(value)) return value.flatMap((item, index) => objectsAt(document, item, [...path, index]));
  const position = document.positionOf(path);
  const manifest = isAttributes(value) ? { ...implied, ...value } : {};
  const [apiVersion, kind] = [textAt(manifest, "apiVersion"), textAt(manifest, "kind")];
  if (!apiVersion || !kind) {
    throw new SettleError({
      code: "invalid-object",
      summary: "This is not a Kubernetes object",
      detail: isAttributes(value) ? `It has no ${apiVersion ? "kind" : "apiVersion"}.` : "Expected a mapping.",
      position,
    });
  }
  const { items } = manifest;
  if (!kind.endsWith("List") || !(items === null || isList(items))) return [{ manifest, position }];
  // The API leaves the kind off the items of a `ConfigMapList`.
  const itemKind = kind === "List" ? undefined : { apiVersion, kind: kind.slice(0, -"List".length) };
  return (items ?? []).flatMap((item, index) => objectsAt(document, item, [...path, "items", index], itemKind));
}
