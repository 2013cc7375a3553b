import type { Address } from "../model/address.ts";
import type { Clock } from "../model/clock.ts";
import type { Evaluator } from "../model/declaration.ts";
import type { Diagnostic } from "../model/diagnostic.ts";
import type { Command, RunEvent, Summary } from "../model/events.ts";
import type { Plan, PlanStep } from "../model/plan.ts";
import type { LoadedPolicy } from "../model/policy.ts";
import type { ConnectContext, Marked } from "../model/provider.ts";
import type { SecretRegistry } from "../model/secrets.ts";
import type { StateStore } from "../model/state.ts";
import type { Attributes, Value } from "../model/value.ts";

/** Addresses in options are as they were typed. */
export interface RunOptions {
  readonly targets?: readonly string[];
  readonly excludes?: readonly string[];
  readonly replace?: readonly string[];
  /** Half-made resources to accept as they are, instead of replacing them. */
  readonly keep?: readonly string[];
  /** Providers that may point at something other than what state pins. */
  readonly rebind?: readonly string[];
  readonly parallel?: number;
  /** For tests: see `Joins`. */
  readonly joinSize?: number;
  /** False: believe state. Open intents are settled all the same. */
  readonly refresh?: boolean;
  readonly allowUnplanned?: boolean;
  /** For `preview`: which command to preview. */
  readonly previewOf?: "up" | "refresh" | "destroy";
  /** Give unchanged steps their position too. */
  readonly positions?: boolean;
  /** Give each resource's step its whole object. */
  readonly objects?: boolean;
  /** For `up`: carry out the program's imports, and change nothing outside, whatever else the plan shows. */
  readonly importsOnly?: boolean;
  /** For `up`: do nothing but adopt the object with this import id. Settles a create that is in doubt. */
  readonly adopt?: { readonly address: Address; readonly id: string };
}

/** What a plan was made from, in the clear. A saved plan pins it. */
export interface PlanBasis {
  /** May hold unknowns. Values that must never be stored are left out. */
  readonly inputs: ReadonlyMap<Address, Attributes>;
  readonly providerVersions: ReadonlyMap<Address, string>;
  readonly providerIdentities: ReadonlyMap<Address, string>;
  /** Of the providers that have no identity: the settings that locate them, by path. */
  readonly providerLocations: ReadonlyMap<Address, Attributes>;
  readonly memos: ReadonlyMap<Address, Value>;
  /** Of the resources that have `protect` or `retainOnDelete`: which. */
  readonly guards: ReadonlyMap<Address, string>;
}

export interface RunRequest {
  readonly command: Command;
  readonly options: RunOptions;
  readonly evaluator: Evaluator;
  readonly policies?: readonly LoadedPolicy[];
  /** The caller opens and closes it. A preview never writes. */
  readonly store: StateStore;
  readonly project: Pick<ConnectContext, "projectDir" | "stack" | "env" | "markCreates" | "adoptByName">;
  readonly clock: Clock;
  readonly secrets: SecretRegistry;
  /** Aborting lets calls in flight finish, and stops everything else. */
  readonly signal?: AbortSignal;
  /** From a saved plan: its pinned values and answers, and scope memos, which win over the stored ones. */
  readonly memos?: ReadonlyMap<Address, Value>;
  /** Gets every event but `start` and `summary`, which are the caller's to send. */
  emit(event: RunEvent): void;
  /** Asked once about a plan without errors, pending or not; never in a preview. May throw a `SettleError`. */
  approve(plan: Plan, basis: PlanBasis): Promise<boolean>;
  /** Asked, one batch at a time, about deletes and replacements that the plan did not show. Absent: refused. */
  approveUnplanned?(steps: readonly PlanStep[]): Promise<boolean>;
}

/** A run never rejects for a fault of the program, a provider or the store: it says so here. */
export interface RunResult extends Summary {
  readonly plan?: Plan;
  readonly basis?: PlanBasis;
  readonly diagnostics: readonly Diagnostic[];
  /** The outputs in the clear. In a preview they may hold unknowns. */
  readonly values: Marked<Attributes>;
}
