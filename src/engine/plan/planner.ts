import type { Declaration, EffectDeclaration, Program, ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Change } from "../../model/diff.ts";
import { type Assurances, attributesOf } from "../../model/provider.ts";
import { isKnown } from "../../model/value.ts";
import { Trace } from "../evaluate/expressions.ts";
import { Pass, type Reading, type Stage } from "../evaluate/pass.ts";
import { type Resolved, resolve } from "../evaluate/resolve.ts";
import type { ObservedRecord } from "../observe/observer.ts";
import { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { isJoin } from "../runtime/joins.ts";
import { secretPathsOf, withEchoes } from "../runtime/secrecy.ts";
import { drain, Strength, type Task, TaskTable } from "../runtime/tasks.ts";
import { assurancesOf } from "./assurances.ts";
import { traceChanges } from "./causes.ts";
import { type Decision, doubtOf } from "./decide.ts";
import type { DerivedKey } from "./derived-keys.ts";
import { Inspection } from "./inspection.ts";
import type { Selection } from "./selection.ts";

export type Planned = Decision & {
  readonly resolved: Resolved;
  readonly observed: ObservedRecord | undefined;
  readonly importId?: string;
  readonly assurances?: Assurances;
  readonly reading: Reading;
  readonly traces?: ReadonlyMap<Change, Trace>;
};

/** Decides about every declared resource, each as soon as those it reads are decided. It changes nothing. */
export class Planner implements Stage {
  readonly final = false;
  readonly pass: Pass;
  readonly inspection: Inspection;
  readonly plans: TaskTable<ResourceDeclaration, Planned>;
  readonly effects: TaskTable<EffectDeclaration, Trace>;
  readonly #resolved: TaskTable<ResourceDeclaration, { resolved: Resolved; matched: boolean; derived?: DerivedKey }>;
  readonly #keysOfType: TaskTable<string, unknown>;

  constructor(
    private readonly run: Run,
    selection: Selection,
  ) {
    this.pass = new Pass(run, this);
    this.inspection = new Inspection(run, this.pass, selection);
    this.plans = run.table((resource: ResourceDeclaration, task) => this.#plan(resource, task));
    this.effects = run.table(async (effect: EffectDeclaration, task) => {
      const trace = new Trace();
      await this.pass.inherit(effect, task, trace);
      await this.pass.evaluate(effect.input, task, trace);
      trace.usePredecessors();
      return trace;
    });
    this.#resolved = run.table(async (resource: ResourceDeclaration, task) => {
      const resolved = await resolve(resource, this.pass, task, (container) => this.read(container, task));
      for (const used of resolved.trace.uses) if (isJoin(used)) used.readers++;
      const { matcher, derivedKeys } = this.inspection;
      const derived = await derivedKeys.of(resolved);
      const matched = derived ? derivedKeys.announce(derived) : matcher.announce(resolved);
      return { resolved, matched, derived };
    });
    this.#keysOfType = new TaskTable(run.tasks, String, (type, task) =>
      Promise.allSettled(
        run.catalog.ofType(type).map((other) => task.prefer(this.#resolved.of(other), Strength.courtesy)),
      ),
    );
  }

  async planAll(program: Program): Promise<void> {
    this.enter(program.declarations);
    await drain(this.plans, this.effects, this.pass.computed, this.pass.formulas);
    for (const uid of this.run.ledger.resources.keys()) this.inspection.observer.observations.queue(uid);
    await drain(this.inspection.observer.observations);
  }

  enter(declarations: readonly Declaration[]): void {
    for (const declaration of declarations) {
      switch (declaration.kind) {
        case "resource": {
          // Observing needs no inputs, so it starts now, not when the resources that this one reads are planned.
          const uid = this.run.claims.uidOf(declaration);
          if (uid !== undefined) this.inspection.observer.observations.queue(uid);
          this.plans.queue(declaration);
          break;
        }
        case "effect":
          this.effects.of(declaration);
          break;
        case "formula":
          this.pass.formulas.of(declaration);
          break;
        case "callback":
        case "lookup":
        case "scope":
          this.pass.computed.of(declaration);
          break;
      }
    }
  }

  async read(resource: ResourceDeclaration, task: Task): Promise<Reading> {
    return (await task.need(this.plans.of(resource))).reading;
  }

  async #plan(declaration: ResourceDeclaration, task: Task): Promise<Planned> {
    const { claims, options } = this.run;
    const { matcher, decider } = this.inspection;
    const { resolved, matched, derived } = await task.need(this.#resolved.of(declaration));
    if (!matched) {
      await task.prefer(this.#keysOfType.of(declaration.type), Strength.preferred);
      await matcher.settle(resolved, task, () => true, derived);
    }
    const asked = options.adopt?.address === declaration.address ? options.adopt.id : undefined;
    const observed = await matcher.observe(declaration, task).catch((error: unknown) => {
      if (error instanceof Blocked && error.cause === "in-doubt" && declaration.importId) return undefined;
      throw error;
    });
    const { importsIfFound } = declaration.traits;
    const hasRecord = observed && !(observed.gone && importsIfFound);
    let importId = asked ?? (hasRecord ? undefined : declaration.importId);
    let prior = observed?.gone ? undefined : observed;
    if (importId !== undefined) {
      refuseSecondImport(observed);
      const uid = observed?.gone && importsIfFound ? undefined : claims.uidOf(declaration);
      prior = await decider.adopt(resolved, importId, uid ?? this.run.newUid());
      if (!prior && importsIfFound && resolved.view.connection) importId = undefined;
    }
    const decision = await decider.forecast(resolved, prior, task);
    const assurances = options.positions ? await assurancesOf(resolved) : undefined;
    const traces =
      prior && decision.action !== "same" ? await traceChanges(resolved, decision.changes, this.pass, task) : undefined;
    const reading = readingOf(this.run, resolved, decision);
    return { resolved, observed, importId, assurances, reading, traces, ...decision };
  }
}

function refuseSecondImport(observed: ObservedRecord | undefined): void {
  if (!observed || observed.gone || observed.record.status === "tainted") return;
  const { address, object } = observed.record;
  throw new SettleError({
    code: "already-managed",
    summary: `${address} is in state already, with the id "${object.id}"`,
    next: {
      text: "To adopt another object in its place, forget that one first:",
      commands: [`settle state rm ${address}`],
    },
  });
}

const CHANGE = { same: "none", update: "update", resume: "update", create: "new", replace: "new" } as const;

export function readingOf(run: Run, { inputs }: Resolved, decision: Decision): Reading {
  const { action, attributes, changes, plan, prior } = decision;
  const kept = prior && action !== "replace" ? secretPathsOf(prior.record) : [];
  return {
    value: attributes,
    secretPaths: withEchoes(
      run.secrets,
      attributes,
      [...inputs.secretPaths, ...(plan?.secretPaths ?? []), ...kept],
      inputs,
    ),
    about: action === "same" ? prior.record.object.private : plan?.about,
    change: CHANGE[action],
    mayBeSame: action === "update" && !isKnown(inputs.value) && !changes.some(({ after }) => isKnown(after)),
    before: prior && action !== "same" ? attributesOf(prior.record.object) : undefined,
    replaces: action === "replace" && prior ? { uid: prior.record.uid, certain: !doubtOf(decision) } : undefined,
  };
}
