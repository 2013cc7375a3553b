import type { Address } from "../../model/address.ts";
import type { Done, Operation } from "../../model/events.ts";
import type { Counts, PlanStep } from "../../model/plan.ts";
import type { Evidence } from "../../model/provider.ts";
import type { Totals } from "../command.ts";
import { countOf, tally } from "../plan/steps.ts";
import type { Blocked } from "../runtime/blocked.ts";
import type { Run } from "../runtime/context.ts";

export type Result = keyof Counts | "forget";

/** A repair adds to what happened at an address only if it did more. */
const WEIGHTS: readonly Result[] = ["held", "same", "update", "create", "replace", "failed"];

/** What really happened at each address: said as it happens, and counted at the end. */
export class Outcomes {
  /** Set once the run has gone on to repair what its deletes undid. */
  repairing = false;
  readonly #results = new Map<Address, Result>();
  /** Old halves of earlier replacements, which share their address with something else. */
  readonly #leftovers = new Map<string, Result>();

  constructor(
    private readonly run: Run,
    private readonly steps: readonly PlanStep[],
  ) {}

  done(
    address: Address,
    operation: Operation,
    outcome: Done["outcome"],
    more?: { evidence?: Evidence; detail?: string },
  ): void {
    this.run.reporter.emit({ type: "done", address, operation, outcome, ...more });
  }

  count(address: Address, result: Result, leftover?: string): void {
    if (leftover !== undefined) return void this.#leftovers.set(leftover, result);
    const earlier = this.#results.get(address);
    if (earlier === "failed" || (result === "held" && earlier === "replace")) return;
    if (this.repairing && earlier && WEIGHTS.indexOf(result) <= WEIGHTS.indexOf(earlier)) return;
    const halves = [earlier, result];
    const left = halves.includes("delete") || halves.includes("forget");
    const replaced = earlier === "replace" || (halves.includes("create") && left);
    this.#results.set(address, replaced && result !== "failed" ? "replace" : result);
  }

  /** A record was dropped because its object was gone already. */
  forgot({ address, reason, deposed }: PlanStep): void {
    this.done(address, "delete", "unneeded", { detail: reason });
    this.count(address, "forget", deposed ? `${address} ${this.#leftovers.size}` : undefined);
  }

  /** Reports the root of a failure once, and what it meant for the step at `address`. */
  blocked(address: Address, operation: Operation, blocked: Blocked, more?: string): Result {
    this.run.fail(blocked);
    const failed = blocked.address === address && (blocked.cause === "error" || blocked.cause === "in-doubt");
    const outcome = blocked.cause === "interrupted" ? "interrupted" : failed ? "failed" : "held";
    const reason = blocked === this.run.storeFailure ? "the state could not be saved" : blocked.reasonFor(address);
    this.done(address, operation, outcome, { detail: more ?? reason });
    return failed ? "failed" : "held";
  }

  get totals(): Totals {
    const untouched = this.steps.filter((step) => step.action === "held" && !this.#results.has(step.address));
    const results = [...this.#results.values(), ...this.#leftovers.values()];
    return {
      counts: tally([...results.map((result) => (result === "forget" ? "delete" : result)), ...untouched.map(countOf)]),
      forgotten: results.filter((result) => result === "forget").length,
    };
  }
}
