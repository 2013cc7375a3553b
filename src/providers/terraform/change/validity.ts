import { unbox } from "../../../cty/dynamic.ts";
import { type CtyType, memberType } from "../../../cty/type.ts";
import { child, type Path } from "../../../model/path.ts";
import { equal, isAttributes, isKnown, isList, Unknown, type Value } from "../../../model/value.ts";
import type { Block, Field, Nested } from "../schema/types.ts";
import { fieldOf, isReadOnly } from "../schema/walk.ts";

/* What a provider promises about its answers. Each check returns the paths at which the promise is broken. */

/** A plan may only fill in what the config left to it, or keep a prior value that it finds equivalent. */
export function invalidInPlan(block: Block, prior: Value, config: Value, planned: Value, path: Path = []): Path[] {
  if (!isAttributes(config) || !isAttributes(planned)) return alike(config, planned) ? [] : [path];
  return [...block.fields.values()].flatMap((field) =>
    invalidField(field, fieldOf(prior, field), fieldOf(config, field), fieldOf(planned, field), [...path, field.name]),
  );
}

function invalidField(field: Field, prior: Value, config: Value, planned: Value, path: Path): Path[] {
  if (field.writeOnly) return planned === null ? [] : [path];
  if (isReadOnly(field) || (field.computed && config === null) || alike(config, planned)) return [];
  if (!field.isBlock && config !== null && prior !== null && equal(planned, prior)) return [];
  if (field.nested) return invalidNested(field.nested, prior, config, planned, path);
  return field.type === "dynamic" && alike(unbox(config, "dynamic"), unbox(planned, "dynamic")) ? [] : [path];
}

function invalidNested({ block, nesting }: Nested, prior: Value, config: Value, planned: Value, path: Path): Path[] {
  if (nesting === "single" || nesting === "group") return invalidInPlan(block, prior, config, planned, path);
  if (nesting === "set") {
    // Elements cannot be paired, so their contents are taken on trust.
    const counted = isList(config) && isList(planned);
    return counted && (config.length === planned.length || !isKnown(config) || !isKnown(planned)) ? [] : [path];
  }
  return (
    sharedSteps(config, planned)?.flatMap((step) =>
      invalidInPlan(block, at(prior, step), at(config, step), at(planned, step), [...path, step]),
    ) ?? [path]
  );
}

/** What was known must stay as it was; an unknown may become anything. */
export function incompatible(earlier: Value, later: Value, type: CtyType, path: Path = []): Path[] {
  if (earlier instanceof Unknown || equal(earlier, later)) return [];
  if (type === "dynamic") {
    return incompatibleMembers(unbox(earlier, type), unbox(later, type), () => undefined, path);
  }
  if (type[0] !== "set" || !isList(earlier) || !isList(later)) {
    return incompatibleMembers(earlier, later, (step) => memberType(type, step), path);
  }
  const fits = (a: Value, b: Value): boolean => incompatible(a, b, type[1] as CtyType).length === 0;
  const paired =
    earlier.every((a) => later.some((b) => fits(a, b))) && later.every((b) => earlier.some((a) => fits(a, b)));
  return paired && later.length <= earlier.length ? [] : [path];
}

function incompatibleMembers(
  earlier: Value,
  later: Value,
  typeAt: (step: string | number) => CtyType | undefined,
  path: Path,
): Path[] {
  if (earlier instanceof Unknown || equal(earlier, later)) return [];
  return (
    sharedSteps(earlier, later)?.flatMap((step) => {
      const [a, b, type] = [at(earlier, step), at(later, step), typeAt(step)];
      return type ? incompatible(a, b, type, [...path, step]) : incompatibleMembers(a, b, typeAt, [...path, step]);
    }) ?? [path]
  );
}

/** Equal, counting an unknown as equal to an unknown. */
function alike(a: Value, b: Value): boolean {
  if (a instanceof Unknown) return b instanceof Unknown;
  return sharedSteps(a, b)?.every((step) => alike(at(a, step), at(b, step))) ?? equal(a, b);
}

/** The indexes or keys of two collections of one shape; undefined if they are anything else. */
function sharedSteps(a: Value, b: Value): (string | number)[] | undefined {
  if (isList(a)) return isList(b) && a.length === b.length ? [...a.keys()] : undefined;
  if (!isAttributes(a) || !isAttributes(b)) return undefined;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => Object.hasOwn(b, name)) ? names : undefined;
}

function at(value: Value, step: string | number): Value {
  return child(value, step) ?? null;
}
