import type { Path } from "../../../model/path.ts";
import { type Attributes, attribute, isAttributes, isList, mapAttributes, type Value } from "../../../model/value.ts";
import type { Block, Field, Nested } from "./types.ts";

/** What a field comes to when it is left out. */
export function emptyField({ isBlock, nested }: Field): Value {
  if (!isBlock || !nested || nested.nesting === "single") return null;
  if (nested.nesting === "group") return emptyBlock(nested.block);
  return nested.nesting === "map" ? {} : [];
}

function emptyBlock(block: Block): Attributes {
  return buildBlock(block, emptyField);
}

export function buildBlock(block: Block, valueFor: (field: Field) => Value): Attributes {
  const object: Record<string, Value> = {};
  for (const field of block.fields.values()) object[field.name] = valueFor(field);
  return object;
}

export function fieldOf(object: Value | undefined, { name }: Field): Value {
  return (isAttributes(object) ? attribute(object, name) : undefined) ?? null;
}

export function isReadOnly(field: Field): boolean {
  return field.computed && !field.optional;
}

/** Maps the objects that a nested field holds. `steps` lead from the field to each. */
export function mapElements(
  { nesting }: Nested,
  value: Value,
  map: (element: Attributes, steps: Path) => Value,
): Value {
  const visit = (element: Value, ...steps: Path): Value => (isAttributes(element) ? map(element, steps) : element);
  if (nesting === "single" || nesting === "group") return visit(value);
  if (isList(value)) return value.map((element, index) => visit(element, index));
  return isAttributes(value) ? mapAttributes(value, (element, key) => visit(element, key)) : value;
}

/** Maps every field at every depth, innermost first. */
export function mapFields(block: Block, object: Attributes, map: (field: Field, value: Value) => Value): Attributes {
  return buildBlock(block, (field) => {
    const { nested } = field;
    const value = fieldOf(object, field);
    return map(field, nested ? mapElements(nested, value, (element) => mapFields(nested.block, element, map)) : value);
  });
}

/** The paths of the fields that `test` picks and that are not null. One inside a set stands for the whole set. */
export function pathsWhere(block: Block, object: Value, test: (field: Field) => boolean, base: Path = []): Path[] {
  const paths: Path[] = [];
  for (const field of block.fields.values()) {
    const { nested } = field;
    const value = fieldOf(object, field);
    if (value === null) continue;
    if (test(field)) paths.push([...base, field.name]);
    else if (nested) {
      const inside: Path[] = [];
      mapElements(nested, value, (element, steps) => {
        inside.push(...pathsWhere(nested.block, element, test, [...base, field.name, ...steps]));
        return element;
      });
      paths.push(...(nested.nesting === "set" && inside.length > 0 ? [[...base, field.name]] : inside));
    }
  }
  return paths;
}

export function sensitivePaths(block: Block, object: Value): Path[] {
  return pathsWhere(block, object, (field) => field.sensitive);
}

export function withoutWriteOnly(block: Block, object: Attributes): Attributes {
  return mapFields(block, object, (field, value) => (field.writeOnly ? null : value));
}

/** The part of a state that a config could have said. */
export function configurablePart(block: Block, state: Attributes): Attributes {
  return mapFields(block, state, (field, value) => (isReadOnly(field) ? null : value));
}
