import { cached } from "../../providers/terraform/module/node.ts";
import type { Carried } from "./carried.ts";
import type { PulumiResource } from "./read.ts";

/** Pulumi's dependencies, as ones between what is carried. */
export class Dependencies {
  readonly #resources: ReadonlyMap<string, PulumiResource>;
  readonly #children = new Map<string | undefined, string[]>();
  readonly #places: ReadonlyMap<Carried, number>;

  constructor(
    resources: readonly PulumiResource[],
    private readonly carried: ReadonlyMap<string, Carried>,
  ) {
    this.#resources = new Map(resources.map((resource) => [resource.urn, resource]));
    for (const { parent, urn } of this.#resources.values()) cached(this.#children, parent, () => []).push(urn);
    this.#places = new Map([...new Set(carried.values())].map((each, index) => [each, index]));
  }

  /** What one input was made from. */
  ofInput(dependent: Carried, input: string): Carried[] {
    const properties = dependent.propertiesOf?.(input) ?? [input];
    return this.#behind(
      dependent,
      properties.flatMap((name) => dependent.resource.propertyDependencies.get(name) ?? []),
    );
  }

  /** All that it comes after. A child comes after a parent that is a plain resource. */
  of(dependent: Carried): Carried[] {
    const { dependencies, propertyDependencies, parent = "" } = dependent.resource;
    const parents = this.#resources.get(parent)?.custom ? [parent] : [];
    return this.#behind(dependent, [...dependencies, ...[...propertyDependencies.values()].flat(), ...parents]);
  }

  /** A component stands for what is in it, and a resource that is left behind for what it depends on. */
  #behind(dependent: Carried, urns: readonly string[]): Carried[] {
    const found = new Set<Carried>();
    const queue = new Set(urns);
    for (const urn of queue) {
      const [own, resource] = [this.carried.get(urn), this.#resources.get(urn)];
      if (own && own.kind !== "component" && own.kind !== "provider") found.add(own);
      else
        for (const next of (resource?.custom ? resource.dependencies : this.#children.get(urn)) ?? []) queue.add(next);
    }
    const place = (each: Carried): number => this.#places.get(each) ?? 0;
    return [...found].filter((each) => place(each) < place(dependent));
  }
}
