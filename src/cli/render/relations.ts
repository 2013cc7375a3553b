import { type Address, childPrefix, prefixesOf } from "../../model/address.ts";
import type { PlanStep } from "../../model/plan.ts";

/** Who uses whom in a plan. A dependency on a component or scope stays one edge, however much lies inside. */
export class Relations {
  readonly #steps = new Map<Address, PlanStep>();
  readonly #dependents = new Map<Address, Address[]>();
  /** The components and scopes that are known by name, by the prefix of what they hold. */
  readonly #groups = new Map<string, Address>();

  constructor(steps: readonly PlanStep[]) {
    for (const step of steps) {
      if (!step.deposed || !this.#steps.has(step.address)) this.#steps.set(step.address, step);
    }
    for (const step of this.#steps.values()) {
      if (step.kind === "scope") this.#groups.set(childPrefix(step.address), step.address);
      for (const used of this.uses(step.address)) {
        if (!this.#steps.has(used)) this.#groups.set(childPrefix(used), used);
        const dependents = this.#dependents.get(used);
        if (dependents) dependents.push(step.address);
        else this.#dependents.set(used, [step.address]);
      }
    }
  }

  get steps(): PlanStep[] {
    return [...this.#steps.values()];
  }

  step(address: Address): PlanStep | undefined {
    return this.#steps.get(address);
  }

  /** Resources, components and scopes. */
  uses(address: Address): Address[] {
    const step = this.#steps.get(address);
    return [...new Set([...(step?.dependencies ?? []), ...(step?.waitingFor ?? [])])];
  }

  /** The components and scopes around an address, outermost first. */
  groupsOf(address: Address): Address[] {
    return prefixesOf(address).flatMap((prefix) => this.#groups.get(prefix) ?? []);
  }

  /** What uses it, itself or through a component or scope that it lies in. */
  dependentsOf(address: Address): Address[] {
    return [...new Set([address, ...this.groupsOf(address)].flatMap((used) => this.#dependents.get(used) ?? []))];
  }
}
