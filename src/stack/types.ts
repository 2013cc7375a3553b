import type { Diagnostic } from "../model/diagnostic.ts";
import type { RunEvent, Summary } from "../model/events.ts";
import type { Plan, PlanStep } from "../model/plan.ts";

export interface StackOptions {
  /** The project folder. Default: the process's working directory. */
  readonly cwd?: string;
  /** Default: `dev`, or in a Terraform folder the selected workspace. */
  readonly name?: string;
  /**
   * A file, relative to `cwd`, or a function that declares resources and returns the outputs.
   * Default: the one that `settle.yaml` names, or `infra.ts`, or else `"."`: the folder's Terraform files.
   */
  readonly program?: string | (() => unknown);
  /** Laid over `settle.<name>.yaml`, which is not changed. */
  readonly config?: Readonly<Record<string, string | { readonly secret: string }>>;
  /** For a Terraform folder: `--var` and `--var-file`. The last to set a variable wins. */
  readonly variables?: readonly ({ readonly name: string; readonly value: string } | { readonly file: string })[];
  /** Laid over the process's environment; `undefined` removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** Addresses may be given in full, or by a bare name where that is unambiguous. */
export interface CommandOptions {
  /** Aborting lets the calls in flight finish, saves their results, and stops everything else. */
  readonly signal?: AbortSignal;
  /** Gets `start` first and `summary` last, whatever happens in between. Secrets are already masked. */
  readonly onEvent?: (event: RunEvent) => void;
  readonly targets?: readonly string[];
  readonly excludes?: readonly string[];
  /** Providers that may now point at something other than what state pins. */
  readonly rebind?: readonly string[];
  /** How many provider calls may be in flight. */
  readonly parallel?: number;
  /** Give unchanged steps their place in the program too. */
  readonly positions?: boolean;
  /** Give each resource's step its whole `object`. */
  readonly objects?: boolean;
}

export interface PlanOptions extends CommandOptions {
  /** `false` believes state instead of observing every record. */
  readonly refresh?: boolean;
  /** Resources to replace although nothing forces it. */
  readonly replace?: readonly string[];
  /** Half-made resources to accept as they are, instead of replacing them. */
  readonly keep?: readonly string[];
}

export interface Approval {
  /** Asked once, and only if the plan would change something. Default: approved. */
  readonly approve?: (plan: Plan) => boolean | Promise<boolean>;
}

export interface PreviewOptions extends PlanOptions {
  /** The command to preview. Default: `up`. */
  readonly of?: "up" | "refresh" | "destroy";
  /** Saves the plan of an `up`, encrypted, to this file. Relative to `cwd`. */
  readonly out?: string;
}

export interface UpOptions extends PlanOptions, Approval {
  /** A file that `preview` saved. It is its own approval, and brings its own targets. Relative to `cwd`. */
  readonly plan?: string;
  /** Carry out deletes and replacements that the approved plan did not show. */
  readonly allowUnplanned?: boolean;
  /** Asked about such steps when `allowUnplanned` is off. Default: they are left undone and the run fails. */
  readonly approveUnplanned?: (steps: readonly PlanStep[]) => boolean | Promise<boolean>;
}

export interface RefreshOptions extends CommandOptions, Approval {}

export interface DestroyOptions extends CommandOptions, Approval {
  /** `false` believes state instead of observing every record first. */
  readonly refresh?: boolean;
}

export interface OutputsOptions {
  /** Default: each secret reads `"[secret]"`. */
  readonly showSecrets?: boolean;
}

/** A command resolves with this however it ended: check `ok`. */
export interface CommandResult extends Summary {
  /** Absent if the run ended before it had one. */
  readonly plan?: Plan;
  /** Every error and warning, as also sent to `onEvent`. */
  readonly diagnostics: readonly Diagnostic[];
}
