import type { Address } from "./address.ts";
import type { Problem } from "./diagnostic.ts";
import type { Change } from "./diff.ts";
import { extend } from "./extend.ts";
import type { Path } from "./path.ts";
import type { Attributes, Value } from "./value.ts";

/*
 * Providers start operations and observe; only the engine waits.
 *
 * What a throw means:
 * - `RetryableError`, anywhere: tried again on a backoff.
 * - `observe` and `find`: a `SettleError` is a fault that fails the run; anything else is "could not ask".
 * - `connect`, `identity`, `plan`, `lookup`: an `UnreachableError` is "could not ask"; anything else is a fault.
 * - `create`: nothing was made beyond what was checkpointed, unless `find` finds it, or the error is an
 *   `OutcomeUnknownError` or a cut connection.
 * - `find`: a `CannotTellError` leaves the create in doubt.
 * - `plan`, `lookup`: a `DeferredError` puts it off until its turn comes. By then it is a fault.
 * - `lookup`: an `AbsentError`, like a null answer, is "not found".
 * - `delete`: an `InUseError` parks it.
 */

/** The code behind a family of types. State stores its name, and the stack can load it again by that name. */
export interface ProviderPackage {
  /** `kubernetes`, `ovh`, `terraform:hashicorp/aws`; `program` for types from `defineResource`. */
  readonly name: string;
  /** The config keys that say where it points. Resources that feed them host everything made through it. */
  locatedBy?(config: Attributes): readonly string[];
  /** The settings that state pins where the provider has no identity. Left out: those of `locatedBy`. */
  pinnedBy?(config: Attributes): readonly Path[];
  /** Never called with an unknown. Equal configs share one connection. */
  connect(config: Attributes, context: ConnectContext): Promise<Provider>;
}

export interface ConnectContext {
  /** The project folder. Relative paths are resolved against it, never against the process's own. */
  readonly projectDir: string;
  readonly stack: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Whether the project lets a provider tag what it creates with the token of the create. */
  readonly markCreates?: boolean;
  /** False: that its name was free, and its attributes match, does not prove that a create made an object. */
  readonly adoptByName?: boolean;
  /** Masks the secrets that the run has met so far, for text that does not pass through the engine. */
  mask?(text: string): string;
  /** Makes a credential that the provider came by itself known to the masker. */
  addSecret(text: string): void;
  warn(problem: Problem): void;
}

export interface Provider {
  /** Pinned by saved plans. */
  readonly version?: string;
  /** What it points at, readably: a cluster's UID, an account and region. */
  identity?(): Promise<string | undefined>;
  /** `rule` is the option of that name on one resource, as the user gave it. */
  resourceType(type: string, rule?: unknown): Promise<ResourceType>;
  lookup(type: string, args: Attributes, context: CallContext): Promise<Marked>;
  close?(): Promise<void>;
}

export interface Marked<T extends Value = Value> {
  readonly value: T;
  readonly secretPaths: readonly Path[];
  /** What a plain value cannot say of itself, such as its types. The engine only passes it on. */
  readonly about?: Value;
}

/** An object in the world, as last seen. Programs read `attributesOf` it. */
export interface LiveObject {
  readonly id: string;
  /** Stands in for `id` when objects are compared: the id with its region, say. Empty if it has no name at all. */
  readonly uniqueId?: string;
  /** Proof of which object this is, where the type has any: equal for one object of the type, however it is named. */
  readonly identity?: string;
  readonly inputs: Attributes;
  readonly outputs: Attributes;
  /** What the type itself knows to be secret. The engine adds what the program marked. */
  readonly secretPaths?: readonly Path[];
  /** Stored for the type alone; programs never see it. */
  readonly private?: Value;
}

export function attributesOf({ id, inputs, outputs }: LiveObject): Attributes {
  return extend(extend(inputs, outputs), { id });
}

export interface CallContext {
  readonly address: Address;
  /**
   * Aborts on the first interrupt and at the timeout with a `TimeoutError`. A call that changes things should still
   * finish.
   */
  readonly signal: AbortSignal;
  log(message: string): void;
  warn(problem: Problem): void;
}

export interface CreateContext extends CallContext {
  /** The same on every retry of one create, and in `find` after a crash. */
  readonly token: string;
  /** Saves an object early, durably. If `create` then throws, a `tainted` one is replaced; others are waited for. */
  checkpoint(object: LiveObject, options?: { tainted?: boolean }): Promise<void>;
  /** What `look` noted just before this create. It is journalled with the intent. */
  readonly noted?: Value;
  /** In `find`: the create was not cut off, but answered with an error. */
  readonly failed?: boolean;
  /** In `create`: whether something that it depends on has changed so lately that it may not have spread yet. */
  followsChange?(): boolean;
}

/** What a type saw when it looked for the name of an object that is about to be created. */
export interface FirstLook {
  /** What has that name already. */
  readonly existing?: { readonly object: LiveObject; readonly importId: string };
  readonly noted?: Value;
}

/** What each guarantee rests on for one resource, in words. */
export interface Assurances {
  readonly ready: string;
  readonly gone: string;
  readonly recovery: string;
  readonly name: string;
  readonly target: string;
}

export interface ObserveContext extends CallContext {
  /** `refresh` at the start of a run; `ready` and `gone` while the engine waits for that after a change. */
  readonly purpose: "refresh" | "ready" | "gone";
  /** How long this wait has lasted, in milliseconds. */
  readonly elapsed: number;
  /** Whether something in the program is waiting for this output. */
  isAwaited?(output: string): boolean;
  /** In a refresh: the resource's option, if it has any, for a type that leaves those paths out of its drift. */
  readonly ignoreChanges?: readonly Path[];
}

/** What a result rests on. */
export type Evidence = "verified" | "provider's word" | "read back";

export type Observation =
  { readonly status: "gone"; readonly evidence?: Evidence; readonly caveat?: string } | Presence;

export interface Presence {
  /** An object that is being deleted is `pending`, never `ready`. */
  readonly status: "ready" | "pending" | "failed";
  readonly detail?: string;
  /** Left out: as it was. */
  readonly object?: LiveObject;
  /** What was changed outside, from stored (`before`) to live (`after`). Shown only; `plan` decides what to do. */
  readonly drift?: readonly Change[];
  /** While pending: the outputs that are final already. */
  readonly usable?: readonly string[];
  /** Said beside the result where there is more to it than "done", as when a change is only scheduled. */
  readonly caveat?: string;
  /** Left out: verified. */
  readonly evidence?: Evidence;
}

export interface PlanRequest {
  /** As just observed. Absent for a create. */
  readonly prior?: LiveObject;
  /** May hold unknowns at any depth. */
  readonly inputs: Attributes;
  /** By input: what the formula that made it said about it. */
  readonly about?: Attributes;
  readonly ignoreChanges: readonly Path[];
  /** An update of `prior` was started and its result never came, so its stored inputs cannot be trusted. */
  readonly interrupted?: boolean;
  /** It was named with `--replace`. */
  readonly replaceAsked?: boolean;
  /** For the create half of a replacement: the plan that asked for it. */
  readonly replacing?: TypePlan;
}

export interface TypePlan {
  readonly action: "same" | "create" | "update" | "replace";
  readonly changes: readonly Change[];
  /** What programs will read afterwards. `new Unknown(certain)` stands for an object that may gain properties. */
  readonly attributes: Value;
  /** What formulas are told about `attributes`. Of an object that exists, they are given its `private`. */
  readonly about?: Value;
  /** The inputs to journal: after `ignoreChanges`, and without values that must never be stored. */
  readonly inputs: Attributes;
  readonly secretPaths?: readonly Path[];
  /** Shown with the step, such as "not yet validated". */
  readonly notes?: readonly string[];
  /** A `needs` tag that the world lacks. The plan fails with `problem` unless the program could supply it. */
  readonly lacks?: { readonly tag: string; readonly problem: Problem };
  /** Handed back to `create` or `update`; never stored. */
  readonly private?: unknown;
}

/** `create` and `update` get a plan that was made from wholly known inputs. */
export interface ResourceType {
  /** As the trait, for a record that is older than it and has no declaration left. */
  readonly holdsData?: boolean;
  plan(request: PlanRequest, context: CallContext): Promise<TypePlan>;
  create(plan: TypePlan, context: CreateContext): Promise<LiveObject>;
  /** If it throws after a `checkpoint`, that object is kept. */
  update(prior: LiveObject, plan: TypePlan, context: CreateContext): Promise<LiveObject>;
  /** Resolves once the delete is accepted. Deleting what is already gone, or going, succeeds. */
  delete(object: LiveObject, context: CallContext): Promise<void>;
  observe(object: LiveObject, context: ObserveContext): Promise<Observation>;
  /**
   * For a type whose calls keep time limits of their own, which the engine's default must not cut short. That starts
   * again when the call returns, and lasts at least as long as this says.
   */
  patience?(operation: "create" | "update" | "delete", inputs: Attributes): number | undefined;
  /** For a move between types of one provider: an object of the type `from`, as one of this type. */
  convert?(from: string, object: LiveObject, context: CallContext): Promise<LiveObject>;
  /** Where the input at `path` lies in plans and outputs, for a type that reshapes its inputs. Secrecy follows it. */
  locateInput?(path: Path): Path;
  /** Calls `changed` when `observe` may have news, until `signal` aborts. The engine also polls. */
  watch?(object: LiveObject, changed: () => void, signal: AbortSignal): void;
  /**
   * A physical name that follows from the inputs, for a type without the `key` trait. It is less sure than a key: it
   * makes a rename a move, and never refuses or orders anything.
   */
  deriveKey?(inputs: Attributes): string | undefined;
  /** Asked about each create at plan, and with its token just before the call. */
  look?(plan: TypePlan, context: CallContext & { readonly token?: string }): Promise<FirstLook>;
  /** For `why`. The engine says the rest from the type's methods and traits. */
  assurances?(inputs: Attributes): Partial<Assurances>;
  /** The object that a create with these inputs made under `context.token`, if there is one. */
  find?(inputs: Attributes, context: CreateContext): Promise<LiveObject | undefined>;
  /**
   * Asked about each delete, at plan and again before the call, with the provider's other objects. A problem refuses
   * it.
   */
  vetoDelete?(object: LiveObject, others: readonly Neighbour[], context: CallContext): Promise<Problem | undefined>;
  /** Whether deleting `object` takes another of its provider's along, for a type whose contents lack `containedBy`. */
  contains?(object: LiveObject, other: Pick<Neighbour, "type" | "object">): boolean;
  /** Reads an existing object by its import id. `inputs` are the declaration's, or empty. */
  import(id: string, inputs: Attributes, context: CallContext): Promise<LiveObject | undefined>;
}

export interface Neighbour {
  readonly type: string;
  readonly object: LiveObject;
  /** False if the plan deletes or replaces it too. What is retained stays. */
  readonly stays: boolean;
}

export interface Traits {
  /** The physical name; undefined where there is none. May be given unknowns, and may throw on them. */
  key?(inputs: Attributes): string | undefined;
  /** @internal For an object that several resources share: a key that is only stored, for one with `key` to claim. */
  sharedKey?(inputs: Attributes): string | undefined;
  /** @internal Its import id is tried whenever it has no object. If that finds none to take, it is created. */
  readonly importsIfFound?: boolean;
  readonly containedBy?: readonly string[];
  readonly attachedTo?: readonly string[];
  /** Whether to mask an input in a plan that is made while the provider cannot be asked what is secret. */
  mayBeSecret?(input: string): boolean;
  /** @internal The objects that it makes along the way, as a chart's hooks, for policies to judge too. */
  partsOf?(inputs: Attributes): readonly { readonly type: string; readonly inputs: Attributes }[];
  readonly repeatable?: boolean;
  readonly runsOnce?: boolean;
  readonly holdsData?: boolean;
  /** In a provider's own scope: nothing else in that scope is deleted until this is ready. */
  readonly guardsScope?: boolean;
  /** How long a new object may still read as absent, in milliseconds. */
  readonly readLag?: number;
}
