import { SettleError } from "../../model/diagnostic.ts";
import type { ResourceType, Traits } from "../../model/provider.ts";
import { transition } from "../../model/records.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { Twins } from "../identity/twins.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import type { Observer, PresentRecord } from "./observer.ts";

/** Imports objects, and refuses one that a record stands for already. */
export class Adopter {
  #twins: Twins | undefined;

  constructor(
    private readonly run: Run,
    private readonly observer: Observer,
  ) {}

  /** Gives an open create the object with this import id. Undefined where its `traits` let it do without. */
  adopt(type: ResourceType, empty: ResourceRecord, id: string): Promise<PresentRecord>;
  adopt(type: ResourceType, empty: ResourceRecord, id: string, traits?: Traits): Promise<PresentRecord | undefined>;
  async adopt(
    type: ResourceType,
    empty: ResourceRecord,
    id: string,
    traits: Traits = {},
  ): Promise<PresentRecord | undefined> {
    const object = await ask(this.run, empty.address, (context) => type.import(id, empty.object.inputs, context));
    if (!object) {
      if (traits.importsIfFound) return undefined;
      throw new SettleError({
        code: "import-not-found",
        summary: `There is no ${empty.type} with the id "${id}" to import`,
        next: { text: "Check the id. To create the resource instead, leave the import out." },
      });
    }
    const record = transition(empty, "created", { object });
    const holder = await this.#holderOf(record, type);
    if (holder) {
      if (traits.importsIfFound && traits.sharedKey) return undefined;
      this.run.claims.contested.add(holder.uid);
      throw new SettleError({
        code: "already-managed",
        summary: `"${id}" is already managed as ${holder.address}`,
        next: { text: `To rename it, use \`aliases: ["${holder.address}"]\` instead of an import.` },
      });
    }
    const observed = await this.observer.observe(record, type);
    const presence = observed.gone ? undefined : observed.presence;
    return {
      gone: false,
      record: presence?.status === "ready" ? transition(record, "seenReady") : record,
      presence: presence && { ...presence, drift: undefined },
    };
  }

  async #holderOf(record: ResourceRecord, type: ResourceType): Promise<ResourceRecord | undefined> {
    const { resources } = this.run.ledger;
    this.#twins ??= new Twins(this.run, resources.values());
    const twins = await this.#twins.of(record, {
      type,
      candidate: (uid) => {
        const stored = resources.get(uid);
        // An object that was made again under the name of one that is gone is another.
        const isGone = this.observer.observations.started.get(uid)?.value?.gone;
        return stored && !isGone ? withInputsOf(record, stored) : undefined;
      },
      refresh: (each) =>
        this.observer.observe(each, type).then(
          (observed) => observed.record,
          () => each,
        ),
    });
    return twins.find(({ identity }) => identity === "same")?.record;
  }
}

/** An import is read without the inputs that are still unknown. Their absence must not make it look like another object. */
function withInputsOf({ object }: ResourceRecord, other: ResourceRecord): ResourceRecord {
  const shared = Object.entries(other.object.inputs).filter(([name]) => Object.hasOwn(object.inputs, name));
  return { ...other, object: { ...other.object, inputs: Object.fromEntries(shared) } };
}
