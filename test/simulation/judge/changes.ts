// Creates, updates and replacements: `too early`, `vanished`, `stranger`, `race`, `needless replacement`,
// `may replace` and `identity`.
import { linksOf } from "../cloud.ts";
import { FORCING, isUpsert, kindOf, looksFirst } from "../kinds.ts";
import { guardOn, needNotAwaitScopes } from "./guards.ts";
import { deletesFirst, goesAhead, gone, Order, ready, refersTo } from "./order.ts";
import { NOBODY } from "./trial.ts";

/** Unchanged things that have fallen sick, and finished jobs, block nothing. */
export function isAvailable(trial, ref, usableWillDo = false) {
  const { cloud } = trial;
  const object = cloud.objects.get(ref);
  if (!object) return false;
  const isUsable = usableWillDo && object.kind === "Cluster" && cloud.exists(ref) && !object.deleting;
  // With `--no-refresh`, state is believed about an object that has since given way to another in its slot.
  const isBelieved =
    trial.step.noRefresh &&
    trial.old.some(({ record }) => record.object.outputs.ref === ref && !object.deleting && !cloud.exists(ref));
  return isBelieved || cloud.isReady(ref) || isUsable || object.cleared || trial.isSurprising(object);
}

export function checkTiming(trial, operation, address, inputs) {
  const { world, laid } = trial;
  const node = trial.nodeAt(address);
  const what = (name) => () => `${operation} of ${address} before ${name} was ready`;
  for (const ref of [...linksOf({ inputs }), inputs.parent].filter(Boolean)) {
    trial.check(isAvailable(trial, ref, true), "too early", what(ref));
  }
  const members = node.awaits === undefined ? [] : laid.filter((each) => each.component === node.awaits);
  for (const needed of [node.dependsOn, ...members].filter((each) => each && !each.scope?.conditional)) {
    const objects = [
      world.objectOf(world.recordAt(needed.address)),
      ...trial.entriesAt(needed.address).map((each) => each.object),
    ];
    const isReady = objects.some((object) => isAvailable(trial, object?.ref));
    trial.check(isReady || trial.isAffected(needed), "too early", what(needed.address));
  }
}

/** The entries, with an object as the run began, that this node surely owns. */
const ownedBy = (trial, node) =>
  trial.old.filter((entry) => entry.wasLive && trial.ownersOf(entry).every((owner) => owner === node));

/** Returns the verdicts that have to wait for the end of the run. */
export function watchCreate(trial, create) {
  const node = trial.nodeAt(create.address);
  for (const entry of ownedBy(trial, node)) {
    const hasVanished = trial.surprisesOf(entry.object).length > 0 && !trial.cloud.exists(entry.object.ref);
    trial.check(!(hasVanished && node.protect), "vanished", () => `${node.address} is protected, and was made again`);
    if (!hasVanished) checkNeeded(trial, node, entry, create);
  }
  checkStranger(trial, create);
  return create.holder ? race(trial, node, create) : [];
}

/** A type that looks first sends no create for the name of an object that this stack did not make. */
function checkStranger(trial, { kind, address, holder }) {
  if (!holder || !trial.cloud.hosted || !looksFirst(kind)) return;
  const isStranger = holder.unmanaged && holder.visibleAt <= trial.began && trial.entriesOf(holder).length === 0;
  // What a record of another type stands for cannot be told from its id.
  const mayBeAnothers = trial.old.some(
    (entry) => kindOf(entry.record) !== kind && trial.isRecorded(entry) && !trial.plans(entry, "same", "update"),
  );
  trial.check(
    !isStranger || mayBeAnothers,
    "stranger",
    () => `${address} was sent although ${holder.ref} has its name`,
  );
}

function checkNeeded(trial, node, entry, { inputs, realm }) {
  const { record, object } = entry;
  const differs = (name) => inputs[name] !== entry.inputs[name] || inputs[name] !== record.object.inputs[name];
  const isFrozen = node.kind === "Frozen" || node.kind === "Job";
  const forcing = isFrozen ? Object.keys(inputs) : node.replaceOnSize ? [...FORCING, "size"] : FORCING;
  const isCondemned =
    ["tainted", "deleting", "departing"].includes(record.status) ||
    trial.options.replace?.includes(node.address) ||
    // Its set-up may not have run.
    (record.status === "creating" && record.options.setsUp);
  if (forcing.some(differs) || realm !== object.realm || isCondemned || trial.isAffected(node)) return;
  const hasChanged = ({ address }) => trial.events.some((event) => event.type === "done" && event.address === address);
  if (node.triggeredBy && (hasChanged(node.triggeredBy) || trial.plans(entry, "replace"))) return;
  // An earlier run may have updated what it follows, and a plan that is put off does not show what comes of that.
  if (node.triggeredBy && node.lasting && trial.plans(entry, "deferred")) return;
  // Its record had to go before the scope that claims it could open.
  if (trial.deleteOf(entry)?.beforeScope && needNotAwaitScopes(trial, entry)) return;
  if (trial.warnedOf(entry, "forgotten-before-claim")) return;
  // A value that would come from a successor cannot be awaited by what has to go before the predecessor.
  const readsFrom = (source) =>
    isFrozen && [node.reads, node.uses].some((each) => trial.claimantsOf(source).includes(each));
  const wentAhead = trial.old.some(
    (source) => goesAhead(trial, entry, source) || (readsFrom(source) && deletesFirst(trial, source)),
  );
  // Two records stood for its object, and the other's delete took it.
  trial.check(
    wentAhead || object.shared,
    "needless replacement",
    () => `${node.address} has the forcing inputs that ${object.ref} had`,
  );
}

/** What has `replaceWith` does not keep its object through a run that updates the other. */
export function checkFollowed(trial) {
  const wasUpdated = ({ address }) =>
    trial.events.some((event) => event.address === address && event.operation === "update" && event.outcome === "ok");
  for (const node of trial.laid.filter((each) => each.lasting && each.triggeredBy && wasUpdated(each.triggeredBy))) {
    const kept = ownedBy(trial, node).find(({ uid }) => uid === trial.world.recordAt(node.address)?.uid);
    trial.check(!kept || trial.isAffected(node.triggeredBy), "follows", () => `${node.address} was not replaced`);
  }
}

/** A create does not start while the delete of a removed record in the same slot is still to come. */
function race(trial, node, { kind, inputs, holder }) {
  const isRemoved = (entry) =>
    trial.isRecorded(entry) && trial.stepsOf(entry).every(({ action }) => action === "delete");
  const sharesValue = ({ object }) =>
    ["name", "host"].some((name) => inputs[name] && inputs[name] === object.inputs[name]);
  const hasFailed = ({ record }) =>
    trial.events.some((event) => event.outcome === "failed" && event.address === record.address);
  const isStalled = (entry) =>
    trial.deleteOf(entry)?.refusedAt.length > 0 || trial.deleteOf(entry)?.retried || hasFailed(entry);
  const rivals = trial.old.filter(
    (entry) =>
      entry.object === holder &&
      trial.plans(entry, "delete") &&
      isRemoved(entry) &&
      (kindOf(entry.record) === kind || sharesValue(entry.record)) &&
      !isStalled(entry),
  );
  // With `createBeforeDelete` the two take turns the other way round.
  const unsent = rivals.filter((entry) => node.createBeforeDelete && !trial.deleteOf(entry));
  const since = trial.events.length;
  const hasEnded = (event) => event.type === "done" && event.operation === "create" && event.address === node.address;
  return rivals.map((entry) => () => {
    if (unsent.includes(entry) && trial.events.slice(since, trial.deleteOf(entry)?.sentAt).some(hasEnded)) return;
    const order = new Order(trial, { claims: true, courtesies: true });
    const isCycle = order.reach([gone(entry)]).has(ready(node));
    const isHeld = !trial.deleteOf(entry);
    trial.check(isCycle || isHeld, "race", () => `created ${node.address} before ${entry.record.address} was deleted`);
  });
}

/** Called as a delete arrives. */
export function checkReplacement(trial, entry, object) {
  const { address } = entry.record;
  const owners = trial.ownersOf(entry);
  if (!owners.includes(NOBODY) && owners.every((node) => trial.isClosed(node) && !node.scope.chart)) {
    const what = () => `deleted ${address} before the scope of ${owners[0].address} could claim it`;
    trial.check(needNotAwaitScopes(trial, entry), "needless replacement", what);
  }

  const steps = trial.stepsOf(entry);
  if (steps.length > 0 && steps.every((step) => step.mayReplace)) {
    const isCertain = (source) =>
      !guardOn(trial, source, "retainOnDelete") &&
      trial.stepsOf(source).every((step) => step.action === "replace" && !step.mayReplace);
    const isAwaiting = (source) =>
      trial.cloud.exists(source.object.ref) &&
      !trial.creates.some((each) => trial.addressesOf(source).includes(each.address));
    const isRead = (source) =>
      refersTo(entry, source) ||
      entry.inputs?.fixed === source.object.ref ||
      (entry.past.exact && entry.past.needs.includes(source.uid));
    const cause = trial.old.find(
      (source) =>
        source.wasLive && isAwaiting(source) && isRead(source) && isCertain(source) && goesAhead(trial, entry, source),
    );
    trial.check(
      !cause,
      "may replace",
      () => `${address} had to go before ${cause.record.address}, whatever its values`,
    );
  }

  // A record that stays has the very same id, type and forcing inputs, so the engine could tell.
  const isTwin = ({ record }) =>
    record.type === entry.record.type &&
    record.object.id !== "" &&
    record.object.id === entry.record.object.id &&
    isUpsert(object.kind);
  const stays = (other) =>
    trial.isRecorded(other) &&
    trial.stepsOf(other).length > 0 &&
    trial.stepsOf(other).every(({ action }) => ["same", "update"].includes(action));
  const twin = trial.old.find(
    (other) => other !== entry && other.object === object && isTwin(other) && stays(other) && !trial.deleteOf(other),
  );
  trial.check(
    !twin || !trial.plans(entry, "delete"),
    "identity",
    () => `deleted ${address}, the object of ${twin.record.address}`,
  );
}
