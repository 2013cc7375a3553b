import type { ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Operation } from "../../model/events.ts";
import { extend } from "../../model/extend.ts";
import type { LiveObject, ResourceType, TypePlan } from "../../model/provider.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { equal } from "../../model/value.ts";
import type { Reading } from "../evaluate/pass.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import type { Decision } from "../plan/decide.ts";
import type { Planner } from "../plan/planner.ts";
import { forbidsReplacing, protectedFromReplace } from "../plan/refusals.ts";
import type { Schedule } from "../plan/schedule.ts";
import { decisionStep } from "../plan/steps.ts";
import { Attempt, attempting } from "../runtime/attempt.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { readRecord } from "../runtime/secrecy.ts";
import { Strength, type Task } from "../runtime/tasks.ts";
import type { Approval } from "./approval.ts";
import { type Description, describe, inFlux } from "./bookkeeping.ts";
import { create, forget, update, whileSaving } from "./operations.ts";
import type { Outcomes } from "./outcomes.ts";
import { findPrior } from "./prior.ts";
import type { Removals } from "./removals.ts";
import type { UsableOutputs } from "./usable.ts";
import { untilReady } from "./waiting.ts";

const CHANGE_TIMEOUT = 30 * 60_000;

export interface ConvergeParts {
  readonly run: Run;
  readonly planner: Planner;
  readonly schedule: Schedule;
  readonly approval: Approval;
  readonly outcomes: Outcomes;
  readonly removals: Removals;
  readonly usable: UsableOutputs;
  converge(declaration: ResourceDeclaration): Task;
}

/** Brings one resource, whose inputs are final, to what the program says. */
export class Convergence {
  /** What it is busy with, for the report if that fails. */
  operation: Operation | undefined;
  /** When it created its object, on the scale of `Removals.tick`. */
  createdAt: number | undefined;
  #replaced: string | undefined;
  readonly #declaration: ResourceDeclaration;
  readonly #run: Run;

  constructor(
    private readonly parts: ConvergeParts,
    private readonly resolved: Resolved,
    private readonly type: ResourceType,
    private readonly provider: string,
  ) {
    this.#declaration = resolved.declaration;
    this.#run = parts.run;
  }

  async run(task: Task): Promise<Reading> {
    const { planner, schedule, outcomes } = this.parts;
    const { address } = this.#declaration;
    const planned = schedule.planned.get(this.#declaration);
    const { prior, deletedFirst } = await findPrior(this.parts, this.resolved, this.type, this.provider, task);
    this.#replaced = deletedFirst;
    const unchanged =
      planned &&
      !planned.provisional &&
      !planned.plan?.lacks &&
      !planned.forcedBy &&
      planned.prior === prior &&
      planned.resolved.view.connection === this.resolved.view.connection &&
      equal(planned.resolved.inputs.value, this.resolved.inputs.value);
    const decision = unchanged ? planned : await planner.decider.decide(this.resolved, prior, task);
    if (this.#run.stopped) throw INTERRUPTED;

    if (!prior) return this.#create(planOf(decision), task);
    if (decision.action === "replace") return this.#replace(prior.record, decision, task);
    if (decision.action !== "same") return this.#change(prior.record, decision, task);
    const record = this.#asReady(prior.record);
    await this.#run.ledger.write({ put: [record] });
    if (planned && planned.action !== "same") {
      outcomes.done(address, planned.action === "resume" ? "resume" : "update", "unneeded");
    }
    outcomes.count(address, "same");
    return { change: "none", ...readRecord(this.#run.secrets, record) };
  }

  /** A delete elsewhere may have been aimed at the same thing under another name. */
  async ensureSurvived(task: Task): Promise<void> {
    const record = this.#run.claims.recordOf(this.#declaration);
    if (!record || !(await this.parts.planner.observer.observe(record, this.type)).gone) return;
    await this.#createAgain(record, task);
    if (this.#run.claims.recordOf(this.#declaration)?.object.id === record.object.id) return;
    throw new SettleError({
      code: "deleted-with-another",
      summary: "A delete of the same type removed it too, and it was created again with a new id",
      next: { text: "Bring what depends on it up to date:", commands: ["settle up"] },
    });
  }

  async #replace(old: ResourceRecord, decision: Decision, task: Task): Promise<Reading> {
    const { approval, planner, removals, schedule } = this.parts;
    const declaration = this.#declaration;
    this.operation = "create";
    if (forbidsReplacing(declaration, old)) throw protectedFromReplace(declaration, decision);
    const unplanned = !approval.covers(old.uid) || !schedule.planned.has(declaration);
    await approval.require(old.uid, () => decisionStep(this.#run, this.resolved, decision));
    this.#replaced = old.uid;

    // The users of an unplanned replacement were not planned to go first, so it has to outlast them.
    const wanted =
      schedule.createFirst.has(declaration) ||
      (unplanned && (declaration.createBeforeDelete || removals.edges.isUsed(old)));
    const collides = planner.matcher.holders(this.resolved).some(({ uid }) => uid === old.uid);
    if (!wanted || collides || removals.tasks.started.has(old.uid)) {
      await task.need(removals.tasks.of(old.uid));
      return this.#create(planOf(decision), task);
    }
    const reading = await this.#create(planOf(decision), task, old);
    removals.tasks.of(old.uid);
    return reading;
  }

  async #create(plan: TypePlan, task: Task, deposing?: ResourceRecord): Promise<Reading> {
    const { claims, clock, ledger } = this.#run;
    const declaration = this.#declaration;
    this.operation = "create";
    await this.#freeKey(task);
    const open = this.parts.schedule.planned.get(declaration)?.observed?.record;
    const retried =
      open?.status === "creating" && !ledger.resources.has(open.uid) && equal(open.object.inputs, plan.inputs);
    const intent: ResourceRecord = extend(this.#describe(), {
      uid: retried && this.createdAt === undefined ? open.uid : clock.uniqueId(),
      status: "creating",
      replaces: deposing?.uid,
      object: { id: "", inputs: plan.inputs, outputs: {}, secretPaths: plan.secretPaths },
    });
    const old = deposing && ledger.resources.get(deposing.uid);
    if (old && old.address !== intent.address) {
      await ledger.write({ put: [{ ...old, address: intent.address, deposed: undefined }] });
    }
    claims.confirm(declaration, intent.uid);
    const reading = await this.#attempt("create", async (attempt) => {
      const record = await create({ run: this.#run, attempt, type: this.type }, intent, plan);
      this.createdAt = this.parts.removals.tick();
      return this.#awaitReady(attempt, record, "new");
    });
    if (reading) return reading;
    throw new SettleError({
      code: "vanished",
      summary: "It was created, and then could not be found",
      next: { text: "Check that nothing else deletes it, then create it again:", commands: ["settle up"] },
    });
  }

  /** Waits until no other record has the physical name that this one is about to take. */
  async #freeKey(task: Task): Promise<void> {
    const { planner, removals, converge } = this.parts;
    const { claims, ledger } = this.#run;
    for (const { uid, address } of planner.matcher.holders(this.resolved)) {
      const owner = claims.ownerOf(uid);
      if (owner && owner !== this.#declaration) await task.prefer(converge(owner), Strength.formerUser);
      if (ledger.resources.get(uid)?.key !== this.resolved.key) continue;
      if (claims.ownerOf(uid) && !this.parts.approval.covers(uid)) {
        throw new SettleError({
          code: "duplicate-object",
          summary: `Its physical name "${this.resolved.key}" is still held by ${address}`,
          next: { text: "Rename or remove that one in a run of its own first." },
        });
      }
      await task.need(removals.tasks.of(uid));
    }
  }

  async #change(record: ResourceRecord, decision: Decision, task: Task): Promise<Reading> {
    const operation = decision.action === "update" ? "update" : "resume";
    const next = inFlux(record, this.#describe());
    const reading = await this.#attempt(operation, async (attempt) => {
      if (operation === "resume") return this.#awaitReady(attempt, { ...next, status: "unready" }, "update");
      try {
        const updated = await update(
          { run: this.#run, attempt, type: this.type },
          { ...next, status: "updating" },
          planOf(decision),
        );
        return await this.#awaitReady(attempt, { ...updated, key: this.resolved.key }, "update");
      } catch (error) {
        if (error instanceof Blocked || this.#run.ledger.resources.get(record.uid)?.status !== "updating") throw error;
        // As `updating`, something that runs once is gone like anything else.
        const updating = { ...next, status: "updating" as const };
        const observed = await this.parts.planner.observer.observe(updating, this.type).catch(() => undefined);
        if (!observed?.gone) throw error;
        return undefined;
      }
    });
    if (reading) return reading;
    this.parts.outcomes.done(record.address, operation, "unneeded", { detail: "it vanished, and is created again" });
    return this.#createAgain(record, task);
  }

  async #createAgain(vanished: ResourceRecord, task: Task): Promise<Reading> {
    await forget(this.#run, [vanished]);
    return this.#create(planOf(await this.parts.planner.decider.decide(this.resolved, undefined, task)), task);
  }

  #attempt<T>(operation: "create" | "update" | "resume", work: (attempt: Attempt) => Promise<T>): Promise<T> {
    const { address, timeouts } = this.#declaration;
    const timeout = (operation === "update" ? timeouts.update : timeouts.create) ?? CHANGE_TIMEOUT;
    this.operation = operation;
    return attempting(new Attempt(this.#run, address, timeout, operation), work);
  }

  /** Undefined if the object vanished, and then its record is dropped. */
  async #awaitReady(
    attempt: Attempt,
    unready: ResourceRecord,
    change: Reading["change"],
  ): Promise<Reading | undefined> {
    const { outcomes, usable } = this.parts;
    const run = this.#run;
    const replaces = this.#replaced === undefined ? undefined : { uid: this.#replaced, certain: true };
    const read = (record: ResourceRecord): Reading => ({ change, replaces, ...readRecord(run.secrets, record) });
    const result = await whileSaving(
      run,
      () => unready,
      (save) =>
        untilReady({ run, attempt, type: this.type, record: unready }, async (presence, object: LiveObject) => {
          save();
          if (!presence.usable?.length) return;
          await run.ledger.write({ put: [{ ...unready, object }] });
          usable.publish(this.#declaration, presence.usable, read({ ...unready, object }));
        }),
    );
    if (result === "vanished") {
      await forget(run, [unready]);
      return undefined;
    }
    const record = this.#asReady({ ...unready, object: result.object });
    const reading = read(record);
    const awaited = usable.publishAll(this.#declaration, reading);
    // A crash that loses the result of a repeatable create leaves nothing in doubt.
    await run.ledger.write({ put: [record], unhurried: awaited && change === "new" && record.options.repeatable });
    outcomes.done(record.address, this.operation ?? "create", "ok", { evidence: result.evidence });
    outcomes.count(record.address, change === "update" ? "update" : replaces ? "replace" : "create");
    return reading;
  }

  #asReady(record: ResourceRecord): ResourceRecord {
    const { catalog } = this.#run;
    const description = this.#describe();
    // Others may still name a renamed component by its old address, until their own steps succeed.
    const former = record.groups?.filter(
      (group) => !catalog.groups.has(group) && this.parts.removals.edges.dependentsOf(group).length > 0,
    );
    const groups = former?.length ? [...(description.groups ?? []), ...former].sort() : description.groups;
    return extend(record, { ...description, groups, status: "ready" });
  }

  #describe(): Description {
    return describe(this.#run, this.resolved, this.provider);
  }
}

function planOf({ plan }: Decision): TypePlan {
  if (!plan) throw new Error("a change cannot be carried out without its provider's plan");
  return plan;
}
