import type { Address } from "../../model/address.ts";
import type { Done, Operation, Progress, RunEvent } from "../../model/events.ts";
import { extend } from "../../model/extend.ts";
import { type Counts, NO_COUNTS, type PlanStep } from "../../model/plan.ts";

export interface Activity extends Progress {
  readonly startedAt: number;
}

/** Where a run stands, from its events: what is under way, and how much is left. */
export class Board {
  readonly active = new Map<string, Activity>();
  /** How many operations each address has yet to end. */
  readonly remaining = new Map<Address, number>();
  observing: { readonly done: number; readonly total: number } | undefined;
  planned = false;
  finished = 0;
  /** What has been done so far. A run that reaches its end has the engine's own counts. */
  readonly counts: { -readonly [Name in keyof Counts]: number } = { ...NO_COUNTS };
  readonly #replaced = new Set<Address>();

  get total(): number {
    return this.remaining.size;
  }

  /** How long an operation took, if it ever started. Ask before its end is recorded. */
  elapsed(event: Done & { readonly at: number }): number | undefined {
    const activity = this.active.get(keyOf(event));
    return activity && event.at - activity.startedAt;
  }

  record(event: RunEvent): void {
    if (event.type === "observing") this.observing = event;
    else if (event.type === "plan") this.#plan(event.steps);
    else if (event.type === "progress") this.#progress(event);
    else if (event.type === "done") this.#done(event);
  }

  #plan(steps: readonly PlanStep[]): void {
    this.planned = true;
    for (const step of steps) {
      const operations = operationsOf(step);
      if (step.action === "replace") this.#replaced.add(step.address);
      if (operations > 0) this.remaining.set(step.address, (this.remaining.get(step.address) ?? 0) + operations);
    }
  }

  #progress(event: Progress & { readonly at: number }): void {
    const key = keyOf(event);
    this.active.set(key, extend(event, { startedAt: this.active.get(key)?.startedAt ?? event.at }));
    // A deferred scope brings work that the plan could not count.
    if (this.planned && event.operation !== "read" && !this.remaining.has(event.address)) {
      this.remaining.set(event.address, 1);
    }
  }

  #done(event: Done): void {
    this.active.delete(keyOf(event));
    if (event.outcome === "failed" || event.outcome === "held") this.counts[event.outcome]++;
    const before = this.remaining.get(event.address) ?? 0;
    if (before === 0) return;
    const after = event.outcome === "ok" ? before - 1 : 0;
    this.remaining.set(event.address, after);
    if (after > 0) return;
    this.finished++;
    const { address, operation, outcome } = event;
    if (outcome !== "ok" || operation === "read" || operation === "run") return;
    const did = operation === "resume" ? "update" : operation;
    this.counts[did !== "update" && this.#replaced.has(address) ? "replace" : did]++;
  }
}

export function keyOf(event: { readonly address: Address; readonly operation: Operation }): string {
  return `${event.operation} ${event.address}`;
}

function operationsOf({ action, kind }: PlanStep): number {
  if (action === "replace") return 2;
  if (action === "deferred") return Number(kind === "resource");
  return Number(["create", "update", "resume", "delete", "run"].includes(action));
}
