// The judge's own graph of which step has to wait for which. A wait may be broken only where it lies on a cycle.
// A step is `ready WHO` (a node has converged), `open NAME` (a scope has been expanded) or `gone UID`.
import { referencesOf } from "../cloud.ts";
import { forcingSourcesOf, needsOf } from "../layout.ts";
import { guardOn } from "./guards.ts";

export const ready = (node) => `ready ${node.who}`;
export const open = (scope) => `open ${scope.name}`;
export const gone = (entry) => `gone ${entry.uid}`;

export class Order {
  readonly #waits = new Map();
  readonly #asShown;

  /**
   * - `claims`: a removed record also waits for every deferred scope and late import, which may claim it.
   * - `courtesies`: plumbing waits for its host's other users, and a create for any removed record.
   * - `asShown`: a record that the plan shows as removed is, even if a deferred scope would go on to claim it.
   * - `createFirst`: an entry to treat as replaced in that order, whatever the plan says.
   */
  constructor(
    readonly trial,
    { claims = false, courtesies = false, asShown = false, createFirst = undefined } = {},
  ) {
    this.#asShown = asShown;
    for (const node of trial.laid) {
      if (node.scope) this.#waits.set(open(node.scope), [ready(node.scope.on)]);
      const removed =
        courtesies && isCreated(trial, node) ? trial.old.filter((entry) => trial.plans(entry, "delete")) : [];
      this.#waits.set(ready(node), [...this.#beforeReady(node, createFirst), ...removed.map(gone)]);
    }
    for (const entry of trial.found) {
      this.#waits.set(gone(entry), [
        ...trial.old.flatMap((user) => (mayUse(user, entry) ? this.letGo(user, entry) : [])),
        ...(isStanding(entry) ? this.#beforeDelete(entry) : []),
        ...(claims && trial.plans(entry, "delete") ? this.claims() : []),
        ...(courtesies ? this.#usersOfHost(entry) : []),
      ]);
    }
  }

  waitsOf(step) {
    return this.#waits.get(step) ?? [];
  }

  /** Every step that these wait for, and themselves. */
  reach(steps) {
    const reached = new Set(steps);
    for (const step of reached) for (const next of this.waitsOf(step)) reached.add(next);
    return reached;
  }

  /** Whether the delete of `entry` cannot wait for these steps, since one of them waits for it. */
  isCycle(entry, steps) {
    return this.reach(steps).has(gone(entry));
  }

  /** The steps after which `user` no longer needs `entry`. */
  letGo(user, entry) {
    const { trial } = this;
    // The plan shows a delete for what a deferred scope goes on to claim, and that then lets go like any other.
    const isClaimedLate =
      !this.#asShown && trial.plans(user, "delete") && trial.claimantsOf(user).some((node) => trial.isDeferred(node));
    if (!isStanding(user) || (mustGo(trial, user) && !isClaimedLate) || goesAhead(trial, user, entry))
      return [gone(user)];
    const owners = trial.claimantsOf(user).map(ready);
    return owners.length === 0 || trial.deleteOf(user) || trial.plans(user, "deferred", "replace")
      ? [...owners, gone(user)]
      : owners;
  }

  /** The steps that could still claim a record which the plan shows as removed. */
  claims() {
    const { trial } = this;
    const late = trial.laid.filter((node) => trial.isDeferred(node) && !node.scope.chart);
    return [
      ...late.map((node) => open(node.scope)),
      ...late.filter((node) => trial.world.importIds.has(node.who)).map(ready),
    ];
  }

  #beforeReady(node, createFirst) {
    const { trial } = this;
    const waits = needsOf(node, trial.laid).map(ready);
    if (node.scope) waits.push(open(node.scope));
    for (const entry of trial.found.filter(isStanding)) {
      const owners = trial.claimantsOf(entry);
      if (owners.includes(node) && entry !== createFirst && deletesFirst(trial, entry)) waits.push(gone(entry));
      if (node.kind !== "Named" || entry.object.slot !== node.name) continue;
      if (trial.deleteOf(entry) || trial.plans(entry, "delete", "replace", "forget", "deferred"))
        waits.push(gone(entry));
      if (!owners.includes(node) && !mustGo(trial, entry)) waits.push(...owners.map(ready));
    }
    return waits;
  }

  #beforeDelete(entry) {
    const { trial } = this;
    const { address, deposed, type } = entry.record;
    const owners = trial.claimantsOf(entry);
    const waits = [];
    // The old half of a replacement waits for the new half.
    const successors = trial.plans(entry, "delete") || deposed ? [trial.nodeAt(address)].filter(Boolean) : owners;
    if (!deletesFirst(trial, entry)) waits.push(...successors.map(ready));
    // Whether it goes at all may depend on values, or on what a scope declares.
    if (
      trial.stepsOf(entry).some((step) => step.mayReplace) &&
      !trial.old.some((other) => goesAhead(trial, entry, other))
    ) {
      waits.push(...owners.flatMap((node) => needsOf(node, trial.laid)).map(ready));
    }
    for (const node of trial.laid) {
      const inScope = node.scope && address.includes(`${node.scope.name}/`);
      if (inScope && trial.plans(entry, "deferred")) waits.push(open(node.scope));
      if (inScope && node.kind === "Hook" && !owners.includes(node)) waits.push(ready(node));
      if (type === "sim.Named" && trial.isNamedLate(node) && trial.plans(entry, "delete", "deferred"))
        waits.push(ready(node));
    }
    return waits;
  }

  #usersOfHost({ record, inputs, uid }) {
    const { old } = this.trial;
    const host =
      record.type === "sim.Plumbing" && old.find((entry) => entry.object && entry.object.ref === inputs?.host);
    return host ? old.filter((user) => user.uid !== uid && mayUse(user, host)).map(gone) : [];
  }
}

/** A finished job counts as there, even once it has been cleared away. */
const isStanding = ({ wasLive, record }) => wasLive || (record.type === "sim.Job" && record.status === "ready");

const isCreated = (trial, node) => !["same", "update"].includes(trial.stepAt(node)?.action);

/** Whether its object referred to the other's as the run began. */
export const refersTo = (user, entry) =>
  user.inputs !== undefined && referencesOf({ inputs: user.inputs, realm: user.realm }).includes(entry.object?.ref);

/** Also true if an earlier program only ordered one after the other. */
export function mayUse(user, entry) {
  if (user === entry) return false;
  // What is being imported has no past, and is in the groups of its address.
  const addresses = entry.old ? entry.past.addresses : [entry.record.address];
  const isInAwaitedGroup = user.past.awaits.some((group) => addresses.some((each) => each.includes(group)));
  return refersTo(user, entry) || user.past.reaches.includes(entry.uid) || isInAwaitedGroup;
}

/** Whether the plan removes or replaces it for certain. */
export function mustGo(trial, entry) {
  const steps = trial.stepsOf(entry);
  const isFinal = ({ action, mayReplace }) => ["delete", "forget", "replace"].includes(action) && !mayReplace;
  return steps.length > 0 && steps.every(isFinal);
}

/** Whether it is replaced, and deleted before its successor is made. The plan says, unless it did not foresee it. */
export function deletesFirst(trial, entry) {
  const planned = trial.stepsOf(entry).filter((step) => step.action === "replace");
  if (planned.length > 0) return planned.some((step) => !step.createBeforeDelete);
  return trial.deleteOf(entry)?.beforeSuccessor === true && !trial.plans(entry, "delete");
}

/** Whether a "may replace" has to go before `source`, which it uses and whose new value could force it. */
export function goesAhead(trial, user, source) {
  if (!trial.plans(user, "replace") || !deletesFirst(trial, user) || !deletesFirst(trial, source)) return false;
  // The plan cannot tell what a deferred scope's result is made from, and so cannot say that anything must go first.
  if (trial.claimantsOf(source).every((node) => trial.isDeferred(node))) return false;
  // What is retained is not deleted, so nothing has to make way for it.
  if (guardOn(trial, source, "retainOnDelete") === "sure") return false;
  const sources = trial.claimantsOf(user).flatMap(forcingSourcesOf);
  return mayUse(user, source) && trial.claimantsOf(source).some((node) => sources.includes(node));
}
