import { isJoinAddress } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Operation } from "../../model/events.ts";
import type { ResourceType, TypePlan } from "../../model/provider.ts";
import { type Description, inFlux, openCreate, transition, withGuards } from "../../model/records.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { equal } from "../../model/value.ts";
import type { Pass, Reading } from "../evaluate/pass.ts";
import type { Resolved } from "../evaluate/resolve.ts";
import { guardsOf } from "../gate/guards.ts";
import { nameStillHeld } from "../gate/refusals.ts";
import type { Call } from "../observe/recovery.ts";
import { type Decision, doubtOf, leavesContainers } from "../plan/decide.ts";
import { notTargeted } from "../plan/holds.ts";
import { createsFirst } from "../plan/replacement-order.ts";
import { decisionStep } from "../plan/steps.ts";
import type { Wait } from "../plan/waits.ts";
import { Attempt, attempting } from "../runtime/attempt.ts";
import { Blocked, INTERRUPTED } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { readRecord } from "../runtime/secrecy.ts";
import type { Task, TaskTable } from "../runtime/tasks.ts";
import { failureBehind } from "./backing.ts";
import { describe } from "./bookkeeping.ts";
import { create, setUp } from "./create.ts";
import type { ExecutionContext } from "./executor.ts";
import { limitOf, update, whileSaving } from "./operations.ts";
import { findPrior } from "./prior.ts";
import type { Removals } from "./removals.ts";
import type { UsableOutputs } from "./usable.ts";
import { untilReady } from "./waiting.ts";

export interface ConvergeParts extends ExecutionContext {
  readonly pass: Pass;
  readonly removals: Removals;
  readonly resources: TaskTable<ResourceDeclaration, Reading>;
  readonly usable: UsableOutputs;
}

/** Brings one resource, whose inputs are final, to what the program says. */
export class Convergence {
  /** What it is busy with, or last was. */
  operation: Operation | undefined;
  /** False for an unchanged object that was unhealthy already. */
  wasReady = true;
  /** How many deletes had ended when its create was sent. None of those can have undone it. */
  createdAfter: number | undefined;
  replaced: Uid | undefined;
  #inside: readonly Uid[] | undefined;
  readonly #declaration: ResourceDeclaration;
  readonly #run: Run;

  constructor(
    private readonly parts: ConvergeParts,
    readonly resolved: Resolved,
    private readonly type: ResourceType,
    private readonly provider: Uid,
  ) {
    this.#declaration = resolved.declaration;
    this.#run = parts.run;
  }

  async run(task: Task): Promise<Reading> {
    const { inspection, schedule, outcomes } = this.parts;
    const { address } = this.#declaration;
    const planned = schedule.planned.get(this.#declaration);
    const { prior, deletedFirst, vanished } = await findPrior(
      this.parts,
      this.resolved,
      this.type,
      this.provider,
      task,
    );
    const { importsOnly } = this.#run.options;
    if (importsOnly && !prior) throw notTargeted(address);
    if (vanished) return this.#createAgain(vanished, task);
    this.replaced = deletedFirst;
    const unchanged =
      planned &&
      !planned.provisional &&
      !planned.plan?.lacks &&
      !doubtOf(planned) &&
      planned.prior === prior &&
      planned.resolved.view.connection === this.resolved.view.connection &&
      equal(planned.resolved.inputs.value, this.resolved.inputs.value);
    const decision = unchanged ? planned : await inspection.decider.decide(this.resolved, prior, task);
    const { policies } = this.#run;
    if (policies.any && !(unchanged && decision.action === "same")) {
      await policies.checkResource(this.resolved, decision, deletedFirst && planned?.prior?.record);
    }
    if (this.#run.stopped) throw INTERRUPTED;

    if (!prior) return this.#create(planOf(decision), task);
    if (importsOnly && decision.action !== "same")
      return { change: "none", ...readRecord(this.#run.secrets, prior.record) };
    if (decision.action === "replace") return this.#replace(prior.record, decision, task);
    if (prior.record.containers && !leavesContainers(this.resolved, decision)) this.#inside = prior.record.containers;
    if (decision.action !== "same") return this.#change(prior.record, decision, task);
    this.wasReady = prior.presence?.status === "ready";
    const inputs = prior.record.options.inputsInferred && decision.plan?.inputs;
    const record = this.#asReady(
      inputs ? { ...prior.record, object: { ...prior.record.object, inputs } } : prior.record,
    );
    await this.#run.ledger.write({ put: [record] });
    if (planned && planned.action !== "same") {
      outcomes.done(address, planned.action === "resume" ? "resume" : "update", "unneeded");
    }
    outcomes.count(address, "same");
    return { change: "none", ...readRecord(this.#run.secrets, record) };
  }

  async #replace(old: ResourceRecord, decision: Decision, task: Task): Promise<Reading> {
    const { approval, inspection, removals, schedule } = this.parts;
    this.operation = "create";
    removals.gate.checkReplace(this.resolved, decision, old, inspection.matcher);
    const foreseen = approval.covers(old.uid) && schedule.planned.has(this.#declaration);
    if (!foreseen) await removals.gate.checkVeto(old);
    await approval.require(old.uid, () => decisionStep(this.#run, this.resolved, decision));
    this.replaced = old.uid;

    const keepsName = inspection.matcher.wantsNameOf(this.resolved, old);
    const deletesFirst =
      keepsName || removals.deletes.started.has(old.uid) || !createsFirst(schedule, this.#declaration, old, foreseen);
    if (deletesFirst && (await removals.deleteFirst(old.uid, task, !keepsName)))
      return this.#create(planOf(decision), task);
    const reading = await this.#create(planOf(decision), task, old);
    // A resource whose physical name came late may have taken the old object over meanwhile.
    if (!this.#run.claims.ownerOf(old.uid)) removals.deletes.of(old.uid);
    return reading;
  }

  async #create(plan: TypePlan, task: Task, deposing?: ResourceRecord): Promise<Reading> {
    const { creates, inspection, removals, schedule, strangers } = this.parts;
    const run = this.#run;
    const declaration = this.#declaration;
    this.operation = "create";
    this.#inside = undefined;
    const stages = (): Wait[][] => creates.waitsOf(this.resolved, deposing?.uid);
    await removals.sequencer.before({ kind: "apply", name: declaration.address }, task, stages);
    const [holder] = inspection.matcher.holders(this.resolved);
    if (holder) throw nameStillHeld(holder);

    // A create that an earlier run left open, and that made nothing, is sent again under the same token.
    const open = schedule.planned.get(declaration)?.observed?.record;
    const retried =
      open?.status === "creating" && !run.ledger.resources.has(open.uid) && equal(open.object.inputs, plan.inputs);
    const token = retried ? open.uid : run.newUid();
    const noted = await strangers.look(this.resolved, this.type, plan, token);
    const intent = openCreate(token, this.#describe(), plan, deposing?.uid, noted);
    const old = deposing && run.ledger.resources.get(deposing.uid);
    // Once it is deposed no declaration speaks for it, so it takes its guards along.
    if (old)
      await run.ledger.write({
        put: [{ ...withGuards(old, guardsOf(run, old)), address: intent.address, deposed: undefined }],
      });
    run.claims.confirm(declaration, intent.uid);
    this.createdAfter = removals.ended.length;
    const reading = await this.#attempt("create", plan, async (attempt) => {
      const call = { run, attempt, type: this.type };
      const { record, lostReply } = await create(call, intent, plan, this.resolved.trace.changing.size > 0);
      const made = lostReply ? await this.#finish(call, record, lostReply, task) : record;
      return this.#awaitReady(attempt, await setUp(call, declaration, made, this.parts.pass.access(task)), "new");
    });
    if (reading) return reading;
    await run.ledger.forget([intent], "gone");
    throw new SettleError({
      code: "vanished",
      summary: "It was created, and then could not be found",
      next: { text: "Check that nothing else deletes it, then create it again:", commands: ["settle up"] },
    });
  }

  /** Sends what a create left undone, since it may have been cut off between two calls. */
  async #finish(call: Call, found: ResourceRecord, lostReply: unknown, task: Task): Promise<ResourceRecord> {
    await this.#run.ledger.write({ put: [found] });
    const decision = await this.parts.inspection.decider.decide(this.resolved, { gone: false, record: found }, task);
    if (decision.action === "replace") throw lostReply;
    return decision.action === "update" ? update(call, transition(found, "updating"), planOf(decision)) : found;
  }

  async #change(record: ResourceRecord, decision: Decision, task: Task): Promise<Reading> {
    const operation = decision.action === "update" ? "update" : "resume";
    const next = inFlux(record, this.#describe());
    const reading = await this.#attempt(operation, decision.plan, async (attempt) => {
      if (operation === "resume") {
        // An input that changes nothing in the object may still end the wait, as an opt-out does.
        const object = { ...next.object, inputs: decision.plan?.inputs ?? next.object.inputs };
        return this.#awaitReady(attempt, transition(next, "changed", { object }), "update");
      }
      const intent = transition(next, "updating");
      try {
        const updated = await update({ run: this.#run, attempt, type: this.type }, intent, planOf(decision));
        return await this.#awaitReady(attempt, { ...updated, key: this.#describe().key }, "update");
      } catch (error) {
        if (error instanceof Blocked || this.#run.ledger.resources.get(record.uid)?.status !== "updating") throw error;
        // The update may have failed because its object is gone.
        const observed = await this.parts.inspection.observer.observe(intent, this.type).catch(() => undefined);
        if (!observed?.gone) throw error;
        return undefined;
      }
    });
    return reading ?? this.#createAgain(record, task);
  }

  async #createAgain(vanished: ResourceRecord, task: Task): Promise<Reading> {
    const { inspection, outcomes, removals } = this.parts;
    removals.gate.checkCreateAgain(this.#declaration, vanished);
    const detail = "it vanished, and is created again";
    if (this.operation) outcomes.done(this.#declaration.address, this.operation, "unneeded", { detail });
    await this.#run.ledger.forget([vanished], "gone");
    const decision = await inspection.decider.decide(this.resolved, undefined, task);
    await this.#run.policies.checkResource(this.resolved, decision);
    return this.#create(planOf(decision), task);
  }

  #attempt<T>(
    operation: "create" | "update" | "resume",
    plan: TypePlan | undefined,
    work: (attempt: Attempt) => Promise<T>,
  ): Promise<T> {
    const { address, timeouts } = this.#declaration;
    const timeout = limitOf(operation === "update" ? operation : "create", timeouts, this.type, plan?.inputs ?? {});
    this.operation = operation;
    return attempting(new Attempt(this.#run, address, timeout, operation), work);
  }

  /** Undefined if the object vanished. */
  async #awaitReady(
    attempt: Attempt,
    unready: ResourceRecord,
    change: Reading["change"],
  ): Promise<Reading | undefined> {
    const { outcomes, usable } = this.parts;
    const run = this.#run;
    const replaces = this.replaced === undefined ? undefined : { uid: this.replaced, certain: true };
    const read = (record: ResourceRecord): Reading => ({ change, replaces, ...readRecord(run.secrets, record) });
    const isAwaited = (output: string): boolean => usable.isAwaited(this.#declaration, output);
    const doomedBy = failureBehind(this.#declaration, this.parts, () => attempt.nudge());
    const result = await whileSaving(
      run,
      () => unready,
      (save) =>
        untilReady(
          { run, attempt, type: this.type, record: unready, isAwaited, doomedBy },
          async (presence, object) => {
            save();
            if (!presence.usable?.length) return;
            await run.ledger.write({ put: [{ ...unready, object }] });
            usable.publish(this.#declaration, presence.usable, read({ ...unready, object }));
          },
        ),
    );
    if (result === "vanished") return undefined;
    const { object, ...proof } = result;
    const record = this.#asReady({ ...unready, object });
    const reading = read(record);
    const awaited = usable.publishAll(this.#declaration, reading);
    // A crash that loses the result of a repeatable create leaves nothing in doubt.
    await run.ledger.write({ put: [record], unhurried: awaited && change === "new" && record.options.repeatable });
    outcomes.done(record.address, this.operation ?? "create", "ok", proof);
    outcomes.count(record.address, change === "update" ? "update" : replaces ? "replace" : "create");
    return reading;
  }

  #asReady(record: ResourceRecord): ResourceRecord {
    const description = this.#describe();
    // Others may still name a former join, or a renamed component by its old address, until their own steps succeed.
    const former = record.groups?.filter(
      (group) =>
        (isJoinAddress(group) ? !description.groups?.includes(group) : !this.#run.catalog.groups.has(group)) &&
        this.parts.schedule.edges.dependentsOf(group).length > 0,
    );
    const groups = former?.length ? [...(description.groups ?? []), ...former].sort() : description.groups;
    return transition(record, "seenReady", { ...description, groups });
  }

  #describe(): Description {
    return describe(this.#run, this.resolved, this.provider, this.#inside);
  }
}

function planOf({ plan }: Decision): TypePlan {
  if (!plan) throw new Error("a change cannot be carried out without its provider's plan");
  return plan;
}
