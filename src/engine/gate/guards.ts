import type { ResourceDeclaration } from "../../model/declaration.ts";
import { type Guards, withGuards } from "../../model/records.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Run } from "../runtime/context.ts";

/**
 * The options that stand between a record and its delete. The declaration that claims it decides. A record that is not
 * claimed, or that arrives from another address, also keeps those that it was stored with.
 */
export function guardsOf({ catalog, claims }: Run, record: ResourceRecord): Guards {
  const { uid, address, deposed, options } = record;
  const owner = claims.ownerOf(uid);
  // To let go of an object is no loss, so `protect` does not stand in the way.
  if (!owner && catalog.recordRules.some((rules) => rules.forgets(catalog.addressOf(record)))) {
    return { protect: false, retainOnDelete: true };
  }
  if (owner?.address === address) return { protect: owner.protect, retainOnDelete: owner.retainOnDelete };
  const declared = owner ?? catalog.resources.get(address);
  const retainOnDelete = options.retainOnDelete === true || declared?.retainOnDelete === true;
  // The old half of a replacement was let go of when that was approved, and `protect` now guards its successor.
  if (deposed && !owner) return { protect: options.protect === true && declared?.protect !== false, retainOnDelete };
  return { protect: options.protect === true || declared?.protect === true, retainOnDelete };
}

/**
 * Stores the guards that these declarations turn on, before anything can fail and keep their own steps from running.
 * One is turned off only by its resource's own step.
 */
export function raiseGuards({ claims, ledger }: Run, resources: Iterable<ResourceDeclaration>): Promise<void> {
  const put: ResourceRecord[] = [];
  for (const resource of resources) {
    const record = resource.protect || resource.retainOnDelete ? claims.recordOf(resource) : undefined;
    if (!record) continue;
    const protect = resource.protect || record.options.protect === true;
    const retainOnDelete = resource.retainOnDelete || record.options.retainOnDelete === true;
    put.push(withGuards(record, { protect, retainOnDelete }));
  }
  return ledger.write({ put });
}
