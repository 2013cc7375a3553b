import { parseAddress } from "../../model/address.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import { CannotTellError } from "../../model/errors.ts";
import type { Presence, ResourceType } from "../../model/provider.ts";
import type { ResourceRecord, Uid } from "../../model/state.ts";
import { ask, reading } from "../runtime/attempt.ts";
import { Blocked, couldNotAsk } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";
import { asObserved } from "../runtime/secrecy.ts";
import { SKIPPED, Strength, type Task, TaskTable } from "../runtime/tasks.ts";
import { inDoubt, search } from "./recovery.ts";
import { refusedSinceMoved } from "./relocation.ts";
import type { Route, Routes } from "./routes.ts";
import { withWayOut } from "./way-out.ts";

/** What became of a record's object. When that cannot be told, the task rejects instead. */
export type ObservedRecord = PresentRecord | GoneRecord;

export interface PresentRecord {
  readonly gone: false;
  /** With the object as it is now. */
  readonly record: ResourceRecord;
  /** Absent when state was believed, and when something that runs once has finished and been cleared away. */
  readonly presence?: Presence;
  /** An interrupted create made it, and this run has found it. */
  readonly adopted?: boolean;
  readonly holdsData?: boolean;
}

export interface GoneRecord {
  readonly gone: true;
  readonly record: ResourceRecord;
  readonly reason: string;
  /** It went with its container, or with its provider's host. */
  readonly takenAlong?: boolean;
}

/** Checks records against the world, each once, and settles the creates that an earlier run left open. */
export class Observer {
  readonly observations: TaskTable<Uid, ObservedRecord>;
  readonly #began: number;
  #done = 0;
  #lastReport: number;

  constructor(
    private readonly run: Run,
    private readonly routes: Routes,
    /** For `--no-refresh`: only records with an unfinished change are observed. */
    private readonly believesState = run.options.refresh === false,
  ) {
    const initial = new Map(run.ledger.resources);
    this.#began = this.#lastReport = run.clock.now();
    this.observations = new TaskTable(
      run.tasks,
      (uid) => initial.get(uid)?.address ?? "",
      async (uid, task) => {
        const record = initial.get(uid);
        if (!record) throw new Error(`the state lacks the record ${uid}`);
        try {
          return await this.#observe(record, task);
        } catch (error) {
          throw run.blame({ address: record.address, site: run.claims.ownerOf(uid)?.site }, error);
        } finally {
          this.#count(initial.size);
        }
      },
    );
  }

  typeOf(record: ResourceRecord, { provider }: Pick<Route, "provider">): Promise<ResourceType> {
    const declaration = this.run.claims.ownerOf(record.uid) ?? this.run.catalog.resources.get(record.address);
    return provider.resourceType(record.type, declaration?.rule);
  }

  /** Asks about an object that is known to have existed. */
  observe(record: ResourceRecord, type: ResourceType): Promise<ObservedRecord> {
    const { clock, secrets, claims } = this.run;
    const { ignoreChanges } = claims.ownerOf(record.uid) ?? record.options;
    return reading(this.run, record.address, async (attempt) => {
      for (;;) {
        const context = attempt.context({ purpose: "refresh" as const, elapsed: 0, ignoreChanges });
        const asked = clock.now();
        const observation = await attempt
          .readPatiently(() => type.observe(record.object, context))
          .catch(unasked(record));
        if (observation.status !== "gone") {
          const seen = asObserved(secrets, record, observation.object ?? record.object);
          return { gone: false, record: seen, presence: observation, holdsData: type.holdsData };
        }
        if (record.options.runsOnce && record.status === "ready") return { gone: false, record };
        const lagging = record.status === "departing" ? 0 : (record.visibleBy ?? 0) - asked;
        // `visibleBy` may come from another machine's clock, so one that is far ahead is ignored.
        if (lagging <= 0 || lagging > 2 * (record.options.readLag ?? 0))
          return { gone: true, record, reason: whyGone(record) };
        await attempt.pause(lagging);
      }
    });
  }

  async #observe(record: ResourceRecord, task: Task): Promise<ObservedRecord> {
    const settled = record.status === "ready" || record.status === "tainted";
    if (settled && this.believesState && this.#typeNow(record) === record.type) return { gone: false, record };
    const takenAlong = (by: string): GoneRecord => ({
      gone: true,
      record,
      reason: `went with ${by}`,
      takenAlong: true,
    });
    const lostContainer = async (): Promise<ObservedRecord | undefined> =>
      (await this.#observeAll(record.containers ?? [], task)).find((container) => container?.gone);
    try {
      const route = await task.need(this.routes.to(record.provider));
      const current = await this.#converted(record, route);
      const type = await this.typeOf(current, route);
      const own = await (record.status === "creating"
        ? this.#settleCreate(current, type)
        : this.observe(current, type));
      // Absent from the new place is no news of the old one.
      if (own.gone && route.moved) throw refusedSinceMoved(route.moved, `${record.address} is not there`);
      // An object whose container is gone went with it, unless it reads as ready: then it was never really inside.
      const lost = !own.gone && own.presence?.status === "ready" ? undefined : await lostContainer();
      return lost ? takenAlong(lost.record.address) : own;
    } catch (error) {
      const blocked = this.run.blame(record, error);
      const lost = blocked.cause === "interrupted" ? undefined : await lostContainer();
      if (lost) return takenAlong(lost.record.address);
      if (blocked.cause !== "could-not-ask") throw error;
      const { address, hosts, lostHosts = [] } = this.routes.recordOf(record.provider);
      const remaining = await this.#observeAll(
        hosts.filter((uid) => !lostHosts.includes(uid)),
        task,
      );
      if (hosts.length > 0 && remaining.every((host) => host?.gone)) {
        return takenAlong(remaining[0]?.record.address ?? `what ${address} pointed at`);
      }
      throw withWayOut(this.run, blocked, record, this.routes.recordOf(record.provider));
    }
  }

  /** A program may move a record to another type. */
  #typeNow({ uid, type }: ResourceRecord): string {
    const moved = this.run.catalog.moves.get(uid);
    return moved === undefined ? type : parseAddress(moved).type;
  }

  async #converted(record: ResourceRecord, route: Route): Promise<ResourceRecord> {
    const moved = { ...record, type: this.#typeNow(record), key: undefined };
    if (moved.type === record.type) return record;
    const type = await this.typeOf(moved, route);
    const object =
      record.status !== "creating" &&
      (await ask(this.run, record.address, async (context) => type.convert?.(record.type, record.object, context)));
    if (object) return { ...moved, object };
    throw new SettleError({ code: "move-failed", summary: `It cannot be moved to the type ${moved.type}` });
  }

  /** Gives undefined for a record that could not be observed. */
  #observeAll(uids: readonly Uid[], task: Task): Promise<(ObservedRecord | undefined)[]> {
    return Promise.all(
      uids.map(async (uid) => {
        if (!this.run.ledger.resources.has(uid)) return undefined;
        const observed = await task.prefer(this.observations.of(uid), Strength.courtesy).catch(() => undefined);
        return observed === SKIPPED ? undefined : observed;
      }),
    );
  }

  async #settleCreate(record: ResourceRecord, type: ResourceType): Promise<ObservedRecord> {
    const { run } = this;
    const cutOff = "An earlier run was cut off while creating it.";
    if (!type.find && !record.options.repeatable) throw inDoubt(run, record, cutOff);
    const until = this.#began + (record.options.readLag ?? 0);
    const found = await reading(run, record.address, (attempt) =>
      search({ run, attempt, type }, record, until).catch((error: unknown) => {
        if (error instanceof CannotTellError) throw inDoubt(run, record, cutOff, error);
        return unasked(record)(error);
      }),
    );
    if (!found) return { gone: true, record, reason: whyUnmade(record, type) };
    const observed = await this.observe(found, type);
    return observed.gone ? observed : { ...observed, adopted: true };
  }

  #count(total: number): void {
    const now = this.run.clock.now();
    this.#done++;
    if (now - this.#lastReport < 250) return;
    this.#lastReport = now;
    this.run.reporter.emit({ type: "observing", done: this.#done, total });
  }
}

function unasked(record: ResourceRecord): (error: unknown) => never {
  return (error) => {
    throw error instanceof SettleError || error instanceof Blocked ? error : couldNotAsk(record, messageOf(error));
  };
}

function whyGone({ status }: ResourceRecord): string {
  return status === "deleting" || status === "departing" ? "an earlier run deleted it" : "deleted outside Settle";
}

function whyUnmade({ key }: ResourceRecord, type: ResourceType): string {
  if (type.find) return "an interrupted create made nothing";
  return `its create was interrupted, and is harmless to repeat${key === undefined ? "" : `; "${key}" may exist`}`;
}
