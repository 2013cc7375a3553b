// A cloud with its own ledger, which shares nothing with the engine's state. It behaves as badly as it is told to.
import { InUseError, OutcomeUnknownError, RetryableError, UnreachableError } from "../../src/model/errors.ts";

export const READ_LAG = 600;
export const ROOT = "root";

export class Cloud {
  objects = new Map();
  faults: any = {};
  /** Told of every call that is about to take effect. */
  witness: any;
  calls = 0;
  #ids = 0;

  constructor(readonly clock) {}

  chance(fault, probability) {
    return this.faults[fault] && this.clock.random() < probability;
  }

  upTo(fault, ms) {
    return this.chance(fault, 0.6) ? this.clock.random() * ms : 0;
  }

  /** The objects that exist now, those being deleted too. */
  live() {
    return [...this.objects.values()].filter((object) => this.exists(object.id));
  }

  exists(id) {
    const object = this.objects.get(id);
    if (!object || this.clock.now() >= object.goneAt) return false;
    const holders = [object.inputs.parent, object.realm === ROOT ? undefined : object.realm];
    return holders.every((holder) => holder === undefined || this.exists(holder));
  }

  isReady(id) {
    const object = this.objects.get(id);
    return this.exists(id) && !object.deleting && this.clock.now() >= object.readyAt;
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
      id: `${kind}-${++this.#ids}`,
      kind,
      realm,
      token,
      inputs,
      revision: 1,
      visibleAt: now + this.upTo("lagging", READ_LAG - 100),
      readyAt: now + this.upTo("slow", 1500),
      goneAt: Number.POSITIVE_INFINITY,
      stuck: this.chance("neverReady", 0.3),
    };
    if (object.stuck) object.readyAt = Number.POSITIVE_INFINITY;
    this.objects.set(object.id, object);
    return object;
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

  create(kind, realm, inputs, context) {
    this.witness.starting("create", inputs, context.address);
    const taken = this.live().some(
      (other) => kind === "Named" && other.kind === kind && other.realm === realm && other.inputs.name === inputs.name,
    );
    if (taken) throw new Error(`the name ${inputs.name} is taken`);
    return this.add(kind, realm, inputs, context.token);
  }

  update(id, inputs, address) {
    const object = this.objects.get(id);
    if (this.chance("vanishing", 0.5) && this.witness.mayVanish(object)) object.goneAt = this.clock.now();
    if (!this.exists(id)) throw new Error(`${id} not found`);
    this.witness.starting("update", inputs, address);
    Object.assign(object, { inputs, sick: false, stuck: false, revision: object.revision + 1 });
    object.readyAt = this.clock.now() + this.upTo("slow", 1500);
    return object;
  }

  delete(id, address) {
    const object = this.objects.get(id);
    if (!this.exists(id) || object.deleting) return;
    object.heldUntil ??= this.clock.now() + this.upTo("hiddenUsers", 3000);
    if (this.clock.now() < object.heldUntil) throw new InUseError("something else still uses it");
    this.witness.deleting(object, address);
    Object.assign(object, { deleting: true, goneAt: this.clock.now() + this.upTo("lingering", 1500) });
  }

  /** What a read sees, which may be behind. */
  read(id) {
    const object = this.objects.get(id);
    return this.exists(id) && this.clock.now() >= object.visibleAt ? object : undefined;
  }

  observe(id) {
    const object = this.read(id);
    if (!object) return { status: "gone" };
    const seen = { inputs: object.inputs, outputs: outputsOf(object) };
    if (object.deleting) return { status: "pending", detail: "terminating", ...seen };
    if (object.sick || (object.stuck && object.revision % 2 === 1 && object.id.length % 2 === 0)) {
      return { status: "failed", detail: "crash loop", ...seen };
    }
    if (this.isReady(id)) return { status: "ready", ...seen };
    return { status: "pending", detail: "starting", usable: object.kind === "Cluster" ? ["id"] : [], ...seen };
  }
}

export function outputsOf(object) {
  return {
    endpoint: `at:${object.id}`,
    revision: `${object.id}#${object.revision}`,
    echo: `got ${object.inputs.password}`,
  };
}
