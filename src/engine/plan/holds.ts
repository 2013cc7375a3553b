import type { Group, ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";
import type { StoredEdges } from "../runtime/stored-edges.ts";
import { type Orphan, ownerOf, type Schedule, usedBy } from "./schedule.ts";
import type { Selection } from "./selection.ts";

const MOST_NAMED = 20;

type Node = ResourceDeclaration | Group;
type Keeper = Extract<Orphan, { kind: "held" | "deferred" }>;

/**
 * Follows holds to their ends, in both directions: what depends on a held change is held, and what a record that
 * has to stay still uses is not deleted.
 */
export function spreadHolds(run: Run, schedule: Schedule, selection: Selection): void {
  const { claims } = run;
  const { edges, planned, holds, orphans, createFirst } = schedule;
  const dependents = new MultiMap<Node, Node>();
  const held = new Map<Node, Blocked>();
  /** The records that stay, and the groups that they depend on, each with the hold or deferral that keeps it. */
  const keepers = new Map<string, Keeper>();
  /** Keepers that would have had to be deleted before a delete-first replacement, and so hold that too. */
  const firmKeepers = new Map<string, Keeper>();
  const keep = (node: string, keeper: Keeper, firm: boolean): void => {
    if (!keepers.has(node)) keepers.set(node, keeper);
    if (firm && !firmKeepers.has(node)) firmKeepers.set(node, keeper);
  };

  for (const [uid, orphan] of orphans)
    if (orphan.kind === "held" || orphan.kind === "deferred") keep(uid, orphan, orphan.kind === "held");
  for (const [node, blocked] of holds) held.set(node, blocked);
  if (held.size + keepers.size === 0) return;
  for (const node of [...planned.keys(), ...run.catalog.groups.values()]) {
    for (const used of usedBy(run, schedule, node)) dependents.add(used, node);
  }

  const hold = (node: Node, blocked: Blocked): void => {
    if (node.kind === "resource" && !holds.has(node)) holds.set(node, blocked);
    if (!held.has(node)) held.set(node, blocked);
  };
  const spare = (record: ResourceRecord, keeper: Keeper, firm: boolean): void => {
    const owner = ownerOf(run, schedule, record.uid);
    const orphan = orphans.get(record.uid);
    const kind = orphan?.kind;
    // What it lives in is replaced, so it cannot stay whatever a deferred scope declares.
    if (orphan?.kind === "delete" && orphan.evicted && keeper.kind === "deferred") return;
    const replacedInPlace =
      owner && planned.get(owner)?.action === "replace" && !createFirst.has(owner) && !holds.has(owner);
    if (kind !== "delete" && !(firm && (replacedInPlace || kind === "evict"))) return;
    if (keeper.kind === "held") refuseHalfTarget(record, keeper.blocked, selection, edges);
    if (owner && keeper.kind === "held") hold(owner, keeper.blocked);
    else orphans.set(record.uid, keeper);
    keep(record.uid, keeper, keeper.kind === "held");
  };

  const [nextHeld, nextKeeper, nextFirm] = [cursor(held), cursor(keepers), cursor(firmKeepers)];
  const follow = ([node, keeper]: [string, Keeper], firm: boolean): void => {
    for (const member of edges.membersOf(node)) spare(member, keeper, firm);
    for (const dependency of edges.recordAt(node)?.dependencies ?? []) {
      const record = edges.recordAt(dependency);
      if (record) spare(record, keeper, firm);
      else keep(dependency, keeper, firm);
    }
  };
  for (let size = -1; size !== held.size + keepers.size + firmKeepers.size; ) {
    size = held.size + keepers.size + firmKeepers.size;
    for (const [node, blocked] of nextHeld()) {
      const plan = node.kind === "resource" ? planned.get(node) : undefined;
      const uid = node.kind === "resource" ? claims.uidOf(node) : undefined;
      if (uid !== undefined && !plan?.observed?.gone)
        keep(uid, { kind: "held", blocked }, !plan || plan.action === "replace");
      if (plan?.action !== "same") for (const dependent of dependents.get(node)) hold(dependent, blocked);
    }
    for (const entry of nextKeeper()) follow(entry, false);
    for (const entry of nextFirm()) follow(entry, true);
  }
}

/** Each call yields the entries that no earlier one did, those added meanwhile too. */
function cursor<Key, Item>(map: Map<Key, Item>): () => Generator<[Key, Item]> {
  const entries = map.entries();
  let taken = 0;
  return function* () {
    // An iterator that is asked past its end stays ended.
    for (; taken < map.size; taken++) yield entries.next().value as [Key, Item];
  };
}

function refuseHalfTarget(record: ResourceRecord, blocked: Blocked, selection: Selection, edges: StoredEdges): void {
  const { address, deposed } = record;
  const dependent = blocked.address;
  if (blocked.cause !== "not-targeted" || !selection.narrowed || !dependent) return;
  if (deposed || !selection.targets(address) || selection.excludes(dependent)) return;
  // Naming only the first would have each new try refused for the next.
  const dependents = edges.allDependentsOf(record).map((each) => each.address);
  const flags = [...new Set([dependent, ...dependents])]
    .filter((each) => !selection.targets(each))
    .map((each) => `--target ${each}`);
  const more = flags.length > MOST_NAMED ? `, and ${flags.length - MOST_NAMED} more` : "";
  throw new SettleError({
    code: "dependents-remain",
    address,
    summary: `${address} cannot be deleted while ${dependent} still uses it`,
    next: { text: `Take in what uses it too, with \`${flags.slice(0, MOST_NAMED).join(" ")}\`${more}.` },
  });
}

export function notTargeted(address: string): Blocked {
  return new Blocked("not-targeted", address);
}
