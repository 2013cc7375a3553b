import type { Counts, PlanStep } from "../model/plan.ts";
import type { Marked } from "../model/provider.ts";
import type { Attributes } from "../model/value.ts";
import type { PlanBasis } from "./request.ts";

/** What a command did. */
export interface Totals {
  readonly counts: Counts;
  /** How many of `counts.delete` were only forgotten. */
  readonly forgotten: number;
}

/** A command that has been planned, and waits for approval. */
export interface Proposal {
  readonly steps: readonly PlanStep[];
  /** The stack's outputs as they will be. */
  readonly outputs: Marked<Attributes>;
  readonly basis: PlanBasis;
  readonly notice?: string;
  carryOut(): Promise<Totals>;
}

export const NO_BASIS: PlanBasis = {
  inputs: new Map(),
  providerVersions: new Map(),
  providerIdentities: new Map(),
  providerLocations: new Map(),
  memos: new Map(),
  guards: new Map(),
};
