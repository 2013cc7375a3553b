import type {
  Declaration,
  EffectDeclaration,
  ProviderDeclaration,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import type { Operation } from "../../model/events.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { isKnown } from "../../model/value.ts";
import type { Trace } from "../evaluate/expressions.ts";
import { stillUnknown } from "../evaluate/faults.ts";
import { Pass, type Reading, type Stage } from "../evaluate/pass.ts";
import { resolve } from "../evaluate/resolve.ts";
import type { Approval } from "../gate/approval.ts";
import { raiseGuards } from "../gate/guards.ts";
import type { Strangers } from "../identity/strangers.ts";
import { isSameInstance } from "../observe/locality.ts";
import type { Route } from "../observe/routes.ts";
import type { CreateOrder } from "../plan/create-order.ts";
import { notTargeted } from "../plan/holds.ts";
import type { Inspection } from "../plan/inspection.ts";
import type { Schedule } from "../plan/schedule.ts";
import type { Selection } from "../plan/selection.ts";
import { type Job, REASONS } from "../plan/waits.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { drain, SKIPPED, Strength, type Task, type TaskTable } from "../runtime/tasks.ts";
import { bindProvider, saveMemo } from "./bookkeeping.ts";
import { Convergence, type ConvergeParts } from "./converge.ts";
import type { Effects } from "./effects.ts";
import type { Outcomes } from "./outcomes.ts";
import { type ProgramSide, Removals } from "./removals.ts";
import { UsableOutputs } from "./usable.ts";

const OPERATIONS = {
  create: "create",
  replace: "create",
  update: "update",
  resume: "resume",
  same: undefined,
} as const;

/** A schedule, and all that it takes to carry it out. */
export interface ExecutionContext {
  readonly run: Run;
  /** What the schedule was made from. */
  readonly inspection: Inspection;
  readonly schedule: Schedule;
  readonly creates: CreateOrder;
  readonly strangers: Strangers;
  readonly approval: Approval;
  readonly selection: Selection;
  readonly outcomes: Outcomes;
  readonly effects: Effects;
}

/** Carries out a schedule. Every step starts as soon as its own predecessors allow. */
export class Executor implements Stage, ProgramSide {
  readonly final = true;
  readonly pass: Pass;
  readonly removals: Removals;
  readonly resources: TaskTable<ResourceDeclaration, Reading>;
  /** Of the resources that were brought into line. */
  readonly converged = new Map<ResourceDeclaration, Convergence>();
  readonly #run: Run;
  readonly #effects: TaskTable<EffectDeclaration, void>;
  readonly #bindings: TaskTable<ProviderDeclaration, Uid>;
  readonly #forced: TaskTable<ResourceDeclaration, boolean>;
  readonly #opened: TaskTable<ScopeDeclaration, void>;
  readonly #parts: ConvergeParts;
  readonly #usable = new UsableOutputs();

  constructor(readonly context: ExecutionContext) {
    const { run, inspection, schedule, outcomes, effects } = context;
    this.#run = run;
    this.pass = new Pass(run, this, outcomes.repairing ? inspection.pass : undefined);
    this.resources = run.table((resource: ResourceDeclaration, task) => this.#converge(resource, task));
    this.#effects = run.table((effect: EffectDeclaration, task) => effects.perform(effect, this.pass, task));
    this.#bindings = run.table(async (provider: ProviderDeclaration, task) =>
      bindProvider(run, inspection.routes, await task.need(this.pass.providers.of(provider))),
    );
    this.#forced = run.table(async (resource: ResourceDeclaration, task) => {
      const planned = schedule.planned.get(resource);
      return planned !== undefined && inspection.decider.turnsOutForced(planned.resolved, planned, this.pass, task);
    });
    this.#opened = run.table(async (scope: ScopeDeclaration, task) => {
      if (!(await task.need(this.pass.opened.of(scope))).expansion) throw stillUnknown();
    });
    const route = (record: ResourceRecord): Promise<Route> => this.#route(record);
    this.removals = new Removals({ ...context, observer: inspection.observer, program: this, route });
    const { pass, removals, resources } = this;
    this.#parts = { ...context, pass, removals, resources, usable: this.#usable };
  }

  async execute(declarations: readonly Declaration[]): Promise<void> {
    const { run, inspection, schedule, selection, outcomes } = this.context;
    const { sweeps, deletes } = this.removals;
    await this.enter(declarations);
    for (const [uid, { kind }] of schedule.orphans) if (kind !== "gone" && kind !== "held") sweeps.queue(uid);
    await drain(this.resources, this.#effects, this.pass.computed, this.pass.formulas, sweeps, deletes);
    // A sweep that could not wait for a guessed claim has ended, and the claim may have been given up since.
    for (const [uid, { error }] of sweeps.started) if (!error && !run.claims.ownerOf(uid)) deletes.of(uid);
    await drain(deletes);
    await this.removals.finish();

    for (const { error } of this.pass.formulas.started.values()) {
      if (error instanceof Blocked && selection.answersFor(error)) run.fail(error);
    }
    for (const [node, { error, value }] of this.pass.computed.started) {
      if (error instanceof Blocked && selection.answersFor(error)) run.fail(error);
      if (node.kind === "lookup" && value && inspection.pass.computed.started.get(node)?.value?.deferred) {
        outcomes.done(node.address, "read", "ok");
      }
    }
  }

  async enter(declarations: readonly Declaration[], scope?: ScopeDeclaration): Promise<void> {
    const { run, inspection, schedule, outcomes, effects } = this.context;
    const resources = declarations.filter((declaration) => declaration.kind === "resource");
    if (scope) await Promise.all([raiseGuards(run, resources), schedule.holds.has(scope) || saveMemo(run, scope)]);
    for (const resource of resources) this.resources.queue(resource);
    // A repair runs none of the program's code that has failed once.
    for (const declaration of declarations) {
      if (declaration.kind === "effect") {
        if (!outcomes.repairing || effects.ranWith.has(declaration)) this.#effects.of(declaration);
      } else if (declaration.kind === "formula") {
        this.pass.formulas.of(declaration);
      } else if (declaration.kind === "scope" || declaration.kind === "callback" || declaration.kind === "lookup") {
        if (!outcomes.repairing || inspection.pass.computed.started.get(declaration)?.value)
          this.pass.computed.of(declaration);
      }
    }
  }

  read(resource: ResourceDeclaration, task: Task, property?: string): Promise<Reading> {
    const converging = this.resources.of(resource);
    return task.need(
      converging,
      converging.ended || property === undefined ? undefined : this.#usable.when(resource, property, task),
    );
  }

  taskOf({ kind, name }: Job): Task | undefined {
    const [resource, scope] = [this.#run.catalog.resources.get(name), this.#run.catalog.groups.get(name)];
    if (kind === "apply" && resource) return this.resources.of(resource);
    if (kind === "decide" && resource) return this.#forced.of(resource);
    return kind === "open" && scope?.kind === "scope" ? this.#opened.of(scope) : undefined;
  }

  isForced(resource: ResourceDeclaration): boolean | undefined {
    return this.#forced.started.get(resource)?.value;
  }

  isApplied(resource: ResourceDeclaration): boolean {
    return this.resources.started.get(resource)?.ended === true;
  }

  #holdOn(declaration: ResourceDeclaration): Blocked | undefined {
    const { run, schedule, selection } = this.context;
    const { holds, planned, orphans } = schedule;
    if (holds.has(declaration) || planned.has(declaration)) return holds.get(declaration);
    const scopeLeft = declaration.groups.some((group) => group.kind === "scope" && holds.has(group));
    const uid = run.claims.uidOf(declaration);
    const orphan = uid && orphans.get(uid);
    if (orphan?.kind === "held") return orphan.blocked;
    return scopeLeft || selection.excludes(declaration.address) ? notTargeted(declaration.address) : undefined;
  }

  async #converge(declaration: ResourceDeclaration, task: Task): Promise<Reading> {
    const { run, schedule, outcomes } = this.context;
    const { address } = declaration;
    const planned = schedule.planned.get(declaration);
    const hold = this.#holdOn(declaration);
    if (hold) {
      outcomes.count(address, planned?.action === "same" ? "same" : "held");
      if (planned?.action === "same" && planned.importId === undefined) return planned.reading;
      throw hold;
    }
    let convergence: Convergence | undefined;
    try {
      convergence = await this.#prepare(declaration, task);
      const reading = await convergence.run(task);
      this.converged.set(declaration, convergence);
      return reading;
    } catch (error) {
      const blocked = run.blame(declaration, error);
      const operation: Operation | undefined = convergence?.operation ?? OPERATIONS[planned?.action ?? "create"];
      const untouched = operation === undefined && blocked.address !== address;
      const stored = blocked === INTERRUPTED && convergence?.operation && run.claims.recordOf(declaration);
      const detail = stored && stored.status === "unready" ? "it is stored, and was not yet seen ready" : undefined;
      if (untouched) run.fail(blocked);
      outcomes.count(address, untouched ? "held" : outcomes.blocked(address, operation ?? "update", blocked, detail));
      throw blocked;
    }
  }

  async #prepare(declaration: ResourceDeclaration, task: Task): Promise<Convergence> {
    const resolved = await resolve(
      declaration,
      this.pass,
      task,
      async (container) => this.resources.of(container).value ?? this.#usable.latest(container),
    );
    await this.#awaitSuppliers(declaration, task, resolved.trace);
    const provider = resolved.view.connection?.provider;
    if (!provider || !isKnown(resolved.inputs.value)) throw stillUnknown();
    if (this.#run.stopped) throw INTERRUPTED;
    const binding = await task.need(this.#bindings.of(declaration.provider));
    const type = await provider.resourceType(declaration.type, declaration.rule);
    return new Convergence(this.#parts, resolved, type, binding);
  }

  /** Orders a resource after the namespace or definition that it needs, though it holds no reference to it. */
  async #awaitSuppliers(declaration: ResourceDeclaration, task: Task, trace: Trace): Promise<void> {
    if (!declaration.needs?.length && !declaration.backing) return;
    const { catalog } = this.#run;
    const planned = this.context.schedule.planned.get(declaration);
    const lacks = planned?.plan?.lacks;
    if (lacks ? catalog.suppliersOf(declaration, [lacks.tag]).length === 0 : !planned?.plan) {
      const scopes = catalog.closedScopes().filter((scope) => lacks || scope.provider === declaration.provider);
      await Promise.allSettled(scopes.map((scope) => task.prefer(this.pass.opened.of(scope), Strength.courtesy)));
    }
    for (const supplier of catalog.suppliers(declaration)) {
      const reading = await task.prefer(this.resources.of(supplier), REASONS.supplier.strength);
      if (reading === SKIPPED) continue;
      trace.uses.add(supplier);
      trace.fromNew ||= reading.change === "new";
    }
  }

  /** Deletes go through today's config as soon as that is known, unless it leads somewhere new. */
  async #route({ provider }: ResourceRecord): Promise<Route> {
    const { routes } = this.context.inspection;
    const route = await routes.to(provider).result;
    const declared = this.#run.catalog.providers.get(routes.recordOf(provider).address);
    if (!route.stored || !declared || !isSameInstance(routes.recordOf(provider), declared)) return route;
    const view = this.pass.providers.started.get(declared)?.value;
    if (!view?.connection || !routes.isHere(provider, view)) return route;
    return routes.through(routes.recordOf(provider), view, view.connection);
  }
}
