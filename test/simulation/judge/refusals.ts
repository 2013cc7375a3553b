// `refusal`: a run that says no has a reason which the judge can see too.
import { isUpsert, looksFirst, slotOf } from "../kinds.ts";
import { areAlike, guardOn, importTargetOf, pinnersOf } from "./guards.ts";
import { deletesFirst, mayUse, mustGo, Order } from "./order.ts";

/** How long a delete may be refused for the sake of a dependent that the run itself holds back. */
const PATIENCE = 60_000;

/** At plan, a record in a deferred scope has only its stored guards. */
const mayHave = (trial, entry, guard) =>
  guardOn(trial, entry, guard) ||
  (entry.past[guard] && trial.claimantsOf(entry).some((node) => trial.isDeferred(node)));

const mayStay = (trial, entry) => mayHave(trial, entry, "retainOnDelete") || !mustGo(trial, entry);

/** The entries at an address, and those of what lives in them. */
function entriesWithin(trial, address) {
  const own = trial.entriesAt(address);
  const isInside = ({ object }) =>
    object && trial.cloud.around(object).some((each) => own.some((entry) => entry.object === each));
  return [...own, ...[...trial.entries.values()].filter(isInside)];
}

/** Whether a look finds an object with this node's name that no record stands for: a stranger's, or a retained one. */
function strangerAt(trial, node) {
  if (!trial.cloud.hosted || !looksFirst(node.kind)) return false;
  const holders = [...trial.cloud.objects.values()].filter(({ slot }) => slot === slotOf(node.kind, node));
  return holders.some(
    (holder) => holder.unmanaged && !trial.entriesOf(holder).some((entry) => trial.isRecorded(entry)),
  );
}

const JUSTIFIED = {
  protected: (trial, address) =>
    trial.nodeAt(address)?.protect || entriesWithin(trial, address).some((entry) => mayHave(trial, entry, "protect")),

  "delete-would-cascade": (trial, address) =>
    entriesWithin(trial, address).some((entry) => entry.record.object.inputs.parent && mayStay(trial, entry)),

  "name-not-free": (trial, address) =>
    trial.nodeAt(address)?.retainOnDelete ||
    trial.old.some(
      (entry) =>
        trial.laid.some((node) => node.kind === "Named" && node.name === entry.record.object.inputs.name) &&
        mayHave(trial, entry, "retainOnDelete"),
    ),

  vetoed: (trial, address) =>
    trial
      .entriesAt(address)
      .map((entry) => entry.object)
      .concat(importTargetOf(trial, trial.nodeAt(address) ?? {}))
      .some(
        (vault) =>
          vault &&
          (vault.sealed ||
            pinnersOf(trial, vault).some((entry) => mayStay(trial, entry) || trial.plans(entry, "replace"))),
      ),

  "already-managed": (trial, address) => {
    const target = importTargetOf(trial, trial.nodeAt(address) ?? {});
    return target && trial.entriesOf(target).length > 0;
  },

  "may-be-same-object": (trial, address) => {
    const now = (entry) => trial.world.records.get(entry.uid) ?? entry.record;
    const isGuarded = (entry) => mayHave(trial, entry, "protect") || mayHave(trial, entry, "retainOnDelete");
    const imports = trial.laid.flatMap((node) => {
      const id = trial.world.importIds.get(node.who);
      return id === undefined ? [] : [{ type: `sim.${node.kind}`, object: { id } }];
    });
    const all = [...trial.entries.values()];
    const suspects = trial.entriesAt(address).length > 0 ? trial.entriesAt(address) : all;
    return suspects.some(
      (entry) =>
        imports.some((record) => areAlike(now(entry), record) || now(entry).object.id === record.object.id) ||
        all.some((other) => other !== entry && isGuarded(other) && areAlike(now(entry), now(other))),
    );
  },

  "unsafe-order": (trial, address) => {
    const order = new Order(trial, { claims: true, asShown: true });
    const usesVanished = (entry) =>
      trial.old.some((other) => mayUse(entry, other) && trial.surprisesOf(other.object).length > 0);
    return trial.entriesAt(address).some((entry) => order.isCycle(entry, order.claims()) || usesVanished(entry));
  },

  // Without a key the engine cannot know that a name is taken. With one, only an object that it does not have is news.
  "name-taken": (trial, address) =>
    strangerAt(trial, trial.nodeAt(address)) ||
    trial.creates.some(
      (each) =>
        each.address === address &&
        each.holder &&
        !isUpsert(each.kind) &&
        (each.kind !== "Named" || each.isHolderStray),
    ),

  "duplicate-object": (trial, address) =>
    trial.old.some((entry) => entry.record.object.inputs.name === trial.nodeAt(address)?.name && !mustGo(trial, entry)),

  "protected-vanished": (trial, address) =>
    trial
      .entriesAt(address)
      .some(
        (entry) =>
          mayHave(trial, entry, "protect") && entry.objects.some((object) => trial.surprisesOf(object).length > 0),
      ),

  "scope-input-changed": (trial) => trial.surprises.size > 0,
};

export function checkRefusals(trial, diagnostics) {
  for (const { severity, code, address, summary } of diagnostics) {
    if (severity !== "error") continue;
    const what = () => `${code} has no ground: ${summary}`;
    if (JUSTIFIED[code]) trial.check(JUSTIFIED[code](trial, address), "refusal", what);
    if (code === "still-in-use" || code === "timeout") checkStillInUse(trial, code, address, what);
  }
}

/** A replacement whose dependents could move to its successor must create that first, rather than fail or hang. */
function checkStillInUse(trial, code, address, what) {
  const refused = trial.refusedAt(address).filter((sent) => !sent.accepted);
  const { faults, ending } = trial.step;
  if (faults || ending) return;
  if (code === "still-in-use") trial.check(refused.length > 0, "refusal", what);
  for (const { entry, blockers, refusedAt } of refused) {
    const users = blockers.map((object) => (object.shared ? undefined : trial.entriesOf(object)[0]));
    const canMove = (user) =>
      user && trial.stepsOf(user).length > 0 && trial.stepsOf(user).every(({ action }) => action === "update");
    if (!trial.plans(entry, "replace") || !deletesFirst(trial, entry) || !users.every(canMove) || entry.object.shared)
      continue;
    // A strict cloud's programs set a timeout, which is waited out unless the refusal has the dependent's id in it.
    const isNamed = users[0]?.record.object.id === blockers[0].ref;
    const order = new Order(trial, { createFirst: entry });
    const isCycle = users.some((user) => order.isCycle(entry, order.letGo(user, entry)));
    const hasFailedElsewhere =
      trial.events.some((event) => event.severity === "error" && event.address !== address) ||
      trial.creates.some((each) => each.address === address);
    trial.check(
      isCycle || hasFailedElsewhere,
      "refusal",
      () => `${address} is in use, and could have been created first`,
    );
    trial.check(
      refusedAt.at(-1) - refusedAt[0] < PATIENCE || hasFailedElsewhere || !isNamed,
      "refusal",
      () => `${address} waited for a dependent that waits for it`,
    );
  }
}
