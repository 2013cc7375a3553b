import type { Address } from "../../model/address.ts";
import { isJoinAddress } from "../../model/address.ts";
import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import { type Edge, isUid, type ResourceRecord } from "../../model/state.ts";
import { guardsOf } from "../gate/guards.ts";
import type { Run } from "../runtime/context.ts";
import { doubtOf } from "./decide.ts";
import type { Matcher } from "./match.ts";
import { replacedRecord, type Schedule, usedBy } from "./schedule.ts";

/**
 * Decides which replacements create first. An old object that lingers needs what it uses to linger too, so the order
 * spreads to dependencies: from `createBeforeDelete`, and from the records of whatever is deferred.
 */
export function orderReplacements(run: Run, matcher: Matcher, schedule: Schedule): void {
  const { catalog, claims } = run;
  const { edges } = schedule;
  const ownerAt = (edge: Edge): ResourceDeclaration | undefined => (isUid(edge) ? claims.ownerOf(edge) : undefined);
  const lingering = new Map<ResourceDeclaration | Group | Edge, Address>();
  for (const resource of catalog.resources.values()) {
    if (resource.createBeforeDelete) lingering.set(resource, resource.address);
  }
  for (const [uid, orphan] of schedule.orphans)
    if (orphan.kind === "deferred") lingering.set(uid, orphan.scope.address);
  for (const [{ address }, { deferred, prior }] of schedule.planned) {
    if (deferred && prior) lingering.set(prior.record.uid, address);
  }

  // A map's iterator also meets what is added meanwhile.
  for (const [node, cause] of lingering) {
    const spread = (next: ResourceDeclaration | Group | Edge | undefined): void => {
      if (next !== undefined && !lingering.has(next)) lingering.set(next, cause);
    };
    if (typeof node === "string") {
      spread(ownerAt(node));
      for (const dependency of edges.recordAt(node)?.dependencies ?? []) spread(dependency);
      for (const member of edges.membersOf(node)) spread(member.uid);
    } else {
      for (const used of usedBy(run, schedule, node)) spread(used);
      if (node.kind !== "resource") continue;
      schedule.createFirst.set(node, cause);
      spread(claims.uidOf(node));
    }
  }

  // Two objects cannot share a physical name. That one deletes first, and so does whatever is replaced on top of it.
  const overrule = (resource: ResourceDeclaration | undefined): void => {
    const cause = resource && schedule.createFirst.get(resource);
    if (!resource || !cause) return;
    schedule.createFirst.delete(resource);
    schedule.overruled.set(resource, cause);
  };
  const early = new Set<Edge>();
  for (const plan of schedule.planned.values()) {
    const old = replacedRecord(plan);
    if (!old || !matcher.wantsNameOf(plan.resolved, old)) continue;
    overrule(plan.resolved.declaration);
    early.add(old.uid);
  }
  for (const edge of early) {
    overrule(ownerAt(edge));
    for (const group of edges.recordAt(edge)?.groups ?? []) early.add(group);
    for (const dependent of edges.dependentsOf(edge)) if (isGoing(run, schedule, dependent)) early.add(dependent.uid);
  }
}

/** The dependents of a replacement that the plan did not foresee were not planned to go first, so it outlasts them. */
export function createsFirst(
  { createFirst, edges }: Schedule,
  resource: ResourceDeclaration,
  old: ResourceRecord,
  foreseen: boolean,
): boolean {
  return createFirst.has(resource) || (!foreseen && (resource.createBeforeDelete || edges.hasDependents(old)));
}

function isGoing({ claims }: Run, schedule: Schedule, { uid }: ResourceRecord): boolean {
  const owner = claims.ownerOf(uid);
  return owner ? schedule.planned.get(owner)?.action === "replace" : schedule.orphans.get(uid)?.kind !== "deferred";
}

/**
 * A "may replace" cannot wait to see a value that comes from something that it uses, if that is deleted first: it has
 * to be out of the way before the value exists. This finds such a source.
 */
export function sourceDeletedFirst(
  run: Run,
  { planned, edges }: Schedule,
  resource: ResourceDeclaration,
  isDeletedFirst: (source: ResourceDeclaration) => boolean,
): ResourceDeclaration | undefined {
  const plan = planned.get(resource);
  const uses = plan?.prior && edges.recordAt(plan.prior.record.uid)?.dependencies;
  return [...(doubtOf(plan)?.sources ?? [])]
    .flatMap((address) => run.catalog.resources.get(address) ?? [])
    .find((source) => {
      const old = run.claims.recordOf(source);
      const isUsed =
        old && [old.uid, ...(old.groups?.filter(isJoinAddress) ?? [])].some((edge) => uses?.includes(edge));
      return isUsed && isDeletedFirst(source) && !guardsOf(run, old).retainOnDelete;
    });
}

/** Makes a replacement of each "may replace" that has to go first whatever its inputs turn out to be. */
export function settleDoubts(run: Run, schedule: Schedule): void {
  const { planned, holds, createFirst, edges } = schedule;
  const isDeletedFirst = (resource: ResourceDeclaration): boolean => {
    const plan = planned.get(resource);
    return plan?.action === "replace" && !plan.doubt && !createFirst.has(resource) && !holds.has(resource);
  };
  const first = [...planned.keys()].filter(isDeletedFirst);
  // An array's iterator also meets what is pushed meanwhile.
  for (const source of first) {
    const old = run.claims.uidOf(source);
    for (const { uid } of old ? edges.readersOf(old) : []) {
      const owner = run.claims.ownerOf(uid);
      const plan = owner && planned.get(owner);
      if (!owner || plan?.action !== "replace" || holds.has(owner)) continue;
      if (!sourceDeletedFirst(run, schedule, owner, (each) => each === source)) continue;
      const reason =
        plan.reason ??
        `it has to go before ${source.address}, which is deleted first, and cannot wait to see if its values change`;
      planned.set(owner, { ...plan, doubt: undefined, reason });
      if (isDeletedFirst(owner)) first.push(owner);
    }
  }
}
