import { unbox } from "../../../cty/dynamic.ts";
import { parseExactJson } from "../../../cty/exact-json.ts";
import { type CtyType, memberType } from "../../../cty/type.ts";
import { type Change, diff } from "../../../model/diff.ts";
import { child, overlaps, type Path, valueAt } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, isList, type Value } from "../../../model/value.ts";
import type { Block } from "../schema/types.ts";
import { emptyField, fieldOf, isReadOnly } from "../schema/walk.ts";

const MOST_PAIRS = 250_000;

/** The provider lists every path that would force a replacement if it changed; these are the ones that do. */
export function forcingPaths(listed: readonly Path[], before: Value, after: Value, writeOnly: readonly Path[]): Path[] {
  return listed.filter(
    (path) =>
      !equal(valueAt(before, path) ?? null, valueAt(after, path) ?? null) ||
      writeOnly.some((given) => given.length <= path.length && overlaps(given, path)),
  );
}

export function changesBetween(block: Block, prior: Value, planned: Value, forcing: readonly Path[]): Change[] {
  const changes = (prior === null ? additions(block, planned) : typedDiff(prior, planned, block.type, [])).map(
    (change) => (forcing.some((path) => overlaps(path, change.path)) ? { ...change, forcesReplacement: true } : change),
  );
  // A write-only attribute has no value to show.
  const unseen = forcing.filter((path) => !changes.some((change) => overlaps(path, change.path)));
  return [...changes, ...unseen.map((path) => ({ path, forcesReplacement: true }))];
}

function additions(block: Block, planned: Value): Change[] {
  return [...block.fields.values()]
    .filter((field) => !equal(fieldOf(planned, field), emptyField(field)))
    .map((field) => ({ path: [field.name], after: shown(fieldOf(planned, field), field.type) }));
}

/**
 * What somebody changed outside. A read also moves timestamps, fills in what other resources manage, turns nulls
 * into zeroes and reformats JSON; none of that is drift.
 */
export function driftBetween(block: Block, stored: Attributes, live: Attributes, inputs: Attributes): Change[] {
  // aws reads `tags` as all of an object's tags less the provider's default ones, so it moves when those are edited.
  const sameTags = block.fields.has("tags_all") && isAttributes(live.tags_all) && equal(stored.tags_all, live.tags_all);
  return typedDiff(stored, live, block.type, []).filter(
    ({ path, before, after }) =>
      isUsersToSet(block, path, inputs) && !equivalent(before, after) && !(sameTags && path[0] === "tags"),
  );
}

function isUsersToSet(block: Block, [name, ...rest]: Path, inputs: Value | undefined): boolean {
  const field = block.fields.get(String(name));
  if (name === undefined || !field) return true;
  const given = child(inputs, name) ?? null;
  if (isReadOnly(field) || (field.computed && given === null)) return false;
  if (!field.nested) return true;
  const steps = field.nested.nesting === "single" || field.nested.nesting === "group" ? 0 : 1;
  return isUsersToSet(field.nested.block, rest.slice(steps), valueAt(given, rest.slice(0, steps)));
}

export function equivalent(a: Value | undefined, b: Value | undefined): boolean {
  if (a === undefined || a === null || b === undefined || b === null) return isZero(a) && isZero(b);
  if (typeof a === "string" && typeof b === "string") return a === b || sameJson(a, b);
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, index) => equivalent(item, b[index]));
  if (!isAttributes(a) || !isAttributes(b)) return equal(a, b);
  return Object.keys({ ...a, ...b }).every((name) => equivalent(child(a, name), child(b, name)));
}

export function isZero(value: Value | undefined): boolean {
  return !value || ((isList(value) || isAttributes(value)) && Object.keys(value).length === 0);
}

function sameJson(a: string, b: string): boolean {
  try {
    return /^\s*[{[]/.test(a) && equal(parseExactJson(a), parseExactJson(b));
  } catch {
    return false;
  }
}

/** Like `diff`, but null is absence, and a set differs as a whole: its elements cannot be paired. */
function typedDiff(before: Value, after: Value, type: CtyType, path: Path): Change[] {
  if (equal(before, after)) return [];
  if (type === "dynamic") return diff(unbox(before, type) ?? undefined, unbox(after, type) ?? undefined, path);
  let steps: (string | number)[] | undefined;
  if (isAttributes(before) && isAttributes(after)) steps = Object.keys({ ...after, ...before });
  else if (isList(before) && isList(after) && before.length === after.length) {
    if (type[0] !== "set" || after.length === 1) steps = [...after.keys()];
  }
  if (steps) {
    return steps.flatMap((step) =>
      typedDiff(child(before, step) ?? null, child(after, step) ?? null, memberType(type, step) as CtyType, [
        ...path,
        step,
      ]),
    );
  }
  return [
    {
      path,
      ...(before !== null && { before: shown(before, type) }),
      ...(after !== null && { after: shown(type[0] === "set" ? aligned(before, after) : after, type) }),
    },
  ];
}

/** A set with the elements that stay first, as they were spelt: the legacy SDK turns their `""` into null. */
function aligned(before: Value, after: Value): Value {
  if (!isList(before) || !isList(after) || before.length * after.length > MOST_PAIRS) return after;
  const added = [...after];
  const staying = before.filter((element) => {
    const index = added.findIndex(
      (other) => equal(element, other) || (isAttributes(other) && equivalent(element, other)),
    );
    return index >= 0 && added.splice(index, 1);
  });
  return added.length === 0 && staying.length === before.length ? after : [...staying, ...added];
}

/** Without the nulls that stand for every attribute left out. */
function shown(value: Value, type: CtyType): Value {
  if (type === "dynamic") return unbox(value, type);
  const member = (item: Value, step: string | number): Value => shown(item, memberType(type, step) as CtyType);
  if (isList(value)) return value.map(member);
  if (!isAttributes(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([name, item]) => [name, member(item, name)]));
}
