import type { Address } from "../../model/address.ts";
import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import type { Trace } from "../evaluate/expressions.ts";
import type { Run } from "../runtime/context.ts";
import { isJoin, type Join, spread } from "../runtime/joins.ts";

/* A plan names a join only where it would otherwise repeat all its members on many steps. */

export function usesOf(run: Run, used: Iterable<ResourceDeclaration | Group>): Address[] {
  const all = [...used];
  const shown = all.some(isJoin) ? new Set(spread(all, (join) => isShown(run, join))) : all;
  return [...shown].map(({ address }) => address);
}

export function namesOf(run: Run, trace: Trace, part: "changing" | "sources"): Address[] {
  const names = [...trace[part]].flatMap((address) => {
    const join = run.joins.at(address);
    return join && !isShown(run, join) ? [...join[part]] : address;
  });
  return [...new Set(names)];
}

/** `why` and the report ask for `positions`, and follow every edge. */
function isShown({ joins, options }: Run, join: Join): boolean {
  return joins.isWidelyRead(join) && !options.positions;
}
