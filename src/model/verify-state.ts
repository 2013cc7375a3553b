import { type Address, formatAddress } from "./address.ts";
import type { Problem } from "./diagnostic.ts";
import { unlessEmpty } from "./records.ts";
import { type Edge, isUid, type ProviderRecord, type ResourceRecord, type StateRecord, type Uid } from "./state.ts";

const MOST_SHOWN = 10;

/** The package of a provider record that stands in for one that state has lost. Nothing can be reached through it. */
export const LOST_PACKAGE = "lost";

export interface Repair {
  /** The rule that was broken, and what was done about it. */
  readonly problem: string;
  readonly record: StateRecord;
}

/** The rules that a state breaks; none for a sound one. */
export function verifyState(records: readonly StateRecord[]): string[] {
  return repairState(records).repairs.map(({ problem }) => problem);
}

/** A state that keeps the rules, and how it differs. No repair drops a record or leads to a delete. */
export function repairState(stored: readonly StateRecord[]): { records: readonly StateRecord[]; repairs: Repair[] } {
  const repairs = repairsFor(stored);
  if (repairs.length === 0) return { records: stored, repairs };
  const all = [...stored, ...repairs.map(({ record }) => record)];
  return { records: [...new Map(all.map((record) => [record.uid, record])).values()], repairs };
}

function repairsFor(records: readonly StateRecord[]): Repair[] {
  const resources = new Map(records.flatMap((record) => (record.kind === "resource" ? [[record.uid, record]] : [])));
  const providers = new Set(records.flatMap((record) => (record.kind === "provider" ? record.uid : [])));
  const held = new Set<Address>();
  const repairs: Repair[] = [];
  for (let record of resources.values()) {
    const { uid, address, provider, replaces } = record;
    const mend = (problem: string, changes: Partial<ResourceRecord>): void => {
      record = { ...record, ...changes };
      repairs.push({ problem: `${address} ${problem}`, record });
    };

    const isSound = (edge: Edge): boolean => !isUid(edge) || (edge !== uid && resources.has(edge));
    const { dependencies, containers = [], attachedTo = [] } = record;
    const named = [...containers, ...attachedTo];
    if (!dependencies.every(isSound) || !named.every(isSound)) {
      mend("depended on a record that is not there. The dependency is dropped.", {
        dependencies: dependencies.filter(isSound),
        containers: unlessEmpty(containers.filter(isSound)),
        attachedTo: unlessEmpty(attachedTo.filter(isSound)),
      });
    }
    const unlisted = named.filter((edge) => isSound(edge) && !dependencies.includes(edge));
    if (unlisted.length > 0) {
      mend("did not depend on its container or host. Now it does.", {
        dependencies: [...new Set([...record.dependencies, ...unlisted])].sort(),
      });
    }
    if (replaces && (record.status !== "creating" || !isSound(replaces))) {
      mend("was marked as replacing a record, and replaces none. The mark is dropped.", { replaces: undefined });
    }
    if (!record.deposed && held.has(address)) {
      mend(`had two records. The one with the id "${record.object.id}" is to be forgotten, and its object kept.`, {
        deposed: true,
        options: { ...record.options, retainOnDelete: true },
      });
    }
    if (!record.deposed) held.add(address);
    if (!providers.has(provider)) {
      providers.add(provider);
      const problem = `${address} was made through a provider that has no record. It is held until it is imported again.`;
      repairs.push({ problem, record: lostProvider(provider) });
    }
  }
  return repairs;
}

function lostProvider(uid: Uid): ProviderRecord {
  const address = formatAddress("", `${LOST_PACKAGE}.Provider`, uid);
  return { kind: "provider", uid, address, package: LOST_PACKAGE, config: {}, secretPaths: [], hosts: [] };
}

export function describeRepairs(repairs: readonly Repair[]): Problem {
  const more = repairs.length > MOST_SHOWN ? [`and ${repairs.length - MOST_SHOWN} more`] : [];
  return {
    code: "state-repaired",
    summary: "The state broke a rule, and is read as repaired",
    detail: [...repairs.slice(0, MOST_SHOWN).map(({ problem }) => problem), ...more].join("\n"),
    next: {
      text: "The next command that may write to the state stores the repair, such as:",
      commands: ["settle refresh"],
    },
  };
}
