import { type Attributes, attribute, equal, isAttributes, isList, type Value } from "../../../model/value.ts";
import { type ApiObject, asAttributes } from "../connection/api.ts";

/**
 * The live values of just the fields that `manifest` sets, in its shape. Defaults, injected containers and whatever
 * else others own are left out, so two projections differ only where our own fields changed.
 */
export function project(manifest: Attributes, live: ApiObject): Attributes {
  const fieldSets = (live.metadata.managedFields ?? []).map((entry) => entry.fieldsV1 ?? {});
  return pick(manifest, asAttributes(live), fieldSets) as Attributes;
}

/** `fieldSets` are every manager's fields at this place. They show how the server merges it, without a schema. */
function pick(wanted: Value, live: Value, fieldSets: readonly Attributes[]): Value {
  const members = fieldSets.flatMap((set) => Object.keys(set));
  const within = (member: string) => fieldSets.map((set) => attribute(set, member)).filter(isAttributes);

  if (isAttributes(wanted) && isAttributes(live)) {
    const isAtomic = fieldSets.length > 0 && members.length === 0 && Object.keys(wanted).length > 0;
    if (isAtomic) return live;
    const entries = Object.entries(wanted).flatMap(([name, item]) => {
      const found = attribute(live, name);
      return found === undefined ? [] : [[name, item === null ? null : pick(item, found, within(`f:${name}`))]];
    });
    return Object.fromEntries(entries);
  }

  if (isList(wanted) && isList(live)) {
    if (members.some((member) => member.startsWith("v:"))) {
      return wanted.filter((item) => live.some((candidate) => equal(item, candidate)));
    }
    const keyed = members.filter((member) => member.startsWith("k:"));
    if (keyed.length > 0) return pickKeyed(wanted, live, keyed, within);
  }
  return live;
}

function pickKeyed(
  wanted: readonly Value[],
  live: readonly Value[],
  members: readonly string[],
  within: (member: string) => Attributes[],
): Value[] {
  const keys = members.map((member) => ({ member, key: JSON.parse(member.slice(2)) as Attributes }));
  const names = [...new Set(keys.flatMap(({ key }) => Object.keys(key)))];
  // A key may have parts that the manifest leaves to a default, such as a port's protocol.
  const matches = (pattern: Attributes, item: Attributes) =>
    names.every((name) => pattern[name] === undefined || equal(pattern[name], item[name]));
  const unclaimed = live.filter(isAttributes);
  return wanted.filter(isAttributes).flatMap((item) => {
    const index = unclaimed.findIndex((candidate) => matches(item, candidate));
    const [found] = index < 0 ? [] : unclaimed.splice(index, 1);
    if (!found) return [];
    return [pick(item, found, within(keys.find(({ key }) => matches(key, found))?.member ?? ""))];
  });
}
