import type { CallbackDeclaration, Entries, Expansion, Expression } from "../../model/declaration.ts";
import type { SettleError, Site } from "../../model/diagnostic.ts";
import { formatPath, type Path } from "../../model/path.ts";
import { Decimal, isAttributes, isList, mapAttributes, type Value } from "../../model/value.ts";
import { Frame, misuse, openFrame } from "../runtime/frame.ts";
import { isThenable, supervise } from "../runtime/supervise.ts";

export const EXPRESSION = Symbol("expression");
const ABSENT: Expression = { kind: "absent" };
const MAX_DEPTH = 100;

/** What an `Output`, a resource or a provider's scope stands for. Undefined for anything else. */
export function expressionOf(value: unknown): Expression | undefined {
  return (value as { [EXPRESSION]?: Expression } | null | undefined)?.[EXPRESSION];
}

/** `subject` names the value in errors: "the inputs of demo.Pool:a". */
export function toExpression(value: unknown, subject: string, site: Site): Expression {
  return new Conversion(subject, site, true).convert(value);
}

/** For inputs, arguments and configs, which are objects with known keys. */
export function toEntries(value: unknown, subject: string, site: Site): Entries {
  if (value === undefined) return [];
  const conversion = new Conversion(subject, site, true);
  if (isPlainObject(value)) return conversion.entries(value);
  throw misuse(site, {
    code: "invalid-value",
    summary: `Expected an object for ${subject}, and found ${describe(value)}`,
    detail: expressionOf(value) || isThenable(value) ? "Write the object out; its values may be Outputs." : undefined,
  });
}

/** For data that must exist now, such as a type's reply. */
export function toValue(value: unknown, subject: string, site: Site): Value | undefined {
  const expression = new Conversion(subject, site, false).convert(value);
  return expression.kind === "literal" ? expression.value : undefined;
}

/** A copy for the user's code, which is free to sort or change what it is given. */
export function copyOf<T extends Value | undefined>(value: T): T {
  if (isList(value)) return value.map(copyOf) as Value as T;
  return isAttributes(value) ? (mapAttributes(value, copyOf) as Value as T) : value;
}

export function declareCallback(input: Expression, site: Site, code: (value: unknown) => unknown): CallbackDeclaration {
  const outer = openFrame("An apply callback", site, { stored: false });
  const label = `${outer.next("apply")}.`;
  const call = (value: Value | undefined): Promise<Expansion> => {
    const frame = new Frame(outer.run, "apply", outer.placement, label);
    return supervise(
      frame,
      site,
      () => code(copyOf(value)),
      (result) => ({ result: toExpression(result, "the callback's result", site), declarations: frame.declarations }),
    );
  };
  const declaration: CallbackDeclaration = { kind: "callback", input, site, call };
  outer.declarations.push(declaration);
  return declaration;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // Not compared with `Object.prototype`: a test runner's sandbox has its own.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The kind of a value, never its content, which may be secret. */
export function describe(value: unknown): string {
  if (value === null || value === undefined || Number.isNaN(value)) return String(value);
  if (typeof value === "function" && expressionOf(value)) return "an Output";
  if (Array.isArray(value)) return "a list";
  if (isPlainObject(value)) return "an object";
  if (value instanceof Decimal) return "a number";
  return typeof value === "object" ? `an instance of ${value.constructor?.name || "a class"}` : `a ${typeof value}`;
}

class Conversion {
  readonly #path: (string | number)[] = [];
  readonly #ancestors: unknown[] = [];

  constructor(
    private readonly subject: string,
    private readonly site: Site,
    private readonly mayWait: boolean,
  ) {}

  convert(value: unknown): Expression {
    if (value === undefined) return ABSENT;
    if (isScalar(value)) return { kind: "literal", value };
    if (this.mayWait) {
      const expression = expressionOf(value);
      if (expression) return expression;
      if (isThenable(value)) return this.#promise(value);
    }
    if (Array.isArray(value)) return this.#list(value);
    if (isPlainObject(value)) return this.#object(value);
    throw this.#refuse(`${describe(value)} cannot be stored`, this.#path, adviceFor(value));
  }

  entries(object: Record<string, unknown>): Entries {
    return Object.keys(object)
      .map((name) => [name, this.#inside(object, name, object[name])] as const)
      .filter(([, expression]) => expression !== ABSENT);
  }

  #list(list: readonly unknown[]): Expression {
    const items = Array.from(list, (item, index) => this.#inside(list, index, item ?? null));
    return items.every(isLiteral)
      ? { kind: "literal", value: items.map(({ value }) => value) }
      : { kind: "list", items };
  }

  #object(object: Record<string, unknown>): Expression {
    const entries = this.entries(object);
    const literals = entries.flatMap(([name, item]) => (isLiteral(item) ? [[name, item.value] as const] : []));
    if (literals.length < entries.length) return { kind: "object", entries };
    return { kind: "literal", value: Object.fromEntries(literals) };
  }

  #inside(holder: object, step: string | number, value: unknown): Expression {
    if (isScalar(value)) return { kind: "literal", value };
    this.#ancestors.push(holder);
    this.#path.push(step);
    if (this.#ancestors.includes(value)) throw this.#refuse("the value contains itself", this.#path);
    if (this.#path.length >= MAX_DEPTH) {
      throw this.#refuse(`the value nests deeper than the limit of ${MAX_DEPTH} levels`, this.#path.slice(0, 1));
    }
    const expression = this.convert(value);
    this.#path.pop();
    this.#ancestors.pop();
    return expression;
  }

  #promise(thenable: PromiseLike<unknown>): Expression {
    const promise = Promise.resolve(thenable);
    // Its callback reports a rejection, once.
    promise.catch(() => {});
    return declareCallback({ kind: "literal", value: null }, this.site, () => promise);
  }

  #refuse(fault: string, path: Path, advice?: string): SettleError {
    return misuse(this.site, {
      code: "invalid-value",
      summary: `In ${this.subject}${path.length > 0 ? `, at ${formatPath(path)}` : ""}: ${fault}`,
      next: advice === undefined ? undefined : { text: advice },
    });
  }
}

function isScalar(value: unknown): value is Value {
  if (typeof value === "number") return !Number.isNaN(value);
  const type = typeof value;
  return type === "string" || type === "boolean" || type === "bigint" || value === null || value instanceof Decimal;
}

function isLiteral(expression: Expression): expression is Expression & { kind: "literal" } {
  return expression.kind === "literal";
}

function adviceFor(value: unknown): string {
  if (Number.isNaN(value)) return "Check the arithmetic or the parsing that produced it.";
  if (value instanceof Date) return "Use its toISOString().";
  if (value instanceof Uint8Array) return 'Use text, such as its toString("base64").';
  if (value instanceof Map) return "Use Object.fromEntries(map).";
  if (value instanceof Set) return "Use [...set].";
  return "Use text, numbers, booleans, null, lists and plain objects.";
}
