import type { Address } from "../../model/address.ts";
import type { Predecessor } from "../../model/plan.ts";
import { asUid, type Uid } from "../../model/state.ts";
import type { Run } from "../runtime/context.ts";
import { MultiMap } from "../runtime/multimap.ts";
import type { CreateOrder } from "./create-order.ts";
import { forecastOrder, type OrderForecast } from "./cycles.ts";
import { addressOf, reportHazard } from "./hazards.ts";
import { NOT_BEGUN } from "./order.ts";
import { condemned, type Schedule } from "./schedule.ts";
import { idOf, type Job, REASONS, type Wait } from "./waits.ts";

const MOST_CLAIMANTS = 10;
const UNTIL: Partial<Record<Job["kind"], Predecessor["until"]>> = {
  apply: "ready",
  open: "expanded",
  remove: "deleted",
  delete: "deleted",
  release: "released",
  vacate: "released",
};

/** The order of a plan's deletes. Making one reports every wait that cannot be kept. */
export class OrderReview {
  readonly #forecast: OrderForecast;
  readonly #outliving = new MultiMap<string, Address>();

  constructor(
    private readonly run: Run,
    private readonly schedule: Schedule,
    creates: CreateOrder,
  ) {
    const going = condemned(schedule);
    const roots = [...going].map((name): Job => ({ kind: schedule.orphans.has(name) ? "remove" : "delete", name }));
    for (const [{ address }, { action }] of going.size > 0 ? schedule.planned : []) {
      if (action === "create" || action === "replace") roots.push({ kind: "apply", name: address });
    }
    this.#forecast = forecastOrder({ run, schedule, creates, progress: NOT_BEGUN }, roots);
    for (const link of this.#forecast.broken) {
      const { from, wait } = link;
      // What a deferred scope may yet delete is judged when that is known.
      if (schedule.edges.recordAt(from.name) && !going.has(asUid(from.name))) continue;
      if (wait.reason === "outlives") this.#outliving.add(from.name, wait.on.name);
      try {
        reportHazard(run, schedule, link);
      } catch (error) {
        run.fail(run.blame({}, error));
      }
    }
  }

  /** The dependents that are updated only after this record's object is deleted and made again. */
  outliving(uid: Uid): readonly Address[] {
    return this.#outliving.get(uid);
  }

  beforeDelete(uid: Uid): Predecessor[] {
    const waits = [...this.#waitsOf({ kind: "remove", name: uid }), ...this.#waitsOf({ kind: "delete", name: uid })];
    // A wait for a replacement is also listed as the wait for its old half, which is enough to show.
    const shown = waits.filter(({ on, otherwise }) => on.name !== uid && otherwise?.on.kind !== "delete");
    return shown.flatMap((wait) => this.#show(wait));
  }

  /** Leaves out what it depends on, which its step lists anyway. */
  beforeCreate(address: Address): Predecessor[] {
    const waits = this.#waitsOf({ kind: "apply", name: address });
    return waits
      .filter(({ reason }) => reason !== "required" && reason !== "supplier")
      .flatMap((wait) => this.#show(wait));
  }

  #waitsOf(job: Job): readonly Wait[] {
    return this.#forecast.kept.get(idOf(job));
  }

  #show({ on, reason, enough }: Wait): Predecessor[] {
    if (on.kind === "aliases" || on.kind === "keys") {
      const as = on.kind === "aliases" ? "claimant" : "late-key";
      return this.#waitsOf(on)
        .slice(0, MOST_CLAIMANTS)
        .flatMap((wait) => this.#show({ on: wait.on, reason: as }));
    }
    const until = enough ? "deleted" : UNTIL[on.kind];
    const says = REASONS[on.kind === "open" && reason === "required" ? "claimant" : reason].says;
    return until ? [{ address: addressOf(this.run, this.schedule, on.name), until, reason: says }] : [];
  }
}
