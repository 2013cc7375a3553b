// A cloud with its own ledger, which shares nothing with the engine's state. It behaves as badly as it is told to.
// Each object has a `ref` that no other ever has. For most kinds that is also its id.
import { SettleError } from "../../src/model/diagnostic.ts";
import { InUseError, OutcomeUnknownError, RetryableError, UnreachableError } from "../../src/model/errors.ts";
import { isDocument, isReachedBySlot, isSetting, isUpsert, slotOf } from "./kinds.ts";

export const READ_LAG = 600;
export const ROOT = "root";

/** The refs of what an object lives in, and goes with. */
export const holdersOf = ({ inputs, realm }) => [inputs.parent, realm !== ROOT && realm].filter(Boolean);

/** The refs of what it needs, but can outlive. */
export const linksOf = ({ inputs }) => [inputs.uses, inputs.pins, inputs.host].filter(Boolean);

export const referencesOf = (object) => [...linksOf(object), ...holdersOf(object)];

export class Cloud {
  objects = new Map();
  faults: any = {};
  /** Whether it refuses to delete what another object links to. */
  strict = false;
  hosted = false;
  vetoes = true;
  /** The tokens of the creates that it refused as forbidden. */
  forbidden = new Set();
  /** Told of every call that changes something, just before it does. */
  witness: any;
  calls = 0;

  constructor(readonly clock) {}

  chance(fault, probability) {
    return this.faults[fault] && this.clock.random() < probability;
  }

  upTo(fault, ms) {
    return this.chance(fault, 0.6) ? this.clock.random() * ms : 0;
  }

  /** The objects that exist now, those being deleted too. */
  live() {
    return [...this.objects.values()].filter((object) => this.exists(object.ref));
  }

  exists(ref) {
    const object = this.objects.get(ref);
    if (!object || this.clock.now() >= object.goneAt) return false;
    const { inputs, realm } = object;
    return (!inputs.parent || this.exists(inputs.parent)) && (realm === ROOT || this.exists(realm));
  }

  isReady(ref) {
    const object = this.objects.get(ref);
    return this.exists(ref) && !object.deleting && this.clock.now() >= object.readyAt;
  }

  /** Everything that it lives in, however deeply. */
  around(object) {
    return holdersOf(object).flatMap((ref) => [this.objects.get(ref), ...this.around(this.objects.get(ref))]);
  }

  /** The object that was last in a slot. It may be gone. */
  inSlot(realm, slot) {
    return [...this.objects.values()].findLast((object) => object.slot === slot && object.realm === realm);
  }

  /** The object that a call with this id and these inputs reaches. It may be gone. */
  locate(kind, realm, { id, inputs }) {
    return isReachedBySlot(kind) ? this.inSlot(realm, slotOf(kind, { ...inputs, name: id })) : this.objects.get(id);
  }

  madeUnder(token) {
    return [...this.objects.values()].findLast((object) => object.tokens.includes(token));
  }

  /** It sees past lagging reads, and parks deletes that would otherwise fail. */
  rule = {
    ready: ({ id }) => ({ status: this.isReady(id) ? "ready" : "pending" }),
    gone: ({ id }) => ({ status: this.exists(id) ? "pending" : "gone" }),
    inUse: (message) => message === "quota exceeded",
  };

  add(kind, realm, inputs, token?) {
    const now = this.clock.now();
    const object = {
      ref: `${kind}-${this.objects.size + 1}`,
      kind,
      realm,
      slot: slotOf(kind, inputs),
      tokens: token ? [token] : [],
      inputs,
      revision: 1,
      visibleAt: now + (isReachedBySlot(kind) ? 0 : this.upTo("lagging", READ_LAG - 100)),
      readyAt: now + this.#delay(kind, "slow"),
      goneAt: Number.POSITIVE_INFINITY,
      stuck: !isUpsert(kind) && this.chance("neverReady", 0.3),
    };
    if (object.stuck) object.readyAt = Number.POSITIVE_INFINITY;
    this.objects.set(object.ref, object);
    return object;
  }

  /** What a create overwrites is a mere entry in a table, which changes at once. */
  #delay(kind, fault) {
    return isUpsert(kind) ? 0 : this.upTo(fault, 1500);
  }

  /** Removes an object behind the engine's back. */
  vanish(object) {
    object.goneAt = this.clock.now();
  }

  /** Whatever was wrong comes right by itself. */
  heal() {
    this.faults = {};
    for (const object of this.objects.values()) {
      if (object.stuck) Object.assign(object, { stuck: false, readyAt: this.clock.now() });
      Object.assign(object, { sick: false, heldUntil: 0 });
    }
  }

  /** One request. `process` is the run that sent it: once that has died, no reply arrives. */
  async request(process, realm, effect, changes = false) {
    await process.clock.sleep(this.clock.random() * 4);
    const down =
      this.faults.outage !== undefined && this.calls >= this.faults.outage && this.calls < this.faults.outage + 12;
    this.calls++;
    if (down || (realm !== ROOT && !this.exists(realm))) throw new UnreachableError("connection refused");
    if (this.chance("throttling", 0.3)) throw new RetryableError("slow down");
    if (changes && this.chance("errorsBefore", 0.25)) throw new Error("quota exceeded");
    const result = effect();
    await process.clock.sleep(this.clock.random() * 4);
    if (changes && this.chance("lostReplies", 0.25)) throw new OutcomeUnknownError("the reply was lost");
    return result;
  }

  create(kind, realm, inputs, { address, token }) {
    const slot = slotOf(kind, inputs);
    const last = slot && this.inSlot(realm, slot);
    const holder = this.exists(last?.ref) ? last : undefined;
    this.witness.creating({ kind, realm, inputs, address, token, holder });
    if (this.chance("forbidden", 0.5) && !this.madeUnder(token)) {
      this.forbidden.add(token);
      throw new SettleError({ code: "forbidden", summary: "HTTP 403" });
    }
    if (!holder) return this.add(kind, realm, inputs, token);
    if (!isUpsert(kind)) throw new SettleError({ code: "name-taken", summary: `${slot} is taken by ${holder.ref}` });
    holder.tokens.push(token);
    return this.#change(holder, inputs);
  }

  update(object, inputs, address) {
    if (this.exists(object?.ref) && this.chance("vanishing", 0.5)) this.witness.vanishing(object, "under an update");
    if (!this.exists(object?.ref)) throw new Error("not found");
    this.witness.updating({ object, inputs, address });
    return this.#change(object, inputs);
  }

  #change(object, inputs) {
    const same =
      isUpsert(object.kind) &&
      ["size", "uses", "note", "password"].every((name) => inputs[name] === object.inputs[name]);
    Object.assign(object, { inputs, sick: false, stuck: false, revision: object.revision + (same ? 0 : 1) });
    object.readyAt = this.clock.now() + this.#delay(object.kind, "slow");
    return object;
  }

  delete(object, sent) {
    if (!this.exists(object?.ref) || object.deleting) return;
    this.witness.deleting(object, sent);
    object.heldUntil ??= this.clock.now() + this.upTo("hiddenUsers", 3000);
    const users = this.strict ? this.live().filter((other) => linksOf(other).includes(object.ref)) : [];
    if (users.length > 0 || this.clock.now() < object.heldUntil) {
      this.witness.refusing(sent, users);
      throw new InUseError(`${users[0]?.ref ?? "something else"} still uses it`);
    }
    this.witness.deleted(object, sent);
    Object.assign(object, { deleting: true, goneAt: this.clock.now() + this.#delay(object.kind, "lingering") });
  }

  /** The object, if a read sees it. Reads may be behind. */
  visible(object) {
    return this.exists(object?.ref) && this.clock.now() >= object.visibleAt ? object : undefined;
  }

  observe(object, known?, purpose?) {
    if (!this.visible(object)) return { status: "gone" };
    // Another object has taken the slot of the one that was deleted.
    if (purpose === "gone" && !object.deleting && object.ref !== known.outputs.ref) return { status: "gone" };
    // A document's name is answered as it was spelt in the question.
    const { name: _, ...nameless } = object.inputs;
    const seen = { inputs: isDocument(object.kind) ? nameless : object.inputs, outputs: outputsOf(object) };
    if (object.deleting) return { status: "pending", detail: "terminating", ...seen };
    if (object.sick || (object.stuck && object.revision % 2 === 1 && object.ref.length % 2 === 0)) {
      return { status: "failed", detail: "crash loop", ...seen };
    }
    if (this.isReady(object.ref)) return { status: "ready", ...seen };
    return { status: "pending", detail: "starting", usable: object.kind === "Cluster" ? ["id"] : [], ...seen };
  }
}

export function outputsOf({ ref, kind, revision, inputs }) {
  const outputs = { ref, endpoint: `at:${ref}`, revision: `${ref}#${revision}`, echo: `got ${inputs.password}` };
  // A setting can have its host's id, but it does not look like its host.
  return isSetting(kind) ? { ...outputs, applied: true } : outputs;
}
