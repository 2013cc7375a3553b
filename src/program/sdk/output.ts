import { inspect } from "node:util";
import type { Expression } from "../../model/declaration.ts";
import type { SettleError, Site } from "../../model/diagnostic.ts";
import { type Path, parsePath } from "../../model/path.ts";
import { captureSite, misuse } from "../runtime/frame.ts";
import { declareCallback, describe, EXPRESSION, toExpression } from "./expression.ts";
import type { Output, Untyped } from "./output-types.ts";

interface Holder {
  readonly [EXPRESSION]: Expression;
}

const REFUSALS = {
  text: [
    "An Output cannot be turned into text or a number, since its value may not exist yet",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it shows the user a template.
    "Use interpolate`…${value}…` for text, or value.apply((value) => …) for anything else.",
  ],
  json: [
    "An Output cannot be turned into JSON, since its value may not exist yet",
    "Use all(data).apply((data) => JSON.stringify(data)).",
  ],
  keys: [
    "An Output cannot be spread or enumerated, since its properties may not be known yet",
    "Use value.apply((value) => ({ ...value })), or value.get(path) for a property that may be absent.",
  ],
  items: [
    "An Output cannot be iterated, since its items may not be known yet",
    'Use list.apply((list) => …) to transform it, or expand("name", list, (list) => …) to declare a resource for each item.',
  ],
  change: ["An Output cannot be changed", "Use value.apply((value) => …) to make a new one."],
} as const;

function refuse(misdeed: keyof typeof REFUSALS): never {
  const [summary, text] = REFUSALS[misdeed];
  throw misuse(captureSite(), { code: "output-misused", summary, next: { text } });
}

/** What reading `key` on an `Output` or a resource gives. */
export function lift(expression: Expression, key: string | symbol): unknown {
  switch (key) {
    case EXPRESSION:
      return expression;
    case "then":
      return undefined;
    case "apply":
      return (transform: unknown) => apply(expression, transform);
    case "get":
      return (path: unknown, fallback?: unknown) => get(expression, path, fallback);
    case Symbol.toPrimitive:
      return () => refuse("text");
    case Symbol.iterator:
    case Symbol.asyncIterator:
      return () => refuse("items");
  }
  if (typeof key === "symbol") return undefined;
  const step = /^(0|[1-9]\d{0,8})$/.test(key) ? Number(key) : key;
  const site = captureSite(lift);
  const continues = expression.kind === "property" && !expression.fallback;
  return outputOf(
    continues
      ? { kind: "property", of: expression.of, path: [...expression.path, step], site }
      : { kind: "property", of: expression, path: [step], site },
  );
}

function apply(input: Expression, transform: unknown): Output<Untyped> {
  const site = captureSite(apply);
  return outputOf(declareCallback(input, site, requireFunction(transform, "apply", site)));
}

function get(of: Expression, path: unknown, fallback: unknown): Output<Untyped> {
  const site = captureSite(get);
  const steps = toPath(typeof path === "number" ? [path] : path, "the path given to get", site);
  return outputOf({ kind: "property", of, path: steps, fallback: toExpression(fallback, "the fallback", site), site });
}

export function toPath(path: unknown, subject: string, site: Site): Path {
  const steps: unknown = typeof path === "string" ? parsePath(path) : path;
  const isStep = (step: unknown): boolean => typeof step === "string" || Number.isInteger(step);
  if (Array.isArray(steps) && steps.length > 0 && steps.every(isStep)) return [...steps];
  throw misuse(site, {
    code: "invalid-path",
    summary: `In ${subject}: ${typeof path === "string" ? JSON.stringify(path) : describe(path)} is not a path`,
    next: { text: 'Write it like spec.ports[0].name, or labels["app.kubernetes.io/name"].' },
  });
}

export function requireFunction(code: unknown, helper: string, site: Site): (value: unknown) => unknown {
  if (typeof code === "function" && !(EXPRESSION in code)) return code as (value: unknown) => unknown;
  throw misuse(site, {
    code: "invalid-argument",
    summary: `${helper} takes a function, and was given ${describe(code)}`,
  });
}

function calledAsMethod(expression: Expression): SettleError {
  const name = expression.kind === "property" ? expression.path.at(-1) : undefined;
  if (name === "toJSON") refuse("json");
  if (name === "toString" || name === "valueOf") refuse("text");
  return misuse(captureSite(), {
    code: "output-misused",
    summary: name === undefined ? "An Output is not a function" : `An Output has no method "${name}"`,
    next: { text: `Use value.apply((value) => ${name === undefined ? "…" : `value.${name}(…)`}).` },
  });
}

/** Which properties there are is as unknown as what they hold. */
export const UNENUMERABLE = {
  has: (target: object, key: string | symbol): boolean =>
    typeof key === "symbol" || key === "then" ? key in target : refuse("keys"),
  ownKeys: (): never => refuse("keys"),
};

const HANDLER: ProxyHandler<Holder & (() => void)> = {
  get: (target, key) => lift(target[EXPRESSION], key),
  ...UNENUMERABLE,
  set: () => refuse("change"),
  deleteProperty: () => refuse("change"),
  apply(target) {
    throw calledAsMethod(target[EXPRESSION]);
  },
};

const show = (): string => "[Output: see its value with .apply(console.log)]";

export function outputOf<T = Untyped>(expression: Expression): Output<T> {
  // The target is a function so that `names.map(…)` can be answered with advice rather than "is not a function".
  const target = Object.assign(() => {}, { [EXPRESSION]: expression, [inspect.custom]: show });
  return new Proxy(target, HANDLER) as unknown as Output<T>;
}
