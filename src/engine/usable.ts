import type { ResourceDeclaration } from "../model/declaration.ts";
import type { Reading } from "./pass.ts";
import { type Latch, latch } from "./tasks.ts";

/** The outputs that are final although their resource is not ready yet. */
export class UsableOutputs {
  readonly #latches = new Map<ResourceDeclaration, Map<string, Latch<Reading>>>();
  readonly #latest = new Map<ResourceDeclaration, Reading>();

  readonly publish = (resource: ResourceDeclaration, properties: readonly string[], reading: Reading): void => {
    this.#latest.set(resource, reading);
    for (const property of properties) this.#latch(resource, property).resolve(reading);
  };

  when(resource: ResourceDeclaration, property: string): Promise<Reading> {
    return this.#latch(resource, property).promise;
  }

  latest(resource: ResourceDeclaration): Reading | undefined {
    return this.#latest.get(resource);
  }

  #latch(resource: ResourceDeclaration, property: string): Latch<Reading> {
    const latches = this.#latches.get(resource) ?? new Map<string, Latch<Reading>>();
    const found = latches.get(property) ?? latch<Reading>();
    this.#latches.set(resource, latches.set(property, found));
    return found;
  }
}
