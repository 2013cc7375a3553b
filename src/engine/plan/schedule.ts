import type { Address } from "../../model/address.ts";
import type { Group, ResourceDeclaration, ScopeDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import type { Observer } from "../observe/observer.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";
import { StoredEdges } from "../runtime/stored-edges.ts";
import type { Planned } from "./planner.ts";

/** What becomes of a record that no declaration claims. */
export type Orphan =
  | { readonly kind: "gone"; readonly reason: string }
  /** One that is `targeted`, or `evicted` from something that is replaced, goes even if a deferred scope cannot open first. */
  | { readonly kind: "delete"; readonly targeted?: boolean; readonly evicted?: boolean }
  /** Its scope is deferred, but what it lives in is replaced, so it has to go whatever the scope declares. */
  | { readonly kind: "evict"; readonly reason: string; readonly scope: ScopeDeclaration }
  | { readonly kind: "deferred"; readonly scope: ScopeDeclaration }
  | { readonly kind: "held"; readonly blocked: Blocked };

/** The plan as the engine carries it out. The steps that are shown are drawn from it. */
export interface Schedule {
  /** A destroy applies no declaration, so to it every record is an orphan. */
  readonly command: "up" | "destroy";
  readonly edges: StoredEdges;
  readonly planned: Map<ResourceDeclaration, Planned>;
  /** Declarations that this run leaves alone, whatever was planned for them. */
  readonly holds: Map<ResourceDeclaration | ScopeDeclaration, Blocked>;
  readonly orphans: Map<Uid, Orphan>;
  /** The records that go while their objects stay, each with the reason. */
  readonly spared: Map<Uid, string>;
  /** The declarations that import an object, by its type and id. */
  readonly importers: MultiMap<string, Address>;
  /** The records whose types said, as they were observed, that they hold data. */
  readonly holdingData: ReadonlySet<Uid>;
  /** Those whose replacement is created before the old one is deleted, each with what made it so. */
  readonly createFirst: Map<ResourceDeclaration, Address>;
  /** Those that should have created first, for that reason, and cannot. */
  readonly overruled: Map<ResourceDeclaration, Address>;
}

export function emptySchedule({ ledger }: Run, command: Schedule["command"], observer: Observer): Schedule {
  const observed = [...observer.observations.started];
  const gone = observed.flatMap(([uid, { value }]) => (value?.gone ? uid : []));
  return {
    command,
    edges: new StoredEdges(ledger.resources, gone),
    planned: new Map(),
    holds: new Map(),
    orphans: new Map(),
    spared: new Map(),
    holdingData: new Set(observed.flatMap(([uid, { value }]) => (value && !value.gone && value.holdsData ? uid : []))),
    importers: new MultiMap(),
    createFirst: new Map(),
    overruled: new Map(),
  };
}

/** The declaration that this run brings a record's object into line with. */
export function ownerOf({ claims }: Run, { command }: Schedule, uid: Uid): ResourceDeclaration | undefined {
  return command === "up" ? claims.ownerOf(uid) : undefined;
}

export function replacedRecord(planned: Planned | undefined): ResourceRecord | undefined {
  return planned?.action === "replace" ? planned.prior.record : undefined;
}

/** The records that the plan shows as deleted, forgotten or replaced. No other may go without asking again. */
export function condemned({ planned, holds, orphans }: Schedule): Set<Uid> {
  const uids = new Set<Uid>();
  for (const [uid, { kind }] of orphans) if (kind === "delete" || kind === "evict") uids.add(uid);
  for (const [declaration, plan] of planned) {
    const record = replacedRecord(plan);
    if (record && !holds.has(declaration)) uids.add(record.uid);
  }
  return uids;
}

/** What becomes of an orphan, as far as observing it decides that. */
export function orphanByObservation(observer: Observer, uid: Uid): Orphan | undefined {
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
