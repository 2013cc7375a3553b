import type { Path } from "../../model/path.ts";
import type { Attributes } from "../../model/value.ts";

/** One object that a chart rendered. `source` is its template, such as `nginx/templates/service.yaml`. */
export type Rendered = { readonly source: string; readonly manifest: Attributes };

export type MarkedObject = Rendered & { readonly secretPaths: readonly Path[] };

export function isFromCrdsFolder({ source }: Pick<Rendered, "source">): boolean {
  return /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source);
}
