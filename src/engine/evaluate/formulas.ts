import type { Dependency, Expression, Group } from "../../model/declaration.ts";
import type { Problem } from "../../model/diagnostic.ts";
import type { Evaluated, Formula, FormulaContext, Provenance, Read } from "../../model/formula.ts";
import { child, type Path, relativeTo } from "../../model/path.ts";
import type { Value } from "../../model/value.ts";
import type { Run } from "../runtime/context.ts";
import { learnSecrets } from "../runtime/secrecy.ts";
import { SKIPPED, Strength, type Task } from "../runtime/tasks.ts";
import { Trace } from "./expressions.ts";
import type { Pass } from "./pass.ts";

/** A formula's way into a pass, from one task. Its provenances are traces. */
export class FormulaAccess implements FormulaContext {
  constructor(
    private readonly run: Run,
    private readonly pass: Pass,
    private readonly task: Task,
    readonly final: boolean,
  ) {}

  /** Computes a formula that stands where an expression does. */
  async derive(formula: Formula, trace: Trace, path?: Path): Promise<Evaluated> {
    const derived = await formula.compute(this, path);
    const { ephemeral } = trace;
    for (const source of derived.from) trace.add(source as Trace);
    for (const earlier of derived.after ?? []) trace.addPredecessors(earlier as Trace);
    trace.ephemeral = ephemeral || derived.ephemeral === true;
    learnSecrets(this.run.secrets, derived.value, derived.secretPaths);
    return derived;
  }

  need<T>(formula: Formula<T>): Promise<T> {
    return this.task.need(this.pass.formulas.of(formula)) as Promise<T>;
  }

  async read(expression: Expression, attribute?: string): Promise<Read> {
    const provenance = new Trace();
    if (expression.kind !== "resource" || attribute === undefined) {
      const { value, secretPaths, about } = await this.pass.evaluate(expression, this.task, provenance);
      return { value, secretPaths, about, provenance, ephemeral: provenance.ephemeral };
    }
    const { value, secretPaths, about } = await this.pass.readValue(expression, this.task, provenance, [attribute]);
    const part = child(value, attribute);
    return { value: part, secretPaths: relativeTo(secretPaths, [attribute]), about, provenance, ephemeral: false };
  }

  async ready(dependency: Dependency): Promise<Provenance> {
    const trace = new Trace();
    await this.pass.awaitReady([dependency], this.task, trace);
    return trace;
  }

  async readyIfPossible(group: Group): Promise<Provenance | undefined> {
    const waited = await this.task.prefer(this.pass.groups.of(group), Strength.preferred);
    return waited === SKIPPED ? undefined : this.ready(group);
  }

  grouped(group: Group, parts: Iterable<Provenance>): Provenance {
    const trace = new Trace();
    trace.uses.add(group);
    for (const part of parts as Iterable<Trace>) {
      if (part.changing.size > 0) trace.changing.add(group.address);
      trace.fromNew ||= part.fromNew;
    }
    return trace;
  }

  pinned(name: string, compute: () => Value): Value {
    const { catalog, request } = this.run;
    const known = catalog.pins.has(name) ? catalog.pins : request.memos;
    const value = known?.has(name) ? (known.get(name) as Value) : compute();
    catalog.pins.set(name, value);
    return value;
  }

  holdsSecret(text: string): boolean {
    return this.run.secrets.appearsIn(text);
  }

  warn(problem: Problem): void {
    this.run.reporter.warn(problem);
  }
}
