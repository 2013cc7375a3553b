import type {
  Declaration,
  EffectDeclaration,
  ProviderDeclaration,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Operation } from "../../model/events.ts";
import { valueAt } from "../../model/path.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { equal, isKnown } from "../../model/value.ts";
import { Trace } from "../evaluate/expressions.ts";
import { Pass, type Reading, type Stage } from "../evaluate/pass.ts";
import { resolve } from "../evaluate/resolve.ts";
import { isSameInstance } from "../observe/locality.ts";
import type { Route } from "../observe/routes.ts";
import { notTargeted } from "../plan/holds.ts";
import type { Planner } from "../plan/planner.ts";
import { condemned, type Schedule, unprovenSuccessor } from "../plan/schedule.ts";
import type { Selection } from "../plan/selection.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { drain, SKIPPED, Strength, type Task, TaskTable } from "../runtime/tasks.ts";
import { Approval } from "./approval.ts";
import { bindProvider } from "./bookkeeping.ts";
import { Convergence, type ConvergeParts } from "./converge.ts";
import type { Outcomes } from "./outcomes.ts";
import { type Owners, Removals } from "./removals.ts";
import { UsableOutputs } from "./usable.ts";

const OPERATIONS = {
  create: "create",
  replace: "create",
  update: "update",
  resume: "resume",
  same: undefined,
} as const;

/** Carries out a schedule. Every step starts as soon as its own predecessors allow. */
export class Executor implements Stage, Owners {
  readonly final = true;
  readonly pass: Pass;
  readonly #resources: TaskTable<ResourceDeclaration, Reading>;
  readonly #effects: TaskTable<EffectDeclaration, void>;
  readonly #bindings: TaskTable<ProviderDeclaration, string>;
  readonly #heirs: TaskTable<string, unknown>;
  readonly #forced: TaskTable<ResourceDeclaration, boolean>;
  readonly #removals: Removals;
  readonly #approval: Approval;
  readonly #parts: ConvergeParts;
  readonly #usable = new UsableOutputs();
  readonly #created = new Map<ResourceDeclaration, Convergence>();

  constructor(
    private readonly run: Run,
    private readonly planner: Planner,
    private readonly schedule: Schedule,
    private readonly selection: Selection,
    private readonly outcomes: Outcomes,
  ) {
    this.pass = new Pass(run, this);
    this.#approval = new Approval(run, condemned(schedule));
    this.#resources = run.table((resource: ResourceDeclaration, task) => this.#converge(resource, task));
    this.#effects = run.table((effect: EffectDeclaration, task) => this.#runEffect(effect, task));
    this.#bindings = run.table(async (provider: ProviderDeclaration, task) =>
      bindProvider(run, planner.routes, await task.need(this.pass.providers.of(provider))),
    );
    this.#heirs = new TaskTable(run.tasks, String, (type, task) => this.#awaitUndecidedKeys(type, task));
    this.#forced = run.table((resource: ResourceDeclaration, task) => this.#checkForced(resource, task));
    this.#removals = new Removals({
      run,
      schedule,
      outcomes,
      observer: planner.observer,
      approval: this.#approval,
      owners: this,
      route: (record, task) => this.#route(record, task),
    });
    this.#parts = {
      run,
      planner,
      schedule,
      outcomes,
      approval: this.#approval,
      removals: this.#removals,
      usable: this.#usable,
      converge: (declaration) => this.converge(declaration),
    };
  }

  async execute(declarations: readonly Declaration[]): Promise<void> {
    const { run } = this;
    await this.enter(declarations);
    for (const [uid, { kind }] of this.schedule.orphans)
      if (kind !== "gone" && kind !== "held") this.#removals.sweeps.queue(uid);
    await drain(this.#resources, this.#effects, this.pass.computed, this.#removals.sweeps, this.#removals.tasks);
    await this.#checkSurvivors();
    this.#removals.close();

    for (const [node, { error, value }] of this.pass.computed.started) {
      if (error instanceof Blocked && this.selection.answersFor(error)) run.fail(error);
      if (node.kind === "lookup" && value && this.planner.pass.computed.started.get(node)?.value?.deferred) {
        this.outcomes.done(node.address, "read", "ok");
      }
    }
  }

  async enter(declarations: readonly Declaration[], scope?: ScopeDeclaration): Promise<void> {
    if (scope && !this.schedule.holds.has(scope)) await this.#remember(scope);
    for (const declaration of declarations) {
      if (declaration.kind === "resource") this.#resources.queue(declaration);
      else if (declaration.kind === "effect") this.#effects.of(declaration);
      else if (declaration.kind !== "component" && declaration.kind !== "provider") this.pass.computed.of(declaration);
    }
  }

  read(resource: ResourceDeclaration, task: Task, property?: string): Promise<Reading> {
    const converging = this.#resources.of(resource);
    return task.need(
      converging,
      converging.ended || property === undefined ? undefined : this.#usable.when(resource, property, task),
    );
  }

  converge(declaration: ResourceDeclaration): Task {
    return this.#resources.of(declaration);
  }

  mustBeReplaced(declaration: ResourceDeclaration): Task<boolean> {
    return this.#forced.of(declaration);
  }

  async #checkForced(declaration: ResourceDeclaration, task: Task): Promise<boolean> {
    const planned = this.schedule.planned.get(declaration);
    if (!planned || planned.reason) return true;
    const forcing = planned.changes.filter((change) => change.forcesReplacement);
    const entries = declaration.inputs.filter(([name]) => forcing.some(({ path }) => path[0] === name));
    const { value } = await this.pass.evaluateEntries(entries, task, new Trace());
    return forcing.some(({ path, before }) => !equal(before, valueAt(value, path)));
  }

  async awaitClaimants(record: ResourceRecord, task: Task): Promise<void> {
    const { catalog, claims } = this.run;
    const closedScope = (): ScopeDeclaration | undefined =>
      record.deposed ? undefined : catalog.closedScopeOver(record);
    for (let scope = closedScope(); scope; scope = closedScope()) {
      if (!(await task.need(this.pass.opened.of(scope))).expansion) throw stillUnknown();
    }
    if (record.key !== undefined && !claims.ownerOf(record.uid)) await task.need(this.#heirs.of(record.type));
  }

  async awaitSuccessor(record: ResourceRecord, task: Task): Promise<unknown> {
    const { catalog, ledger } = this.run;
    const closedScope = (): ScopeDeclaration | undefined =>
      record.deposed && ledger.at(record.address)?.status !== "ready" ? catalog.closedScopeOver(record) : undefined;
    for (let scope = closedScope(); scope; scope = closedScope()) {
      const opened = await task.prefer(this.pass.opened.of(scope), Strength.successor);
      if (opened === SKIPPED) return SKIPPED;
      if (!opened.expansion) throw stillUnknown();
    }
    const successor = unprovenSuccessor(this.run, record);
    return successor && task.prefer(this.converge(successor), Strength.successor);
  }

  async #awaitUndecidedKeys(type: string, task: Task): Promise<void> {
    const { catalog } = this.run;
    const tried = new Set<ScopeDeclaration>();
    const untried = (): ScopeDeclaration[] =>
      catalog.closedScopes().filter((scope) => !tried.has(scope) && !this.schedule.holds.has(scope));
    for (let scopes = untried(); scopes.length > 0; scopes = untried()) {
      for (const scope of scopes) tried.add(scope);
      await Promise.all(scopes.map((scope) => task.need(this.pass.opened.of(scope))));
    }
    const undecided = catalog.ofType(type).filter((declaration) => {
      const planned = this.schedule.planned.get(declaration);
      return !this.#holdOn(declaration) && (!planned || (planned.resolved.keyUnknown && !planned.prior));
    });
    await Promise.all(undecided.map((declaration) => task.need(this.converge(declaration))));
  }

  #holdOn(declaration: ResourceDeclaration): Blocked | undefined {
    const { holds, planned } = this.schedule;
    if (holds.has(declaration) || planned.has(declaration)) return holds.get(declaration);
    const scopeLeft = declaration.groups.some((group) => group.kind === "scope" && holds.has(group));
    const record = this.schedule.orphans.get(this.run.claims.uidOf(declaration) ?? "");
    if (record?.kind === "held") return record.blocked;
    return scopeLeft || this.selection.excludes(declaration.address) ? notTargeted(declaration.address) : undefined;
  }

  async #converge(declaration: ResourceDeclaration, task: Task): Promise<Reading> {
    const { run, outcomes } = this;
    const { address } = declaration;
    const planned = this.schedule.planned.get(declaration);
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
      if (convergence.createdAt !== undefined) this.#created.set(declaration, convergence);
      return reading;
    } catch (error) {
      const blocked = run.blame(declaration, error);
      const operation: Operation | undefined = convergence?.operation ?? OPERATIONS[planned?.action ?? "create"];
      const untouched = operation === undefined && blocked.address !== address;
      if (untouched) run.fail(blocked);
      outcomes.count(address, untouched ? "held" : outcomes.blocked(address, operation ?? "update", blocked));
      throw blocked;
    }
  }

  async #prepare(declaration: ResourceDeclaration, task: Task): Promise<Convergence> {
    const { run } = this;
    const resolved = await resolve(
      declaration,
      this.pass,
      task,
      async (container) => this.#resources.of(container).value ?? this.#usable.latest(container),
    );
    await this.#awaitSuppliers(declaration, task, resolved.trace);
    const provider = resolved.view.connection?.provider;
    if (!provider || !isKnown(resolved.inputs.value)) throw stillUnknown();
    if (run.stopped) throw INTERRUPTED;
    const binding = await task.need(this.#bindings.of(declaration.provider));
    const type = await provider.resourceType(declaration.type, declaration.rule);
    return new Convergence(this.#parts, resolved, type, binding);
  }

  /** Orders a resource after the namespace or definition that it needs, though it holds no reference to it. */
  async #awaitSuppliers(declaration: ResourceDeclaration, task: Task, trace: Trace): Promise<void> {
    if (!declaration.needs?.length) return;
    const { catalog } = this.run;
    const planned = this.schedule.planned.get(declaration);
    const lacks = planned?.plan?.lacks;
    if (lacks ? catalog.suppliers(declaration, [lacks.tag]).length === 0 : !planned?.plan) {
      const scopes = catalog.closedScopes().filter((scope) => lacks || scope.provider === declaration.provider);
      await Promise.allSettled(scopes.map((scope) => task.prefer(this.pass.opened.of(scope), Strength.courtesy)));
    }
    for (const supplier of catalog.suppliers(declaration)) {
      const reading = await task.prefer(this.#resources.of(supplier), Strength.attachment);
      if (reading === SKIPPED) continue;
      trace.uses.add(supplier);
      trace.fromNew ||= reading.change === "new";
    }
  }

  async #runEffect(effect: EffectDeclaration, task: Task): Promise<void> {
    const { run, outcomes, selection } = this;
    const { address } = effect;
    try {
      if (!selection.includes(address)) throw notTargeted(address);
      const trace = new Trace();
      await this.pass.inherit(effect, task, trace);
      const { value } = await this.pass.evaluate(effect.input, task, trace);
      await this.pass.awaitReady([...trace.uses], task, trace);
      if (!isKnown(value)) throw stillUnknown();
      if (run.stopped) throw INTERRUPTED;
      run.reporter.emit({ type: "progress", address, operation: "run", phase: "working" });
      await effect.run(value);
      outcomes.done(address, "run", "ok");
    } catch (error) {
      outcomes.blocked(address, "run", run.blame(effect, error));
    }
  }

  #remember(scope: ScopeDeclaration): Promise<void> {
    const { catalog, ledger, clock } = this.run;
    const value = catalog.expansions.get(scope)?.expansion.memo;
    const uid = ledger.memos.get(scope.address)?.uid;
    if (value === undefined) return ledger.write({ remove: uid ? [uid] : [] });
    return ledger.write({ put: [{ kind: "memo", uid: uid ?? clock.uniqueId(), address: scope.address, value }] });
  }

  /** Deletes go through today's config as soon as that is known, unless it leads somewhere new. */
  async #route(record: ResourceRecord, task: Task): Promise<Route> {
    const { routes } = this.planner;
    const route = await task.need(routes.to(record.provider));
    const declared = this.run.catalog.providers.get(routes.recordOf(record.provider).address);
    if (!route.stored || !declared || !isSameInstance(routes.recordOf(record.provider), declared)) return route;
    const view = this.pass.providers.started.get(declared)?.value;
    const here = view?.connection && routes.locality(routes.recordOf(record.provider), view) === "here";
    return here && view.connection ? { ...view.connection, stored: false } : route;
  }

  async #checkSurvivors(): Promise<void> {
    const { run } = this;
    const checks = run.table(async (declaration: ResourceDeclaration, task) =>
      this.#created.get(declaration)?.ensureSurvived(task),
    );
    for (const [declaration, { createdAt = 0 }] of this.#created) {
      if (createdAt < (this.#removals.lastDeleted.get(declaration.type) ?? 0)) checks.of(declaration);
    }
    await drain(checks);
    for (const [{ address }, { error }] of checks.started) {
      if (error instanceof Blocked) this.outcomes.count(address, this.outcomes.blocked(address, "create", error));
    }
  }
}

function stillUnknown(): SettleError {
  return new SettleError({
    code: "still-unknown",
    summary: "An input is still unknown although everything that it comes from is ready",
    detail: "A provider returned an unknown value as a result. Nothing was sent.",
  });
}
