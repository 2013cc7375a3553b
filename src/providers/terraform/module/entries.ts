import type { Configurable } from "../../../hcl/config/module.ts";
import type { Reference } from "../../../hcl/config/references.ts";
import { EPHEMERAL, has } from "../../../hcl/values/marks.ts";
import { allMarks, type Val } from "../../../hcl/values/value.ts";
import type { Address } from "../../../model/address.ts";
import type { Entries, Expression } from "../../../model/declaration.ts";
import type { Formula } from "../../../model/formula.ts";
import type { Block } from "../schema/types.ts";
import type { Argument } from "./arguments.ts";
import { lower, plain } from "./lower.ts";
import { formula } from "./node.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** A body that has been read against its schema. */
export interface Compiled {
  readonly schema: Block;
  readonly arguments: ReadonlyMap<string, Argument>;
  readonly references: readonly Reference[];
  /** Whether any argument may be ephemeral, as in a `provider` or an `ephemeral` block. */
  readonly transient: boolean;
}

/** An expression for each argument of a body. `note` is given each value, but literals only with `noteAll`. */
export function entriesOf(
  address: Address,
  block: Configurable,
  compiled: Formula<Compiled>,
  view: Viewpoint,
  note?: (name: string, value: Val) => void,
  noteAll = false,
): Entries {
  return Array.from(view.module.root.namesSetBy(block), ([name, written]): readonly [string, Expression] => {
    const literal = "value" in written && written.value.kind === "literal" ? written.value.value : undefined;
    if (literal && literal.kind !== "null" && !noteAll) return [name, { kind: "literal", value: plain(literal) }];
    const evaluate = formula(address, written, async (context) => {
      const { arguments: all, transient } = await context.need(compiled);
      const argument = all.get(name);
      // In JSON, an empty list of blocks sets nothing.
      if (!argument) return { value: undefined, secretPaths: [], from: [] };
      const { value } = await view.compute(argument, argument.references, context, argument.evaluate);
      note?.(name, value);
      const { about, from, secretPaths, value: lowered } = lower(value, argument.field.type);
      const ephemeral = (transient || argument.field.writeOnly) && has(allMarks(value), EPHEMERAL);
      return { value: lowered ?? undefined, secretPaths, from, about, ephemeral };
    });
    return [name, evaluate];
  });
}
