import type { Address } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import { type Change, diff } from "../../model/diff.ts";
import { DeferredError } from "../../model/errors.ts";
import { overlaps, withValueAt } from "../../model/path.ts";
import { attributesOf, type PlanRequest, type ResourceType, type TypePlan } from "../../model/provider.ts";
import { openCreate } from "../../model/records.ts";
import { asUid, type Uid } from "../../model/state.ts";
import { type Attributes, isKnown, UNKNOWN, type Value } from "../../model/value.ts";
import { refuseStoringEphemerals, withoutEphemerals } from "../evaluate/ephemeral.ts";
import { expressionAt, Trace } from "../evaluate/expressions.ts";
import type { Pass } from "../evaluate/pass.ts";
import { dependenciesOf, type Resolved, readTriggers } from "../evaluate/resolve.ts";
import { Adopter } from "../observe/adopt.ts";
import { locality } from "../observe/locality.ts";
import type { Observer, PresentRecord } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import { spread } from "../runtime/joins.ts";
import type { Task } from "../runtime/tasks.ts";
import { type Classification, classify, type Doubt, type ReplaceReason } from "./classify.ts";
import { triggeredBy } from "./triggers.ts";

/** What to do about one resource. */
export type Decision = Forecast &
  ({ readonly action: "create"; readonly prior?: undefined } | (Classification & { readonly prior: PresentRecord }));

interface Forecast {
  /** For a replacement, the plan of its create. Absent while its provider cannot be asked for one. */
  readonly plan?: TypePlan;
  readonly changes: readonly Change[];
  /** What programs will read afterwards. */
  readonly attributes: Value;
  /** Made through a stored config, and to be made again once the provider's own is known. */
  readonly provisional?: boolean;
  /** Why its provider put off the plan. */
  readonly deferred?: DeferredError;
}

export function doubtOf(decision: Decision | undefined): Doubt | undefined {
  return decision?.action === "replace" ? decision.doubt : undefined;
}

export function reasonOf(decision: Decision): string | undefined {
  return "reason" in decision ? decision.reason : undefined;
}

/** Whether an input that names its container changes. If none does it stays where it is, reference or no reference. */
export function leavesContainers({ declaration }: Resolved, { changes }: Decision): boolean {
  return changes.some(({ path }) => declaration.traits.containedBy?.includes(String(path[0])));
}

/** Addresses that were named with `--replace` and `--keep`. */
export interface Overrides {
  replaces(address: Address): boolean;
  keeps(address: Address): boolean;
}

/** Gathers what `classify` needs to know about a resource, from its provider and from state. */
export class Decider {
  readonly #adopter: Adopter;

  constructor(
    private readonly run: Run,
    private readonly pass: Pass,
    private readonly routes: Routes,
    private readonly observer: Observer,
    private readonly overrides: Overrides,
  ) {
    this.#adopter = new Adopter(run, observer);
  }

  async decide(resolved: Resolved, prior: PresentRecord | undefined, task: Task): Promise<Decision> {
    const { declaration, view, inputs } = resolved;
    const own = await view.connection?.provider.resourceType(declaration.type, declaration.rule);
    const provisional = !own;
    const { ignoreChanges } = declaration;
    const planWith = async (type: ResourceType, request: Partial<PlanRequest>): Promise<TypePlan> => {
      const plan = await ask(this.run, declaration.address, (context) =>
        type.plan({ inputs: inputs.value, about: inputs.about, ignoreChanges, ...request }, context),
      );
      if (resolved.trace.ephemeral) refuseStoringEphemerals(inputs, plan.inputs);
      return plan;
    };
    if (!prior) {
      const plan = own && (await planWith(own, {}));
      const changes = plan?.changes ?? diff({}, inputs.value);
      return { action: "create", plan, changes, attributes: plan?.attributes ?? UNKNOWN, provisional };
    }

    const { record, presence } = prior;
    if (declaration.asFound) return { action: "same", prior, changes: [], attributes: attributesOf(record.object) };
    const displaced = this.#displacement(resolved, prior);
    const stored = own || displaced ? undefined : await task.need(this.routes.to(record.provider));
    const type = own ?? (await stored?.provider.resourceType(declaration.type, declaration.rule));
    const request = { prior: record.object, replaceAsked: this.overrides.replaces(declaration.address) };
    const proposal =
      type && !displaced ? await planWith(type, { interrupted: record.status === "updating", ...request }) : undefined;
    const changes = withForcing(declaration, proposal?.changes ?? diff(record.object.inputs, inputs.value));
    // It may yet turn out to stay where it is. Only the stored provider can say what would force a replacement then.
    const ifItStays = async (): Promise<readonly Change[]> => {
      if (isKnown(inputs.value)) return [];
      const { provider } = await task.need(this.routes.to(record.provider));
      const proposed = planWith(await provider.resourceType(declaration.type, declaration.rule), request);
      return withForcing(declaration, (await proposed.catch(() => undefined))?.changes ?? changes);
    };
    const reasons = [displaced, this.#unfitness(prior, declaration.address), lostContainer(resolved, prior)];
    // An object that this run made is newer than any change that could set it off.
    if (resolved.triggers.length > 0 && this.run.ledger.wasStored(record.uid)) {
      reasons.push(...triggeredBy(this.run, this.observer, record, resolved.triggers));
    }
    const found = classify({
      status: record.status,
      presence,
      proposed: proposal?.action,
      changes,
      reasons: reasons.filter((reason) => reason !== undefined),
      inputsKnown: isKnown(inputs.value),
      forcingSources: await this.#forcingSources(resolved, displaced?.doubt ? await ifItStays() : changes, task),
    });

    const plan = found.action === "replace" ? type && (await planWith(type, { replacing: proposal })) : proposal;
    const attributes = found.action === "same" ? attributesOf(record.object) : (plan?.attributes ?? UNKNOWN);
    return { prior, changes, provisional, plan, attributes, ...found };
  }

  /** At plan, where a provider may put its answer off. The resource is then decided when its turn comes. */
  async forecast(resolved: Resolved, prior: PresentRecord | undefined, task: Task): Promise<Decision> {
    try {
      return await this.decide(resolved, prior, task);
    } catch (error) {
      if (!(error instanceof DeferredError)) throw error;
      // If nothing that it uses is about to change, the provider's objection will stand.
      if (error.cause && resolved.trace.changing.size === 0) throw error.cause;
      const changes = diff(prior?.record.object.inputs ?? {}, resolved.inputs.value);
      const undecided = { changes, attributes: UNKNOWN, provisional: true, deferred: error };
      return prior ? { action: "update", prior, ...undecided } : { action: "create", ...undecided };
    }
  }

  /** Whether a "may replace" is one, from the final values of only what could force it. */
  async turnsOutForced(resolved: Resolved, { changes, prior }: Decision, final: Pass, task: Task): Promise<boolean> {
    let value: Value = resolved.inputs.value;
    for (const { path, forcesReplacement } of changes) {
      const part = forcesReplacement && expressionAt(resolved.declaration.inputs, path);
      if (part) value = withValueAt(value, part.path, (await final.evaluate(part.expression, task, new Trace())).value);
    }
    const inputs = { ...resolved.inputs, value: value as Attributes };
    const inDoubt = prior && this.#displacement(resolved, prior)?.doubt;
    const view = inDoubt ? await task.need(final.providers.of(resolved.declaration.provider)) : resolved.view;
    const triggers = await readTriggers(resolved.declaration, final, task, new Trace());
    const decision = await this.decide({ ...resolved, inputs, view, triggers }, prior, task);
    return decision.action === "replace" && !decision.doubt;
  }

  /**
   * Reads the object that a declaration imports. Undefined while its provider's config is unknown, or if it
   * `importsIfFound` and none is.
   */
  async adopt(resolved: Resolved, id: string, uid: Uid): Promise<PresentRecord | undefined> {
    const { declaration, inputs, view, key } = resolved;
    const { ledger } = this.run;
    const type = await view.connection?.provider.resourceType(declaration.type, declaration.rule);
    if (!type) return undefined;
    const open = ledger.resources.get(uid);
    const traits = id === declaration.importId ? declaration.traits : {};
    if (open?.status === "creating") return this.#adopter.adopt(type, open, id, traits);
    // Its provider is stored only when the import is. Until then, any that leads to the same place will do.
    const here = [...ledger.providers.values()].find((provider) => locality(provider, view) === "here");
    const description = {
      kind: "resource",
      address: declaration.address,
      type: declaration.type,
      provider: here?.uid ?? asUid(""),
      key,
      secretPaths: [],
      dependencies: dependenciesOf(this.run, spread(resolved.trace.uses)),
      options: { repeatable: declaration.traits.repeatable },
    } as const;
    const known = Object.fromEntries(
      Object.entries(withoutEphemerals(inputs).value).filter(([, value]) => isKnown(value)),
    );
    return this.#adopter.adopt(type, openCreate(uid, description, { inputs: known }), id, traits);
  }

  /** Looks at the very part of an input that forces, since the rest of it may come from elsewhere. */
  async #forcingSources({ declaration }: Resolved, changes: readonly Change[], task: Task): Promise<Set<Address>> {
    const trace = new Trace();
    for (const { path, forcesReplacement, after } of changes) {
      const part = forcesReplacement && !isKnown(after) && expressionAt(declaration.inputs, path);
      if (part) await this.pass.evaluate(part.expression, task, trace);
    }
    return trace.sources;
  }

  #displacement({ view }: Resolved, { record }: PresentRecord): ReplaceReason | undefined {
    const stored = this.run.ledger.providers.get(record.provider);
    const where = stored ? this.routes.locality(stored, view) : "here";
    if (!stored || where === "here") return undefined;
    const { address } = view.declaration;
    const text =
      stored.address === address
        ? `what ${address} points at is replaced`
        : `it moves from ${stored.address} to ${address}`;
    if (where === "elsewhere") return { text };
    // Its object would go with a host that is deleted first, whether or not the config that names the host changes.
    const hosts = stored.hosts.flatMap((uid) => this.run.claims.ownerOf(uid)?.address ?? []);
    return { text, doubt: { sources: new Set([...view.trace.sources, ...hosts]) } };
  }

  #unfitness({ record, presence }: PresentRecord, address: Address): ReplaceReason | undefined {
    if (record.status === "departing") return { text: "an earlier run began to delete it" };
    if (this.overrides.replaces(address)) return { text: "asked for with --replace" };
    if (this.overrides.keeps(address)) return undefined;
    const keep = `\`settle up --keep ${address}\` accepts it as it is`;
    if (record.status === "tainted") return { text: `its create failed halfway; ${keep}` };
    const going = record.status === "deleting" && presence?.status !== "ready";
    return going ? { text: `a delete of it was cut off; ${keep}` } : undefined;
  }
}

/** Applies the `replaceOnChanges` option. */
function withForcing({ replaceOnChanges }: ResourceDeclaration, changes: readonly Change[]): Change[] {
  return changes.map((change) =>
    replaceOnChanges.some((path) => overlaps(path, change.path)) ? { ...change, forcesReplacement: true } : change,
  );
}

function lostContainer({ containers }: Resolved, { record }: PresentRecord): ReplaceReason | undefined {
  for (const [{ address }, reading] of containers) {
    if (!reading?.replaces || !record.containers?.includes(reading.replaces.uid)) continue;
    return {
      text: `it lives in ${address}, which is replaced`,
      doubt: reading.replaces.certain ? undefined : { sources: new Set([address]) },
    };
  }
  return undefined;
}
