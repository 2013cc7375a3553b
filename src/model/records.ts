import { extend } from "./extend.ts";
import type { LiveObject } from "./provider.ts";
import type { RecordSet } from "./record-set.ts";
import type { ProviderRecord, RecordStatus, ResourceRecord, StateWrite, StoredOptions, Uid } from "./state.ts";
import type { Value } from "./value.ts";

/* Everything that can happen to a resource's record. The engine and the state commands change records only so. */

const EXISTING = ["updating", "unready", "ready", "tainted", "deleting", "departing"] as const;

/** The statuses that each transition leads from, and the one that it leads to. */
export const TRANSITIONS = {
  created: { from: ["creating"], to: "unready" },
  halfMade: { from: ["creating"], to: "tainted" },
  updating: { from: ["updating", "unready", "ready", "tainted", "deleting"], to: "updating" },
  changed: { from: ["updating", "unready", "ready", "tainted", "deleting"], to: "unready" },
  seenReady: { from: ["updating", "unready", "ready", "tainted", "deleting"], to: "ready" },
  deleting: { from: ["updating", "unready", "ready", "tainted", "deleting"], to: "deleting" },
  deleteAccepted: { from: EXISTING, to: "departing" },
  spoilt: { from: ["ready"], to: "tainted" },
} as const satisfies Record<string, { from: readonly RecordStatus[]; to: RecordStatus }>;

/** Everything in a record that comes from the program rather than from the world. */
export type Description = Omit<ResourceRecord, "uid" | "status" | "object" | "visibleBy" | "replaces" | "updates">;

export function transition(
  record: ResourceRecord,
  name: keyof typeof TRANSITIONS,
  changes?: Partial<Omit<ResourceRecord, "uid" | "status" | "replaces">>,
): ResourceRecord {
  const { from, to } = TRANSITIONS[name];
  if (!(from as readonly RecordStatus[]).includes(record.status)) {
    throw new Error(`a record cannot go from ${record.status} through ${name}`);
  }
  return extend(changes ? extend(record, changes) : record, { status: to, replaces: undefined });
}

/** A record's first state: the intent to create its object, perhaps in place of one that stays until it is ready. */
export function openCreate(
  uid: Uid,
  description: Description,
  { inputs, secretPaths }: Pick<LiveObject, "inputs" | "secretPaths">,
  replaces?: Uid,
  noted?: Value,
): ResourceRecord {
  return extend(description, {
    uid,
    status: "creating",
    replaces,
    object: { id: "", inputs, outputs: {}, secretPaths, ...(noted !== undefined && { private: noted }) },
  });
}

/** Changes whenever its object is updated or made anew. */
export function versionOf({ uid, updates = 0 }: ResourceRecord): string {
  return `${uid} ${updates}`;
}

/** A create that was sent, and of which nothing more is known. */
export function isOpenCreate({ status, object }: ResourceRecord): boolean {
  return status === "creating" && object.id === "";
}

/** A record whose change is under way: it may use what it did before, what it will, or both. */
export function inFlux(record: ResourceRecord, next: Description): ResourceRecord {
  const union = <T>(a: readonly T[] = [], b: readonly T[] = []): T[] => [...new Set([...a, ...b])];
  return {
    ...record,
    ...next,
    key: record.key ?? next.key,
    secretPaths: [
      ...new Map([...record.secretPaths, ...next.secretPaths].map((path) => [JSON.stringify(path), path])).values(),
    ],
    dependencies: union(record.dependencies, next.dependencies).sort(),
    // It must not be taken for gone with a container that it may have left.
    containers: unlessEmpty(next.containers?.filter((uid) => record.containers?.includes(uid))),
    groups: unlessEmpty(union(record.groups, next.groups).sort()),
  };
}

export type Guards = Required<Pick<StoredOptions, "protect" | "retainOnDelete">>;

export function withGuards(record: ResourceRecord, { protect, retainOnDelete }: Guards): ResourceRecord {
  const guards = { protect: protect || undefined, retainOnDelete: retainOnDelete || undefined };
  return { ...record, options: { ...record.options, ...guards } };
}

/**
 * Why a record leaves the state.
 * - `gone`: its object was found not to exist.
 * - `deleted`: this run deleted its object.
 * - `retained`: its object stays, and the program has let go of it.
 * - `removed`: someone asked for that with a state command.
 */
export type Parting = "gone" | "deleted" | "retained" | "removed";

/**
 * The write that drops records. A create that made nothing gives its address back to the record that it deposed.
 * `RecordSet` passes their edges on to their dependents.
 */
export function forget(state: RecordSet, leaving: readonly ResourceRecord[], parting: Parting): StateWrite {
  const remove = new Set(leaving.map(({ uid }) => uid));
  const restored = leaving.flatMap(({ replaces, deposed, address }) => {
    const old = replaces && !deposed && !remove.has(replaces) ? state.resources.get(replaces) : undefined;
    return old?.deposed && old.address === address ? [{ ...old, deposed: undefined }] : [];
  });
  const hosted = [...state.providers.values()].flatMap((provider): ProviderRecord[] => {
    const lost = provider.hosts.filter((uid) => remove.has(uid));
    if (lost.length === 0 || parting === "retained") return [];
    if (parting === "removed") return [{ ...provider, hosts: provider.hosts.filter((uid) => !remove.has(uid)) }];
    // The loss of its host may be all that can ever be learnt of a provider's resources.
    return [{ ...provider, lostHosts: [...new Set([...(provider.lostHosts ?? []), ...lost])] }];
  });
  return { remove: [...remove], put: [...restored, ...hosted] };
}

/** The write that drops the providers through which nothing is made any more. */
export function forgetIdleProviders(state: RecordSet): StateWrite {
  const used = new Set([...state.resources.values()].map(({ provider }) => provider));
  return { remove: [...state.providers.keys()].filter((uid) => !used.has(uid)) };
}

export function unlessEmpty<T>(items: readonly T[] | undefined): readonly T[] | undefined {
  return items?.length ? items : undefined;
}
