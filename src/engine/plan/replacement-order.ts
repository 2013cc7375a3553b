import type { Address } from "../../model/address.ts";
import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Run } from "../runtime/context.ts";
import type { StoredEdges } from "../runtime/stored-edges.ts";
import type { Planner } from "./planner.ts";
import { replacedRecord, type Schedule, usedBy } from "./schedule.ts";

/**
 * Decides which replacements create first. An old object that lingers needs what it uses to linger too, so the
 * order spreads to dependencies: from `createBeforeDelete`, and from what a deferred scope still holds.
 */
export function orderReplacements(run: Run, planner: Planner, schedule: Schedule, edges: StoredEdges): void {
  const { catalog, claims, ledger } = run;
  const lingering = new Map<ResourceDeclaration | Group | string, Address>();
  for (const resource of catalog.resources.values()) {
    if (resource.createBeforeDelete) lingering.set(resource, resource.address);
  }
  for (const [uid, orphan] of schedule.orphans)
    if (orphan.kind === "deferred") lingering.set(uid, orphan.scope.address);

  // A map's iterator also meets what is added meanwhile.
  for (const [node, cause] of lingering) {
    const spread = (next: ResourceDeclaration | Group | string | undefined): void => {
      if (next !== undefined && !lingering.has(next)) lingering.set(next, cause);
    };
    if (typeof node === "string") {
      spread(claims.ownerOf(node));
      for (const dependency of ledger.resources.get(node)?.dependencies ?? []) spread(dependency);
      for (const member of edges.membersOf(node)) spread(member.uid);
    } else {
      for (const used of usedBy(run, schedule, node)) spread(used);
      if (node.kind !== "resource") continue;
      schedule.createFirst.set(node, cause);
      spread(claims.uidOf(node));
    }
  }

  // Two objects cannot share a physical name. That one deletes first, and so does whatever is replaced on top of it.
  const early = new Set<string>();
  for (const plan of schedule.planned.values()) {
    const old = replacedRecord(plan);
    if (old && planner.matcher.holders(plan.resolved).some(({ uid }) => uid === old.uid)) early.add(old.uid);
  }
  for (const node of early) {
    const owner = claims.ownerOf(node);
    const cause = owner && schedule.createFirst.get(owner);
    if (owner && cause) {
      schedule.createFirst.delete(owner);
      schedule.overruled.set(owner, cause);
    }
    for (const group of ledger.resources.get(node)?.groups ?? []) early.add(group);
    for (const user of edges.dependentsOf(node)) if (isGoing(run, schedule, user)) early.add(user.uid);
  }
}

function isGoing({ claims }: Run, schedule: Schedule, { uid }: ResourceRecord): boolean {
  const owner = claims.ownerOf(uid);
  return owner ? schedule.planned.get(owner)?.action === "replace" : schedule.orphans.get(uid)?.kind !== "deferred";
}
