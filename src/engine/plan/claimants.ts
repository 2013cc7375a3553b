import type { ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { isUsersOwn } from "../runtime/catalog.ts";
import type { Facts } from "./order.ts";
import type { Wait } from "./waits.ts";

/*
 * A record that has left the program may have only moved, into a scope that is not expanded yet or to a resource whose
 * physical name is not known yet. These are the waits that keep it until nothing can claim it.
 */

export function claimantsOf({ run, schedule }: Facts, record: ResourceRecord): Wait[] {
  const { catalog, claims } = run;
  const orphan = schedule.orphans.get(record.uid);
  if (schedule.command !== "up" || !orphan) return [];
  const owner = claims.ownerOf(record.uid);
  // A claim by address is only a guess until its owner's physical name is known.
  const guessed = owner?.traits.key && !claims.isConfirmed(record.uid);
  if (owner) return guessed ? [{ on: { kind: "apply", name: owner.address }, reason: "guessed-claim" }] : [];
  // Its address may be taken by now, so it is the plan's record that says whether it is an old half.
  if (schedule.edges.recordAt(record.uid)?.deposed) return [];
  const final = orphan.kind === "evict" || (orphan.kind === "delete" && (orphan.targeted || orphan.evicted));
  const scope = catalog.closedScopeOver(record);
  if (scope) return [{ on: { kind: "open", name: scope.address }, reason: final ? "courtesy" : "required" }];
  const waits: Wait[] = [{ on: { kind: "aliases", name: "" }, reason: final ? "courtesy" : "claimant" }];
  if (record.key !== undefined)
    waits.push({ on: { kind: "keys", name: record.type }, reason: final ? "courtesy" : "late-key" });
  return waits;
}

/** A provider's own scope, such as a chart, takes objects over only by their physical names. */
export function lateClaims(facts: Facts): Wait[] {
  const { run, schedule } = facts;
  const importing = [...run.catalog.resources.values()].filter(
    (resource) =>
      resource.importId !== undefined && !run.claims.recordOf(resource) && !schedule.planned.get(resource)?.prior,
  );
  return waitsFor(facts, run.catalog.closedScopes().filter(isUsersOwn), importing);
}

export function lateKeys(facts: Facts, type: string): Wait[] {
  const { run, schedule } = facts;
  const unnamed = run.catalog.ofType(type).filter((resource) => {
    const planned = schedule.planned.get(resource);
    return !planned || (planned.resolved.keyUnknown && !planned.prior);
  });
  return waitsFor(facts, run.catalog.closedScopes(), unnamed);
}

function waitsFor(
  { schedule }: Facts,
  scopes: readonly ScopeDeclaration[],
  resources: readonly ResourceDeclaration[],
): Wait[] {
  const isHeld = (node: ScopeDeclaration | ResourceDeclaration): boolean =>
    [node, ...node.groups].some((each) => each.kind !== "component" && schedule.holds.has(each));
  return [...scopes, ...resources]
    .filter((node) => !isHeld(node))
    .map(({ kind, address }) => ({
      on: { kind: kind === "scope" ? "open" : "apply", name: address },
      reason: "required",
    }));
}
