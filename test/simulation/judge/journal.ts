// State after each write and after each run: `orphan`, `duplicate`, `state`, and that guards are stored.
import { verifyState } from "../../../src/model/verify-state.ts";
import { guardOn } from "./guards.ts";
import { GUARDS } from "./history.ts";

/** Keeps the judge's books on a write. `commit` applies it. */
export function followWrite(trial, { put = [], remove = [] }, commit) {
  const { world } = trial;
  for (const entry of remove.flatMap((uid) => trial.entries.get(uid) ?? [])) {
    const object = trial.objectOf(entry);
    // The plan binds, and showed a record in a deferred scope with the guard that it was stored with.
    const wasShownRetained =
      entry.past.retainOnDelete && trial.claimantsOf(entry).some((node) => trial.isDeferred(node));
    if (object && (guardOn(trial, entry, "retainOnDelete") || wasShownRetained)) object.unmanaged = true;
  }
  commit();
  for (const record of put.filter(({ kind }) => kind === "resource")) {
    const isNew = !trial.entries.has(record.uid);
    if (isNew) trial.enter(record);
    const entry = trial.entries.get(record.uid);
    const object = trial.objectOf(entry);
    if (object && record.object.id !== "" && !entry.isBound) {
      entry.isBound = true;
      if (!entry.old || entry.record.object.id === "") Object.assign(object, { unmanaged: false, recorded: true });
    }
    const node = trial.step.command === "up" && !trial.options.adopt && trial.nodeAt(record.address);
    if (node && !record.deposed) world.history.follow(world, trial.laid, record, node, isNew);
  }
  checkJournal(trial);
}

/** A repeatable object may be left over from a create that was done again. */
export const mayBeUnmanaged = (object) => object.unmanaged || (object.kind === "Token" && !object.recorded);

/** At this point of the journal, a crash would hide nothing. */
export function checkJournal(trial) {
  const { world, cloud } = trial;
  const resources = world.resources();
  const objects = resources.map((record) => world.objectOf(record));
  const tokens = new Set();
  for (const object of cloud.live()) {
    if (objects.indexOf(object) !== objects.lastIndexOf(object)) object.shared = true;
    if (mayBeUnmanaged(object)) continue;
    trial.check(objects.includes(object), "orphan", () => `${object.ref} is in neither state nor doubt`);
    trial.check(!object.tokens.some((token) => tokens.has(token)), "duplicate", () => `${object.ref} was made twice`);
    for (const token of object.tokens) tokens.add(token);
  }
  for (const problem of verifyState([...world.records.values()])) trial.check(false, "state", () => problem);
  const addresses = resources.filter((record) => !record.deposed).map((record) => record.address);
  trial.check(
    new Set(addresses).size === addresses.length,
    "state",
    () => `two records hold one address: ${addresses}`,
  );
  for (const { address, provider } of resources) {
    trial.check(world.records.has(provider), "state", () => `${address} has no provider`);
  }
}

/** After an approved `up`: what the program has said of guards from now on holds without it, and state must know. */
export function rememberGuards(trial, { cutShort, whole }) {
  const { world } = trial;
  for (const record of world.resources()) {
    const entry = trial.entries.get(record.uid);
    const holder = trial.nodeAt(record.address);
    if (whole && holder) world.history.follow(world, trial.laid, record, holder, true);
    for (const guard of GUARDS) {
      if (!whole && entry.old)
        world.history.amend(record.uid, { [guard]: guardAfter(trial, entry, record, guard, cutShort) });
      // A record outside the targets stays as it was, even if its object is gone.
      const isLeft = !holder && !world.cloud.live().includes(world.objectOf(record));
      const isDue = world.history.of(record.uid)[guard] === "sure" && !record.deposed && !isLeft;
      const invariant = guard === "protect" ? guard : "retain";
      trial.check(!isDue || record.options[guard], invariant, () => `it is not stored for ${record.address}`);
    }
  }
}

function guardAfter(trial, entry, record, guard, cutShort) {
  const before = entry.past[guard];
  const owners = trial.ownersOf(entry);
  // A move by key cannot be seen while the inputs that make the key cannot be evaluated.
  const hasOutage = trial.plan.some(({ hold }) => hold === "could-not-ask");
  const isBlocked = (hold) => hold === "dependency" || (hold === "not-targeted" && hasOutage);
  const isUnmatched = (node) =>
    trial.isKeyed(node) && node.address !== record.address && isBlocked(trial.stepAt(node)?.hold);
  const isOn = owners.every((node) => node[guard] && trial.declared.has(node) && !isUnmatched(node));
  if (isOn && !cutShort && !record.deposed) return "sure";
  // A guard that the program turns off may or may not have been dropped.
  const holder = trial.nodeAt(record.address);
  if (before === "sure") return holder && !holder[guard] ? "maybe" : "sure";
  return before || holder?.[guard] || owners.some((node) => node[guard]) ? "maybe" : undefined;
}
