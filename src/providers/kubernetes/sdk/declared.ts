import type { Backing, ResourceDeclaration } from "../../../model/declaration.ts";
import { valueAt } from "../../../model/path.ts";
import { type Attributes, equal, isAttributes, isKnown, isList, type Value } from "../../../model/value.ts";
import { RunLocal } from "../../../program/runtime/registry.ts";
import { groupOf } from "../connection/api.ts";
import { isBuiltIn, kindOf, textAt } from "../objects/naming.ts";
import { ROLLING } from "../objects/references.ts";

/** An object of the program, as far as it is plain to see before the run. */
export interface Declared {
  readonly declaration: ResourceDeclaration;
  readonly manifest: Attributes;
  /** Undefined while it is unknown, and then it may be any. */
  readonly namespace: string | undefined;
}

const WEBHOOKS = /^admissionregistration\.k8s\.io\/\w+WebhookConfiguration$/;
const API_SERVICE = "apiregistration.k8s.io/APIService";

/** Whether requests for other objects pass through it: a webhook, an aggregated API or an admission policy. */
export function isGate(manifest: Attributes): boolean {
  const kind = kindOf(manifest);
  return kind === API_SERVICE || WEBHOOKS.test(kind) || kind.endsWith("AdmissionPolicyBinding");
}

/** The objects that a run has declared so far, for the relations that no single manifest shows. */
export class DeclaredObjects {
  readonly #byKind = new Map<string, Declared[]>();

  add(object: Declared): void {
    const kind = kindOf(object.manifest);
    const known = this.#byKind.get(kind);
    if (known) known.push(object);
    else this.#byKind.set(kind, [object]);
  }

  /** Of this kind, in the cluster of `beside`, and perhaps in this namespace. */
  find(kind: string, beside: Declared, namespace?: string): Declared[] {
    return (this.#byKind.get(kind) ?? []).filter(
      (each) =>
        each.declaration.provider === beside.declaration.provider &&
        (namespace === undefined || (each.namespace ?? namespace) === namespace),
    );
  }

  /** What an object works through. `self` may be called once it is declared. */
  backingOf(manifest: Attributes, self: () => Declared): Backing | undefined {
    const kind = kindOf(manifest);
    const backing = (comesAfter: boolean, find: (object: Declared) => Declared[]): Backing => ({
      comesAfter,
      resources: () => [...new Set(find(self()).map(({ declaration }) => declaration))],
    });
    if (isGate(manifest)) return backing(true, (gate) => this.#servers(gate));
    if (kind === "networking.k8s.io/Ingress")
      return backing(false, (ingress) => this.#servers(ingress, ingress.namespace));
    if (kind === "Service") return backing(false, (service) => this.#selectedBy(service));
    return isBuiltIn(groupOf(String(manifest.apiVersion)))
      ? undefined
      : backing(false, (object) => this.#operators(object));
  }

  /** The Services that it names, and the workloads behind them. */
  #servers(object: Declared, home?: string): Declared[] {
    const services = [...servicesIn(object.manifest)].flatMap((wanted) =>
      this.find("Service", object, textAt(wanted, "namespace") ?? home).filter(
        ({ manifest }) => !isKnown(wanted.name) || textAt(manifest, "metadata", "name") === wanted.name,
      ),
    );
    return services.flatMap((service) => [service, ...this.#selectedBy(service)]);
  }

  #selectedBy(service: Declared): Declared[] {
    const selector = valueAt(service.manifest, ["spec", "selector"]);
    const labels = Object.entries(isAttributes(selector) ? selector : {});
    const fits = ({ manifest }: Declared) =>
      labels.every(([name, text]) => equal(valueAt(manifest, ["spec", "template", "metadata", "labels", name]), text));
    return labels.length > 0 ? this.#workloads(service, service.namespace).filter(fits) : [];
  }

  /** Nothing says which workload serves a custom kind. It is taken to be one that comes with the definition. */
  #operators(object: Declared): Declared[] {
    const { apiVersion, kind } = object.manifest;
    const homes = this.find("apiextensions.k8s.io/CustomResourceDefinition", object)
      .filter(
        ({ manifest: { spec } }) =>
          textAt(spec, "group") === groupOf(String(apiVersion)) && textAt(spec, "names", "kind") === kind,
      )
      .flatMap(({ declaration }) => declaration.groups.at(-1) ?? []);
    return this.#workloads(object).filter(({ declaration }) => homes.some((home) => declaration.groups.includes(home)));
  }

  #workloads(beside: Declared, namespace?: string): Declared[] {
    return Object.values(ROLLING).flatMap((kind) => this.find(kind, beside, namespace));
  }
}

export const declaredObjects: RunLocal<DeclaredObjects> = new RunLocal(() => new DeclaredObjects());

function* servicesIn(value: Value): Generator<Attributes> {
  if (!isAttributes(value) && !isList(value)) return;
  for (const [key, item] of Object.entries(value)) {
    if (key === "service" && isAttributes(item)) yield item;
    else yield* servicesIn(item);
  }
}
