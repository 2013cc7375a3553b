// The invariants that hold during a run, checked at the moment of each call against the cloud's own ledger.
import { isKnown } from "../../src/model/value.ts";

export const referencesOf = ({ inputs, realm }) =>
  [inputs.uses, inputs.pins, inputs.parent, inputs.host, realm].filter(Boolean);

export class Witness {
  violations = [];
  events = [];
  /** The steps that the user approved, in the plan or when asked again. */
  approved = [];
  /** Something vanished or failed behind the engine's back during this run, so it could not know. */
  surprised = false;
  /** As the run found them: the uids of old halves, and the addresses whose holders were ready. */
  readonly #leftovers = new Set();
  readonly #readyAtFirst = new Set();

  constructor(
    readonly world,
    readonly laid,
    readonly step,
  ) {
    this.surprised = step.noRefresh === true;
    for (const { uid, address, deposed, status } of world.resources()) {
      if (deposed) this.#leftovers.add(uid);
      else if (status === "ready") this.#readyAtFirst.add(address);
    }
  }

  get cloud() {
    return this.world.cloud;
  }

  /** Waiting out the default timeouts would only burn time. */
  get impatient() {
    return this.step.faults?.neverReady || this.cloud.live().some((object) => object.stuck);
  }

  check(holds, invariant, what) {
    if (!holds) this.violations.push(`${invariant}: ${what}`);
  }

  given(value) {
    this.check(isKnown(value) && !JSON.stringify(value ?? "").includes("undefined#"), "unknown", JSON.stringify(value));
  }

  called(value, times) {
    this.given(value);
    this.check(times === 1 || this.surprised, "callback", `ran ${times} times`);
  }

  /** Unchanged things that have fallen sick, and finished jobs, block nothing. */
  #available(id, usableWillDo = false) {
    const object = this.cloud.objects.get(id);
    if (this.surprised || object?.cleared) return true;
    return (
      this.cloud.isReady(id) ||
      (usableWillDo && object?.kind === "Cluster" && this.cloud.exists(id) && !object.deleting)
    );
  }

  lookedUp(id) {
    this.given(id);
    if (this.step.command === "up" || this.step.command === "preview")
      this.check(this.#available(id), "too early", `looked up ${id}`);
  }

  effect(id) {
    this.check(this.step.command === "up" && this.#available(id), "too early", `an effect ran on ${id}`);
  }

  mayVanish(object) {
    this.surprised ||= object !== undefined;
    return object !== undefined;
  }

  starting(operation, inputs, address) {
    this.given(inputs);
    this.check(this.step.command === "up", "read-only", `${this.step.command} did ${operation} ${address}`);
    for (const id of referencesOf({ inputs, realm: undefined })) {
      this.check(this.#available(id, true), "too early", `${operation} of ${address} before ${id} was ready`);
    }
    const node = this.laid.find((each) => each.address === address);
    const members = node.awaits === undefined ? [] : this.laid.filter((each) => each.component === node.awaits);
    for (const needed of [node.dependsOn, ...members].filter((each) => each && !each.scope?.conditional)) {
      const ready = [...this.cloud.objects.values()].some(
        (object) => object.inputs.who === needed.who && this.#available(object.id),
      );
      this.check(ready, "too early", `${operation} of ${address} before ${needed.address} was ready`);
    }
  }

  #stepsAt(address) {
    return this.approved.filter((step) => step.address === address || step.movedFrom === address);
  }

  deleting(object, address) {
    const { command, unplanned } = this.step;
    const steps = this.#stepsAt(address).filter(({ action }) => action === "delete" || action === "replace");
    this.check(command === "up" || command === "destroy", "read-only", `${command} deleted ${address}`);
    this.check(steps.length > 0 || unplanned === "allow", "unplanned", `deleted ${address}`);
    const declared = this.laid.find((node) => node.address === address);
    const record = this.world.recordOf(object);
    this.check(!declared?.protect || record?.deposed || !record?.options.protect, "protect", `deleted ${address}`);

    this.#checkSuccessor(object, record, address);
    this.#checkPlumbing(object);
    for (const user of this.cloud.live()) {
      if (!referencesOf(user).includes(object.id) || !this.world.isManaged(user)) continue;
      if (user.deleting && user.inputs.parent === object.id) continue;
      this.check(
        this.#mayOutlive(user, object, address),
        "in use",
        `deleted ${address} (${object.id}) under ${user.id}`,
      );
    }
  }

  /** The old half of a replacement that creates first stays until the new half has been seen ready. */
  #checkSuccessor(object, record, address) {
    if (this.step.command !== "up" || this.surprised || !this.laid.some((node) => node.address === address)) return;
    const promised = this.#leftovers.has(record?.uid)
      ? !this.#readyAtFirst.has(address)
      : this.#stepsAt(address).some((step) => step.createBeforeDelete);
    const holder = this.world.resources().find((each) => each.address === address && !each.deposed);
    const warned = this.events.some((event) => event.code === "deleted-before-successor" && event.address === address);
    if (!promised || !holder || warned) return;
    this.check(
      holder !== record && holder.status === "ready",
      "create first",
      `${object.id} went before its successor`,
    );
  }

  /** Plumbing outlives its host's other users. Only a destroy of a graph without other plumbing has no excuse. */
  #checkPlumbing(object) {
    const host = object.inputs.host;
    const others = this.cloud.live().filter((other) => other !== object && this.world.isManaged(other));
    const simple = others.every((other) => other.kind !== "Plumbing") && this.world.recordOf(object)?.attachedTo;
    if (!host || !simple || this.step.command !== "destroy" || this.step.target !== undefined) return;
    const needs = this.world.usedBy(this.world.recordOf(object));
    for (const user of others.filter((other) => referencesOf(other).includes(host))) {
      const record = this.world.recordOf(user);
      const going = this.#stepsAt(record.address).some(({ action }) => action === "delete");
      this.check(
        !going || needs.has(record.uid) || record.status !== "ready",
        "plumbing",
        `${object.id} went before ${user.id}`,
      );
    }
  }

  /** A user outlives what it uses only where the order was asked for, or the run said that it could not be helped. */
  #mayOutlive(user, object, address) {
    if (this.surprised) return true;
    const record = this.world.recordOf(user);
    const warned = this.events.some(
      (event) =>
        event.code === "deleted-before-user" && event.address === address && event.summary.includes(record.address),
    );
    const userSteps = this.#stepsAt(record?.address);
    const userGoes = record?.deposed || userSteps.some((step) => step.action === "delete");
    const deleteFirst = this.#stepsAt(address).some((step) => step.action === "replace" && !step.createBeforeDelete);
    const cannotMove =
      ["pins", "parent", "host"].some((input) => user.inputs[input] === object.id) || user.realm === object.id;
    const nameWanted = object.kind === "Named" && this.laid.some((node) => node.name === object.inputs.name);
    return warned || (deleteFirst && !userGoes && !cannotMove) || (nameWanted && !deleteFirst);
  }
}
