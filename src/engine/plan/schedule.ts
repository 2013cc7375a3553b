import type { Address } from "../../model/address.ts";
import type { Group, ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Observer } from "../observe/observer.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import type { Planned } from "./planner.ts";

/** What becomes of a record that no declaration claims. */
export type Orphan =
  | { readonly kind: "gone"; readonly reason: string }
  | { readonly kind: "delete"; readonly reason?: string }
  /** Its scope is deferred, but what it lives in is replaced, so it has to go whatever the scope declares. */
  | { readonly kind: "evict"; readonly reason: string; readonly scope: ScopeDeclaration }
  | { readonly kind: "deferred"; readonly scope: ScopeDeclaration }
  | { readonly kind: "held"; readonly blocked: Blocked };

/** The plan as the engine carries it out. What users see is drawn from it. */
export interface Schedule {
  readonly planned: Map<ResourceDeclaration, Planned>;
  /** Declarations that this run leaves alone, whatever was planned for them. */
  readonly holds: Map<ResourceDeclaration | ScopeDeclaration, Blocked>;
  readonly orphans: Map<string, Orphan>;
  /** Those whose replacement is created before the old one is deleted, each with what made it so. */
  readonly createFirst: Map<ResourceDeclaration, Address>;
  /** Those that should have created first, for that reason, and cannot. */
  readonly overruled: Map<ResourceDeclaration, Address>;
}

export function emptySchedule(): Schedule {
  return { planned: new Map(), holds: new Map(), orphans: new Map(), createFirst: new Map(), overruled: new Map() };
}

export function replacedRecord(planned: Planned | undefined): ResourceRecord | undefined {
  return planned?.action === "replace" ? planned.prior?.record : undefined;
}

/** The uids that the plan shows as deleted or replaced. Nothing else may be deleted without asking again. */
export function condemned({ planned, holds, orphans }: Schedule): Set<string> {
  const uids = new Set<string>();
  for (const [uid, { kind }] of orphans) if (kind === "delete" || kind === "evict") uids.add(uid);
  for (const [declaration, plan] of planned) {
    const record = replacedRecord(plan);
    if (record && !holds.has(declaration)) uids.add(record.uid);
  }
  return uids;
}

/** The orphan of an unclaimed record, as far as observing it decides that. */
export function orphanByObservation(observer: Observer, uid: string): Orphan | undefined {
  const { value, error } = observer.observations.of(uid);
  if (error instanceof Blocked) return { kind: "held", blocked: error };
  return value?.gone ? { kind: "gone", reason: value.reason } : undefined;
}

/** What a declaration depends on in the new program; for a group, what is in it. */
export function usedBy(
  run: Run,
  schedule: Schedule,
  node: ResourceDeclaration | Group,
): Iterable<ResourceDeclaration | Group> {
  if (node.kind !== "resource") return run.catalog.members.get(node);
  return [...(schedule.planned.get(node)?.resolved.trace.uses ?? []), ...run.catalog.suppliers(node)];
}

/** The declaration that has taken this record's place, for as long as its own object has not been seen ready. */
export function unprovenSuccessor({ catalog, claims }: Run, record: ResourceRecord): ResourceDeclaration | undefined {
  const successor = claims.ownerOf(record.uid) ? undefined : catalog.resources.get(record.address);
  return successor && claims.recordOf(successor)?.status !== "ready" ? successor : undefined;
}

/** An option that stands between a record and its delete. While the program declares its address, that decides. */
export function shielded(
  { catalog, claims }: Run,
  record: ResourceRecord,
  option: "protect" | "retainOnDelete",
): boolean {
  const declared = (claims.ownerOf(record.uid) ?? catalog.resources.get(record.address))?.[option];
  const stored = record.options[option] === true;
  // The old half of a replacement was let go of when that was approved, and `protect` now guards its successor.
  if (record.deposed && option === "protect") return stored && declared !== false;
  return declared ?? stored;
}
