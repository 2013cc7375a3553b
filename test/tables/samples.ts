import assert from "node:assert/strict";
import type { CtyType } from "../../src/cty/type.ts";

/** Words that the tables' checks branch on. */
const WORDS = ["ECS", "PRIMARY", "units", "2", "PENDING_VALIDATION", "PROACTIVE", "running", "PendingDeletion"];
const LINK = "projects/p/zones/z/instanceGroups/g";

/** A value of this type that throws when an attribute is read which the type does not have. */
export function strictSample(type: CtyType, at: string, choose: (count: number) => number): any {
  if (type === "number") return choose(3);
  if (type === "bool") return choose(2) === 1;
  if (typeof type === "string") return at.endsWith("_urls") ? LINK : WORDS[choose(WORDS.length)];
  if (type[0] === "map") return {};
  if (type[0] === "tuple") return [];
  if (type[0] !== "object") return choose(4) === 0 ? [] : [strictSample(type[1], at, choose)];
  const members = type[1];
  return new Proxy({} as Record<string, unknown>, {
    get(made, name: string) {
      if (name === "then") return undefined;
      assert.ok(Object.hasOwn(members, name), `${at} has no ${String(name)}`);
      made[name] ??= strictSample(members[name], `${at}.${name}`, choose);
      return made[name];
    },
  });
}

/** Whether a path such as `status.0.is_stable` leads to a string, number or flag. */
export function hasScalarAt(type: CtyType | undefined, path: string): boolean {
  const end = path.split(".").reduce((inner, step) => {
    if (inner?.[0] === "object") return inner[1][step];
    return /^\d+$/.test(step) && Array.isArray(inner) ? inner[1] : undefined;
  }, type);
  return typeof end === "string";
}
