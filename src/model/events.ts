import type { Address } from "./address.ts";
import type { Diagnostic } from "./diagnostic.ts";
import type { Counts, Plan, Shown } from "./plan.ts";
import type { Evidence } from "./provider.ts";

export type Command = "preview" | "up" | "refresh" | "destroy";

/** A replacement is a `delete` and a `create` at one address. */
export type Operation = "create" | "update" | "resume" | "delete" | "read" | "run";

export const EVENTS_VERSION = 1;

/** Everything a run has to say. Events are plain JSON, and secrets are masked before they are made. */
export type RunEvent = EventBody & { readonly at: number };

export type EventBody =
  | { readonly type: "start"; readonly version: number; readonly command: Command; readonly stack: string }
  | { readonly type: "observing"; readonly done: number; readonly total: number }
  | ({ readonly type: "plan" } & Plan)
  | Progress
  | Done
  | { readonly type: "log"; readonly address: Address; readonly message: string }
  | ({ readonly type: "diagnostic" } & Diagnostic)
  | ({ readonly type: "summary" } & Summary);

/** Sent when an operation starts, and whenever its phase or detail changes. */
export interface Progress {
  readonly type: "progress";
  readonly address: Address;
  readonly operation: Operation;
  /** `working`: a call is in flight. `waiting`: for ready or gone. `parked`: refused for now; to be tried again. */
  readonly phase: "working" | "waiting" | "parked";
  readonly detail?: string;
}

/** The end of an operation, or the news that a planned one did not happen. */
export interface Done {
  readonly type: "done";
  readonly address: Address;
  readonly operation: Operation;
  /** `unneeded`: there was nothing to send. For a delete, the record was forgotten, and `detail` says why. */
  readonly outcome: "ok" | "unneeded" | "failed" | "held" | "interrupted";
  readonly evidence?: Evidence;
  readonly detail?: string;
}

export interface Summary {
  readonly ok: boolean;
  /** Exit codes 0, 1, 3, 130 and 1. */
  readonly outcome: "done" | "failed" | "could-not-ask" | "interrupted" | "declined";
  /** What a preview would do; what any other command did. */
  readonly counts: Counts;
  /** How many of `counts.delete` were only forgotten. Left out if none, and in a preview. */
  readonly forgotten?: number;
  readonly outputs: { readonly [name: string]: Shown };
}
