// The facts of one run, as the judge knows them. State is read only to learn which object a record stands for.
import { outputsOf, ROOT } from "../cloud.ts";
import { kindOf } from "../kinds.ts";
import { needsOf } from "../layout.ts";

/** Among the possible owners of a record: no declaration at all. */
export const NOBODY = { nobody: true };

export class Trial {
  violations = [];
  events = [];
  /** The steps of the plan, and the index in `events` at which it was approved. */
  plan = [];
  approvedAt: number | undefined;
  /** The steps that the user agreed to: in the plan, in a saved plan, or when asked again. */
  agreed = [];
  declared = new Set();
  opened = new Set();
  openedAtPlan = new Set();
  /** By uid, each record as the run first had it: `{ record, object, realm, past, old }`. */
  entries = new Map();
  /** Each delete that was sent: `{ entry, object, accepted, refusals }`. A retry is the same one. */
  deletes = [];
  creates = [];
  imported = new Set();
  /** The objects that were changed or removed in a way that the engine could not see coming, each with how. */
  surprises = new Map();

  constructor({ world, laid, step, options, reviewed }) {
    Object.assign(this, { world, cloud: world.cloud, laid, step, options, reviewed });
    this.began = world.clock.now();
    for (const record of world.resources()) this.enter(record, true);
    this.old = [...this.entries.values()];
    if (step.noRefresh) for (const entry of this.old) this.#noteDrift(entry);
  }

  enter(record, old = false) {
    const { world, cloud } = this;
    const object = world.objectOf(record);
    const entry = {
      record,
      uid: record.uid,
      old,
      object,
      realm: world.realmOf(record),
      past: world.history.through(record.uid, (uid) => !world.records.has(uid)),
    };
    // What a repeatable create made before it was cut off cannot be found again.
    const wasLive = cloud.exists(object?.ref) && !(record.type === "sim.Token" && record.object.id === "");
    // `inputs` are the object's as the run found it.
    this.entries.set(record.uid, {
      ...entry,
      objects: [object],
      wasLive,
      inputs: object?.inputs,
    });
  }

  #noteDrift({ record, object }) {
    if (!object) return;
    const believed =
      record.object.outputs.revision === outputsOf(object).revision && record.object.inputs.size === object.inputs.size;
    if (!believed || !this.cloud.isReady(object.ref)) this.surprises.set(object, "unobserved");
  }

  check(holds, invariant, what) {
    if (!holds) this.violations.push(`${invariant}: ${what()}`);
  }

  /** The object that an entry stands for now, or last stood for. */
  objectOf(entry) {
    const record = this.world.records.get(entry.uid);
    if (record) entry.object = this.world.objectOf(record) ?? entry.object;
    if (!entry.objects.includes(entry.object)) entry.objects.push(entry.object);
    return entry.object;
  }

  entriesOf(object) {
    return [...this.entries.values()].filter((entry) => this.objectOf(entry) === object);
  }

  /** The entries whose objects this run did not make: those that it began with, and those that it imported. */
  get found() {
    return [...this.entries.values()].filter((entry) => entry.old || entry.record.status !== "creating");
  }

  isRecorded(entry) {
    return this.world.records.has(entry.uid);
  }

  nodeAt(address) {
    return this.laid.find((node) => node.address === address);
  }

  /** The entries that an event or diagnostic at this address can be about. */
  entriesAt(address) {
    return [...this.entries.values()].filter((entry) => this.addressesOf(entry).includes(address));
  }

  addressesOf(entry) {
    return [entry.record.address, ...this.claimantsOf(entry).map((node) => node.address)];
  }

  /** The steps that can be about a record. Two records may have one address, and then it is not certain. */
  stepsOf({ record: { address, deposed }, old }, steps = this.plan) {
    const moves = steps.filter((step) => step.movedFrom === address);
    const here = steps.filter((step) => step.address === address && step.kind === "resource" && !step.movedFrom);
    if (!old) return here.filter((step) => step.importId !== undefined);
    const leftovers = here.filter((step) => step.deposed);
    if (deposed && leftovers.length > 0) return [...leftovers, ...(this.#hasRival(address) ? moves : [])];
    const own = here.filter((step) => !step.deposed && step.action !== "create");
    return moves.length > 0 && !this.#hasRival(address) ? moves : [...moves, ...own];
  }

  #hasRival(address) {
    return this.old.filter(({ record }) => record.address === address).length > 1;
  }

  plans(entry, ...actions) {
    return this.stepsOf(entry).some((step) => actions.includes(step.action));
  }

  stepAt(node) {
    const isOwn = (step) =>
      step.address === node.address && !step.deposed && !["delete", "forget"].includes(step.action);
    return this.plan.find(isOwn);
  }

  isDeferred(node) {
    return node.scope !== undefined && !this.openedAtPlan.has(node.scope);
  }

  isClosed(node) {
    return node.scope !== undefined && !this.opened.has(node.scope);
  }

  /** Whether its name, or the place where that name counts, may not have been known at plan. */
  isNamedLate(node) {
    const isChanging = (source) => source && this.stepAt(source)?.action !== "same";
    return this.isKeyed(node) && (this.isDeferred(node) || isChanging(node.nameFrom) || isChanging(node.realm));
  }

  isKeyed({ kind }) {
    return kind === "Named" || (kind === "Unique" && this.cloud.hosted);
  }

  claimantsOf(entry) {
    return this.ownersOf(entry).filter((owner) => owner !== NOBODY);
  }

  /** Who owns a record: by key, or else by address, or else by alias. Several, where more than one answer is right. */
  ownersOf(entry) {
    const { record } = entry;
    const nodes = this.laid.filter(
      (node) => node.kind === kindOf(record) && (this.declared.has(node) || this.isClosed(node)),
    );
    const byAddress = nodes.find((node) => node.address === record.address);
    if (!entry.old) return [byAddress ?? NOBODY];
    const named = byAddress ?? nodes.find((node) => this.#aliasedRecord(node) === record.address);
    const byKey = nodes.find((node) => this.isKeyed(node) && this.#hasKeyOf(node, entry));
    const owners = new Set([byKey ?? named ?? NOBODY]);
    const rivals = (node) => this.old.some((other) => other !== entry && this.#hasKeyOf(node, other));
    // A key that comes late, or that two records have, does not always win.
    if (byKey && (this.isNamedLate(byKey) || byKey.realm || rivals(byKey) || record.status === "creating"))
      owners.add(named ?? NOBODY);
    // Nor does one in a scope, which opens after the declaration at the record's address has claimed it.
    if (byKey?.scope && named) owners.add(named);
    // The key of what depends on its owner is known only after that owner has been decided about.
    const needs = (node) => needsOf(node, this.laid).some((other) => other === named || needs(other));
    if (byKey && named && needs(byKey)) owners.add(named);
    // Its declaration may take another record instead.
    if (named && this.isKeyed(named) && rivals(named)) owners.add(NOBODY);
    // An old half is taken back only by its key, or if the create of its successor made nothing.
    if (record.deposed || (named && !byAddress && this.#hasRival(record.address))) owners.add(NOBODY);
    for (const node of owners) if (node.scope?.conditional && this.isClosed(node)) owners.add(NOBODY);
    return [...owners];
  }

  #aliasedRecord(node) {
    const isHeld = (address) => this.old.some(({ record }) => record.address === address && !record.deposed);
    return node.aliased && !isHeld(node.address) ? this.world.formerAddresses(node).find(isHeld) : undefined;
  }

  #hasKeyOf(node, { record, realm }) {
    const samePlace = node.realm ? realm !== ROOT : realm === ROOT;
    return kindOf(record) === node.kind && record.object.inputs.name === node.name && samePlace;
  }

  /** The surprises that an object shares in: its own, and those of what it lives in. */
  surprisesOf(object) {
    if (!object || this.surprises.size === 0) return [];
    return [object, ...this.cloud.around(object)].flatMap((each) => this.surprises.get(each) ?? []);
  }

  /** Whether a surprise that `counts` befell this node's object, or that of a node which it waits for. */
  isAffected(node, counts = (_how) => true) {
    if (this.surprises.size === 0) return false;
    const objects = this.entriesAt(node.address).flatMap((entry) => entry.objects);
    return (
      objects.some((object) => this.surprisesOf(object).some(counts)) ||
      needsOf(node, this.laid).some((other) => this.isAffected(other, counts))
    );
  }

  isSurprising(object) {
    if (this.surprises.size === 0) return false;
    const readers = () => this.entriesOf(object).flatMap((entry) => this.claimantsOf(entry));
    return this.surprisesOf(object).length > 0 || readers().some((node) => this.isAffected(node));
  }

  deleteOf(entry) {
    return this.deletes.find((sent) => sent.entry === entry);
  }

  /** The deletes at this address that a strict cloud refused for the sake of another object. */
  refusedAt(address) {
    const entries = this.entriesAt(address);
    return this.deletes.filter((sent) => entries.includes(sent.entry) && sent.blockers.length > 0);
  }

  /** Warnings name a record by an address that it has or had, or by a group around it. */
  warnedOf(entry, code) {
    const isAbout = ({ address }) => this.addressesOf(entry).some((own) => own === address);
    return this.events.some(
      (event) => event.code === code && (isAbout(event) || !/sim\.(?!Box|Chart)/.test(event.address)),
    );
  }
}
