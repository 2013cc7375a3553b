import { type Problem, SettleError } from "../model/diagnostic.ts";
import { excerptOf, positionOf, type Range } from "./syntax/source.ts";

/** Advice is often costly to work out, and `try` discards most faults unread. */
export type Advice = string | undefined | (() => string | undefined);

/** Why an expression has no value. Not an `Error`, since capturing a stack would cost more than the evaluation did. */
export class Fault {
  constructor(
    readonly summary: string,
    readonly range?: Range,
    readonly advice?: Advice,
  ) {}

  at(range: Range): Fault {
    return this.range ? this : new Fault(this.summary, range, this.advice);
  }

  toProblem(code = "invalid-expression"): Problem {
    return problemAt(this.range, code, this.summary, typeof this.advice === "function" ? this.advice() : this.advice);
  }
}

export function fail(summary: string, advice?: Advice): never {
  throw new Fault(summary, undefined, advice);
}

/** The result of `work`, or its fault. */
export function attempt<T>(work: () => T): T | Fault {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
}

export function problemAt(range: Range | undefined, code: string, summary: string, advice?: string): Problem {
  return {
    code,
    summary,
    ...(range && { position: positionOf(range), detail: range.source.secret ? undefined : excerptOf(range) }),
    ...(advice && { next: { text: advice } }),
  };
}

export function errorAt(range: Range | undefined, code: string, summary: string, advice?: string): SettleError {
  return new SettleError(problemAt(range, code, summary, advice));
}

export function invalid(range: Range | undefined, summary: string, advice?: string): SettleError {
  return errorAt(range, "invalid-configuration", summary, advice);
}

/** Runs `work`, and turns a fault into a `SettleError`: at `range`, if the fault has no range of its own. */
export function explained<T>(range: Range, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault) throw new SettleError(error.at(range).toProblem());
    // The stack, a string or a collection has outgrown what the JavaScript engine allows.
    if (error instanceof RangeError) throw errorAt(range, "value-too-large", "This value is too large or too deep");
    throw error;
  }
}
