import type { Address } from "./address.ts";
import type { Diagnostic, Position, Site } from "./diagnostic.ts";
import type { Formula, FormulaContext } from "./formula.ts";
import type { Path } from "./path.ts";
import type { CallContext, LiveObject, Marked, Provider, ProviderPackage, Traits } from "./provider.ts";
import type { Attributes, Value } from "./value.ts";

/** What an `Output`, or an input that holds some, stands for. The engine evaluates it, once to plan and once to act. */
export type Expression =
  | { readonly kind: "literal"; readonly value: Value }
  | { readonly kind: "list"; readonly items: readonly Expression[] }
  | { readonly kind: "object"; readonly entries: Entries }
  | { readonly kind: "text"; readonly parts: readonly Expression[]; readonly site: Site }
  | { readonly kind: "secret"; readonly of: Expression }
  | { readonly kind: "absent" }
  | PropertyExpression
  | ResourceDeclaration
  | CallbackDeclaration
  | LookupDeclaration
  | ScopeDeclaration
  | Formula;

/** An entry that comes to `absent` (JavaScript's `undefined`) is left out. */
export type Entries = readonly (readonly [name: string, value: Expression])[];

export interface PropertyExpression {
  readonly kind: "property";
  readonly of: Expression;
  readonly path: Path;
  /** Stands in for a missing or null property. Without one, a missing property is an error. */
  readonly fallback?: Expression;
  readonly site: Site;
}

export type Declaration =
  | ResourceDeclaration
  | ProviderDeclaration
  | ComponentDeclaration
  | ScopeDeclaration
  | LookupDeclaration
  | CallbackDeclaration
  | EffectDeclaration
  | RecordRules
  | Formula<unknown>;

/** A component or scope stands for everything in it; any other expression for the resources that it reads. */
export type Dependency = ComponentDeclaration | Expression;

export type Group = ComponentDeclaration | ScopeDeclaration;

interface Named {
  readonly address: Address;
  readonly site: Site;
}

interface Member extends Named {
  /** Every component and scope that it lies in, however deep. */
  readonly groups: readonly Group[];
}

export interface Timeouts {
  readonly create?: number;
  readonly update?: number;
  readonly delete?: number;
}

/** Options are final here: inherited, parsed and checked. */
export interface ResourceDeclaration extends Member {
  readonly kind: "resource";
  readonly type: string;
  readonly provider: ProviderDeclaration;
  readonly inputs: Entries;
  readonly traits: Traits;
  /** Tags that order resources of one provider without a reference: a namespace before what is in it. */
  readonly provides?: readonly string[];
  readonly needs?: readonly string[];
  readonly backing?: Backing;
  readonly dependsOn: readonly Dependency[];
  readonly aliases: readonly Address[];
  readonly protect: boolean;
  readonly retainOnDelete: boolean;
  readonly createBeforeDelete: boolean;
  readonly ignoreChanges: readonly Path[];
  readonly replaceOnChanges: readonly Path[];
  /** It is replaced when one of these changes. */
  readonly triggers?: Formula<readonly Trigger[]>;
  /** It is replaced once one of these has been updated or made anew, in this run or since it was itself made. */
  readonly replaceWith?: readonly ResourceDeclaration[];
  /** Runs once after its create. Until that has succeeded, the object counts as half made. */
  setUp?(object: LiveObject, formulas: FormulaContext, context: CallContext): Promise<void>;
  /** Some `RecordRules` has a `tearDown` for it, so it is not deleted while the program cannot be run. */
  readonly tearsDown?: boolean;
  readonly importId?: string;
  /** Stands for an object that `settle import` adopts and the program lacks. Its inputs mean nothing. */
  readonly asFound?: boolean;
  readonly timeouts: Timeouts;
  readonly rule?: unknown;
}

/** The resources that one works through, as a Service does through a Deployment. If one fails, its wait ends. */
export interface Backing {
  /** Of those declared so far. */
  resources(): readonly ResourceDeclaration[];
  /** It is made after them and deleted before them, as if they supplied it. */
  readonly comesAfter: boolean;
}

/** A resource, or with a `path` one part of it. */
export interface Trigger {
  readonly resource: ResourceDeclaration;
  readonly path: Path;
}

/** What a program says of records by their addresses, whether or not it declares them. */
export interface RecordRules {
  readonly kind: "records";
  /** Where the record that is stored at this address belongs now, if that is elsewhere. */
  moveOf(address: Address, isStored: (address: Address) => boolean): Address | undefined;
  /** Whether the object stays when the record, which nothing declares, goes. */
  forgets(address: Address): boolean;
  /** Runs before the object is deleted. A throw keeps it. */
  tearDown?(address: Address, object: LiveObject, context: CallContext): Promise<void>;
}

export interface ProviderDeclaration extends Named {
  readonly kind: "provider";
  readonly package: ProviderPackage;
  readonly config: Entries;
  readonly dependsOn: readonly Dependency[];
  readonly aliases: readonly Address[];
}

export interface ComponentDeclaration extends Member {
  readonly kind: "component";
}

/** An `expand`. What it declares has addresses under `childPrefix(address)`. */
export interface ScopeDeclaration extends Member {
  readonly kind: "scope";
  readonly input: Expression;
  /** Former addresses of the scope itself. */
  readonly aliases: readonly Address[];
  /** With a provider, the scope also waits until that is configured, and is given the connection. */
  readonly provider?: ProviderDeclaration;
  /** A provider's own scope holds no user code and marks its own secrets. Destroy and refresh do not expand it. */
  readonly builtIn?: boolean;
  /**
   * Makes it a keyed scope: its members lie beside it, at this address with a key added, as `stemsOf` has it. It is
   * built in, but stands for the user's own resources, so every command expands it and it may claim any record.
   */
  readonly stem?: string;
  readonly dependsOn?: readonly Dependency[];
  /** While `context.early`, it may answer undefined, to be asked again once `dependsOn` are ready. */
  expand(input: Value | undefined, context: ScopeContext): Promise<Expansion | undefined>;
}

export interface ScopeContext {
  readonly provider?: Provider;
  readonly secretPaths: readonly Path[];
  /** Something in `dependsOn` has a change pending. */
  readonly early?: boolean;
  /** What the last applied expansion asked to have remembered. */
  readonly memo?: Value;
  warn(diagnostic: Omit<Diagnostic, "severity">): void;
}

export interface Expansion {
  readonly declarations: readonly Declaration[];
  readonly result: Expression;
  readonly memo?: Value;
}

export interface LookupDeclaration extends Named {
  readonly kind: "lookup";
  readonly type: string;
  readonly provider: ProviderDeclaration;
  readonly args: Entries;
  readonly dependsOn: readonly Dependency[];
  /** It only computes, so it need not wait for what its arguments come from. */
  readonly pure?: boolean;
  /** Its answer is secret, is asked for in each pass, and is never stored. */
  readonly ephemeral?: boolean;
  /** Its failure is only a warning, and leaves its answer unknown. */
  readonly advisory?: boolean;
  /** A saved plan keeps its answer. */
  readonly pinned?: boolean;
  /** Where there is nothing to find, its answer is undefined. */
  readonly optional?: boolean;
}

/** An `apply`, or a promise among inputs. */
export interface CallbackDeclaration {
  readonly kind: "callback";
  readonly input: Expression;
  readonly site: Site;
  /** `declarations` are the callbacks and lookups that it made, and any default provider that those need. */
  call(input: Value | undefined): Promise<Expansion>;
}

export interface EffectDeclaration extends Member {
  readonly kind: "effect";
  readonly input: Expression;
  run(input: Value | undefined): Promise<void>;
}

/** One evaluation of a program that ran to its end. User code that fails is reported by a `SettleError`. */
export interface Program {
  readonly declarations: readonly Declaration[];
  readonly outputs: Entries;
  /** Faults that surfaced after the code behind them returned: stray rejections, late declarations. Grows. */
  readonly strayFaults: readonly Diagnostic[];
}

/** How the engine gets at a program and at code that the program no longer mentions. */
export interface Evaluator {
  /** Rejects with a `SettleError` if the program did not run to its end. */
  evaluate(): Promise<Program>;
  /** A package by its stored name. Rejects with a `SettleError` if there is none. */
  loadPackage(name: string): Promise<ProviderPackage>;
  /** What the stack's config, as it is now, says about the provider at this address; undefined if nothing. */
  configFor(provider: Address): Marked<Attributes> | undefined;
  /** Another place in the user's code that an error passed through, if any. */
  locate(error: unknown): Position | undefined;
}
