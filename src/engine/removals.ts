import type { ResourceDeclaration } from "../model/declaration.ts";
import type { ResourceRecord } from "../model/state.ts";
import type { Approval } from "./approval.ts";
import { Attempt, attempting } from "./attempt.ts";
import type { Run } from "./context.ts";
import type { Observer } from "./observe.ts";
import { remove } from "./operations.ts";
import type { Outcomes } from "./outcomes.ts";
import { isProtected, protectedFromDelete } from "./refusals.ts";
import type { Route } from "./routes.ts";
import type { Schedule } from "./schedule.ts";
import { recordStep } from "./steps.ts";
import { StoredEdges } from "./stored-edges.ts";
import { type Latch, latch, SKIPPED, Strength, type Task, TaskTable } from "./tasks.ts";

const DELETE_TIMEOUT = 30 * 60_000;

/** The program's side of a run, as deletes need it. A destroy has none. */
export interface Owners {
  converge(declaration: ResourceDeclaration): Task;
  /** Waits for the scopes that could still declare the record. False if one of them is itself waiting for this task. */
  scopesOver(record: ResourceRecord, task: Task): Promise<boolean>;
  /** Waits for the declarations that could turn out to have the record's physical name. */
  heirsOf(record: ResourceRecord, task: Task): Promise<void>;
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
  /** When a delete of each type last ended, on the scale of `tick`. */
  readonly lastDeleted = new Map<string, number>();
  readonly edges: StoredEdges;
  readonly #groupsReleased: Record<"early" | "late", TaskTable<string, unknown>>;
  readonly #acceptances = new Map<string, Latch<void>>();
  readonly #begun = new Set<string>();
  readonly #gone = new Set<string>();
  readonly #underWay = new Map<Attempt, ResourceRecord>();
  #ticks = 0;
  #cancelNudge: (() => void) | undefined;

  constructor(private readonly parts: RemovalParts) {
    const { tasks, ledger } = parts.run;
    this.edges = new StoredEdges(ledger.resources.values());
    this.tasks = new TaskTable(
      tasks,
      (uid) => `the delete of ${ledger.resources.get(uid)?.address}`,
      (uid, task) => this.#run(uid, task),
    );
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

  hasBegun(uid: string): boolean {
    return this.#begun.has(uid);
  }

  async #run(uid: string, task: Task): Promise<void> {
    const { run, schedule, outcomes } = this.parts;
    const record = run.ledger.resources.get(uid);
    if (!record) return;
    const fate = schedule.fates.get(uid);
    if (fate?.kind === "held") throw fate.blocked;
    const leftover = fate && record.deposed ? uid : undefined;
    try {
      if (await this.#removeInTurn(record, task)) outcomes.count(record.address, "delete", leftover);
    } catch (error) {
      const blocked = run.blame(record, error);
      outcomes.count(record.address, outcomes.blocked(record.address, "delete", blocked), leftover);
      throw blocked;
    }
  }

  /** False if a declaration claimed the record meanwhile. */
  async #removeInTurn(record: ResourceRecord, task: Task): Promise<boolean> {
    const { run, schedule, owners, approval } = this.parts;
    const { uid } = record;
    const owner = run.claims.ownerOf(uid);
    const fate = schedule.fates.get(uid);
    const reclaimed = (): boolean => !owner && run.claims.ownerOf(uid) !== undefined;
    if (fate && !owner && owners) {
      if (fate.kind === "deferred") await owners.scopesOver(record, task);
      if (fate.kind !== "evict" && record.key !== undefined && !reclaimed()) await owners.heirsOf(record, task);
      if (reclaimed()) return false;
    }

    for (const guard of (record.groups ?? []).flatMap((group) => run.catalog.guards.get(group))) {
      if (owners && guard !== owner) await task.prefer(owners.converge(guard), Strength.formerUser);
    }
    if (!record.options.retainOnDelete) {
      const earlyAs = owner?.address ?? (fate?.kind === "evict" ? record.address : undefined);
      const groups = (record.groups ?? []).filter((group) => this.edges.usersOf(group).length > 0);
      const table = this.#groupsReleased[earlyAs ? "early" : "late"];
      await Promise.all([
        this.#release({ node: uid, earlyAs }, task),
        ...groups.map((group) => task.prefer(table.of(group), Strength.user)),
      ]);
      await this.#awaitHostsUsers(record, task);
    }
    if (reclaimed()) return false;
    if (!approval.covers(uid) && isProtected(run, record)) throw protectedFromDelete(record);
    await approval.require(uid, () => recordStep(run, record, { kind: "delete" }, "no longer in the program"));
    if (reclaimed()) return false;
    this.#begun.add(uid);
    await this.#delete(run.ledger.resources.get(uid) ?? record, task);
    return true;
  }

  #release(leaving: Leaving, task: Task): Promise<unknown> {
    return Promise.all(this.edges.usersOf(leaving.node).map((user) => this.#letGo(user, leaving, task)));
  }

  /** Resolves when `user` no longer stands in the way. */
  async #letGo(user: ResourceRecord, leaving: Leaving, task: Task): Promise<void> {
    const { run, owners, approval, schedule } = this.parts;
    const { uid } = user;
    if (uid === leaving.node || !run.ledger.resources.has(uid)) return;
    const undecided = schedule.fates.get(uid)?.kind === "deferred" && !run.claims.ownerOf(uid);
    if (undecided && owners && !(await owners.scopesOver(user, task))) return this.#warnOfUser(user, leaving);

    const owner = run.claims.ownerOf(uid);
    if (owner && owners) {
      const planned = schedule.planned.get(owner);
      const { earlyAs } = leaving;
      const needsSuccessor = earlyAs !== undefined && planned?.resolved.trace.changing.has(earlyAs) === true;
      const converged = !needsSuccessor && (await task.prefer(owners.converge(owner), Strength.formerUser)) !== SKIPPED;
      if (converged && run.claims.ownerOf(uid)) return;
      // It cannot move on before this is deleted. If it is to be replaced anyway, it goes first.
      const replaced = approval.covers(uid) && (!needsSuccessor || (planned?.forcedBy?.has(earlyAs) ?? true));
      if (!converged && !replaced) return this.#warnOfUser(user, leaving);
    }
    const accepted = user.containers?.includes(leaving.node) ? this.#acceptance(uid).promise : undefined;
    await task.prefer(this.tasks.of(uid), Strength.user, accepted);
    if (!owner && run.claims.ownerOf(uid) && !this.hasBegun(uid)) await this.#letGo(user, leaving, task);
  }

  // A user that outlives a delete-first replacement is what that order means, and needs no word.
  #warnOfUser(user: ResourceRecord, { node, earlyAs }: Leaving): void {
    const { run } = this.parts;
    if (earlyAs !== undefined) return;
    run.reporter.warn({
      code: "deleted-before-user",
      address: run.ledger.resources.get(node)?.address ?? node,
      summary: `Deleted before ${user.address} has let go of it`,
      detail: `${user.address} cannot be updated until something that waits for this delete is done.`,
    });
  }

  async #awaitHostsUsers({ uid, attachedTo = [] }: ResourceRecord, task: Task): Promise<void> {
    const others = attachedTo
      .flatMap((host) => this.edges.usersOf(host).map((user) => ({ host, user })))
      .filter(({ user }) => user.uid !== uid && this.tasks.started.has(user.uid));
    await Promise.all(
      others.map(({ host, user }) =>
        task.prefer(this.tasks.of(user.uid), user.attachedTo?.includes(host) ? Strength.courtesy : Strength.attachment),
      ),
    );
  }

  async #delete(record: ResourceRecord, task: Task): Promise<void> {
    const { run, observer, outcomes } = this.parts;
    const { uid, address } = record;
    const heir = this.#liveTwin(record);
    if (heir || (run.claims.ownerOf(uid)?.retainOnDelete ?? record.options.retainOnDelete)) {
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
        accepted: () => this.#acceptance(uid).resolve(),
        containerGone: () => record.containers?.some((container) => this.#gone.has(container)) === true,
      }).finally(() => this.#underWay.delete(attempt));
    });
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

  #acceptance(uid: string): Latch<void> {
    const acceptance = this.#acceptances.get(uid) ?? latch<void>();
    this.#acceptances.set(uid, acceptance);
    return acceptance;
  }
}
