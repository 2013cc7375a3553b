import type { Address } from "./address.ts";
import type { Dependency, Expression, Group } from "./declaration.ts";
import type { Problem, Site } from "./diagnostic.ts";
import type { Path } from "./path.ts";
import type { Value } from "./value.ts";

/**
 * Settle's own code over values that may be unknown, such as an expression of HCL. It changes nothing, and is computed
 * afresh in each pass. As an expression it is computed by whatever reads it. As a declaration, every pass computes it.
 */
export interface Formula<T = Derived> {
  readonly kind: "formula";
  readonly address: Address;
  readonly site: Site;
  /** Where only the part at `path` will be read, the rest may be left unknown. */
  compute(context: FormulaContext, path?: Path): Promise<T>;
}

/** What a read depended on. Only the context that gave it can look inside. */
export type Provenance = object;

export interface Evaluated {
  readonly value: Value | undefined;
  readonly secretPaths: readonly Path[];
  /** What a plain value cannot say of itself, such as its types. The engine only passes it on, and stores it. */
  readonly about?: Value;
}

/** Nothing that a formula reads is a dependency until its result names it. */
export interface Derived extends Evaluated {
  /** What the value was made from. */
  readonly from: Iterable<Provenance>;
  /** What only has to come first. */
  readonly after?: Iterable<Provenance>;
  /** Its secret parts last for one pass, and must not be stored. */
  readonly ephemeral?: boolean;
}

export interface Read extends Evaluated {
  readonly provenance: Provenance;
  readonly ephemeral: boolean;
}

export interface FormulaContext {
  /** Whether resources are read after their change rather than before it. */
  readonly final: boolean;
  /** Computes another formula once in this pass, however many ask. */
  need<T>(formula: Formula<T>): Promise<T>;
  /** Given a resource and an `attribute`, it reads only that, and as soon as that is usable. */
  read(expression: Expression, attribute?: string): Promise<Read>;
  /** Waits until it is ready as a whole. */
  ready(dependency: Dependency): Promise<Provenance>;
  /** The same, unless the group turns out to wait for this formula. */
  readyIfPossible(group: Group): Promise<Provenance | undefined>;
  /** One edge to a group, in place of those to its members that `parts` hold. */
  grouped(group: Group, parts: Iterable<Provenance>): Provenance;
  /** A value that is the same for the whole run, and for the run that carries out its saved plan. */
  pinned(name: string, compute: () => Value): Value;
  holdsSecret(text: string): boolean;
  warn(problem: Problem): void;
}

/** The first input of a resource that formulas declare. It holds no value: only its conditions, and what it comes after. */
export const GATE = "";
