import { positionOf, type Range } from "../../../hcl/syntax/source.ts";
import type { Val } from "../../../hcl/values/value.ts";
import type { Address } from "../../../model/address.ts";
import type { Derived, Formula, FormulaContext, Provenance } from "../../../model/formula.ts";
import type { ModuleInstance } from "./instance.ts";

/*
 * Two kinds of edge leave an expression:
 * - Order follows the syntax, a block at a time, as in Terraform. It decides what is deleted before what.
 * - Origins are marks on the value, an instance at a time. They decide what lives inside what, and what a replacement
 *   reaches, so they must not be wider than the truth.
 */

/** A dependency. `block` names the block that is depended on, where it is one, so that edges can be merged by block. */
export interface Edge {
  readonly provenance: Provenance;
  readonly block?: { readonly owner: ModuleInstance; readonly id: string };
}

export type Order = readonly Edge[];

/** The value of a variable, a local, an output or a block, with the dependencies of whatever reads it. */
export interface Node {
  readonly value: Val;
  readonly order: Order;
}

export function joined(orders: readonly Order[]): Order {
  const present = orders.filter((order) => order.length > 0);
  return present.length > 1 ? [...new Set(present.flat())] : (present[0] ?? []);
}

export function formula<T>(
  address: Address,
  range: Range,
  compute: (context: FormulaContext) => Promise<T>,
): Formula<T> {
  return { kind: "formula", address, site: () => positionOf(range), compute };
}

/** An input with no value, whose only effect is to make its resource depend on these. */
export function onlyOrder(order: Order): Derived {
  return { value: undefined, secretPaths: [], from: [], after: order.map(({ provenance }) => provenance) };
}

export function cached<Key, T>(cache: Map<Key, T>, key: Key, make: () => T): T {
  let known = cache.get(key);
  if (known === undefined) {
    known = make();
    cache.set(key, known);
  }
  return known;
}
