// The order of deletes: `in use`, `create first`, `plumbing` and `guard`. Each looks at the cloud as a delete arrives.
// What would excuse it is known only when the run has ended, so each returns a function that gives the verdict then.
import { referencesOf } from "../cloud.ts";
import { guardOn } from "./guards.ts";
import { deletesFirst, goesAhead, gone, mayUse, mustGo, ready } from "./order.ts";

export function watchDelete(trial, entry, object) {
  // An object that two records stand for has no order of its own. What its delete undoes is judged by `exit 0`.
  if (object.shared || trial.isSurprising(object)) return [];
  return [
    ...directUsers(trial, entry, object),
    ...distantUsers(trial, entry, object),
    ...successor(trial, entry),
    ...scopeGuard(trial, entry),
    ...plumbing(trial, entry, object),
  ];
}

/** The entry of an object that the run has to get out of the way. One that is retained is left as it is. */
function managedEntry(trial, object) {
  const [entry] = trial.entriesOf(object).filter((each) => trial.isRecorded(each));
  if (!entry || object.shared || trial.isSurprising(object)) return undefined;
  const stays =
    trial.stepsOf(entry).length > 0 && !trial.plans(entry, "forget", "replace", "delete", "deferred", "held");
  return stays || !guardOn(trial, entry, "retainOnDelete") ? entry : undefined;
}

function directUsers(trial, entry, object) {
  return trial.cloud.live().flatMap((other) => {
    // A container need only wait until the deletes of its contents are accepted.
    if (!referencesOf(other).includes(object.ref) || (other.deleting && other.inputs.parent === object.ref)) return [];
    const user = managedEntry(trial, other);
    if (!user) return [];
    const isPinned = referencesOf({ ...other, inputs: { ...other.inputs, uses: null } }).includes(object.ref);
    return (order) => {
      const mayStay =
        !mustGo(trial, user) && !goesAhead(trial, user, entry) && (!isPinned || trial.plans(user, "replace"));
      // A dependent that is only updated outlives a delete-first replacement, and that needs no warning.
      const isKnown = (deletesFirst(trial, entry) && mayStay) || trial.warnedOf(entry, "deleted-before-user");
      const isCycle = order.isCycle(entry, order.letGo(user, entry));
      trial.check(
        isCycle && isKnown,
        "in use",
        () => `deleted ${describe(entry, object)} under ${other.ref}${lacking(isCycle)}`,
      );
    };
  });
}

/** With app -> kubeconfig -> cluster, the cluster waits for a removed app even if the kubeconfig is gone or retained. */
function distantUsers(trial, entry, object) {
  const { cloud } = trial;
  const leadsThere = (ref, middles) => {
    const middle = cloud.objects.get(ref);
    // The engine's own delete of it, over a dependent that was to be updated, ended the chain.
    if (middle.shared || (middle.deleting && !cloud.exists(ref)) || middles.includes(middle)) return false;
    return referencesOf(middle).some((next) => next === object.ref || leadsThere(next, [...middles, middle]));
  };
  return cloud.live().flatMap((other) => {
    const firstSteps = referencesOf(other).filter((ref) => !(other.deleting && ref === other.inputs.parent));
    if (other === object || !firstSteps.some((ref) => ref !== object.ref && leadsThere(ref, []))) return [];
    const user = managedEntry(trial, other);
    if (!user || !mustGo(trial, user) || !trial.plans(user, "delete")) return [];
    return (order) => {
      const isCycle = order.isCycle(entry, [gone(user)]);
      const isKnown = trial.events.some(({ code }) => code === "deleted-before-user");
      const what = () => `deleted ${describe(entry, object)} while ${other.ref} still reached it${lacking(isCycle)}`;
      trial.check(isCycle && isKnown, "in use", what);
    };
  });
}

/** The old half of a replacement that creates first stays until the new half is ready. */
function successor(trial, entry) {
  const { world, cloud } = trial;
  // Where two records have one address, it is not certain which replacement is this one's.
  const replacements = trial.stepsOf(entry).filter(({ action }) => action === "replace");
  const isCertain = replacements.every((each) => each.createBeforeDelete && each.address === replacements[0].address);
  const step = isCertain ? replacements[0] : undefined;
  const node = trial.nodeAt(step?.address ?? entry.record.address);
  if (trial.step.command !== "up" || !trial.declared.has(node) || trial.isAffected(node)) return [];
  const wasProven = trial.old.some(
    ({ record }) => record.address === node.address && !record.deposed && record.status === "ready",
  );
  const isPromised = entry.record.deposed ? !wasProven && trial.plans(entry, "delete") : step;
  const holder = world.recordAt(node.address);
  if (!isPromised || !holder) return [];
  if (holder.uid !== entry.uid && (holder.status === "ready" || cloud.isReady(world.objectOf(holder)?.ref))) return [];
  return [
    (order) => {
      const isCycle = order.isCycle(entry, [ready(node)]);
      const what = () => `${entry.object.ref} went before its successor${lacking(isCycle)}`;
      trial.check(isCycle && trial.warnedOf(entry, "deleted-before-successor"), "create first", what);
    },
  ];
}

/** Nothing in a chart is deleted until the chart's hook has its new inputs and is ready. */
function scopeGuard(trial, entry) {
  const { world, cloud } = trial;
  const prefixOf = (address) => address.slice(0, address.lastIndexOf("/") + 1);
  const hook = trial.laid.find(
    (node) => node.kind === "Hook" && prefixOf(node.address) === prefixOf(entry.record.address),
  );
  if (trial.step.command !== "up" || !trial.declared.has(hook) || entry.record.type === "sim.Hook") return [];
  const object = world.objectOf(world.recordAt(hook.address));
  if (trial.isAffected(hook) || (cloud.isReady(object?.ref) && object.inputs.size === hook.size)) return [];
  const what = () => `deleted ${entry.record.address} before ${hook.address} was ready`;
  return [(order) => trial.check(order.isCycle(entry, [ready(hook)]), "guard", what)];
}

/** Plumbing outlives its host's other users. Only a destroy of a graph without other plumbing has no excuse. */
function plumbing(trial, entry, object) {
  const { host } = object.inputs;
  if (object.kind !== "Plumbing" || !host || trial.step.command !== "destroy" || trial.options.targets) return [];
  const others = trial.old.filter((other) => other !== entry && other.wasLive);
  const hasHost = others.some((other) => other.object.ref === host && !other.object.shared);
  if (!hasHost || entry.record.status !== "ready" || others.some((other) => other.object.kind === "Plumbing"))
    return [];
  const users = others.filter(
    (user) =>
      trial.cloud.exists(user.object.ref) &&
      referencesOf(user.object).includes(host) &&
      managedEntry(trial, user.object) &&
      trial.plans(user, "delete") &&
      user.record.status === "ready",
  );
  const what = (user) => () => `${object.ref} went before ${user.object.ref}`;
  return users.map(
    (user) => (order) => trial.check(mayUse(entry, user) || order.isCycle(entry, [gone(user)]), "plumbing", what(user)),
  );
}

const describe = (entry, object) => `${entry.record.address} (${object.ref})`;
const lacking = (isCycle) => (isCycle ? ", with no warning" : ", although it could have waited");
