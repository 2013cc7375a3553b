import { SettleError } from "../../../model/diagnostic.ts";
import { parseDuration } from "../../../model/duration.ts";
import type { ConnectContext, Traits } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import type { Tables } from "./tables.ts";

/** A provider's attributes, where no generated class gives them types. */
// biome-ignore lint/suspicious/noExplicitAny: only the provider knows these shapes, at run time
export type Untyped = Record<string, any>;

export interface RuleContext {
  readonly address: string;
  /** The config of the provider instance that the resource belongs to, as the program gave it. */
  readonly config: Untyped;
  /** The environment that the provider runs in, where it may find the rest of its config. */
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly signal: AbortSignal;
  /** How long this wait has lasted, in milliseconds. */
  readonly elapsed: number;
  /** Whether Settle has just created or updated the object, and is waiting for it to be ready. */
  readonly afterChange: boolean;
  /** Whether Settle has just deleted the object, and is waiting for it to be gone. */
  readonly afterDelete: boolean;
  /** The inputs that the object was last given. What the provider reads back may differ, as after a rollback. */
  readonly inputs: Untyped;
  /** In `find`: the token of the create, which `markCreates` puts in the tag `settle-token`. */
  readonly token?: string;
  /** In `ready`: whether something in the program is waiting for this output. */
  isAwaited(output: string): boolean;
  /** Reads one of the provider's data sources. */
  data(type: string, args?: Untyped): Promise<Untyped>;
  log(message: string): void;
}

export type Readiness = {
  readonly status: "ready" | "pending" | "failed";
  readonly detail?: string;
  readonly usable?: readonly string[];
  /** With `ready`: false if there was nothing to check, as when the program has opted out of waiting. */
  readonly verified?: boolean;
  /** With `ready`: what is left undone and is not waited for, such as a change that is only scheduled. */
  readonly caveat?: string;
};

export type Departure = {
  readonly status: "gone" | "pending";
  readonly detail?: string;
  /** With `gone`: false if there was nothing to check. */
  readonly verified?: boolean;
  /** With `gone`: what is left undone and is not waited for, such as a delete that is only scheduled. */
  readonly caveat?: string;
};

export interface PlannedChange<Outputs = Untyped> {
  readonly action: "create" | "update" | "replace";
  /** Absent for a create. */
  readonly before?: Outputs;
  /** Attributes that are not wholly known yet are left out. */
  readonly after: Partial<Outputs>;
}

/** What Settle should know about a Terraform type beyond what its provider says. */
export interface Rule<Outputs = Untyped> {
  /** Its physical name. The same key at a new address is a move. */
  key?(inputs: Untyped): string | undefined;
  /** Inputs that refer to what it lives inside. */
  readonly containedBy?: readonly string[];
  /** Inputs that refer to what it is plumbing for. */
  readonly attachedTo?: readonly string[];
  /** Creating it twice is harmless. */
  readonly repeatable?: boolean;
  /** Once it succeeded, being gone is not drift. */
  readonly runsOnce?: boolean;
  /** Deleting it destroys data, and the plan says so. */
  readonly holdsData?: boolean;
  /** For a data source: it only computes, so it is read at plan even if its arguments come from something that changes. */
  readonly pure?: boolean;
  /** How long a new object may still read as absent. Left out: `"10s"`. */
  readonly readLag?: string;
  /** Asked with freshly read outputs, after each change and on every refresh. A throw means "could not ask". */
  ready?(outputs: Outputs, context: RuleContext): Readiness | Promise<Readiness>;
  /** Asked after a delete, and whenever the provider reads the object as absent. A throw means "could not ask". */
  gone?(outputs: Outputs, context: RuleContext): Departure | Promise<Departure>;
  /**
   * The import id of the object that these inputs stand for, if there may be one. Asked before a create, so that
   * somebody else's object is refused, and after one that was cut off or failed.
   */
  find?(inputs: Untyped, context: RuleContext): string | undefined | Promise<string | undefined>;
  /** Whether a failed create's message means that a new dependency, such as a permission, has not spread yet. */
  retryCreate?(message: string): boolean;
  /** Whether a failed delete's message means that something still uses the object. */
  inUse?(message: string): boolean;
  /** What a failed read's message means. Otherwise it is "could not ask". */
  readError?(message: string): "gone" | "retry" | undefined;
  /** Returns the reason to refuse a change at plan, if there is one. */
  refuse?(change: PlannedChange<Outputs>, context: RuleContext): string | undefined | Promise<string | undefined>;
  /** Returns the reason to refuse its delete or replacement at plan. `others` are the rest of its provider's. */
  refuseDelete?(
    outputs: Outputs,
    others: readonly { readonly type: string; readonly outputs: Untyped; readonly stays: boolean }[],
    context: RuleContext,
  ): string | undefined | Promise<string | undefined>;
  /** False sets aside the rules that this one would extend. */
  readonly extends?: boolean;
}

/** What Settle ships for one provider. */
export interface ShippedRules {
  /** The sources that these hold for, without a host. */
  readonly sources: readonly string[];
  /** Its objects exist only in state or on this machine, so there is nothing to read back. */
  readonly logical?: boolean;
  /** Its plans follow from the config and the state alone: not from the time, chance, or anything outside. */
  readonly plansAlone?: boolean;
  /** Asked while the program runs, for what the engine must know of a type before its provider has started. */
  ruleFor(type: string): Rule | undefined;
  /** The rest, which is loaded only with the provider. */
  tables?(config: Untyped, context: ConnectContext): Promise<Tables>;
  /** What a configuration points at, readably. */
  identity?(context: RuleContext): Promise<string | undefined>;
}

const DEFAULT_READ_LAG = "10s";

const isFunction = ["a function", (value: unknown) => typeof value === "function"] as const;
const isFlag = ["true or false", (value: unknown) => typeof value === "boolean"] as const;
const isNames = [
  "a list of input names",
  (value: unknown) => Array.isArray(value) && value.every((name) => typeof name === "string"),
] as const;
const SHAPES: Record<keyof Rule, readonly [string, (value: unknown) => boolean]> = {
  key: isFunction,
  containedBy: isNames,
  attachedTo: isNames,
  repeatable: isFlag,
  runsOnce: isFlag,
  holdsData: isFlag,
  pure: isFlag,
  readLag: ['a duration such as "10s"', (value) => typeof value === "string" && parseDuration(value) !== undefined],
  ready: isFunction,
  gone: isFunction,
  find: isFunction,
  retryCreate: isFunction,
  inUse: isFunction,
  readError: isFunction,
  refuse: isFunction,
  refuseDelete: isFunction,
  extends: isFlag,
};

/** Programs run without a type check, and a misspelt `ready` would silently verify nothing. */
export function checkRule(rule: unknown, type: string): Rule {
  const invalid = (summary: string, detail?: string) =>
    new SettleError({ code: "invalid-rule", summary: `The rule for ${type} ${summary}`, detail });
  if (typeof rule !== "object" || rule === null || Array.isArray(rule)) throw invalid("must be an object");
  for (const [name, value] of Object.entries(rule)) {
    if (!Object.hasOwn(SHAPES, name))
      throw invalid(`has no part called ${name}`, didYouMean(name, Object.keys(SHAPES)));
    const [expected, fits] = SHAPES[name as keyof Rule];
    if (value !== undefined && !fits(value)) throw invalid(`needs ${name} to be ${expected}`);
  }
  return rule;
}

/** Later rules win, except that lists of inputs and kinds of error add up. */
export function mergeRules(rules: readonly (Rule | undefined)[]): Rule {
  const [first = {}, ...later] = rules.filter((rule) => rule !== undefined);
  return later.reduce(extend, first);
}

function extend(base: Rule, rule: Rule): Rule {
  if (rule.extends === false) return rule;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(rule).filter(([, value]) => value !== undefined)),
    containedBy: union(base.containedBy, rule.containedBy),
    attachedTo: union(base.attachedTo, rule.attachedTo),
    inUse: (message) => Boolean(base.inUse?.(message) || rule.inUse?.(message)),
    retryCreate: (message) => Boolean(base.retryCreate?.(message) || rule.retryCreate?.(message)),
  };
}

function union(a: readonly string[] | undefined, b: readonly string[] | undefined): readonly string[] | undefined {
  return a && b ? [...new Set([...a, ...b])] : (a ?? b);
}

export function traitsOf({
  key,
  containedBy,
  attachedTo,
  repeatable,
  runsOnce,
  holdsData,
  readLag = DEFAULT_READ_LAG,
}: Rule): Traits {
  return {
    key,
    containedBy,
    attachedTo,
    repeatable,
    runsOnce,
    holdsData,
    readLag: parseDuration(readLag),
  };
}

/** A key made of inputs. There is none when the first, the name itself, is left to the provider. */
export function keyOf(name: string, ...qualifiers: string[]): NonNullable<Rule["key"]> {
  return (inputs) => {
    const parts = [...qualifiers.flatMap((qualifier) => inputs[qualifier] ?? []), inputs[name]];
    return parts.every((part) => typeof part === "string" && part !== "") ? parts.join(" ") : undefined;
  };
}
