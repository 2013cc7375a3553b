import type { Address } from "../../model/address.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { Change } from "../../model/diff.ts";
import { formatDuration } from "../../model/duration.ts";
import { RetryableError, UnreachableError } from "../../model/errors.ts";
import { extend } from "../../model/extend.ts";
import { formatPath, overlaps, valueAt } from "../../model/path.ts";
import type {
  Assurances,
  CallContext,
  LiveObject,
  Observation,
  ObserveContext,
  TypePlan,
} from "../../model/provider.ts";
import { type Attributes, isKnown } from "../../model/value.ts";
import { driftBetween, equivalent } from "./change/changes.ts";
import { textOf } from "./plugin/diagnostics.ts";
import { isPhantom } from "./recovery/phantom.ts";
import type { TypeParts } from "./resource-type.ts";
import type { BoundRule } from "./rules/bound.ts";
import type { Instance } from "./stored.ts";
import { meansAbsent } from "./unreachable.ts";

const ON_ITS_WORD = { evidence: "provider's word" } as const;
const READ_BACK = { evidence: "read back" } as const;
/** How long an object that is known to go may still read as present, while nothing in it says that it is going. */
const LINGER_TIME = 2 * 60_000;
const GOING = /delet|drain|terminat|destroy|shutting|deprovision|remov/i;

/** Says what has become of the objects of one type: by its rule where that speaks, and otherwise by reading them back. */
export class Observer {
  /** The changes that have been made and not yet read back. */
  private readonly expected = new Map<Address, TypePlan>();

  constructor(
    private readonly parts: TypeParts,
    private readonly rule: BoundRule,
  ) {}

  private get readsBack(): boolean {
    return !this.parts.nature.logical && !this.rule.standsAlone && !this.rule.runsOnce;
  }

  /** Notes that `plan` has been carried out, and passes its result on. */
  expect(result: LiveObject, plan: TypePlan, { address }: CallContext): LiveObject {
    if (this.readsBack) this.expected.set(address, plan);
    return result;
  }

  observe(object: LiveObject, context: ObserveContext): Promise<Observation> {
    if (context.purpose === "gone") return this.afterDelete(object, context);
    return context.purpose === "ready" ? this.afterChange(object, context) : this.refresh(object, context);
  }

  assurances(inputs: Attributes): Pick<Assurances, "ready" | "gone"> {
    const { rule, parts } = this;
    const word = "its provider's word";
    const gone = parts.nature.outlivesDelete(inputs)
      ? "nothing: it is meant to be left in place"
      : this.readsBackDelete
        ? "reading it back until it is absent"
        : word;
    const ready = this.readsBack ? "reading it back; nothing says whether it works" : word;
    return { ready: rule.checksReady ? "a rule" : ready, gone: rule.checksGone ? "a rule" : gone };
  }

  private get readsBackDelete(): boolean {
    return this.readsBack && !this.rule.repeatable && !this.parts.nature.isSetting;
  }

  private async refresh(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { instances } = this.parts;
    const stored = await instances.load(object, context);
    const live = await this.read(stored, context);
    // Some providers take a 403 for "not found", so a rule has the last word.
    if (!live) return (await this.rule.gone(object, context)) ?? { status: "gone", ...ON_ITS_WORD };
    const seen = instances.store(live, object.inputs);
    const differences = driftBetween(instances.schema.block, stored.state, live.state, object.inputs);
    // A block that another resource fills looks just like one that somebody added. Only the provider knows which it owns.
    const drift = (await this.wouldChange(seen, differences, context)) ?? differences;
    const presence = (await this.rule.ready(seen, context)) ?? { status: "ready", ...ON_ITS_WORD };
    return extend(presence, { object: seen, drift });
  }

  private async afterChange(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { rule, parts } = this;
    const plan = this.expected.get(context.address);
    if (!plan) return rule.checksReady ? this.refresh(object, context) : { status: "ready", ...ON_ITS_WORD };
    const mayLag = context.elapsed < rule.readLag;
    let live: Instance | undefined;
    try {
      live = await this.read(await parts.instances.load(object, context), context);
    } catch (error) {
      if (mayLag || rule.hasLastWord("ready")) throw error;
      return { status: "ready", ...notReadBack(context, `it could not be read: ${messageOf(error)}`) };
    }
    if (!live) {
      const verdict = await rule.gone(object, context);
      if (verdict) return verdict;
      // Not "gone": a record that is dropped while reads still lag is an object that nobody knows of.
      if (mayLag) return { status: "pending", detail: "not visible yet" };
      return { status: "failed", detail: "its provider reported success, and then read it as absent" };
    }

    const seen = parts.instances.store(live, object.inputs);
    const presence = await rule.ready(seen, context);
    if (presence && presence.status !== "ready") return extend(presence, { object: seen });
    const differing = plan.changes.filter(
      ({ path, after }) => isKnown(after) && !equivalent(valueAt(plan.attributes, path), valueAt(seen.outputs, path)),
    );
    const unmet = await this.wouldChange(seen, differing, context);
    // What the change returned is kept, as Terraform keeps it. A read may spell the same values another way.
    if (!unmet?.length) {
      return presence ? extend(presence, { object: seen }) : { status: "ready", ...(unmet ? READ_BACK : ON_ITS_WORD) };
    }

    const names = unmet.map(({ path }) => formatPath(path)).join(", ");
    const isUpdate = plan.action === "update";
    if (isUpdate && parts.instances.schema.block.fields.has("apply_immediately") && !object.inputs.apply_immediately) {
      const caveat = `only scheduled: ${names} will change in the next maintenance window`;
      return { status: "ready", object: seen, ...READ_BACK, caveat };
    }
    if (isUpdate && mayLag) return { status: "pending", detail: `${names} still reads as it did` };
    return { status: "ready", object: seen, ...notReadBack(context, `${names} does not read back as it was sent`) };
  }

  private async afterDelete(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { rule, parts } = this;
    const { nature } = parts;
    if (!nature.logical && nature.outlivesDelete(object.outputs)) {
      return (await rule.gone(object, context)) ?? { status: "gone", ...ON_ITS_WORD, caveat: "left in place" };
    }
    const verdict = await rule.gone(object, context);
    if (verdict && (verdict.status !== "gone" || verdict.caveat || rule.hasLastWord("gone"))) return verdict;
    if (!this.readsBackDelete) return verdict ?? { status: "gone", ...ON_ITS_WORD };
    const seen = await this.readUntilAbsent(object, context);
    return verdict && seen.evidence === "read back" && !seen.caveat ? verdict : seen;
  }

  private async readUntilAbsent(object: LiveObject, context: ObserveContext): Promise<Observation> {
    const { rule, parts } = this;
    const { nature, instances } = parts;
    if (await parts.isAbsent(object.outputs, context)) return { status: "gone", ...READ_BACK };
    const mayLag = context.elapsed < rule.readLag && !nature.staysReadable;
    let live: Instance | undefined;
    try {
      live = await this.read(await instances.load(object, context), context);
    } catch (error) {
      if (error instanceof Error && error.cause instanceof SettleError && meansAbsent(error.cause))
        return { status: "gone", ...READ_BACK };
      if (mayLag) throw error;
      return { status: "gone", ...notReadBack(context, `it could not be read: ${messageOf(error)}`) };
    }
    if (!live || (await isPhantom(parts, live, object.outputs, context))) return { status: "gone", ...READ_BACK };
    const going = statusesOf(live.state).find((status) => GOING.test(status));
    if (going && !/deleted|terminated|destroyed|removed|scheduled|pending_?deletion/i.test(going)) {
      return { status: "pending", detail: `it is ${going}` };
    }
    if (going) return { status: "gone", ...READ_BACK, caveat: `it still reads as ${going}` };
    if (mayLag || (nature.surelyGoes && context.elapsed < LINGER_TIME)) {
      return { status: "pending", detail: "it still reads as present" };
    }
    if (nature.surelyGoes) throw stillThere(context);
    nature.staysReadable = true;
    return { status: "gone", ...notReadBack(context, "it still reads as present, as a setting does") };
  }

  /** Those of `changes` that the provider would act on, given the object's own inputs. Undefined if it cannot say. */
  private async wouldChange(
    seen: LiveObject,
    changes: readonly Change[],
    context: CallContext,
  ): Promise<Change[] | undefined> {
    if (changes.length === 0) return [];
    const plan = await this.parts.planner.planQuietly(seen, seen.inputs, context);
    return plan && changes.filter(({ path }) => plan.changes.some((planned) => overlaps(planned.path, path)));
  }

  private async read(instance: Instance, context: CallContext): Promise<Instance | undefined> {
    const live = await this.parts.instances.read(instance, context);
    if (!(live instanceof SettleError)) return live;
    const meaning = this.rule.readError(textOf(live));
    if (meaning === "gone") return undefined;
    throw meaning === "retry" ? new RetryableError(textOf(live)) : new UnreachableError(textOf(live), { cause: live });
  }
}

function statusesOf(state: Attributes): string[] {
  const statuses = Object.entries(state).filter(([name]) => /(?:^|_)(?:status|state|phase)$/.test(name));
  return statuses.flatMap(([, value]) => (typeof value === "string" ? value : []));
}

/** Some types never read back as they were sent, and programs that use them have always worked. So this only warns. */
function notReadBack(context: CallContext, why: string): { evidence: "provider's word"; caveat: string } {
  context.warn({
    code: "not-read-back",
    summary: `Its provider reported success, but ${why}`,
    next: { text: "Check it. If that is how this type behaves, `rule: { extends: false }` takes the provider's word." },
  });
  return { ...ON_ITS_WORD, caveat: why };
}

function stillThere({ address }: CallContext): SettleError {
  return new SettleError({
    code: "not-gone",
    summary: `Its provider reported it deleted, and ${formatDuration(LINGER_TIME)} later it is still there`,
    next: {
      text: "Its record is kept, and the next run deletes it again. If it is meant to stay, forget it:",
      commands: [`settle state rm ${address}`],
    },
  });
}
