import { type Address, childPrefix, encodeName, isJoinAddress, parseAddress, prefixesOf } from "../../model/address.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { forget, forgetIdleProviders } from "../../model/records.ts";
import {
  isUid,
  type ProviderRecord,
  type ResourceRecord,
  type StateRecord,
  type StateStore,
  type Uid,
} from "../../model/state.ts";
import { blockStem, fromTerraformSpelling } from "../../model/terraform-address.ts";
import { encode } from "../../model/value-codec.ts";
import { hclMarkOf } from "../../providers/terraform/module/hcl-mark.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { openRecords, providersIn, resourcesIn, select } from "./records.ts";

export interface MoveOptions {
  /** A resource, a component or a scope. */
  readonly from: string;
  /** An address, or only a new name. With `toStack` it defaults to `from`. */
  readonly to?: string;
  readonly toStack?: string;
  readonly dryRun?: boolean;
}

type Moves = { moved: { from: Address; to: Address }[] };

export async function moveInState(target: Target, options: MoveOptions): Promise<Moves> {
  const source = await Workspace.open(target);
  const { toStack = source.stack, dryRun } = options;
  const open = (workspace: Workspace, work: (store: StateStore) => Promise<Moves>): Promise<Moves> =>
    workspace.withState(dryRun ? "read" : "write", work, "state mv");

  return open(source, async (store) => {
    const here = openRecords(store.records, (problem) => source.warn(problem));
    const move = new Move(here.records, options);
    if (toStack === source.stack) {
      move.checkRoom(here.records, true);
      if (!dryRun) await store.write(here.write(() => ({ put: move.within() })));
      return move.report();
    }
    return open(source.sibling(toStack), async (destination) => {
      const there = openRecords(destination.records, (problem) => source.warn(problem));
      move.checkRoom(there.records, false);
      const arriving = move.arrivals(there.records);
      const dependents = move.dependentsLeft();
      if (dependents.length > 0) {
        source.warn({
          code: "dependents-left",
          summary: `What moves to stack "${toStack}" is still used in "${source.stack}"`,
          detail: `Nothing orders deletes across stacks. Used by: ${dependents.slice(0, 10).join(", ")}${dependents.length > 10 ? ", …" : ""}`,
        });
      }
      if (dryRun) return move.report();
      // In this order a crash leaves the records in both stacks, never in neither, and a rerun ends the move.
      await destination.write(there.write(() => ({ put: arriving })));
      const memos = { remove: move.memos.map(({ uid }) => uid) };
      await store.write(
        here.write(
          (state) => forget(state, move.resources, "removed"),
          forgetIdleProviders,
          () => memos,
        ),
      );
      return move.report();
    });
  });
}

class Move {
  readonly resources: readonly ResourceRecord[];
  readonly memos: readonly StateRecord[];
  readonly #from: Address;
  readonly #to: Address;
  readonly #isGroup: boolean;

  constructor(
    private readonly records: readonly StateRecord[],
    { from, to }: MoveOptions,
  ) {
    const { address, records: resources } = select(from, resourcesIn(records));
    this.resources = resources;
    this.#from = address;
    this.#isGroup = resources.some((record) => record.address !== address);
    if (blockStem(address)) {
      const next = { text: "Write a moved block, or move its instances one at a time." };
      throw new SettleError({ code: "invalid-address", summary: `${from} is a block with count or for_each`, next });
    }
    const [spelt = to] = to !== undefined && resources.some(hclMarkOf) ? fromTerraformSpelling(to) : [];
    this.#to = spelt === undefined ? address : destinationOf(spelt, address, this.#isGroup);
    this.memos = records.filter((record) => record.kind === "memo" && this.#covers(record.address));
  }

  report(): Moves {
    const addresses = new Set(this.resources.map(({ address }) => address));
    return { moved: [...addresses].map((from) => ({ from, to: this.#rename(from) })) };
  }

  checkRoom(destination: readonly StateRecord[], sameStack: boolean): void {
    const moving = new Set(this.resources.map(({ uid }) => uid));
    const taken = new Set(resourcesIn(destination).flatMap(({ uid, address }) => (moving.has(uid) ? [] : [address])));
    const clash =
      sameStack && this.#from === this.#to ? this.#to : this.report().moved.find(({ to }) => taken.has(to))?.to;
    if (clash) throw new SettleError({ code: "address-taken", summary: `${clash} is already in the state` });
  }

  dependentsLeft(): Address[] {
    const moving = new Set(this.resources.flatMap(({ uid, groups = [] }) => [uid, ...groups]));
    return resourcesIn(this.records)
      .filter(({ uid, dependencies }) => !moving.has(uid) && dependencies.some((edge) => moving.has(edge)))
      .map(({ address }) => address);
  }

  /** The records that change when it stays in its stack. */
  within(): StateRecord[] {
    const groups = groupsByPrefix(this.records);
    return this.records.flatMap((record) => {
      const moved = this.#moved(record, groups);
      return encode(moved) === encode(record) ? [] : [moved];
    });
  }

  /** The records for another stack, with copies of their providers and without edges to what stays behind. */
  arrivals(destination: readonly StateRecord[]): StateRecord[] {
    const moving = new Set(this.resources.map(({ uid }) => uid));
    const used = new Set(this.resources.map(({ provider }) => provider));
    const copies: ProviderRecord[] = [];
    const providers = new Map<Uid, Uid>();
    for (const provider of providersIn(this.records).filter(({ uid }) => used.has(uid))) {
      const copy = {
        ...provider,
        address: this.#rename(provider.address),
        hosts: provider.hosts.filter((uid) => moving.has(uid)),
      };
      const existing = counterpart(copy, destination);
      if (!existing) copies.push(copy);
      providers.set(provider.uid, (existing ?? copy).uid);
    }
    const groups = groupsByPrefix(destination);
    // Edges to records that do not come along are dropped when these are written.
    const resources = this.resources.map((record) => ({
      ...record,
      dependencies: record.dependencies.filter((edge) => isUid(edge) || isJoinAddress(edge) || this.#covers(edge)),
      provider: providers.get(record.provider) ?? record.provider,
    }));
    return [...copies, ...[...resources, ...this.memos].map((record) => this.#moved(record, groups))];
  }

  #moved(record: StateRecord, groups: ReadonlyMap<string, Address>): StateRecord {
    if (record.kind === "outputs") return record;
    const address = this.#rename(record.address);
    if (record.kind !== "resource") return { ...record, address };
    const dependencies = record.dependencies.map((edge) => this.#rename(edge));
    if (!this.#covers(record.address)) return { ...record, dependencies };
    const outer = prefixesOf(this.#to).flatMap((prefix) => groups.get(prefix) ?? []);
    // What depends on its block, or on a join, must still come after it.
    const inner = (record.groups ?? [])
      .filter((group) => this.#covers(group) || blockStem(group) || isJoinAddress(group))
      .map((group) => this.#rename(group));
    return {
      ...record,
      address,
      dependencies,
      groups: outer.length + inner.length > 0 ? [...outer, ...inner] : undefined,
    };
  }

  #covers(address: Address): boolean {
    return address === this.#from || (this.#isGroup && address.startsWith(childPrefix(this.#from)));
  }

  #rename(address: Address): Address {
    if (address === this.#from) return this.#to;
    return this.#covers(address) ? childPrefix(this.#to) + address.slice(childPrefix(this.#from).length) : address;
  }
}

function groupsByPrefix(records: readonly StateRecord[]): Map<string, Address> {
  return new Map(resourcesIn(records).flatMap(({ groups = [] }) => groups.map((group) => [childPrefix(group), group])));
}

/** A bare name keeps the type and the place. */
function destinationOf(text: string, from: Address, isGroup: boolean): Address {
  const [old, given] = [parseAddress(from), parseAddress(text)];
  // Parts may be typed plainly or pasted already encoded.
  const encoded = (part: string): string => encodeName(part).replace(/%25([0-9A-F]{2})/g, "%$1");
  const scopes = given.prefix.split("/").slice(0, -1);
  const type = encoded(given.type) || old.type;
  if (!given.name || scopes.includes("")) {
    throw new SettleError({
      code: "invalid-address",
      summary: `"${text}" is not an address`,
      detail: "Write [scope/]type:name, or only a name.",
    });
  }
  if (type !== old.type && !isGroup) {
    throw new SettleError({ code: "invalid-address", summary: `A move cannot turn a ${old.type} into a ${type}` });
  }
  const prefix = given.prefix || given.type ? scopes.map((scope) => `${encoded(scope)}/`).join("") : old.prefix;
  return `${prefix}${type}:${encoded(given.name)}`;
}

/** The destination's own record of this provider. It must point at the same thing, or the moved objects would look deleted. */
function counterpart(provider: ProviderRecord, destination: readonly StateRecord[]): ProviderRecord | undefined {
  const existing = providersIn(destination).find(
    ({ uid, address, superseded }) =>
      uid === provider.uid || (address === provider.address && !superseded && !provider.superseded),
  );
  const differs =
    existing?.identity !== undefined && provider.identity !== undefined && existing.identity !== provider.identity;
  if (!existing || (existing.package === provider.package && !differs)) return existing;
  throw new SettleError({
    code: "provider-differs",
    summary: `${provider.address} points at something else in the other stack`,
    detail: `Here: ${provider.identity ?? provider.package}\nThere: ${existing.identity ?? existing.package}`,
    next: { text: "Give the provider another name in one of the two programs, and run `settle up` there first." },
  });
}
