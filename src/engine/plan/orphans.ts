import type { ResourceRecord, Uid } from "../../model/state.ts";
import { spelledAlike } from "../identity/identity.ts";
import { isSameInstance } from "../observe/locality.ts";
import type { Blocked } from "../runtime/blocked.ts";
import { isUsersOwn } from "../runtime/catalog.ts";
import type { Run } from "../runtime/context.ts";
import { notTargeted } from "./holds.ts";
import type { Inspection } from "./inspection.ts";
import { type Orphan, orphanByObservation, replacedRecord, type Schedule, unprovenSuccessor } from "./schedule.ts";
import type { Selection } from "./selection.ts";

/** Decides what becomes of each record that no declaration claims. */
export function planOrphans(run: Run, inspection: Inspection, schedule: Schedule, selection: Selection): void {
  const heldClaimant = heldClaimants(run, schedule, selection);
  const holdOn = (record: ResourceRecord, orphan: Orphan): Blocked | undefined => {
    const { address, deposed } = record;
    const addresses = [address, run.catalog.addressOf(record)];
    // A record under a scope that is to be expanded is targeted through it.
    const targeted = "scope" in orphan || addresses.some((each) => selection.targets(each));
    if (!targeted || addresses.some((each) => selection.excludes(each))) return notTargeted(address);
    if (orphan.kind !== "delete") return undefined;
    if (!deposed) return heldClaimant(record);
    const successor = unprovenSuccessor(run, record);
    return successor && schedule.holds.get(successor);
  };
  for (const record of run.ledger.resources.values()) {
    if (run.claims.ownerOf(record.uid)) continue;
    const orphan = planOrphan(run, inspection, schedule, record, selection.narrowed);
    const blocked = holdOn(record, orphan);
    schedule.orphans.set(record.uid, blocked ? { kind: "held", blocked } : orphan);
  }
}

/** What is held before it could be worked out may be the very thing that a record has moved to. */
function heldClaimants(
  run: Run,
  schedule: Schedule,
  { narrowed }: Selection,
): (record: ResourceRecord) => Blocked | undefined {
  const unnamed = new Map<string, Blocked>();
  const imports: { type: string; id: string; blocked: Blocked }[] = [];
  let byScope: Blocked | undefined;
  for (const [node, blocked] of schedule.holds) {
    if (node.kind === "scope") {
      // Whoever targets a record has said that it is to go.
      if (!narrowed && isUsersOwn(node) && !run.catalog.expansions.has(node)) byScope ??= blocked;
      continue;
    }
    const planned = schedule.planned.get(node);
    if (node.traits.key && !planned) unnamed.set(node.type, blocked);
    const pending = node.importId !== undefined && !planned?.prior && !run.claims.recordOf(node);
    if (pending && !narrowed) imports.push({ type: node.type, id: node.importId, blocked });
  }
  return ({ type, key, object }) =>
    (key === undefined ? undefined : unnamed.get(type)) ??
    imports.find((each) => each.type === type || spelledAlike(each.id, object.id))?.blocked ??
    byScope;
}

function planOrphan(
  run: Run,
  inspection: Inspection,
  schedule: Schedule,
  record: ResourceRecord,
  targeted: boolean,
): Orphan {
  const observed = orphanByObservation(inspection.observer, record.uid);
  if (observed) return observed;
  const scope = record.deposed ? undefined : run.catalog.closedScopeOver(record);
  if (!scope) return { kind: "delete", targeted, evicted: replacedHome(run, schedule, record) !== undefined };
  const blocked = schedule.holds.get(scope);
  if (blocked) return { kind: "held", blocked };
  const reason = replacedHome(run, schedule, record) ?? movedProvider(run, inspection, record);
  return reason ? { kind: "evict", reason, scope } : { kind: "deferred", scope };
}

function replacedHome({ claims, ledger }: Run, schedule: Schedule, record: ResourceRecord): string | undefined {
  const homes = new Set<Uid>();
  const addHomesOf = (inner: ResourceRecord | undefined): void => {
    const hosts = inner && ledger.providers.get(inner.provider)?.hosts;
    for (const uid of [...(inner?.containers ?? []), ...(hosts ?? [])]) homes.add(uid);
  };
  addHomesOf(record);
  for (const uid of homes) if (!claims.ownerOf(uid)) addHomesOf(ledger.resources.get(uid));
  const home = [...homes]
    .flatMap((uid) => claims.ownerOf(uid) ?? [])
    .find((owner) => !schedule.holds.has(owner) && replacedRecord(schedule.planned.get(owner)));
  return home && `it lives in ${home.address}, which is replaced`;
}

function movedProvider({ catalog }: Run, { routes, pass }: Inspection, record: ResourceRecord): string | undefined {
  const stored = routes.recordOf(record.provider);
  const declared = catalog.providers.get(stored.address);
  const view = declared && pass.providers.started.get(declared)?.value;
  const moved = (declared && !isSameInstance(stored, declared)) || (view && !routes.isHere(record.provider, view));
  return moved ? `what ${stored.address} points at is replaced` : undefined;
}
