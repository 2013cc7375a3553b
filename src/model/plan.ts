import type { Address } from "./address.ts";
import type { Position } from "./diagnostic.ts";
import type { Path } from "./path.ts";
import type { Assurances } from "./provider.ts";

/** JSON that is safe to show. What JSON cannot say, or must not, is a one-key marker object. */
export type Shown =
  | null
  | boolean
  | number
  | string
  | { readonly $unknown: true }
  | { readonly $secret: true }
  | { readonly $number: string }
  | readonly Shown[]
  | { readonly [name: string]: Shown };

export interface ShownChange {
  readonly path: Path;
  readonly before?: Shown;
  readonly after?: Shown;
  readonly forcesReplacement?: boolean;
  /** The resources that the new value comes from, where those change too. */
  readonly from?: readonly Address[];
  /** Where the program asks for what it did before: the object was changed outside, or its provider wants this. */
  readonly cause?: "drift" | "provider";
  /** What is masked differs too, perhaps only in its whitespace. */
  readonly secret?: "changed" | "whitespace";
}

/**
 * - `resume`: nothing to send, but an earlier change was never seen ready. Counted as an update.
 * - `forget`: the record goes and nothing is deleted, since the object is gone, retained, or held by another record
 *   too. Counted as a delete.
 * - `read`, `run`: a lookup that was sent, and an effect that `up` will run. Not counted.
 * - `deferred`: undecided until what it is `waitingFor` is ready.
 * - `held`: left alone in this run; `hold` says why.
 */
export type Action =
  "same" | "create" | "update" | "resume" | "replace" | "delete" | "forget" | "read" | "run" | "deferred" | "held";

export type Hold = "could-not-ask" | "in-doubt" | "dependency" | "not-targeted" | "error";

/** Something that a step waits for, beyond what it depends on. */
export interface Predecessor {
  readonly address: Address;
  /** `released`: a component or scope, once all that depends on it has let go of it. */
  readonly until: "ready" | "deleted" | "expanded" | "released";
  readonly reason: string;
}

export interface PlanStep {
  readonly address: Address;
  readonly kind: "resource" | "lookup" | "scope" | "effect" | "provider";
  readonly action: Action;
  /** Why, where the changes do not say it: "no longer in the program", "deleted outside Settle". */
  readonly reason?: string;
  readonly changes?: readonly ShownChange[];
  /** What was changed outside, from stored to live. */
  readonly drift?: readonly ShownChange[];
  /** The record was in state, and its object was observed gone. */
  readonly gone?: boolean;
  /** On `replace`: only unknown values force it, so it may turn out to be less. */
  readonly mayReplace?: boolean;
  readonly createBeforeDelete?: boolean;
  /** On `delete` and `replace`: the object that goes holds data. */
  readonly destroysData?: boolean;
  /** On `delete` and `forget`: the old half of an earlier replacement. Its address may appear twice in a plan. */
  readonly deposed?: boolean;
  readonly movedFrom?: Address;
  readonly importId?: string;
  /** The id of the object that an interrupted create made, and that this run has found. */
  readonly adopted?: string;
  readonly hold?: Hold;
  readonly waitingFor?: readonly Address[];
  /** Resources, components and scopes. */
  readonly dependencies: readonly Address[];
  /** What its delete waits for, and the deletes that its create waits for. */
  readonly after?: readonly Predecessor[];
  readonly notes?: readonly string[];
  /** Given for every step but `same`; for those too when the run was asked for `positions`. */
  readonly position?: Position;
  /** Given when the run was asked for `positions`. */
  readonly assurances?: Assurances;
  /** Given when the run was asked for `objects`: its provider's package, and all its attributes. */
  readonly object?: { readonly package: string; readonly before?: Shown; readonly after?: Shown };
}

/** Of resources; `deferred` also counts lookups and scopes. */
export interface Counts {
  readonly create: number;
  readonly update: number;
  readonly replace: number;
  readonly delete: number;
  readonly same: number;
  readonly deferred: number;
  readonly failed: number;
  /** Left alone: could not be asked, in doubt, outside the targets, or behind a failure. */
  readonly held: number;
}

export const NO_COUNTS: Counts = {
  create: 0,
  update: 0,
  replace: 0,
  delete: 0,
  same: 0,
  deferred: 0,
  failed: 0,
  held: 0,
};

export interface Plan {
  readonly steps: readonly PlanStep[];
  readonly counts: Counts;
  /** Changes to the stack's outputs; the first step of each path is the output's name. */
  readonly outputs: readonly ShownChange[];
  /** Whether carrying it out would change anything, or for a refresh whether anything drifted. */
  readonly pending: boolean;
  /** To be read before the steps: that the program declares nothing, and so everything goes. */
  readonly notice?: string;
}
