import { canonicalSet } from "../../../cty/set.ts";
import { child } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, isList, type Value } from "../../../model/value.ts";
import type { Block, Field, Nested } from "../schema/types.ts";
import { buildBlock, fieldOf, mapElements, pathsWhere } from "../schema/walk.ts";

/** The config, with what the provider computed earlier filled in. Providers diff this against the prior state. */
export function proposedState(block: Block, prior: Value, config: Attributes): Attributes {
  return buildBlock(block, (field) => proposedField(field, fieldOf(prior, field), fieldOf(config, field)));
}

function proposedField(field: Field, prior: Value, config: Value): Value {
  if (field.computed && config === null) return wasConfigured(field, prior) ? null : prior;
  return field.nested ? proposedNested(field.nested, prior, config) : config;
}

/** Only a config can have set a member that is not computed, so the user has since removed the attribute. */
function wasConfigured({ optional, nested }: Field, prior: Value): boolean {
  if (!optional || !nested) return false;
  const given = (element: Value): boolean => pathsWhere(nested.block, element, (field) => !field.computed).length > 0;
  return nested.nesting === "single"
    ? given(prior)
    : (isList(prior) || isAttributes(prior)) && Object.values(prior).some(given);
}

function proposedNested(nested: Nested, prior: Value, config: Value): Value {
  const { block, nesting } = nested;
  if (nesting !== "set") {
    return mapElements(nested, config, (element, steps) =>
      proposedState(block, steps.reduce<Value | undefined>(child, prior) ?? null, element),
    );
  }
  const unpaired = isList(prior) ? [...prior] : [];
  const proposed = mapElements(nested, config, (element) => {
    const index = unpaired.findIndex((candidate) => couldComeFrom(block, candidate, element));
    return proposedState(block, index < 0 ? null : (unpaired.splice(index, 1)[0] ?? null), element);
  });
  return isList(proposed) ? canonicalSet(proposed) : proposed;
}

/** Set elements have no identity: a prior one belongs to a config that differs only in what it left to be computed. */
function couldComeFrom(block: Block, prior: Value, config: Attributes): boolean {
  for (const field of block.fields.values()) {
    const [was, given] = [fieldOf(prior, field), fieldOf(config, field)];
    if (!equal(was, field.nested?.nesting === "set" && given !== null ? given : proposedField(field, was, given))) {
      return false;
    }
  }
  return true;
}
