import type { Declaration, ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { child } from "../../model/path.ts";
import { attributesOf } from "../../model/provider.ts";
import { transition } from "../../model/records.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { equal, type Value } from "../../model/value.ts";
import { Approval } from "../gate/approval.ts";
import { nameOf } from "../identity/identity.ts";
import type { ObservedRecord, PresentRecord } from "../observe/observer.ts";
import { CreateOrder } from "../plan/create-order.ts";
import { notTargeted } from "../plan/holds.ts";
import { Inspection } from "../plan/inspection.ts";
import { type Planned, readingOf } from "../plan/planner.ts";
import { emptySchedule, type Schedule } from "../plan/schedule.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import { drain, type Task } from "../runtime/tasks.ts";
import type { Convergence } from "./converge.ts";
import { Executor } from "./executor.ts";

const MOST_REPAIRS = 3;
const NO_OVERRIDES = { replaces: () => false, keeps: () => false };

/**
 * A delete can undo what another resource stands for: the same object under another name, a setting that two share, or
 * something inside it. So after the last delete the program is checked against the world again, and repaired.
 * Resolves to the executor whose pass has the final values.
 */
export async function recheckAndRepair(first: Executor, declarations: readonly Declaration[]): Promise<Executor> {
  const { run } = first.context;
  let executor = first;
  for (let repairs = 0; executor.removals.ended.length > 0; repairs++) {
    // Without the recheck the run is not done, even if every step is.
    if (run.stopped) {
      run.fail(INTERRUPTED);
      break;
    }
    const recheck = new Recheck(executor);
    const undone = await recheck.findUndone();
    if (undone.length === 0) break;
    if (repairs === MOST_REPAIRS) throw keepsBeingUndone(undone);
    executor = recheck.repairer();
    await executor.execute(declarations);
  }
  return executor;
}

/** A plan of what one execution has left, made without evaluating anything again. */
class Recheck {
  readonly #inspection: Inspection;
  readonly #planned = new Map<ResourceDeclaration, Planned>();
  readonly #undone = new Set<ResourceDeclaration>();
  readonly #unasked = new Map<ResourceDeclaration, Blocked>();
  readonly #deletedThrough: ReadonlySet<string | undefined>;
  readonly #endedAs: ReadonlyMap<Uid, number>;

  constructor(private readonly done: Executor) {
    this.#inspection = new Inspection(done.context.run, done.pass, NO_OVERRIDES, false);
    const { providers } = done.context.run.ledger;
    this.#deletedThrough = new Set(done.removals.ended.map(({ provider }) => providers.get(provider)?.package));
    this.#endedAs = new Map(done.removals.ended.map(({ uid }, index) => [uid, index]));
  }

  async findUndone(): Promise<ResourceDeclaration[]> {
    const { run, outcomes } = this.done.context;
    const checks = run.table((resource: ResourceDeclaration, task) => this.#check(resource, task));
    for (const [resource, convergence] of this.done.converged) if (this.#isAtRisk(convergence)) checks.queue(resource);
    await drain(checks);
    for (const [resource, { value, error }] of checks.started) {
      if (value) this.#planned.set(resource, value);
      if (!(error instanceof Blocked)) continue;
      run.fail(error);
      this.#unasked.set(resource, error);
    }
    const undone = [...this.#undone];
    for (const { address } of undone.filter((resource) => this.#planned.get(resource)?.action !== "same")) {
      run.reporter.emit({ type: "log", address, message: "It no longer matches the program after the deletes" });
    }
    outcomes.repairing ||= undone.length > 0;
    return undone;
  }

  /** What failed or was held stays so. Only a replacement that has to be made over again needs no new approval. */
  repairer(): Executor {
    const { run, schedule: earlier } = this.done.context;
    const { observer, matcher } = this.#inspection;
    const schedule: Schedule = { ...emptySchedule(run, "up", observer), planned: this.#planned };
    for (const [node, blocked] of [...earlier.holds, ...this.#unasked]) schedule.holds.set(node, blocked);
    for (const [resource, { error }] of this.done.resources.started) {
      const planned = earlier.planned.get(resource);
      if (error instanceof Blocked) schedule.holds.set(resource, error);
      else if (planned && earlier.holds.has(resource)) schedule.planned.set(resource, planned);
    }
    const spoilt = [...this.#planned.values()].flatMap(({ prior }) =>
      prior?.record.status === "tainted" ? prior.record.uid : [],
    );
    for (const { uid, address } of run.ledger.resources.values()) {
      if (!run.claims.ownerOf(uid)) schedule.orphans.set(uid, { kind: "held", blocked: notTargeted(address) });
    }
    return new Executor({
      ...this.done.context,
      inspection: this.#inspection,
      schedule,
      creates: new CreateOrder(run, schedule, matcher),
      approval: new Approval(run, new Set(spoilt)),
    });
  }

  /** With `--no-refresh`, what was believed unchanged is believed still, unless its provider deleted something. */
  #isAtRisk({ resolved, createdAfter, operation }: Convergence): boolean {
    const { run } = this.done.context;
    if (createdAfter === this.done.removals.ended.length) return false;
    const believed = run.options.refresh === false && operation === undefined;
    return !believed || this.#deletedThrough.has(resolved.declaration.provider.package.name);
  }

  async #check(resource: ResourceDeclaration, task: Task): Promise<Planned | undefined> {
    const { run } = this.done.context;
    const convergence = this.done.converged.get(resource);
    const stored = run.claims.recordOf(resource);
    if (!convergence || !stored) return undefined;
    const { resolved } = convergence;
    const observed: ObservedRecord = await task.need(this.#inspection.observer.observations.of(stored.uid));
    const prior = observed.gone ? undefined : this.#demoted(observed, convergence);
    const intact =
      prior?.record.status === "ready" && equal(attributesOf(prior.record.object), attributesOf(stored.object));
    let decision = intact ? undefined : await this.#inspection.decider.decide(resolved, prior, task);
    // A status moves all the time. New outputs matter only if the program has read the old ones.
    if (!decision || (decision.action === "same" && !this.#changesWhatWasRead(resource, stored, decision.attributes))) {
      const unchanged = { gone: false, record: stored, presence: prior?.presence } as const;
      decision = { action: "same", prior: unchanged, changes: [], attributes: attributesOf(stored.object) };
    } else this.#undone.add(resource);
    if (prior && prior.record.status !== stored.status) await run.ledger.write({ put: [prior.record] });
    return { resolved, observed, reading: readingOf(run, resolved, decision), ...decision };
  }

  #changesWhatWasRead(resource: ResourceDeclaration, { object }: ResourceRecord, now: Value): boolean {
    const names = [...(this.done.context.run.catalog.attributesRead.get(resource) ?? [])];
    return names.some((name) => name === undefined || !equal(child(attributesOf(object), name), child(now, name)));
  }

  /** Takes back "ready" from a record that can no longer be believed to be. */
  #demoted(
    observed: PresentRecord,
    { createdAfter = Number.POSITIVE_INFINITY, replaced, wasReady }: Convergence,
  ): PresentRecord {
    const { record, presence } = observed;
    if (wasReady && presence && presence.status !== "ready")
      return { ...observed, record: transition(record, "changed") };
    // A type that cannot be observed gave the new half of a replacement the id of the old, which was then deleted.
    const index = (replaced && this.#endedAs.get(replaced)) ?? -1;
    const old = index >= createdAfter ? this.done.removals.ended[index] : undefined;
    const unverifiable = old && presence && !presence.object && nameOf(old) === nameOf(record);
    return unverifiable ? { ...observed, record: transition(record, "spoilt") } : observed;
  }
}

function keepsBeingUndone(undone: readonly ResourceDeclaration[]): SettleError {
  return new SettleError({
    code: "keeps-being-undone",
    summary: `The program still does not hold after ${MOST_REPAIRS} repairs`,
    detail: `Each repair deletes something that these need: ${undone.map(({ address }) => address).join(", ")}.`,
    next: { text: "Check whether two resources stand for one object, and remove one of them." },
  });
}
