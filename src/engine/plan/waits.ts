import { Strength } from "../runtime/tasks.ts";

/* The words in which an order is stated. */

/**
 * A piece of a run that another may wait for.
 *
 * | `kind` | `name` | It has ended when |
 * |---|---|---|
 * | `apply` | a resource's address | the resource matches the program and is ready |
 * | `decide` | a resource's address | it is known whether a "may replace" is a replacement |
 * | `open` | a scope's address | the scope is expanded |
 * | `complete` | a group's address | everything in the component or scope is applied |
 * | `remove` | a record's uid | a declaration has claimed the record, or else it is deleted |
 * | `delete` | a record's uid | its object is gone, or spared |
 * | `release`, `vacate` | a group's address | the group's dependents have let go; `vacate` is for a delete-first replacement |
 * | `clear` | a record's uid | the removed records that depend on it, however indirectly, are deleted |
 * | `aliases` | empty | no alias or import is left to claim a record |
 * | `keys` | a type | no physical name of that type is left unknown |
 */
export interface Job {
  readonly kind:
    | "apply"
    | "decide"
    | "open"
    | "complete"
    | "remove"
    | "delete"
    | "release"
    | "vacate"
    | "clear"
    | "aliases"
    | "keys";
  readonly name: string;
}

export function idOf({ kind, name }: Job): string {
  return `${kind} ${name}`;
}

/**
 * From the first to give way in a cycle to the last. `says` explains it in a plan. A wait for a reason that is
 * `onlyTiming` ends well even if its job fails.
 */
export const REASONS = {
  "created-first": { strength: 1, onlyTiming: true, says: "it may be the same object, and is created first" },
  "going-anyway": { strength: 1, says: "it uses this, until it is replaced" },
  conflict: { strength: 2, onlyTiming: true, says: "it may be the same object" },
  "guessed-claim": { strength: 2, onlyTiming: true, says: "it may turn out to be another object" },
  courtesy: { strength: 2, says: "it goes first where it can" },
  plumbing: { strength: 3, says: "it uses what this is plumbing for" },
  indirect: { strength: 3, says: "it depends on this through another resource" },
  outlives: { strength: 4, says: "it uses this, until it is updated" },
  "own-turn": { strength: 4, says: "it uses this, until it is replaced" },
  supplier: { strength: 5, says: "it supplies what this needs" },
  successor: { strength: 5, says: "it takes the place of this" },
  "late-key": { strength: 5, says: "it may turn out to have the physical name of this" },
  "former-dependent": { strength: 6, says: "it uses this, until it is updated" },
  "former-holder": { strength: 6, says: "it has the physical name that this needs" },
  "scope-guard": { strength: 6, says: "it guards the deletes in its scope" },
  claimant: { strength: 7, says: "it may claim this by an alias or an import" },
  dependent: { strength: 8, says: "it depends on this" },
  "name-taken": { strength: Strength.required, says: "it has the physical name that this needs" },
  required: { strength: Strength.required, says: "this depends on it" },
} as const;

export type Reason = keyof typeof REASONS;

/** One edge of the order. */
export interface Wait {
  readonly on: Job;
  readonly reason: Reason;
  /** The record on whose account it waits, where `on` does not name it. */
  readonly about?: string;
  /** Ends the wait sooner than `on` does: when the delete of the record `about` is accepted, over, or parked. */
  readonly enough?: "accepted" | "gone" | "gone-or-parked";
  /** `on` is known to wait for the waiter, so this gives way at once. */
  readonly circular?: boolean;
  /** What to wait for instead, if this gives way. */
  readonly otherwise?: Wait;
}
