import type { Problem } from "../../model/diagnostic.ts";
import type { Change } from "../../model/diff.ts";
import type { ObserveContext } from "../../model/provider.ts";
import type { Untyped } from "../sdk/output-types.ts";

type Awaitable<T> = T | Promise<T>;
type Name<T> = keyof T & string;
type PathIn<T> = Name<T> | `${Name<T>}${"." | "["}${string}`;

export type UntypedObject = Record<string, Untyped>;

export interface OperationContext {
  readonly address: string;
  /** Aborts on the first interrupt and at the operation's timeout. A call that changes things should still finish. */
  readonly signal: AbortSignal;
  /** What relative paths are relative to. */
  readonly projectDir: string;
  log(message: string): void;
}

export interface CreationContext<O = UntypedObject> extends OperationContext {
  /** The same on every retry of one create, and in `find` after a crash. */
  readonly token: string;
  /** Saves the object durably, before `create` has returned. */
  checkpoint(object: { readonly id: string; readonly outputs?: Partial<O> }): Promise<void>;
}

/** An object as it was last seen. */
export interface Existing<I, O> {
  readonly id: string;
  readonly inputs: I;
  readonly outputs: O;
}

export interface Created<O> {
  readonly id: string;
  readonly outputs?: O;
}

export type Observed<I, O> =
  | { readonly status: "gone" }
  | {
      readonly status: "ready" | "pending" | "failed";
      /** What it waits for, or why it failed, in the cloud's own words. */
      readonly detail?: string;
      /** Those left out stay as they were. */
      readonly outputs?: Partial<O>;
      /** The live values. A difference from the stored ones is drift. */
      readonly inputs?: Partial<I>;
      /** While pending: the outputs that are final already. Resources that read only those may start. */
      readonly usable?: readonly string[];
    };

/** What ready, gone and in use mean, beyond what the type itself says. Each gets the object's attributes. */
export interface Rule<A = UntypedObject, C = OperationContext> {
  ready?(attributes: A, context: C): Awaitable<{ status: "ready" | "pending" | "failed"; detail?: string }>;
  gone?(attributes: A, context: C): Awaitable<{ status: "gone" | "pending"; detail?: string }>;
  /** Whether a delete that failed with this message should be parked and tried again. */
  inUse?(message: string): boolean;
}

/** `X` is what every context also has, and `W` what that of `observe` has. */
export interface ResourceDefinition<I = UntypedObject, O = UntypedObject, X = unknown, W = unknown> {
  /** Such as `demo.Pool`. It is part of every address, so changing it replaces the resources. */
  readonly type: string;
  /** Inputs that an update cannot change. */
  readonly replaceOn?: readonly PathIn<NoInfer<I>>[];
  /** Outputs that an update keeps. `id` always is. */
  readonly stable?: readonly Name<NoInfer<O>>[];
  /** Outputs and inputs that are secret. */
  readonly secrets?: readonly PathIn<NoInfer<I & O>>[];

  /** Starts the create. The engine then calls `observe` until it is ready. */
  create(inputs: I, context: CreationContext & X): Awaitable<Created<O>>;
  /** A throw means "could not ask". Left out: results rest on the word of `create` and `delete`. */
  observe?(object: NoInfer<Existing<I, O>>, context: OperationContext & X & W): Awaitable<NoInfer<Observed<I, O>>>;
  /** Left out: every change replaces. */
  update?(
    object: NoInfer<Existing<I, O>>,
    next: NoInfer<I>,
    context: OperationContext & X,
    // biome-ignore lint/suspicious/noConfusingVoidType: a function with no `return` must fit.
  ): Awaitable<{ readonly outputs?: Partial<NoInfer<O>> } | void>;
  /** Starts the delete, and may throw `InUseError`. It must succeed on what is already gone. */
  delete(object: NoInfer<Existing<I, O>>, context: OperationContext & X): unknown;
  /** The object that a create made under `context.token`, if there is one. */
  find?(inputs: NoInfer<I>, context: CreationContext & X): Awaitable<Created<Partial<NoInfer<O>>> | undefined>;

  /** Its physical name. The same key at a new address is a move. */
  key?(inputs: NoInfer<I>): string | undefined;
  /** It lives inside what these inputs refer to. */
  readonly containedBy?: readonly Name<NoInfer<I>>[];
  /** It is plumbing for what these inputs refer to, and is deleted after their other users. */
  readonly attachedTo?: readonly Name<NoInfer<I>>[];
  /** Creating it twice is harmless, so an interrupted create is simply done again. */
  readonly repeatable?: boolean;
  /** Once it succeeded, being gone is not drift. */
  readonly runsOnce?: boolean;
  /** Deleting it destroys data, and the plan says so. */
  readonly holdsData?: boolean;
  /** How long a new object may still read as absent. Left out: `"10s"`. */
  readonly readLag?: string;
}

export interface LookupDefinition<A = UntypedObject, R = Untyped, X = unknown> {
  readonly type: string;
  /** Properties of the result that are secret. */
  readonly secrets?: readonly PathIn<NoInfer<R>>[];
  read(args: A, context: OperationContext & X): Awaitable<R>;
}

export interface ClientContext<C> {
  readonly client: C;
  warn(problem: Problem): void;
}

/** What only built-in types may say. */
export interface NativeDefinition<I = UntypedObject, O = UntypedObject, C = unknown>
  extends ResourceDefinition<I, O, ClientContext<C>, Pick<ObserveContext, "purpose" | "elapsed">> {
  /** Throws a `SettleError` for bad inputs, at plan. They may hold unknowns. */
  check?(inputs: UntypedObject, context: OperationContext & ClientContext<C>): Awaitable<void>;
  /** Like `check`, for a plan that makes a new object, perhaps in place of `replaced`. */
  checkCreate?(
    inputs: UntypedObject,
    replaced: Existing<I, O> | undefined,
    context: OperationContext & ClientContext<C>,
  ): Awaitable<void>;
  /** Like `check`, for a plan that updates an object. */
  checkUpdate?(object: Existing<I, O>, next: UntypedObject): void;
  /** Whether a change that `replaceOn` does not list replaces it all the same. The new values may be unknown. */
  replaces?(change: Change, object: Existing<I, O>, next: UntypedObject): boolean;
  /** Calls `changed` when `observe` may have news, until `signal` aborts. */
  watch?(object: Existing<I, O>, changed: () => void, context: { client: C; signal: AbortSignal }): void;
  /** For a type whose ids have several spellings: a text that is the same for all spellings of one object's. */
  identify?(id: string, context: OperationContext): Awaitable<string>;
  /** Reads an object by its import id. Left out: `observe` is asked, with that id and the declared inputs. */
  import?(
    id: string,
    declared: Partial<I>,
    context: OperationContext & ClientContext<C>,
  ): Awaitable<{ id: string; inputs?: Partial<I>; outputs?: Partial<O> } | undefined>;
}
