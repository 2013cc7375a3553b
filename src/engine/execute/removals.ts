import type { ResourceDeclaration } from "../../model/declaration.ts";
import type { Counts } from "../../model/plan.ts";
import type { ResourceRecord } from "../../model/state.ts";
import type { Observer } from "../observe/observer.ts";
import type { Route } from "../observe/routes.ts";
import { protectedFromDelete } from "../plan/refusals.ts";
import { type Schedule, shielded } from "../plan/schedule.ts";
import { recordStep } from "../plan/steps.ts";
import { Attempt, attempting } from "../runtime/attempt.ts";
import type { Run } from "../runtime/context.ts";
import { StoredEdges } from "../runtime/stored-edges.ts";
import { type Latch, latch, SKIPPED, Strength, type Task, TaskTable } from "../runtime/tasks.ts";
import type { Approval } from "./approval.ts";
import { forget, remove } from "./operations.ts";
import type { Outcomes } from "./outcomes.ts";

const DELETE_TIMEOUT = 30 * 60_000;

/** The program's side of a run, as deletes need it. A destroy has none. */
export interface Owners {
  converge(declaration: ResourceDeclaration): Task;
  /** Whether a replacement that the plan left open has become certain. Needs only the inputs that could force it. */
  mustBeReplaced(declaration: ResourceDeclaration): Task<boolean>;
  /** Waits until no scope that is yet to be expanded, and no key that is yet to be known, can claim the record. */
  awaitClaimants(record: ResourceRecord, task: Task): Promise<void>;
  /** Waits until whatever has taken the record's place is ready. `SKIPPED` if that itself waits for the delete. */
  awaitSuccessor(record: ResourceRecord, task: Task): Promise<unknown>;
}

export interface RemovalParts {
  readonly run: Run;
  readonly schedule: Schedule;
  readonly observer: Observer;
  readonly approval: Approval;
  readonly outcomes: Outcomes;
  readonly owners?: Owners;
  route(record: ResourceRecord, task: Task): Promise<Route>;
}

/** What is about to be deleted: a record, or something in a group. */
interface Leaving {
  readonly node: string;
  /** Set when it has to go before its own replacement can be made: the address that others know it by. */
  readonly earlyAs?: string;
}

/** Deletes records, each once everything that used it has gone or has let go of it. */
export class Removals {
  readonly tasks: TaskTable<string, void>;
  /** Each deletes a record that has left the program, unless a declaration claims it first. */
  readonly sweeps: TaskTable<string, void>;
  /** When a delete of each type last ended, on the scale of `tick`. */
  readonly lastDeleted = new Map<string, number>();
  readonly edges: StoredEdges;
  readonly #groupsReleased: Record<"early" | "late", TaskTable<string, unknown>>;
  readonly #accepted = new Latches();
  /** Opened a moment before the record's removal is durable. The next delete's intent is written after that. */
  readonly #departed = new Latches();
  readonly #verdicts: TaskTable<string, void>;
  readonly #gone = new Set<string>();
  readonly #underWay = new Map<Attempt, ResourceRecord>();
  #ticks = 0;
  #cancelNudge: (() => void) | undefined;

  constructor(private readonly parts: RemovalParts) {
    const { tasks, ledger } = parts.run;
    this.edges = new StoredEdges(ledger.resources.values());
    const label = (uid: string): string => `the delete of ${ledger.resources.get(uid)?.address}`;
    const table = (body: (record: ResourceRecord, task: Task) => Promise<void>): TaskTable<string, void> =>
      new TaskTable(tasks, label, async (uid, task) => {
        const record = ledger.resources.get(uid);
        if (record) await body(record, task);
      });
    this.tasks = table((record, task) => this.#reporting(record, () => this.#removeInTurn(record, task)));
    this.#verdicts = table(async (record, task) => parts.owners?.awaitClaimants(record, task));
    this.sweeps = table(async (record, task) => {
      await this.#reporting(record, () => task.need(this.#verdicts.of(record.uid)));
      if (!parts.run.claims.ownerOf(record.uid)) await task.need(this.tasks.of(record.uid));
    });
    const released = (early: boolean): TaskTable<string, unknown> =>
      new TaskTable(tasks, String, (group, task) =>
        this.#release({ node: group, earlyAs: early ? group : undefined }, task),
      );
    this.#groupsReleased = { early: released(true), late: released(false) };
  }

  /** A number that rises with every call, to tell what came before what. */
  tick(): number {
    return ++this.#ticks;
  }

  close(): void {
    this.#cancelNudge?.();
  }

  async #reporting(record: ResourceRecord, work: () => Promise<void>): Promise<void> {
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

  #count({ uid, address, deposed }: ResourceRecord, result: keyof Counts): void {
    const { schedule, outcomes } = this.parts;
    outcomes.count(address, result, deposed && schedule.orphans.has(uid) ? uid : undefined);
  }

  async #removeInTurn(record: ResourceRecord, task: Task): Promise<void> {
    const { run, schedule, owners, approval } = this.parts;
    const { uid } = record;
    for (const guard of (record.groups ?? []).flatMap((group) => run.catalog.guards.get(group))) {
      if (owners && guard !== run.claims.ownerOf(uid)) await task.prefer(owners.converge(guard), Strength.formerUser);
    }
    await this.#awaitSuccessor(record, task);
    // A retained record waits its turn too: it is all that orders its users before what it uses.
    const evicted = schedule.orphans.get(uid)?.kind === "evict" ? record.address : undefined;
    const earlyAs = run.claims.ownerOf(uid)?.address ?? evicted;
    const groups = (record.groups ?? []).filter((group) => this.edges.dependentsOf(group).length > 0);
    const table = this.#groupsReleased[earlyAs ? "early" : "late"];
    await Promise.all([
      this.#release({ node: uid, earlyAs }, task),
      ...groups.map((group) => task.prefer(table.of(group), Strength.user)),
    ]);
    await this.#awaitHostsUsers(record, task);
    if (!approval.covers(uid) && shielded(run, record, "protect")) throw protectedFromDelete(record);
    await approval.require(uid, () => recordStep(run, record, { kind: "delete" }, "no longer in the program"));
    await this.#delete(run.ledger.resources.get(uid) ?? record, task);
    this.#count(record, "delete");
  }

  /** The old half of a replacement that creates first stays until the new half is ready, wherever an order allows. */
  async #awaitSuccessor(record: ResourceRecord, task: Task): Promise<void> {
    const { run, schedule, owners } = this.parts;
    const owner = run.claims.ownerOf(record.uid);
    const gaveWay = (await owners?.awaitSuccessor(record, task)) === SKIPPED;
    if (!(owner ? schedule.createFirst.has(owner) : gaveWay && record.deposed)) return;
    run.reporter.warn({
      code: "deleted-before-successor",
      address: record.address,
      summary: "Deleted before its replacement is ready",
      detail: "The replacement needs its physical name, or something else that waits for this delete.",
    });
  }

  #release(leaving: Leaving, task: Task): Promise<unknown> {
    return Promise.all(this.edges.dependentsOf(leaving.node).map((user) => this.#letGo(user, leaving, task)));
  }

  /** Resolves when `user` no longer stands in the way. */
  async #letGo(user: ResourceRecord, leaving: Leaving, task: Task): Promise<void> {
    const { run, owners, approval, schedule } = this.parts;
    const { uid } = user;
    if (uid === leaving.node || !run.ledger.resources.has(uid)) return;
    if (this.sweeps.started.has(uid) && !this.tasks.started.has(uid)) {
      const approved = approval.covers(uid);
      const verdict = await task.prefer(this.#verdicts.of(uid), approved ? Strength.courtesy : Strength.formerUser);
      if (verdict === SKIPPED && !approved && !run.claims.ownerOf(uid)) return this.#warnOfUser(user, leaving);
    }

    const owner = run.claims.ownerOf(uid);
    if (owner && owners && !this.tasks.started.has(uid)) {
      const planned = schedule.planned.get(owner);
      const { earlyAs } = leaving;
      const needsSuccessor = earlyAs !== undefined && planned?.resolved.trace.changing.has(earlyAs) === true;
      const converged = !needsSuccessor && (await task.prefer(owners.converge(owner), Strength.formerUser)) !== SKIPPED;
      if (converged && run.claims.ownerOf(uid) && !this.tasks.started.has(uid)) return;
      // It cannot move on before this is deleted. If it is to be replaced anyway, it goes first.
      if (!converged && !(approval.covers(uid) && (await this.#isToBeReplaced(owner, leaving, task)))) {
        // That a user outlives a delete-first replacement needs no word, if the plan could show it.
        const replaced = run.claims.ownerOf(leaving.node);
        const shown = earlyAs !== undefined && planned && !(replaced && schedule.createFirst.has(replaced));
        if (!shown) this.#warnOfUser(user, leaving);
        return;
      }
    }
    const enough = user.containers?.includes(leaving.node) ? this.#accepted : this.#departed;
    await task.prefer(this.tasks.of(uid), Strength.user, enough.of(uid).promise);
  }

  async #isToBeReplaced(owner: ResourceDeclaration, { earlyAs }: Leaving, task: Task): Promise<boolean> {
    const { schedule, owners } = this.parts;
    const forcedBy = schedule.planned.get(owner)?.forcedBy;
    if (!forcedBy || !owners || forcedBy.has(earlyAs ?? "")) return true;
    return (await task.prefer(owners.mustBeReplaced(owner), Strength.formerUser)) !== false;
  }

  #warnOfUser(user: ResourceRecord, { node }: Leaving): void {
    const { run } = this.parts;
    run.reporter.warn({
      code: "deleted-before-user",
      address: run.ledger.resources.get(node)?.address ?? node,
      summary: `Deleted before ${user.address} has let go of it`,
      detail: `${user.address} cannot be updated until something that waits for this delete is done.`,
    });
  }

  async #awaitHostsUsers({ uid, attachedTo = [] }: ResourceRecord, task: Task): Promise<void> {
    const waits = attachedTo.flatMap((host) =>
      this.edges.dependentsOf(host).flatMap((user) => {
        const going = this.tasks.started.get(user.uid) ?? this.sweeps.started.get(user.uid);
        const strength = user.attachedTo?.includes(host) ? Strength.courtesy : Strength.attachment;
        return going && user.uid !== uid ? task.prefer(going, strength) : [];
      }),
    );
    await Promise.all(waits);
  }

  async #delete(record: ResourceRecord, task: Task): Promise<void> {
    const { run, observer, outcomes } = this.parts;
    const { uid, address } = record;
    const heir = this.#liveTwin(record);
    if (heir || shielded(run, record, "retainOnDelete")) {
      await run.ledger.write({ remove: [uid] });
      return outcomes.done(address, "delete", "ok", {
        detail: heir ? `the object lives on as ${heir.address}` : "retained",
      });
    }

    const type = await observer.typeOf(record, await this.parts.route(record, task));
    const timeout = (run.catalog.resources.get(address) ?? record.options).timeouts?.delete ?? DELETE_TIMEOUT;
    const evidence = await attempting(new Attempt(run, address, timeout, "delete"), (attempt) => {
      this.#underWay.set(attempt, record);
      return remove({ run, attempt, type }, record, {
        accepted: () => this.#accepted.of(uid).resolve(),
        containerGone: () => record.containers?.some((container) => this.#gone.has(container)) === true,
      }).finally(() => this.#underWay.delete(attempt));
    });
    this.#departed.of(uid).resolve();
    await forget(run, [record]);
    this.#gone.add(uid);
    this.lastDeleted.set(record.type, this.tick());
    outcomes.done(address, "delete", "ok", { evidence });
    this.#nudgeOthers();
  }

  /** A record that the program still wants, and that holds the very same object. */
  #liveTwin(record: ResourceRecord): ResourceRecord | undefined {
    const { claims, ledger } = this.parts.run;
    // Ids of things that are harmless to make twice need not be unique: a random number, a hash of content.
    if (record.options.repeatable && record.key === undefined) return undefined;
    return ledger
      .holding(record.type, record.object)
      .find(
        (other) =>
          other.uid !== record.uid &&
          other.provider === record.provider &&
          other.key === record.key &&
          claims.ownerOf(other.uid) &&
          !this.tasks.started.has(other.uid),
      );
  }

  /** One delete that ends may free a parked one, or take along what it contained. */
  #nudgeOthers(): void {
    const nudge = (): void => {
      this.#cancelNudge = undefined;
      for (const [attempt, { containers }] of this.#underWay) {
        if (attempt.parked || containers?.some((container) => this.#gone.has(container))) attempt.nudge();
      }
    };
    this.#cancelNudge ??= this.parts.run.clock.after(Math.min(1000, this.#underWay.size * 5), nudge);
  }
}

class Latches {
  readonly #byUid = new Map<string, Latch<void>>();

  of(uid: string): Latch<void> {
    const found = this.#byUid.get(uid) ?? latch<void>();
    this.#byUid.set(uid, found);
    return found;
  }
}
