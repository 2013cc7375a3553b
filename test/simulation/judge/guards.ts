// What forbids a delete or a change: `protect`, `retain`, `exclude`, `veto`, `import`, `saved plan` and `unplanned`.
import { ROOT } from "../cloud.ts";
import { isDocument, kindOf, unspell } from "../kinds.ts";
import { GUARDS } from "./history.ts";
import { NOBODY } from "./trial.ts";

const INVARIANT = { protect: "protect", retainOnDelete: "retain" };

/** `"sure"` if every reading of the program puts the guard on this record, `"maybe"` if one does. */
export function guardOn(trial, entry, guard) {
  const stored = entry.past[guard];
  const { address, deposed } = entry.record;
  const holder = trial.nodeAt(address);
  const answers = knownOwnersOf(trial, entry).map((owner) => {
    if (owner !== NOBODY) return owner[guard] ? "sure" : owner.address === address ? undefined : stored;
    // An old half was let go of when its replacement was approved, and its address now speaks for its successor.
    if (deposed && guard === "protect") return stored && "maybe";
    return holder && Boolean(holder[guard]) !== (stored === "sure") ? "maybe" : stored;
  });
  if (answers.every((answer) => answer === "sure")) return "sure";
  const isImportedWithIt = (node) => node[guard] && entry.object && importTargetOf(trial, node) === entry.object;
  return answers.some(Boolean) || trial.laid.some(isImportedWithIt) ? "maybe" : undefined;
}

/** The engine cannot know an owner in a scope that it had good reason not to wait for. */
function knownOwnersOf(trial, entry) {
  const owners = trial.ownersOf(entry);
  const isHidden = (node) => trial.isClosed(node) && (node.scope.chart || needNotAwaitScopes(trial, entry));
  return owners.some(isHidden) ? [...owners, NOBODY] : owners;
}

/** A destroy opens only the scopes that it can. An `up` does not wait with what is targeted or has to make room. */
export function needNotAwaitScopes(trial, entry) {
  if (trial.step.command !== "up" || trial.options.targets?.includes(entry.record.address)) return true;
  const holders = entry.object ? trial.cloud.around(entry.object).flatMap((each) => trial.entriesOf(each)) : [];
  return trial.plans(entry, "replace") || holders.some((holder) => trial.plans(holder, "replace", "delete"));
}

export function isExcluded(trial, entry) {
  const [address] = trial.options.excludes ?? [];
  if (!address) return false;
  const isOwnerExcluded = () => entry.old && knownOwnersOf(trial, entry).every((owner) => owner.address === address);
  return entry.record.address === address || isOwnerExcluded();
}

/** `address` is where the create or update is made. */
export function checkChange(trial, address, inputs) {
  const node = trial.nodeAt(address);
  const owned = trial.old.filter((entry) => trial.ownersOf(entry).every((owner) => owner === node) && entry.wasLive);
  const isHeld = trial.options.excludes?.includes(address) || owned.some((entry) => isExcluded(trial, entry));
  trial.check(!isHeld, "exclude", () => `changed ${address}`);

  const reviewed = trial.reviewed?.laid.find((each) => each.address === address);
  const step = reviewed && trial.reviewed.trial.stepAt(reviewed);
  if (!step || step.action === "deferred" || trial.reviewed.trial.isDeferred(reviewed) || step.action === "same")
    return;
  const isAsReviewed =
    inputs.zone === reviewed.zone && (inputs.size === reviewed.size || reviewed.ignoreSize || node.ignoreSize);
  trial.check(isAsReviewed, "saved plan", () => `${address} was given inputs that were not reviewed`);
}

export function checkDelete(trial, entry, object) {
  const { address } = entry.record;
  checkUnguarded(trial, entry, () => `deleted ${address}`);
  checkAgreed(trial, entry);
  checkVeto(trial, object);
  checkImports(trial, entry, object);

  for (const other of trial.entriesOf(object)) {
    // Nothing in the id of a binding says that it is another's object too.
    if (other === entry || [entry, other].some(({ record }) => record.type === "sim.Binding")) continue;
    // Until the create of the other has answered, there is no id to compare.
    const now = trial.world.records.get(other.uid) ?? other.record;
    if (now.object.id === "" || trial.deleteOf(other)) continue;
    // Once its move is stored, only its declaration guards it.
    const guarded = now.address === other.record.address ? other : { ...other, record: now, old: false };
    checkUnguarded(trial, guarded, () => `deleted ${address}, the object of ${now.address}`, GUARDS);
  }
  for (const inner of trial.cloud.live()) {
    if (!inner.deleting && trial.cloud.around(inner).includes(object)) checkTakenAlong(trial, entry, object, inner);
  }
}

function checkUnguarded(trial, entry, what, guards = [...GUARDS, "exclude"]) {
  for (const guard of guards) {
    const holds = guard === "exclude" ? isExcluded(trial, entry) : guardOn(trial, entry, guard) === "sure";
    trial.check(!holds, INVARIANT[guard] ?? guard, what);
  }
}

function checkTakenAlong(trial, container, object, inner) {
  const { cloud } = trial;
  const isBehindProvider = [inner, ...cloud.around(inner)].some((each) => each.realm === object.ref);
  const what = () => `${inner.ref} went with ${container.record.address}`;
  if (trial.isSurprising(inner)) return;
  for (const entry of trial.entriesOf(inner)) {
    // Settle cannot know that a provider's objects go with what it points into, so it only warns.
    const isWarned = isBehindProvider && trial.events.some(({ code }) => code === "retained-may-go");
    checkUnguarded(trial, entry, what, isWarned ? ["protect", "exclude"] : undefined);
  }
  trial.check(
    !(cloud.vetoes && inner.sealed && trial.entriesOf(inner).some((each) => trial.isRecorded(each))),
    "veto",
    what,
  );
}

function checkAgreed(trial, entry) {
  const { reviewed, step } = trial;
  const { address } = entry.record;
  const isFinal = ({ action }) => action === "delete" || action === "replace";
  const planned = trial.stepsOf(entry);
  const isForgotten = planned.length > 0 && planned.every(({ action }) => action === "forget");
  trial.check(!isForgotten, "deleted", () => `the plan said forget, and ${address} was deleted`);
  const agreed = trial.agreed.filter((each) =>
    [each.address, each.movedFrom].some((at) => trial.addressesOf(entry).includes(at)),
  );
  trial.check(
    agreed.some(isFinal) || step.unplanned === "allow",
    reviewed ? "saved plan" : "unplanned",
    () => `deleted ${address}`,
  );

  // The reviewer saw the guards of what the plan showed, but not of what a deferred scope would declare.
  const seen = reviewed?.trial.entries.get(entry.uid);
  if (!seen || reviewed.trial.claimantsOf(seen).some((node) => reviewed.trial.isDeferred(node))) return;
  for (const guard of GUARDS) {
    trial.check(
      guardOn(reviewed.trial, seen, guard) !== "sure",
      "saved plan",
      () => `deleted ${address}, which was reviewed with ${guard}`,
    );
  }
}

/** The recorded objects that pin a vault, in its realm. */
export function pinnersOf(trial, vault) {
  return [...trial.entries.values()].filter((entry) => {
    const object = trial.objectOf(entry);
    return object?.inputs.pins === vault.ref && object.realm === vault.realm;
  });
}

function checkVeto(trial, object) {
  if (object.kind !== "Vault" || !trial.cloud.vetoes) return;
  trial.check(!object.sealed, "veto", () => `deleted ${object.ref}, which is sealed`);
  for (const entry of pinnersOf(trial, object)) {
    const stays = trial.cloud.exists(entry.object.ref) && guardOn(trial, entry, "retainOnDelete") === "sure";
    trial.check(!stays, "veto", () => `deleted ${object.ref}, which the retained ${entry.object.ref} pins`);
  }
}

/** The object that a node is told to import, whether or not the engine has come to it. */
export function importTargetOf(trial, node) {
  const id = trial.world.importIds.get(node.who);
  return id === undefined ? undefined : trial.cloud.locate(node.kind, ROOT, { id, inputs: node });
}

/** What one declaration imports is not deleted under the name of another. */
function checkImports(trial, entry, object) {
  if (trial.step.command !== "up" || trial.options.targets || trial.options.excludes || !entry.old) return;
  for (const node of trial.laid) {
    if (importTargetOf(trial, node) !== object || trial.claimantsOf(entry).includes(node)) continue;
    const hasOwnRecord = trial.old.some((other) => trial.claimantsOf(other).includes(node));
    const isToCome = trial.declared.has(node) || (trial.isClosed(node) && !node.scope.conditional);
    const isForeseeable = trial.plans(entry, "delete") && !entry.record.deposed && !needNotAwaitScopes(trial, entry);
    const isClaimed = trial.imported.has(object) || (isToCome && !hasOwnRecord && isForeseeable);
    trial.check(
      !isClaimed,
      node.protect ? "protect" : "import",
      () => `deleted ${entry.record.address}, which ${node.address} imports`,
    );
  }
}

/** Whether the engine has to admit that two ids may name one object. */
export function areAlike(a, b) {
  const [x, y] = [a, b].map((record) => unspell(record.object.id || (record.object.inputs.name ?? "")));
  return x === y && (a.type !== b.type || isDocument(kindOf(a)) || kindOf(a) === "Setting");
}
