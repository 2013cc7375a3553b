import type { Address } from "../../model/address.ts";
import { isJoinAddress } from "../../model/address.ts";
import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import { asUid, type Edge, type ResourceRecord, type Uid } from "../../model/state.ts";
import { nameOf } from "../identity/identity.ts";
import type { Run } from "../runtime/context.ts";
import { claimantsOf, lateClaims, lateKeys } from "./claimants.ts";
import type { CreateOrder } from "./create-order.ts";
import { doubtOf } from "./decide.ts";
import { sourceDeletedFirst } from "./replacement-order.ts";
import { ownerOf, replacedRecord, type Schedule, unprovenSuccessor, usedBy } from "./schedule.ts";
import type { Job, Wait } from "./waits.ts";

/** How far a run has come. At plan, nothing has begun. */
export interface RunProgress {
  /** Whether its delete has been decided on, so that nothing can claim or update it any more. */
  isDeleting(uid: Uid): boolean;
  /** Whether its `remove` has ended well. A record that was claimed then may have been replaced or given up since. */
  isSwept(uid: Uid): boolean;
  /** Whether a "may replace" has turned out to be one. Undefined until that is known. */
  isForced(resource: ResourceDeclaration): boolean | undefined;
}

export const NOT_BEGUN: RunProgress = { isDeleting: () => false, isSwept: () => false, isForced: () => undefined };

/** All that an order follows from. It is only read. */
export interface Facts {
  readonly run: Run;
  readonly schedule: Schedule;
  readonly creates: CreateOrder;
  readonly progress: RunProgress;
}

/**
 * What a job waits for, in stages: each is asked for once the one before it is over. The plan calls this to show the
 * order and to find its cycles. Execution calls it again whenever a wait ends, since a scope may have opened.
 */
export function* waitsOf(facts: Facts, { kind, name }: Job): Generator<readonly Wait[]> {
  const { catalog, ledger } = facts.run;
  const record = ledger.resources.get(asUid(name));
  const [resource, group] = [catalog.resources.get(name), catalog.groups.get(name)];
  switch (kind) {
    case "apply":
      return yield resource ? beforeApply(facts, resource) : [];
    case "complete":
      return yield group ? beforeComplete(facts, group) : [];
    case "open":
      return yield group?.kind === "scope" ? [...(catalog.deferrals.get(group)?.uses ?? [])].map(needed) : [];
    case "remove":
      return yield record ? claimantsOf(facts, record) : [];
    case "delete":
      if (!record) return;
      yield* successionOf(facts, record);
      yield dependentsOf(facts, record);
      return yield plumbingOf(facts, record);
    case "release":
    case "vacate":
      return yield release(facts, name, facts.schedule.edges.dependentsOf(name), kind === "vacate" ? name : undefined);
    case "clear":
      return yield clear(facts, asUid(name));
    case "aliases":
      return yield lateClaims(facts);
    case "keys":
      return yield lateKeys(facts, name);
    case "decide":
      return;
  }
}

function needed(node: ResourceDeclaration | Group): Wait {
  return { on: { kind: node.kind === "resource" ? "apply" : "complete", name: node.address }, reason: "required" };
}

/** Evaluating a resource's inputs waits for these by itself. They are stated so that the plan can find cycles. */
function beforeApply(facts: Facts, resource: ResourceDeclaration): Wait[] {
  const { run, schedule, creates } = facts;
  const planned = schedule.planned.get(resource);
  if (!planned || schedule.holds.has(resource)) return [];
  const { uses, changing } = planned.resolved.trace;
  const deferred = [...changing].flatMap((address) => run.catalog.groups.get(address) ?? []);
  const waits = [...uses, ...deferred].map(needed);
  for (const supplier of run.catalog.suppliers(resource)) waits.push({ ...needed(supplier), reason: "supplier" });
  const old = replacedRecord(planned);
  if (old && !schedule.createFirst.has(resource))
    waits.push({ on: { kind: "delete", name: old.uid }, reason: "required" });
  if (old || planned.action === "create") waits.push(...creates.waitsOf(planned.resolved, old?.uid).flat());
  return waits;
}

function beforeComplete({ run, schedule }: Facts, group: Group): Wait[] {
  const closed = group.kind === "scope" && !run.catalog.expansions.has(group);
  if (closed) return [{ on: { kind: "open", name: group.address }, reason: "required" }];
  return [...usedBy(run, schedule, group)].map(needed);
}

/** A delete waits for the guards of its scope, and for whatever takes its place to be ready. */
function* successionOf({ run, schedule, creates }: Facts, record: ResourceRecord): Generator<Wait[]> {
  if (schedule.command !== "up") return;
  const { catalog, ledger } = run;
  const owner = ownerOf(run, schedule, record.uid);
  const guards = (record.groups ?? [])
    .flatMap((group) => catalog.scopeGuards.get(group))
    .filter((guard) => guard !== owner);
  yield guards.map(({ address }) => ({ on: { kind: "apply", name: address }, reason: "scope-guard" }));

  const awaited = record.deposed && ledger.at(record.address)?.status !== "ready";
  const scope = awaited ? catalog.closedScopeOver(record) : undefined;
  const successor = owner ? schedule.createFirst.has(owner) && owner : unprovenSuccessor(run, record);
  // A record that merely had the address before was never promised to outlast its next holder.
  const reason = owner || record.deposed ? "successor" : "courtesy";
  if (scope) yield [{ on: { kind: "open", name: scope.address }, reason }];
  else if (successor) yield [{ on: { kind: "apply", name: successor.address }, reason }];
  yield creates.before(record.uid);
}

function dependentsOf(facts: Facts, record: ResourceRecord): Wait[] {
  const { run, schedule } = facts;
  const owner = ownerOf(run, schedule, record.uid);
  const evicted = schedule.orphans.get(record.uid)?.kind === "evict" ? record.address : undefined;
  const replaced = owner && schedule.createFirst.has(owner) ? undefined : (owner?.address ?? evicted);
  const { edges, orphans } = schedule;
  // Where many records go, they wait for the readers of a join together, as for the dependents of a component.
  const together = !replaced && orphans.size >= run.joins.size;
  const groups = (record.groups ?? []).filter(
    (group) => (together || !isJoinAddress(group)) && edges.dependentsOf(group).length > 0,
  );
  return [
    ...release(facts, record.uid, together ? edges.dependentsOf(record.uid) : edges.readersOf(record.uid), replaced),
    ...(replaced ? [] : pastSpared(facts, record)),
    ...groups.map((name): Wait => ({ on: { kind: replaced ? "vacate" : "release", name }, reason: "dependent" })),
  ];
}

/**
 * The object of a dependent whose record is only forgotten lives on, and still uses this one until:
 * - the declaration that imports it again has been applied;
 * - or, if it is replaced, its own dependents have moved to the new one.
 */
function pastSpared({ run, schedule }: Facts, { uid }: ResourceRecord): Wait[] {
  if (schedule.spared.size === 0) return [];
  const spared = schedule.edges.readersOf(uid).filter((dependent) => schedule.spared.has(dependent.uid));
  return spared.flatMap((dependent): Wait[] => {
    if (ownerOf(run, schedule, dependent.uid))
      return [{ on: { kind: "release", name: dependent.uid }, reason: "dependent" }];
    const importers = schedule.importers.get(`${dependent.type} ${nameOf(dependent)}`);
    return importers.map((name) => ({ on: { kind: "apply", name }, reason: "former-dependent" }));
  });
}

/** `replaced` is set when what `edge` names is deleted before its replacement is made: the address of the two. */
function release(
  facts: Facts,
  edge: Edge,
  dependents: readonly ResourceRecord[],
  replaced: Address | undefined,
): Wait[] {
  const { run, schedule, progress } = facts;
  return dependents.flatMap((dependent): Wait | [] => {
    const { uid } = dependent;
    if (uid === edge || !run.ledger.resources.has(uid)) return [];
    const enough = dependent.containers?.includes(asUid(edge)) ? "accepted" : "gone";
    const deleted: Wait = { on: { kind: "delete", name: uid }, reason: "dependent", about: uid, enough };
    if (progress.isDeleting(uid)) return deleted;
    const owner = ownerOf(run, schedule, uid);
    if (owner) return untilMovedOn(facts, owner, deleted, replaced);
    const orphan = schedule.orphans.get(uid);
    const undecided = orphan?.kind === "deferred" ? [run.catalog.closedScopeOver(dependent), orphan.scope] : [];
    const scope = undecided.find((each) => each && !run.catalog.expansions.has(each));
    if (scope) return { on: { kind: "open", name: scope.address }, reason: "former-dependent", about: uid };
    return progress.isSwept(uid) ? deleted : { ...deleted, on: { kind: "remove", name: uid } };
  });
}

/**
 * A dependent that the program still declares lets go when it is applied. Where that has to wait for this very delete,
 * one that is replaced anyway is deleted first, and any other outlives what it uses.
 *
 * Take `server -> subnet`, with the subnet replaced. If the server's subnet forces a replacement, the server is
 * deleted, then the subnet. If the server can be updated, it goes without a subnet until the new one is ready.
 */
function untilMovedOn(facts: Facts, owner: ResourceDeclaration, deleted: Wait, replaced: Address | undefined): Wait {
  const { run, schedule, progress } = facts;
  const uid = asUid(deleted.on.name);
  const planned = schedule.planned.get(owner);
  const circular = replaced !== undefined && planned?.resolved.trace.changing.has(replaced) === true;
  const applied = { on: { kind: "apply", name: owner.address }, about: uid, circular } as const;
  const stays: Wait =
    replaced !== undefined && planned && !planned.deferred && isShown(facts, replaced)
      ? { ...applied, reason: "outlives", otherwise: { on: { kind: "clear", name: uid }, reason: "indirect" } }
      : { ...applied, reason: "former-dependent" };
  const ownTurn = (otherwise: Wait): Wait => ({ ...applied, reason: "own-turn", enough: "gone", otherwise });

  if (schedule.orphans.get(uid)?.kind === "evict") return ownTurn(deleted);
  if (replacedRecord(planned)?.uid !== uid || schedule.holds.has(owner)) return stays;
  if (!doubtOf(planned) && !schedule.createFirst.has(owner)) return { ...ownTurn(deleted), reason: "going-anyway" };
  const isDeletedFirst = (source: ResourceDeclaration): boolean => {
    // If one that was shown as created first turns out to need its old name, nothing is replaced for that alone.
    if (schedule.createFirst.has(source)) return false;
    const old = run.claims.uidOf(source);
    return source.address === replaced || (old !== undefined && progress.isDeleting(old));
  };
  const forced =
    !doubtOf(planned) || !!sourceDeletedFirst(run, schedule, owner, isDeletedFirst) || progress.isForced(owner);
  if (forced !== undefined) return forced ? ownTurn(deleted) : stays;
  return ownTurn({ on: { kind: "decide", name: owner.address }, reason: "own-turn", otherwise: stays });
}

/** Whether the plan showed this delete-first replacement, and with it the dependents that go without for a while. */
function isShown({ run, schedule }: Facts, address: Address): boolean {
  const resource = run.catalog.resources.get(address);
  const uid = resource && run.claims.uidOf(resource);
  return !resource || !uid || schedule.planned.has(resource) || schedule.orphans.get(uid)?.kind === "evict";
}

/** With `app -> kubeconfig -> cluster`, a removed app goes before the cluster even if the kubeconfig outlives that. */
function clear(facts: Facts, uid: Uid): Wait[] {
  const { run, schedule } = facts;
  const edges = [uid, ...(schedule.edges.recordAt(uid)?.groups ?? [])];
  return edges.flatMap((edge) =>
    schedule.edges
      .dependentsOf(edge)
      .map(
        (dependent): Wait => ({
          on: removalOf(facts, dependent) ?? { kind: "clear", name: dependent.uid },
          reason: "indirect",
        }),
      )
      .filter(({ on }) => run.ledger.resources.has(asUid(on.name))),
  );
}

/** Nothing refers to a network's gateway, yet everything in the network needs it until it has gone. */
function plumbingOf(facts: Facts, { uid, attachedTo = [] }: ResourceRecord): Wait[] {
  return attachedTo.flatMap((host) =>
    facts.schedule.edges.readersOf(host).flatMap((dependent): Wait | [] => {
      const on = dependent.uid === uid ? undefined : removalOf(facts, dependent);
      return on ? { on, reason: dependent.attachedTo?.includes(host) ? "courtesy" : "plumbing" } : [];
    }),
  );
}

/** The job that deletes a record, if that goes ahead whether or not anything waits for it. */
function removalOf({ run, schedule, progress }: Facts, { uid }: ResourceRecord): Job | undefined {
  if (progress.isDeleting(uid)) return { kind: "delete", name: uid };
  const kind = ownerOf(run, schedule, uid) ? undefined : schedule.orphans.get(uid)?.kind;
  return kind === "delete" || kind === "evict" || kind === "deferred" ? { kind: "remove", name: uid } : undefined;
}
