import { type Position, SettleError } from "../../../model/diagnostic.ts";
import type { Path } from "../../../model/path.ts";
import { type Attributes, isAttributes, isList, type Value } from "../../../model/value.ts";
import type { YamlDocument } from "../../../support/yaml-file.ts";
import { textAt } from "../objects/naming.ts";

export interface WrittenObject {
  readonly manifest: Attributes;
  readonly position: Position;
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
