import type { Address } from "../../model/address.ts";
import { type Change, diff } from "../../model/diff.ts";
import { overlaps } from "../../model/path.ts";
import { attributesOf, type PlanRequest, type ResourceType, type TypePlan } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { isKnown, UNKNOWN, type Value } from "../../model/value.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { adopt } from "../observe/adopt.ts";
import type { Observer, PresentRecord } from "../observe/observer.ts";
import type { Routes } from "../observe/routes.ts";
import { ask } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import type { Task } from "../runtime/tasks.ts";

/** What to do about one resource. */
export interface Decision {
  readonly action: "same" | "create" | "update" | "resume" | "replace";
  readonly prior?: PresentRecord;
  /** For a replacement, the plan of its create. Absent while its provider cannot be asked for one. */
  readonly plan?: TypePlan;
  readonly changes: readonly Change[];
  /** What programs will read afterwards. */
  readonly attributes: Value;
  readonly reason?: string;
  /** For a replacement that only unknowns force: the resources that those come from. */
  readonly forcedBy?: ReadonlySet<Address>;
  /** Made through a stored config, and to be made again once the provider's own is known. */
  readonly provisional?: boolean;
}

/** Addresses that the user named with `--replace` and `--keep`. */
export interface Overrides {
  replaces(address: Address): boolean;
  keeps(address: Address): boolean;
}

interface Compulsion {
  readonly reason: string;
  /** Absent when it is certain. */
  readonly forcedBy?: Iterable<Address>;
}

export class Decider {
  constructor(
    private readonly run: Run,
    private readonly routes: Routes,
    private readonly observer: Observer,
    private readonly overrides: Overrides,
  ) {}

  async decide(resolved: Resolved, prior: PresentRecord | undefined, task: Task): Promise<Decision> {
    const { declaration, view, inputs } = resolved;
    const own = await view.connection?.provider.resourceType(declaration.type, declaration.rule);
    const planWith = (type: ResourceType, request: Partial<PlanRequest>): Promise<TypePlan> =>
      ask(this.run, declaration.address, (context) =>
        type.plan({ inputs: inputs.value, ignoreChanges: [], ...request }, context),
      );
    if (!prior) {
      const plan = own && (await planWith(own, {}));
      const changes = plan?.changes ?? diff({}, inputs.value);
      return { action: "create", plan, changes, attributes: plan?.attributes ?? UNKNOWN, provisional: !own };
    }

    const { record } = prior;
    if (declaration.asFound) return { action: "same", prior, changes: [], attributes: attributesOf(record.object) };
    const displaced = this.#displacement(resolved, prior);
    const stored = own || displaced ? undefined : await task.need(this.routes.to(record.provider));
    const type = own ?? (await stored?.provider.resourceType(declaration.type, declaration.rule));
    const request = { prior: record.object, ignoreChanges: declaration.ignoreChanges };
    const first =
      type && !displaced ? await planWith(type, { interrupted: record.status === "updating", ...request }) : undefined;
    const changes = (first?.changes ?? diff(record.object.inputs, inputs.value)).map((change) =>
      declaration.replaceOnChanges.some((path) => overlaps(path, change.path))
        ? { ...change, forcesReplacement: true }
        : change,
    );

    const compulsions = [displaced, this.#condemnation(prior, declaration.address), lostContainer(resolved, prior)];
    const forcing = changes.filter((change) => change.forcesReplacement);
    const base = { prior, changes, provisional: !own };
    if (first && first.action !== "replace" && forcing.length === 0 && !compulsions.some(Boolean)) {
      if (first.action === "update") return { action: "update", ...base, plan: first, attributes: first.attributes };
      const action = record.status === "ready" || prior.presence?.status === "ready" ? "same" : "resume";
      const reason = action === "resume" ? (prior.presence?.detail ?? "never seen ready") : undefined;
      return {
        action,
        ...base,
        reason,
        plan: first,
        attributes: action === "same" ? attributesOf(record.object) : first.attributes,
      };
    }

    const plan = type && (await planWith(type, { replacing: first }));
    const compelling = compulsions.filter((compulsion) => compulsion !== undefined);
    const certain =
      compelling.some(({ forcedBy }) => !forcedBy) ||
      forcing.some(({ after }) => isKnown(after)) ||
      (first?.action === "replace" && forcing.length === 0) ||
      (isKnown(inputs.value) && compelling.length === 0);
    const unknownSources = forcing.flatMap(({ path }) => [...(inputs.traces.get(String(path[0]))?.changing ?? [])]);
    return {
      action: "replace",
      ...base,
      plan,
      attributes: plan?.attributes ?? UNKNOWN,
      reason: compelling[0]?.reason,
      forcedBy: certain
        ? undefined
        : new Set([...unknownSources, ...compelling.flatMap(({ forcedBy = [] }) => [...forcedBy])]),
    };
  }

  /** Reads the object that a declaration adopts. Undefined while its provider's config is unknown. */
  async adopt({ declaration, inputs, view }: Resolved, id: string, uid: string): Promise<PresentRecord | undefined> {
    const type = await view.connection?.provider.resourceType(declaration.type, declaration.rule);
    if (!type) return undefined;
    const known = Object.fromEntries(Object.entries(inputs.value).filter(([, value]) => isKnown(value)));
    const open = this.run.ledger.resources.get(uid);
    const blank: ResourceRecord = {
      kind: "resource",
      uid,
      address: declaration.address,
      type: declaration.type,
      provider: "",
      status: "creating",
      object: { id: "", inputs: known, outputs: {} },
      secretPaths: [],
      dependencies: [],
      options: {},
    };
    const isHere = (provider: string): boolean => this.routes.locality(this.routes.recordOf(provider), view) === "here";
    return adopt(this.run, this.observer, type, open?.status === "creating" ? open : blank, id, isHere);
  }

  #displacement({ view }: Resolved, { record }: PresentRecord): Compulsion | undefined {
    const stored = this.run.ledger.providers.get(record.provider);
    const locality = stored ? this.routes.locality(stored, view) : "here";
    if (!stored || locality === "here") return undefined;
    const { address } = view.declaration;
    const reason =
      stored.address === address
        ? `what ${address} points at is replaced`
        : `it moves from ${stored.address} to ${address}`;
    return { reason, forcedBy: locality === "undecided" ? view.trace.changing : undefined };
  }

  #condemnation({ record, presence }: PresentRecord, address: Address): Compulsion | undefined {
    if (record.status === "departing") return { reason: "an earlier run began to delete it" };
    if (this.overrides.replaces(address)) return { reason: "asked for with --replace" };
    if (this.overrides.keeps(address)) return undefined;
    const keep = `\`settle up --keep ${address}\` accepts it as it is`;
    if (record.status === "tainted") return { reason: `its create failed halfway; ${keep}` };
    const going = record.status === "deleting" && presence?.status !== "ready";
    return going ? { reason: `a delete of it was cut off; ${keep}` } : undefined;
  }
}

function lostContainer({ containers }: Resolved, { record }: PresentRecord): Compulsion | undefined {
  for (const [{ address }, reading] of containers) {
    if (!reading?.replaces || !record.containers?.includes(reading.replaces.uid)) continue;
    return {
      reason: `it lives in ${address}, which is replaced`,
      forcedBy: reading.replaces.certain ? undefined : [address],
    };
  }
  return undefined;
}
