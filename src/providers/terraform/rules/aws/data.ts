import { messageOf } from "../../../../model/diagnostic.ts";
import type { Untyped } from "../rule.ts";

/** The argument that sends a data source to a resource's own region. Before version 6 neither has it. */
export function regionOf({ region }: Untyped): { region?: string } {
  return region ? { region } : {};
}

/** How an importer, or a data source for one object, says that there is none. */
export function isNotFound(error: unknown): boolean {
  return /no matching .* found|couldn't find resource|empty result|no association found/i.test(messageOf(error));
}

/** An import id, sent to a resource's own region. */
export function inRegion(id: string, { region }: Untyped): string {
  return region ? `${id}@${region}` : id;
}
