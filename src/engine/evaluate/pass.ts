import { type Address, childPrefix } from "../../model/address.ts";
import type {
  Declaration,
  Dependency,
  Entries,
  Expansion,
  Expression,
  Group,
  LookupDeclaration,
  ProviderDeclaration,
  RecordRules,
  ResourceDeclaration,
  ScopeDeclaration,
} from "../../model/declaration.ts";
import type { Evaluated, Formula } from "../../model/formula.ts";
import { type Path, valueAt } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import type { Uid } from "../../model/state.ts";
import { equal, isKnown, UNKNOWN, type Value } from "../../model/value.ts";
import type { ProviderView } from "../observe/locality.ts";
import { INTERRUPTED } from "../runtime/blocked.ts";
import type { Opener } from "../runtime/catalog.ts";
import type { Run } from "../runtime/context.ts";
import { isJoin, spread } from "../runtime/joins.ts";
import { learnSecrets } from "../runtime/secrecy.ts";
import type { Task, TaskTable } from "../runtime/tasks.ts";
import { ephemeralWouldBeKept } from "./ephemeral.ts";
import { type Assembled, assemble, evaluate, type Leaves, Trace, WHOLE } from "./expressions.ts";
import { scopeMoved } from "./faults.ts";
import { FormulaAccess } from "./formulas.ts";
import { joinUses } from "./joining.ts";
import { lookUp } from "./lookups.ts";

/** A resource as those who depend on it see it. */
export interface Reading extends Marked {
  readonly change: "none" | "update" | "new";
  /** At plan: all that differs is unknown, so the update may turn out not to be needed. */
  readonly mayBeSame?: boolean;
  /** At plan, its attributes before the change. */
  readonly before?: Value;
  /** The uid of the object that it takes the place of, and whether it is certain to. */
  readonly replaces?: { readonly uid: Uid; readonly certain: boolean };
}

/** What differs between planning, executing and merely reading state. */
export interface Stage {
  /** Whether resources are read after their change rather than before it. */
  readonly final: boolean;
  /** With a `property`, may resolve as soon as that one is usable. */
  read(resource: ResourceDeclaration, task: Task, property?: string): Promise<Reading>;
  /** Told of what a scope or callback declared, before anything reads it. */
  enter(declarations: readonly Declaration[], scope?: ScopeDeclaration): void | Promise<void>;
}

export interface Opened {
  readonly trace: Trace;
  readonly secret: boolean;
  /** Absent while deferred. */
  readonly expansion?: Expansion;
}

export interface Computed extends Evaluated {
  readonly trace: Trace;
  readonly deferred: boolean;
}

/** An object, with the trace of each entry that is not a literal. */
export interface Traced extends Assembled {
  readonly traces: ReadonlyMap<string, Trace>;
}

/** One traversal of the declarations. It decides when callbacks, lookups, scopes and providers may run. */
export class Pass {
  readonly opened: TaskTable<Opener, Opened>;
  readonly computed: TaskTable<Opener | LookupDeclaration, Computed>;
  readonly providers: TaskTable<ProviderDeclaration, ProviderView>;
  readonly formulas: TaskTable<Formula<unknown>, unknown>;
  readonly groups: TaskTable<Group, Reading["change"]>;

  constructor(
    private readonly run: Run,
    private readonly stage: Stage,
    /** A pass that has changed the world already. Its connections are the ones that lead to what it made. */
    private readonly earlier?: Pass,
  ) {
    this.opened = run.table((node: Opener, task) => this.#open(node, task));
    this.computed = run.table(async (node: Opener | LookupDeclaration, task) => {
      const computed = await (node.kind === "lookup"
        ? lookUp(run, this, node, task, stage.final)
        : this.#result(node, task));
      await this.#join(computed.trace, task);
      return computed;
    });
    this.providers = run.table((provider: ProviderDeclaration, task) => this.#configure(provider, task));
    this.formulas = run.table((formula: Formula<unknown>, task) => formula.compute(this.access(task)));
    this.groups = run.table((group: Group, task) => this.#awaitMembers(group, task));
  }

  evaluate(expression: Expression, task: Task, trace: Trace): Promise<Evaluated> {
    const leaves: Leaves = {
      secrets: this.run.secrets,
      resource: (resource, into, path) => this.readValue(resource, task, into, path),
      formula: (formula, into, path) => this.access(task).derive(formula, into, path),
      computed: async (node, into) => {
        const computed = await task.need(this.computed.of(node));
        into.add(computed.trace);
        return computed;
      },
    };
    return evaluate(expression, leaves, trace);
  }

  access(task: Task): FormulaAccess {
    return new FormulaAccess(this.run, this, task, this.stage.final);
  }

  async evaluateEntries(entries: Entries, task: Task, trace: Trace): Promise<Traced> {
    const traces = new Map<string, Trace>();
    const marked = await assemble(entries, async (name, expression) => {
      const own = new Trace();
      traces.set(name, own);
      try {
        return await this.evaluate(expression, task, own);
      } finally {
        trace.add(own);
        trace.usePredecessors();
      }
    });
    return { traces, ...marked };
  }

  /** Waits until everything named is ready as a whole, and not merely usable. */
  async awaitReady(dependencies: Iterable<Dependency>, task: Task, trace: Trace): Promise<void> {
    for (const dependency of dependencies) {
      if (dependency.kind === "resource") await this.read(dependency, task, trace);
      else if (dependency.kind === "component" || dependency.kind === "scope") {
        trace.uses.add(dependency);
        note(trace, dependency.address, await task.need(this.groups.of(dependency)));
      } else {
        const behind = new Trace();
        await this.evaluate(dependency, task, behind);
        behind.usePredecessors();
        trace.addOrder(behind);
        await this.awaitReady(behind.uses, task, trace);
      }
    }
  }

  /** What a scope or callback declares was made from its value, and so depends on where that came from. */
  async inherit(declaration: Declaration, task: Task, trace: Trace): Promise<Opened | undefined> {
    const origin = this.run.catalog.origins.get(declaration);
    const opened = origin && (await task.need(this.opened.of(origin)));
    if (opened) trace.add(opened.trace);
    return opened;
  }

  /** Notes the secrets that `holder` is about to be given, so that its errors cannot quote them. */
  entrust(holder: Exclude<Declaration, RecordRules>, input: Evaluated): void {
    this.run.entrusted.note(holder, input, this.run.catalog.origins.get(holder));
  }

  async read(resource: ResourceDeclaration, task: Task, trace: Trace, property?: string): Promise<Reading> {
    trace.uses.add(resource);
    const reading = await this.stage.read(resource, task, property);
    note(trace, resource.address, reading.change);
    return reading;
  }

  /** `path` is the only part of the resource that will be read. */
  async readValue(resource: ResourceDeclaration, task: Task, trace: Trace, path: Path): Promise<Reading> {
    const [{ attributesRead }, name] = [this.run.catalog, path[0]?.toString()];
    attributesRead.set(resource, (attributesRead.get(resource) ?? new Set()).add(name));
    const reading = await this.read(resource, task, trace, name);
    const { change, value, before } = reading;
    if (change !== "none" && !equal(valueAt(value, path), valueAt(before, path))) trace.sources.add(resource.address);
    return reading;
  }

  async #awaitMembers(group: Group, task: Task): Promise<Reading["change"]> {
    const trace = new Trace();
    const isClosed = async (scope: ScopeDeclaration): Promise<boolean> =>
      !(await task.need(this.opened.of(scope))).expansion;
    if (group.kind === "scope" && (await isClosed(group))) return "update";
    for (const member of this.run.catalog.members.get(group)) {
      if (member.kind === "resource") await this.read(member, task, trace);
      else if (await isClosed(member)) trace.changing.add(member.address);
    }
    if (trace.fromNew) return "new";
    return trace.changing.size > 0 ? "update" : "none";
  }

  async #open(node: Opener, task: Task): Promise<Opened> {
    const { catalog, claims } = this.run;
    const scope = node.kind === "scope" ? node : undefined;
    const trace = new Trace();
    const input = await this.evaluate(node.input, task, trace);
    this.entrust(node, input);
    if (scope) trace.usePredecessors();
    if (scope && trace.ephemeral) throw ephemeralWouldBeKept("What this scope declares");
    // A name may be known before its object exists, and user code given the name will go looking for the object.
    const premature = trace.fromNew && !this.stage.final && !scope?.builtIn;
    const outer = await this.inherit(node, task, trace);
    const secret = !scope?.builtIn && (input.secretPaths.length > 0 || (scope !== undefined && outer?.secret === true));
    const view = scope?.provider && (await task.need(this.providers.of(scope.provider)));
    if (view) trace.add(view.trace);
    await this.#join(trace, task);
    const awaited = new Trace();
    if (scope?.dependsOn) await this.awaitReady(scope.dependsOn, task, awaited);
    const defer = (): Opened => {
      trace.add(awaited);
      if (scope) catalog.deferrals.set(scope, trace);
      if (scope && !this.stage.final) for (const used of trace.uses) if (isJoin(used)) used.hasLateReaders = true;
      return { trace, secret };
    };
    if (premature || !isKnown(input.value) || (view && !view.connection)) return defer();

    const earlier = catalog.expansions.get(node);
    let expansion = earlier && equal(earlier.input, input.value) ? earlier.expansion : undefined;
    if (!expansion) {
      if (earlier && scope) throw scopeMoved();
      if (this.run.stopped) throw INTERRUPTED;
      expansion = await (node.kind === "callback"
        ? node.call(input.value)
        : node.expand(input.value, {
            provider: view?.connection?.provider,
            secretPaths: input.secretPaths,
            early: awaited.changing.size > 0 && !this.stage.final,
            memo: this.#memoOf(node),
            warn: (problem) => this.run.reporter.warn({ address: node.address, ...problem }),
          }));
      if (!expansion) return defer();
      catalog.expansions.set(node, { input: input.value, expansion });
      catalog.add(expansion.declarations, node);
      claims.byAddress(expansion.declarations);
    }
    await this.stage.enter(expansion.declarations, scope);
    return { trace, secret, expansion };
  }

  #join(trace: Trace, task: Task): Promise<void> {
    const { stage } = this;
    return joinUses(
      this.run.joins,
      trace,
      async (member) => !stage.final && !!(await stage.read(member, task)).replaces,
    );
  }

  #memoOf({ address, aliases }: ScopeDeclaration): Value | undefined {
    const stored = [address, ...aliases].map((each) => this.run.ledger.memos.get(each)).find(Boolean);
    return this.run.request.memos?.get(address) ?? stored?.value;
  }

  async #result(node: Opener, task: Task): Promise<Computed> {
    const { expansion, secret, trace: inputTrace } = await task.need(this.opened.of(node));
    const trace = new Trace();
    // What a deferred scope will return is made from what it declares, and nobody can tell yet from what else.
    if (expansion || node.kind !== "scope") trace.add(inputTrace);
    else trace.addOrder(inputTrace);
    if (!expansion && node.kind === "scope") trace.changing.add(node.address);
    const result = expansion ? await this.evaluate(expansion.result, task, trace) : { value: UNKNOWN, secretPaths: [] };
    if (secret) learnSecrets(this.run.secrets, result.value, WHOLE);
    return { value: result.value, secretPaths: secret ? WHOLE : result.secretPaths, trace, deferred: !expansion };
  }

  async #configure(declaration: ProviderDeclaration, task: Task): Promise<ProviderView> {
    const { catalog, claims, connections } = this.run;
    const trace = new Trace();
    // A default provider belongs to the whole program, wherever it was first needed.
    const origin = catalog.origins.get(declaration);
    if (origin?.kind === "scope" && declaration.address.startsWith(childPrefix(origin.address))) {
      await this.inherit(declaration, task, trace);
    }
    const inherited = [...trace.uses];
    const config = await this.evaluateEntries(declaration.config, task, trace);
    this.entrust(declaration, config);
    await this.awaitReady(declaration.dependsOn, task, trace);
    // What is made through a provider is not made from its credentials.
    trace.ephemeral = false;

    const locating = declaration.package.locatedBy?.(config.value) ?? [];
    const hosts: (Uid | undefined)[] = [];
    for (const host of new Set(
      spread([...inherited, ...locating.flatMap((key) => [...(config.traces.get(key)?.uses ?? [])])]),
    )) {
      if (host.kind !== "resource") continue;
      const unborn = !this.stage.final && (await this.stage.read(host, task)).change === "new";
      hosts.push(unborn ? undefined : claims.uidOf(host));
    }
    const view = { declaration, trace, config, locating, hosts };
    if (!isKnown(config.value) || (trace.fromNew && !this.stage.final)) return view;
    const known = trace.fromNew ? undefined : this.earlier?.providers.started.get(declaration)?.value;
    if (known && equal(known.config.value, config.value)) return { ...view, connection: known.connection };
    const open = trace.fromNew ? connections.reopen : connections.open;
    return { ...view, connection: await open.call(connections, declaration.address, declaration.package, config) };
  }
}

function note(trace: Trace, address: Address, change: Reading["change"]): void {
  if (change !== "none") trace.changing.add(address);
  if (change === "new") trace.fromNew = true;
}
