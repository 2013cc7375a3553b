import { type Advice, Fault } from "../fault.ts";
import type { Host } from "../functions/define.ts";
import { MAX_STEPS } from "../limits.ts";
import type { Expr, Traversal } from "../syntax/ast.ts";
import type { Range } from "../syntax/source.ts";
import { convert } from "../values/convert.ts";
import type { Type } from "../values/type.ts";
import { DYNAMIC, type Val } from "../values/value.ts";

/** The value that the start of a traversal names, and how many of its steps that took: one, for `var.x.y`. */
export interface Resolution {
  readonly value: Val;
  readonly steps: number;
}

/** What an expression can see. */
export interface Environment {
  readonly host: Host;
  /** May throw a `Fault`. */
  resolve(traversal: Traversal): Resolution;
}

/** The names that enclosing loops have bound, innermost first. */
export type Bindings = { readonly name: string; readonly value: Val; readonly outer: Bindings } | undefined;

/**
 * One evaluation of an expression. A part that fails notes its fault and stands in as an unknown, because a
 * conditional needs the type even of an arm that fails, and forgives the fault if that arm is not taken.
 */
export class Evaluation {
  readonly faults: Fault[] = [];
  #steps = 0;

  constructor(
    readonly environment: Environment,
    readonly evaluate: (this: Evaluation, expr: Expr, bindings: Bindings) => Val,
  ) {}

  fail(range: Range, summary: string, advice?: Advice): Val {
    this.faults.push(new Fault(summary, range, advice));
    return DYNAMIC;
  }

  /** Notes a thrown `Fault`, and throws anything else on. */
  caught(error: unknown, range: Range, context?: string): undefined {
    if (!(error instanceof Fault)) throw error;
    const own =
      context && !error.range ? new Fault(`${context}: ${lowered(error.summary)}`, range, error.advice) : error;
    this.faults.push(own.at(range));
    return undefined;
  }

  /** Undefined, with a fault noted, if it does not fit. */
  convert(value: Val, type: Type, range: Range, context: string): Val | undefined {
    try {
      return convert(value, type);
    } catch (error) {
      return this.caught(error, range, context);
    }
  }

  /** Evaluates with the faults kept apart, for a caller that may forgive them. */
  apart(expr: Expr, bindings: Bindings): readonly [Val, readonly Fault[]] {
    const before = this.faults.length;
    const value = this.evaluate(expr, bindings);
    return [value, this.faults.splice(before)];
  }

  /** Counts work. Past the limit it throws what `try` cannot catch. */
  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("too many steps");
  }
}

export function lowered(sentence: string): string {
  return /^[A-Z][a-z ]/.test(sentence) ? sentence.charAt(0).toLowerCase() + sentence.slice(1) : sentence;
}
