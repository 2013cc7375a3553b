import { messageOf, SettleError } from "../../../model/diagnostic.ts";
import { CannotTellError, UnreachableError } from "../../../model/errors.ts";
import { valueAt, withValueAt } from "../../../model/path.ts";
import type {
  Assurances,
  CallContext,
  CreateContext,
  FirstLook,
  LiveObject,
  TypePlan,
} from "../../../model/provider.ts";
import { type Attributes, attribute, isKnown, type Value } from "../../../model/value.ts";
import { isZero } from "../change/changes.ts";
import type { Prepared } from "../planner.ts";
import type { Request } from "../plugin/messages.ts";
import type { TypeParts } from "../resource-type.ts";
import type { BoundRule } from "../rules/bound.ts";
import type { Instance } from "../stored.ts";
import { isDenial, unreachableOr } from "../unreachable.ts";
import { isPhantom } from "./phantom.ts";
import { fetchIfThere } from "./probe.ts";

/** What is journalled with the intent of a create. */
type Noted = {
  /** The import id that its object will have. Planned defaults may be part of it. */
  readonly name?: string;
  /** Nothing had that name just before the call. */
  readonly free?: boolean;
  /** The call carries its token as a tag. */
  readonly marked?: boolean;
};

type LookContext = CallContext & { readonly token?: string };

/** Looks for an object by its name before a create, and for what the create made after one that did not finish. */
export class Finder {
  constructor(
    private readonly parts: TypeParts,
    private readonly rule: BoundRule,
  ) {}

  async look(plan: TypePlan, context: LookContext): Promise<FirstLook> {
    const { instances, nature, prober, nameOf } = this.parts;
    const atPlan = context.token === undefined;
    const adopts = nature.mayAdopt(plan.inputs);
    // What is taken over was not made by this create, and must not come to bear its token.
    const marked =
      !adopts && !this.rule.standsAlone && instances.marks?.fits((plan.private as Prepared).planned) === true;
    const name = this.rule.finds ? undefined : (nameOf?.(plan.inputs) ?? nameOf?.(plan.attributes as Attributes));
    const noted: Noted = { ...(name !== undefined && { name }), ...(marked && { marked }) };
    const looks = this.rule.finds ? isKnown(plan.inputs) : name !== undefined && !adopts && !this.rule.standsAlone;
    if (!looks) return { noted };
    try {
      return await prober.within(atPlan, async () => {
        const importId = name ?? (await this.rule.find(plan.inputs, context));
        const live = importId === undefined ? undefined : await this.fetch(importId, plan.inputs, context);
        if (importId === undefined || !live) return { noted: { ...noted, free: true } };
        // An earlier try at this very create made it, and reads have only now caught up.
        if (live.token !== undefined && live.token === context.token) return { noted };
        return { noted, existing: { object: instances.store(live, plan.inputs), importId } };
      });
    } catch (error) {
      if (!atPlan) warnUnlessOutage(error, context);
      return { noted };
    }
  }

  /** The apply request of a create, with its token as a tag if `look` chose to mark it. */
  marked({ request, config, planned }: Prepared, { token, noted }: CreateContext): Request<"apply"> {
    const { instances } = this.parts;
    const { marks } = instances;
    if (!marks || !(noted as Noted | undefined)?.marked) return request;
    const encode = (state: Attributes): Request<"apply">["config"] => instances.encode(marks.with(state, token));
    return { ...request, config: encode(config), planned_state: encode(planned) };
  }

  async find(inputs: Attributes, context: CreateContext): Promise<LiveObject | undefined> {
    try {
      return await this.search(inputs, context);
    } catch (error) {
      if (!(error instanceof SettleError) || error.diagnostics[0]?.code === "invalid-rule") throw error;
      const outage = unreachableOr(error);
      throw outage === error ? new CannotTellError(`Looking for it failed (${messageOf(error)})`) : outage;
    }
  }

  /** Whether a create that has just been refused left anything that can be seen. */
  mayHaveMade(inputs: Attributes, context: CreateContext): Promise<boolean> {
    const { address, signal, log, warn, token, noted } = context;
    return this.find(inputs, {
      address,
      signal,
      log,
      warn,
      token,
      noted,
      failed: true,
      checkpoint: async () => {},
    }).then(
      (found) => found !== undefined,
      (error: unknown) => !(error instanceof CannotTellError) || error.importId !== undefined,
    );
  }

  assurances(inputs: Attributes): Partial<Assurances> {
    const { instances, nature, search, naming, nameOf } = this.parts;
    const byName = this.rule.finds
      ? "a rule"
      : nameOf?.(inputs) !== undefined && `its ${naming?.route === "identity" ? "identity" : "import id"}`;
    const marked = instances.marks?.enabled && !this.rule.standsAlone;
    const looks = this.rule.finds || (byName && !nature.mayAdopt(inputs) && !this.rule.standsAlone);
    const name = looks
      ? "looked for before a create"
      : nature.adopts(inputs)
        ? "a create takes over what is there"
        : "not looked for before a create";
    if (nature.adopts(inputs)) return { name, recovery: "an interrupted create is harmless to repeat" };
    if (byName) return { name, recovery: `found by ${byName}${marked ? ", and known by its tag" : ""}` };
    if (search && marked) return { name, recovery: "found by its tag" };
    const cure = search ? "; with `markCreates` it would be found by a tag" : "";
    return { name, recovery: `nothing: an interrupted create is left in doubt${cure}` };
  }

  private async search(inputs: Attributes, context: CreateContext): Promise<LiveObject | undefined> {
    const { instances, nature, search, nameOf } = this.parts;
    const noted = (context.noted ?? {}) as Noted;
    // A create that overwrites is safe to repeat, so there is nothing to look for.
    if (nature.adopts(inputs)) return undefined;
    const name = this.rule.finds ? await this.rule.find(inputs, context) : (noted.name ?? nameOf?.(inputs));
    if (name !== undefined) return this.named(name, inputs, noted, context);
    if (this.rule.finds) return undefined;
    if (!search || !noted.marked) {
      throw new CannotTellError(
        search
          ? "It was not tagged (`markCreates`), and has no name to look for"
          : `Nothing can look for this ${instances.type} without its id`,
      );
    }
    const [found, ...others] = await search.bearing(context.token, inputs, context);
    if (others.length > 0)
      throw new CannotTellError(`${others.length + 1} objects bear its token`, String(found?.state.id));
    if (found) return this.adopt((await this.seeded(found, inputs, context)).object, context);
    if (instances.marks?.isAtomic) return undefined;
    throw new CannotTellError(`Nothing bears its token, but this type may be tagged only after it is made`);
  }

  private async named(
    name: string,
    inputs: Attributes,
    noted: Noted,
    context: CreateContext,
  ): Promise<LiveObject | undefined> {
    const live = await this.fetch(name, inputs, context);
    if (!live) return undefined;
    if (live.token === context.token) return this.adopt((await this.seeded(live, inputs, context)).object, context);
    // Another create made it, or it was there before one that was refused.
    if (live.token !== undefined || (context.failed && !noted.free)) return undefined;

    const doubt = (why: string): CannotTellError => new CannotTellError(`An object has its name, but ${why}`, name);
    if (!noted.free || context.failed) throw doubt("nothing shows that this create made it");
    if (noted.marked) throw doubt("it does not bear the token of this create");
    if (!this.parts.adoptsByName) throw doubt("`adoptByName` is off");
    const { object, matches } = await this.seeded(live, inputs, context);
    if (!matches) throw doubt("its attributes are not those that were sent");
    return this.adopt(object, context);
  }

  private async fetch(importId: string, inputs: Attributes, context: CallContext): Promise<Instance | undefined> {
    const { instances, isAbsent, nature } = this.parts;
    if (await isAbsent(inputs, context)) return undefined;
    const live = await fetchIfThere(instances, importId, context, (message) => nature.meansAbsent(message));
    return live && !(await isPhantom(this.parts, live, inputs, context)) ? live : undefined;
  }

  private async adopt(object: LiveObject, context: CreateContext): Promise<LiveObject> {
    const lacksOutput = this.parts.nature.onceOnly.some((name) => isZero(attribute(object.outputs, name)));
    if (lacksOutput || (context.failed && !this.rule.hasLastWord("ready")))
      await context.checkpoint(object, { tainted: true });
    return object;
  }

  /**
   * An import knows only what can be read, and an input that cannot be would force a replacement. Those are copied from
   * the create. Any other input that is missing is left so, and the next plan sends it: the create may not have.
   */
  private async seeded(
    live: Instance,
    inputs: Attributes,
    context: CallContext,
  ): Promise<{ object: LiveObject; matches: boolean }> {
    const { instances, planner } = this.parts;
    let object = instances.store(live, inputs);
    let plan = await planner.planQuietly(object, inputs, context);
    if (plan?.action === "replace") {
      const { planned } = plan.private as Prepared;
      const state = plan.changes
        .filter(({ forcesReplacement, before, after }) => forcesReplacement && isZero(before) && isKnown(after))
        .reduce<Value>((all, { path }) => withValueAt(all, path, valueAt(planned, path)), live.state);
      const reread = await instances.read({ ...live, state: state as Attributes }, context);
      if (reread instanceof SettleError) throw reread;
      object = instances.store(reread ?? live, inputs);
      plan = await planner.planQuietly(object, inputs, context);
    }
    const contradicted = plan?.changes.some(({ before, after }) => !isZero(before) && isKnown(after));
    return { object, matches: plan !== undefined && plan.action !== "replace" && !contradicted };
  }
}

/** A failed look does not stop the create: the credentials may lack read access, or the importer may reject the id. */
function warnUnlessOutage(error: unknown, context: CallContext): void {
  if (error instanceof SettleError && error.diagnostics[0]?.code === "invalid-rule") throw error;
  const outage = error instanceof SettleError && !isDenial(error) ? unreachableOr(error) : error;
  if (outage instanceof UnreachableError) throw outage;
  context.warn({
    code: "name-not-checked",
    summary: "Could not look whether something has its name already, so it is created unchecked",
    detail: messageOf(error),
  });
}
