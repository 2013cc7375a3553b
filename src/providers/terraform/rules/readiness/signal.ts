import { messageOf } from "../../../../model/diagnostic.ts";
import { UnreachableError } from "../../../../model/errors.ts";
import { isDenial } from "../../unreachable.ts";
import type { Departure, Readiness, Rule, RuleContext, Untyped } from "../rule.ts";

/** A data source, and its arguments. */
export type Question = readonly [type: string, args: Untyped];

export interface Facts extends Pick<RuleContext, "inputs" | "elapsed" | "afterChange" | "isAwaited"> {
  readonly outputs: Untyped;
}

/** How to tell that one type is ready, or gone. Both methods are pure. */
export interface Signal<Verdict> {
  /** What to read first. Undefined if there is nothing to check, as when the program has opted out of waiting. */
  asks?(facts: Facts): readonly Question[] | undefined;
  /** Undefined if the answers say nothing either way. */
  judge(facts: Facts, answers: readonly Untyped[]): Verdict | undefined;
}

export interface Signals extends Pick<Rule, "refuse"> {
  readonly ready?: Signal<Readiness>;
  /** About what the object leaves behind. The object itself is read back as any other. */
  readonly gone?: Signal<Departure>;
}

export type SignalTable = Readonly<Record<string, Signals>>;

export function ruleOf({ ready, gone, ...rest }: Signals = {}): Rule {
  return {
    ...rest,
    ready: ready && (async (...args) => (await consult(ready, ...args)) ?? { status: "ready", verified: false }),
    gone:
      gone &&
      (async (outputs, context) =>
        (context.afterDelete && (await consult(gone, outputs, context))) || { status: "gone", verified: false }),
  };
}

/** A cloud's `Tables.ruleFor`: each type's signals, and a retry of creates that fail with a `notPropagated` message. */
export function rulesFrom(signals: SignalTable, notPropagated: RegExp): (type: string) => Rule {
  return (type) => ({ ...ruleOf(signals[type]), retryCreate: (message) => notPropagated.test(message) });
}

async function consult<Verdict>(
  signal: Signal<Verdict>,
  outputs: Untyped,
  context: RuleContext,
): Promise<Verdict | undefined> {
  const { inputs, elapsed, afterChange, afterDelete, isAwaited } = context;
  const facts = { outputs, inputs, elapsed, afterChange, isAwaited };
  const questions = signal.asks ? signal.asks(facts) : [];
  if (!questions) return undefined;
  let answers: Untyped[];
  try {
    answers = await Promise.all(questions.map(([type, args]) => context.data(type, args)));
  } catch (error) {
    // A program needs neither a provider that has this data source nor the permission to read it.
    const isWaiting = afterChange || afterDelete;
    if (isWaiting && error instanceof UnreachableError && !isDenial(error)) throw error;
    if (isWaiting) context.log(`Not verified, since its data source gave no answer: ${messageOf(error)}`);
    return undefined;
  }
  return signal.judge(facts, answers);
}
