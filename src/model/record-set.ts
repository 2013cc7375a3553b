import type { Address } from "./address.ts";
import { isJoinAddress } from "./address.ts";
import { unlessEmpty } from "./records.ts";
import {
  type Edge,
  isUid,
  type MemoRecord,
  OUTPUTS_UID,
  type OutputsRecord,
  type ProviderRecord,
  type ResourceRecord,
  type StateRecord,
  type StateWrite,
  type Uid,
} from "./state.ts";

export type WholeWrite = Required<Pick<StateWrite, "put" | "remove">>;

/**
 * A stack's records in memory. It completes each write so that the rules of `verifyState` keep holding:
 * - A record that takes an address deposes the one that held it.
 * - The dependents of a record that leaves inherit its dependencies. With `app -> kubeconfig -> cluster` and the
 *   kubeconfig gone, the app is still deleted before the cluster.
 */
export class RecordSet {
  readonly resources = new Map<Uid, ResourceRecord>();
  readonly providers = new Map<Uid, ProviderRecord>();
  readonly memos = new Map<Address, MemoRecord>();
  readonly #all = new Map<Uid, StateRecord>();
  readonly #holders = new Map<Address, Uid>();
  /** The dependencies of the records that have left, for copies of their dependents that are written later. */
  readonly #inherited = new Map<Uid, readonly Edge[]>();
  /** Built when the first resource leaves, which in most runs is never. */
  #referrers: Map<Edge, Set<Uid>> | undefined;

  constructor(records: Iterable<StateRecord>) {
    for (const record of records) this.#index(record);
  }

  get outputs(): OutputsRecord | undefined {
    const record = this.#all.get(OUTPUTS_UID);
    return record?.kind === "outputs" ? record : undefined;
  }

  /** The record that holds an address; deposed ones hold none. */
  at(address: Address): ResourceRecord | undefined {
    const uid = this.#holders.get(address);
    return uid && this.resources.get(uid);
  }

  /** The resource records that depend on this one, or on this group. */
  dependentsOf(edge: Edge): ResourceRecord[] {
    return this.#referring(edge).filter(({ dependencies }) => dependencies.includes(edge));
  }

  /**
   * Applies a write, and returns it completed. What did not change is left out. `released` says that the dependents of
   * the leaving records' groups have been waited for, and so inherit nothing.
   */
  apply({ put = [], remove = [] }: StateWrite, released = false): WholeWrite {
    const before = new Map<Uid, StateRecord | undefined>();
    const set = (uid: Uid, record: StateRecord | undefined): void => {
      if (!before.has(uid)) before.set(uid, this.#all.get(uid));
      this.#unindex(uid);
      if (record) this.#index(record);
    };
    const leaving = remove.flatMap((uid) => this.resources.get(uid) ?? []);
    const displaced = this.#displacedBy(put, remove);
    for (const uid of remove) set(uid, undefined);
    for (const record of [...displaced, ...put]) set(record.uid, record);
    for (const { uid, dependencies } of leaving) this.#inherited.set(uid, dependencies);
    const gained = this.#heirsOf(leaving, released);
    for (const uid of new Set([...put.map((record) => record.uid), ...gained.keys()])) {
      const record = this.resources.get(uid);
      const mended = record && this.#withLiveEdges(record, gained.get(uid));
      if (mended !== record) set(uid, mended);
    }
    return this.writeOf([...before].flatMap(([uid, record]) => (sameData(record, this.#all.get(uid)) ? [] : uid)));
  }

  /** The write that makes a store agree with this set about these records. */
  writeOf(uids: Iterable<Uid>): WholeWrite {
    const all = [...uids];
    return { put: all.flatMap((uid) => this.#all.get(uid) ?? []), remove: all.filter((uid) => !this.#all.has(uid)) };
  }

  #displacedBy(put: readonly StateRecord[], remove: readonly Uid[]): ResourceRecord[] {
    const written = new Set([...remove, ...put.map(({ uid }) => uid)]);
    return put.flatMap((record) => {
      const holder = record.kind === "resource" && !record.deposed ? this.at(record.address) : undefined;
      return holder && !written.has(holder.uid) ? [{ ...holder, deposed: true }] : [];
    });
  }

  /** The records that referred to those that leave, each with the edges that it gains by way of a group. */
  #heirsOf(leaving: readonly ResourceRecord[], released: boolean): Map<Uid, Edge[]> {
    const heirs = new Map<Uid, Edge[]>();
    const passedOn = new Map<Address, Set<Edge>>();
    for (const { uid, groups = [], dependencies, status } of leaving) {
      for (const referrer of this.#referring(uid)) heirs.set(referrer.uid, []);
      // A join stands for plain edges, and those are always inherited.
      for (const group of status === "creating" ? [] : released ? groups.filter(isJoinAddress) : groups) {
        for (const edge of dependencies) {
          if (isUid(edge) && this.resources.get(edge)?.groups?.includes(group)) continue;
          passedOn.set(group, (passedOn.get(group) ?? new Set<Edge>()).add(edge));
        }
      }
    }
    for (const [group, edges] of passedOn) {
      for (const { uid } of this.#referring(group)) heirs.set(uid, [...(heirs.get(uid) ?? []), ...edges]);
    }
    return heirs;
  }

  #withLiveEdges(record: ResourceRecord, gained: readonly Edge[] = []): ResourceRecord {
    const { uid, dependencies, containers, attachedTo, replaces } = record;
    const isLive = (edge: Edge): boolean => !isUid(edge) || (edge !== uid && this.resources.has(edge));
    if (gained.length === 0 && dependencies.every(isLive) && (!replaces || isLive(replaces))) return record;
    const reached = new Set([...dependencies, ...gained]);
    for (const edge of reached) {
      if (isUid(edge) && !this.resources.has(edge))
        for (const next of this.#inherited.get(edge) ?? []) reached.add(next);
    }
    return {
      ...record,
      dependencies: [...reached].filter(isLive).sort(),
      containers: unlessEmpty(containers?.filter(isLive)),
      attachedTo: unlessEmpty(attachedTo?.filter(isLive)),
      replaces: replaces && isLive(replaces) ? replaces : undefined,
    };
  }

  #referring(edge: Edge): ResourceRecord[] {
    if (!this.#referrers) {
      this.#referrers = new Map();
      for (const record of this.resources.values()) this.#indexEdges(record);
    }
    return [...(this.#referrers.get(edge) ?? [])].flatMap((uid) => this.resources.get(uid) ?? []);
  }

  #index(record: StateRecord): void {
    this.#all.set(record.uid, record);
    if (record.kind === "provider") this.providers.set(record.uid, record);
    if (record.kind === "memo") this.memos.set(record.address, record);
    if (record.kind !== "resource") return;
    this.resources.set(record.uid, record);
    if (!record.deposed) this.#holders.set(record.address, record.uid);
    this.#indexEdges(record);
  }

  #indexEdges(record: ResourceRecord): void {
    const referrers = this.#referrers;
    if (!referrers) return;
    for (const edge of edgesOf(record)) referrers.set(edge, (referrers.get(edge) ?? new Set<Uid>()).add(record.uid));
  }

  #unindex(uid: Uid): void {
    const record = this.#all.get(uid);
    if (record?.kind === "memo") this.memos.delete(record.address);
    if (record?.kind === "resource") {
      if (this.#holders.get(record.address) === uid) this.#holders.delete(record.address);
      if (this.#referrers) for (const edge of edgesOf(record)) this.#referrers.get(edge)?.delete(uid);
    }
    for (const table of [this.#all, this.resources, this.providers]) table.delete(uid);
  }
}

function edgesOf({ dependencies, replaces }: ResourceRecord): readonly Edge[] {
  return replaces ? [...dependencies, replaces] : dependencies;
}

/** Equal once stored, which leaves undefined fields out. */
function sameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  const own = (data: Record<string, unknown>, name: string): unknown =>
    Object.hasOwn(data, name) ? data[name] : undefined;
  return (
    Object.keys(left).every((name) => sameData(left[name], own(right, name))) &&
    Object.keys(right).every((name) => right[name] === undefined || Object.hasOwn(left, name))
  );
}
