import { isJoinAddress } from "../../model/address.ts";
import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { ResourceType } from "../../model/provider.ts";
import { asUid, isUid, type ResourceRecord, type Uid } from "../../model/state.ts";
import type { Approval } from "../gate/approval.ts";
import { Gate } from "../gate/gate.ts";
import { guardsOf } from "../gate/guards.ts";
import type { Observer } from "../observe/observer.ts";
import type { Route } from "../observe/routes.ts";
import type { CreateOrder } from "../plan/create-order.ts";
import { ownerOf, type Schedule } from "../plan/schedule.ts";
import { recordStep } from "../plan/steps.ts";
import type { Job, Wait } from "../plan/waits.ts";
import { Attempt, attempting } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import { Latches, latch, type Task, TaskTable } from "../runtime/tasks.ts";
import { InUseDeadlock, OVERTAKEN } from "./in-use-deadlock.ts";
import { LiveView } from "./live-view.ts";
import { limitOf, remove } from "./operations.ts";
import type { Outcomes, Result } from "./outcomes.ts";
import { Sequencer } from "./sequencer.ts";

/** The program's side of a run, as deletes need it. A destroy has none. */
export interface ProgramSide {
  taskOf(job: Job): Task | undefined;
  isForced(resource: ResourceDeclaration): boolean | undefined;
  isApplied(resource: ResourceDeclaration): boolean;
}

export interface RemovalParts {
  readonly run: Run;
  readonly schedule: Schedule;
  readonly creates: CreateOrder;
  readonly observer: Observer;
  readonly approval: Approval;
  readonly outcomes: Outcomes;
  readonly program?: ProgramSide;
  route(record: ResourceRecord): Promise<Route>;
}

/** Deletes records, each in its turn and with the gate's leave. */
export class Removals {
  /** Once one of these has started, nothing can claim or update its record. */
  readonly deletes: TaskTable<Uid, void>;
  /** Each deletes a record that has left the program, unless a declaration claims it first. */
  readonly sweeps: TaskTable<Uid, void>;
  readonly sequencer: Sequencer;
  readonly stack: LiveView;
  readonly gate: Gate;
  /** The records that a delete was sent for, whatever came of it, in the order in which those ended. */
  readonly ended: ResourceRecord[] = [];
  /** `gone` opens a moment before the record's removal is durable. The next intent is written after that. */
  readonly #reached = { accepted: new Latches<Uid>(), gone: new Latches<Uid>(), "gone-or-parked": new Latches<Uid>() };
  readonly #overtakers = new Map<Uid, () => void>();
  /**
   * Retained records that the plan did not know would go, and that use something which is going too. If that turns out
   * to contain them its delete is refused, and their records must stay so that the next run refuses it as well.
   */
  readonly #spareLater = new Map<Uid, string>();
  readonly #gone = new Set<Uid>();
  readonly #underWay = new Map<Attempt, ResourceRecord>();
  #cancelNudge: (() => void) | undefined;

  constructor(private readonly parts: RemovalParts) {
    const { run, schedule, creates, observer, approval, program } = parts;
    const label = (uid: Uid): string => `the delete of ${run.ledger.resources.get(uid)?.address}`;
    const table = (body: (record: ResourceRecord, task: Task) => Promise<void>): TaskTable<Uid, void> =>
      new TaskTable(run.tasks, label, async (uid, task) => {
        const record = run.ledger.resources.get(uid);
        if (record) await body(record, task);
      });
    this.deletes = table((record, task) => this.#reporting(record, () => this.#deleteInTurn(record, task)));
    this.sweeps = table(async (record, task) => {
      await this.#reporting(record, () => this.sequencer.before({ kind: "remove", name: record.uid }, task));
      if (!ownerOf(run, schedule, record.uid)) await task.need(this.deletes.of(record.uid));
    });
    const isDeleting = (uid: Uid): boolean => this.deletes.started.has(uid);
    this.sequencer = new Sequencer(
      {
        run,
        schedule,
        creates,
        progress: {
          isDeleting,
          isSwept: (uid) => this.sweeps.started.get(uid)?.ended === true && !this.sweeps.started.get(uid)?.error,
          isForced: (resource) => program?.isForced(resource),
        },
      },
      {
        taskOf: (job) => this.#taskOf(job),
        sooner: ({ enough, about }) => enough && this.#reached[enough].of(asUid(about ?? "")).promise,
      },
    );
    this.stack = new LiveView(run, schedule, observer, approval, {
      isDeleting,
      isApplied: (resource) => program?.isApplied(resource) === true,
      route: parts.route,
    });
    this.gate = new Gate(run, schedule, this.stack);
  }

  /**
   * Deletes the old half of a replacement. Resolves to false, with the object still there, if `mayOvertake` and the
   * delete is refused for as long as dependents wait for the new half. It then goes on once they have moved.
   */
  async deleteFirst(uid: Uid, task: Task, mayOvertake: boolean): Promise<boolean> {
    const overtaken = latch<typeof OVERTAKEN>();
    if (mayOvertake) this.#overtakers.set(uid, () => overtaken.resolve(OVERTAKEN));
    return (await task.need<unknown>(this.deletes.of(uid), overtaken.promise)) !== OVERTAKEN;
  }

  /** Call once every task has ended. */
  async finish(): Promise<void> {
    const { run } = this.parts;
    this.#cancelNudge?.();
    for (const [uid, reason] of this.#spareLater) {
      const record = run.ledger.resources.get(uid);
      if (record && !this.#usesOrphan(record)) await this.#spare(record, reason);
      else if (record) this.#count(record, "held");
    }
  }

  #taskOf(job: Job): Task | undefined {
    if (job.kind === "remove") return this.sweeps.of(asUid(job.name));
    if (job.kind === "delete") return this.deletes.of(asUid(job.name));
    return this.parts.program?.taskOf(job);
  }

  async #reporting(record: ResourceRecord, work: () => Promise<unknown>): Promise<void> {
    const { run, schedule, outcomes } = this.parts;
    const orphan = schedule.orphans.get(record.uid);
    if (orphan?.kind === "held") throw orphan.blocked;
    try {
      await work();
    } catch (error) {
      const blocked = run.blame(record, error);
      this.#count(record, outcomes.blocked(record.address, "delete", blocked));
      throw blocked;
    }
  }

  #count({ uid, address, deposed }: ResourceRecord, result: Result): void {
    const { schedule, outcomes } = this.parts;
    outcomes.count(address, result, deposed && schedule.orphans.has(uid) ? uid : undefined);
  }

  /** A record that is only forgotten waits its turn too, since it orders its dependents before what it uses. */
  async #deleteInTurn(found: ResourceRecord, task: Task): Promise<void> {
    const { run, schedule, approval } = this.parts;
    const { uid } = found;
    const current = (): ResourceRecord => run.ledger.resources.get(uid) ?? found;
    const broken = await this.sequencer.before({ kind: "delete", name: uid }, task);
    const check = (): Promise<string | undefined> => this.gate.checkDelete(current());
    const foreseen = approval.covers(uid);
    if (!foreseen) {
      const spared = await check();
      if (spared) schedule.spared.set(uid, spared);
      await approval.require(uid, () => recordStep(run, schedule, current(), { kind: "delete" }));
    }
    const spared = await check();
    if (spared) {
      if (!foreseen && this.#usesOrphan(found)) return void this.#spareLater.set(uid, spared);
      return this.#spare(current(), spared);
    }
    try {
      await this.#delete(current(), await this.stack.typeOf(current()), broken);
    } catch (error) {
      if (error !== OVERTAKEN) {
        if (!this.#wentWithHost(found, error)) throw error;
        return this.#spare(current(), "it went with what its provider pointed into");
      }
      this.#giveWayToSuccessor(found);
      return this.#deleteInTurn(found, task);
    }
  }

  async #spare(record: ResourceRecord, reason: string): Promise<void> {
    const { run, outcomes } = this.parts;
    if (guardsOf(run, record).retainOnDelete) this.stack.retain(record);
    await run.ledger.forget([record], "retained");
    outcomes.done(record.address, "delete", "unneeded", { detail: reason });
    this.#count(record, "forget");
  }

  /** As when observing: nothing answers, and this run has deleted all that its provider pointed into. */
  #wentWithHost(record: ResourceRecord, error: unknown): boolean {
    const { run } = this.parts;
    const hosts = run.ledger.providers.get(record.provider)?.hosts ?? [];
    const lost = hosts.length > 0 && hosts.every((host) => this.#gone.has(host));
    return lost && run.blame(record, error).cause === "could-not-ask";
  }

  #usesOrphan({ uid }: ResourceRecord): boolean {
    const { run, schedule } = this.parts;
    const uses = (run.ledger.resources.get(uid)?.dependencies ?? []).flatMap((edge) =>
      isJoinAddress(edge)
        ? schedule.edges.membersOf(edge).flatMap(({ uid }) => (run.ledger.resources.has(uid) ? uid : []))
        : edge,
    );
    return uses.some((edge) => isUid(edge) && !ownerOf(run, schedule, edge) && !this.#spareLater.has(edge));
  }

  #giveWayToSuccessor({ uid, address }: ResourceRecord): void {
    const { run, schedule } = this.parts;
    const owner = run.claims.ownerOf(uid);
    if (owner) schedule.createFirst.set(owner, owner.address);
    run.reporter.warn({
      code: "created-before-delete",
      address,
      summary: "Still in use by what waits for its replacement, so that is created first after all",
      next: { text: "Give it `createBeforeDelete`, so that plans show this order." },
    });
    this.#overtakers.get(uid)?.();
    this.#overtakers.delete(uid);
  }

  async #delete(record: ResourceRecord, type: ResourceType, broken: readonly Wait[]): Promise<void> {
    const { run, schedule, outcomes } = this.parts;
    const { uid, address } = record;
    const declared = run.claims.ownerOf(uid) ?? run.catalog.resources.get(address);
    const timeout = (declared ?? record.options).timeouts?.delete;
    const deadlock = new InUseDeadlock(run, broken, {
      mayOvertake: () => this.#overtakers.has(uid),
      patient: timeout !== undefined,
      dependentsWent: () => schedule.edges.readersOf(uid).some((dependent) => this.#gone.has(dependent.uid)),
    });
    const limit = limitOf("delete", { delete: timeout }, type, record.object.inputs);
    const result = await attempting(new Attempt(run, address, limit, "delete"), (attempt) => {
      this.#underWay.set(attempt, record);
      return remove({ run, attempt, type }, record, {
        accepted: () => this.#reached.accepted.of(uid).resolve(),
        containerGone: () => this.#lostContainer(record),
        inUse: (error) => {
          this.#reached["gone-or-parked"].of(uid).resolve();
          return deadlock.judge(error);
        },
      }).finally(() => {
        this.#underWay.delete(attempt);
        this.ended.push(record);
      });
    });
    for (const reached of Object.values(this.#reached)) reached.of(uid).resolve();
    this.#gone.add(uid);
    await run.ledger.forget([record], "deleted");
    if (result) outcomes.done(address, "delete", "ok", result);
    else outcomes.done(address, "delete", "unneeded", { detail: "it went with its container" });
    this.#count(record, result ? "delete" : "forget");
    this.#nudgeOthers();
  }

  #lostContainer({ containers }: ResourceRecord): boolean {
    return containers?.some((container) => this.#gone.has(container)) === true;
  }

  /** One delete that ends may free a parked one, or take along what it contained. */
  #nudgeOthers(): void {
    const nudge = (): void => {
      this.#cancelNudge = undefined;
      for (const [attempt, record] of this.#underWay) {
        if (attempt.phase === "parked" || this.#lostContainer(record)) attempt.nudge();
      }
    };
    this.#cancelNudge ??= this.parts.run.clock.after(Math.min(1000, this.#underWay.size * 5), nudge);
  }
}
