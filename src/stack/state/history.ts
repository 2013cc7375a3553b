import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceRecord, StateRecord } from "../../model/state.ts";
import { difference } from "../../state/difference.ts";
import type { EncryptedStore } from "../../state/encrypted-store.ts";
import type { History, Version } from "../../state/history.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { readHistory, withOpenState } from "./open-state.ts";
import { type ResourceSummary, resourcesIn } from "./records.ts";
import { Viewer } from "./viewer.ts";

/** History is about what is stored, even if that is damaged. Rescue files wait for the next command. */
const AS_STORED = { acceptDamage: true, ignoreRescues: true };

/** What a restore does to the state. */
export interface Restoration {
  readonly version: Version;
  /** Objects that the state has and the version has not. Nothing will manage them. */
  readonly lost: readonly ResourceSummary[];
  readonly regained: readonly ResourceSummary[];
  readonly changed: readonly ResourceSummary[];
  /** The state is damaged, so these lists compare with the newest version that opens. */
  readonly damaged: boolean;
}

/** Newest first. Works on a state that is damaged. */
export async function listHistory(target: Target): Promise<Version[]> {
  const workspace = await Workspace.open(target);
  return withOpenState(
    workspace,
    { mode: "read", ...AS_STORED },
    async (store) => (await openHistory(workspace, store)).versions,
  );
}

/** Brings a version back as a new one. Nothing outside is touched. `approve` is not asked if nothing would change. */
export async function restoreState(
  target: Target,
  number: number,
  approve: (restoration: Restoration) => boolean | Promise<boolean> = () => true,
): Promise<"restored" | "unchanged" | "declined"> {
  const workspace = await Workspace.open(target);
  const access = { mode: "write", command: `state restore ${number}`, ...AS_STORED } as const;
  return withOpenState(workspace, access, async (store) => {
    const { history, versions } = await openHistory(workspace, store);
    const version = versions.find((each) => each.version === number);
    if (!version) throw noSuchVersion(workspace, number, versions);
    if (version === versions[0] && store.opened?.fingerprint) return "unchanged";
    const records = await history.records(number);
    if (!records) throw damagedVersion(number, await history.intact());

    const damaged = store.opened === undefined;
    const current = store.opened?.records ?? (await history.records((await history.intact())[0] ?? number)) ?? [];
    const { put, remove } = difference(current, records);
    if (store.opened?.fingerprint && put.length + remove.length === 0) return "unchanged";
    if (!(await approve({ version, damaged, ...compare(current, records) }))) return "declined";
    if (store.opened?.fingerprint) await store.write({ put, remove });
    else await store.replace(records, store.key ?? history.key ?? (await workspace.firstKey()));
    return "restored";
  });
}

async function openHistory(
  workspace: Workspace,
  store: EncryptedStore,
): Promise<{ history: History; versions: Version[] }> {
  const history = await readHistory(workspace);
  if (history.failure) throw history.failure;
  const versions = await workspace.reach(() => history.versions(store.opened));
  if (versions.length === 0 && store.opened) await workspace.requireState(store);
  if (!store.opened)
    workspace.warn({ code: "corrupt-state", summary: `The state of stack "${workspace.stack}" is damaged` });
  return { history, versions };
}

function compare(
  from: readonly StateRecord[],
  to: readonly StateRecord[],
): Pick<Restoration, "lost" | "regained" | "changed"> {
  // A record keeps its uid through a move, and an object that was forgotten and imported again has a new one.
  const namesOf = ({ uid, address, object }: ResourceRecord): string[] => [
    `${uid} ${object.id}`,
    `${address} ${object.id}`,
  ];
  const missing = (records: readonly StateRecord[], other: readonly StateRecord[]): ResourceRecord[] => {
    const names = new Set(resourcesIn(other).flatMap(namesOf));
    return resourcesIn(records).filter((record) => !namesOf(record).some((name) => names.has(name)));
  };
  const regained = new Set(missing(to, from));
  const changed = resourcesIn(difference(from, to).put).filter((record) => !regained.has(record));
  const { summary } = new Viewer([...from, ...to]);
  return { lost: missing(from, to).map(summary), regained: [...regained].map(summary), changed: changed.map(summary) };
}

function noSuchVersion({ stack }: Workspace, number: number, versions: readonly Version[]): SettleError {
  const [newest, oldest] = [versions[0]?.version, versions.at(-1)?.version];
  return new SettleError({
    code: "no-such-version",
    summary: `Stack "${stack}" has no version ${number}`,
    detail:
      newest === undefined ? "It has no history." : `The oldest that is kept is ${oldest}, and the newest ${newest}.`,
    next: { text: "List them:", commands: ["settle state history"] },
  });
}

function damagedVersion(number: number, intact: readonly number[]): SettleError {
  return new SettleError({
    code: "corrupt-version",
    summary: `Version ${number} is damaged`,
    detail: `Versions that still open: ${intact.toReversed().join(", ") || "none"}. Nothing was changed.`,
  });
}
