import type { Address } from "../../model/address.ts";
import type {
  Entries,
  Expression,
  Group,
  LookupDeclaration,
  PropertyExpression,
  ResourceDeclaration,
} from "../../model/declaration.ts";
import { SettleError, type Site } from "../../model/diagnostic.ts";
import type { Evaluated, Formula } from "../../model/formula.ts";
import { child, formatPath, type Path, relativeTo } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import type { SecretRegistry } from "../../model/secrets.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, isAttributes, isKnown, isList, stringsIn, UNKNOWN, type Value } from "../../model/value.ts";
import type { Opener } from "../runtime/catalog.ts";

/** An object, with what formulas said about its entries. */
export interface Assembled extends Marked<Attributes> {
  readonly about?: Attributes;
}

/** What an evaluation depended on. */
export class Trace {
  readonly uses = new Set<ResourceDeclaration | Group>();
  /** Those that this run changes, or has not decided. */
  readonly changing = new Set<Address>();
  /** Those of `changing` whose change reaches the value. The others only come first, as with `dependsOn`. */
  readonly sources = new Set<Address>();
  /** Whether this run creates or replaces something that it uses. */
  fromNew = false;
  /** Whether an ephemeral value reaches it. */
  ephemeral = false;
  /** What a formula only comes after. It stays out of `uses` for as long as that must say where a value came from. */
  predecessors: Set<ResourceDeclaration | Group> | undefined;

  add(other: Trace): void {
    this.addOrder(other);
    this.ephemeral ||= other.ephemeral;
    for (const address of other.sources) this.sources.add(address);
  }

  /** For something that is waited for, and whose value is not read. */
  addOrder(other: Trace): void {
    for (const used of other.uses) this.uses.add(used);
    for (const address of other.changing) this.changing.add(address);
    for (const earlier of other.predecessors ?? []) this.#follow(earlier);
    this.fromNew ||= other.fromNew;
  }

  addPredecessors(other: Trace): void {
    for (const earlier of [...other.uses, ...(other.predecessors ?? [])]) this.#follow(earlier);
    for (const address of other.changing) this.changing.add(address);
  }

  /** For the trace of a whole declaration, which depends on both alike. */
  usePredecessors(): void {
    for (const earlier of this.predecessors ?? []) this.uses.add(earlier);
    this.predecessors = undefined;
  }

  #follow(earlier: ResourceDeclaration | Group): void {
    this.predecessors ??= new Set();
    this.predecessors.add(earlier);
  }
}

/** Supplies the leaves of an expression. `path` is the only part of the resource that will be read. */
export interface Leaves {
  readonly secrets: SecretRegistry;
  resource(resource: ResourceDeclaration, trace: Trace, path: Path): Promise<Evaluated>;
  computed(node: Opener | LookupDeclaration, trace: Trace): Promise<Evaluated>;
  formula(formula: Formula, trace: Trace, path?: Path): Promise<Evaluated>;
}

export const WHOLE: readonly Path[] = [[]];
const NONE: readonly Path[] = [];
const FRAMES_PER_STACK = 200;

export async function evaluate(expression: Expression, leaves: Leaves, trace: Trace, depth = 1): Promise<Evaluated> {
  // Awaiting moves the rest to a fresh stack.
  if (depth % FRAMES_PER_STACK === 0) await undefined;
  const part = (inner: Expression): Promise<Evaluated> => evaluate(inner, leaves, trace, depth + 1);
  switch (expression.kind) {
    case "literal":
      return { value: expression.value, secretPaths: NONE };
    case "absent":
      return { value: undefined, secretPaths: NONE };
    case "resource":
      return leaves.resource(expression, trace, []);
    case "callback":
    case "lookup":
    case "scope":
      return leaves.computed(expression, trace);
    case "formula":
      return leaves.formula(expression, trace);
    case "secret": {
      const { value } = await part(expression.of);
      for (const text of stringsIn(value)) leaves.secrets.add(text);
      return { value, secretPaths: WHOLE };
    }
    case "object":
      return assemble(expression.entries, (_, inner) => part(inner));
    case "list": {
      const items = await inTurn(expression.items, part);
      return {
        value: items.map((item) => item.value ?? null),
        secretPaths: items.flatMap((item, index) => item.secretPaths.map((path) => [index, ...path])),
      };
    }
    case "text": {
      const parts = await inTurn(expression.parts, part);
      return {
        value: parts.every(({ value }) => isKnown(value))
          ? parts.map(({ value }) => asText(value, expression.site)).join("")
          : UNKNOWN,
        secretPaths: parts.some(({ secretPaths }) => secretPaths.length > 0) ? WHOLE : NONE,
      };
    }
    case "property": {
      const { of, path, fallback } = expression;
      let whole: Evaluated;
      if (of.kind === "resource") whole = await leaves.resource(of, trace, path);
      else whole = await (of.kind === "formula" ? leaves.formula(of, trace, path) : part(of));
      const value = readProperty(whole, expression);
      if (fallback && (value === undefined || value === null)) return part(fallback);
      return { value, secretPaths: relativeTo(whole.secretPaths, path) };
    }
  }
}

/** Builds an object from its entries, leaving out the absent ones. */
export async function assemble(
  entries: Entries,
  part: (name: string, expression: Expression) => Promise<Evaluated>,
): Promise<Assembled> {
  const about: [string, Value][] = [];
  const present: [string, Value][] = [];
  const secretPaths: Path[] = [];
  for (const [name, expression] of entries) {
    const entry: Evaluated =
      expression.kind === "literal" ? { value: expression.value, secretPaths: NONE } : await part(name, expression);
    if (expression.kind === "formula" && entry.about !== undefined) about.push([name, entry.about]);
    if (entry.value === undefined) continue;
    present.push([name, entry.value]);
    for (const path of entry.secretPaths) secretPaths.push([name, ...path]);
  }
  return {
    value: Object.fromEntries(present),
    secretPaths,
    about: about.length > 0 ? Object.fromEntries(about) : undefined,
  };
}

/**
 * The smallest expression among `entries` that holds the value at `path`, and where it lies. A type may wrap an object
 * in a list of one, and may sort longer lists, so those are not entered.
 */
export function expressionAt(entries: Entries, path: Path): { path: Path; expression: Expression } | undefined {
  let expression: Expression = { kind: "object", entries };
  const walked: (string | number)[] = [];
  for (const step of path) {
    if (expression.kind === "object" && step === 0) continue;
    let inner: Expression | undefined;
    if (expression.kind === "object") inner = expression.entries.find(([name]) => name === step)?.[1];
    else if (expression.kind === "list" && expression.items.length === 1 && step === 0) inner = expression.items[0];
    if (!inner) break;
    walked.push(step);
    expression = inner;
  }
  return walked.length > 0 ? { path: walked, expression } : undefined;
}

// What the items read is computed by tasks that are running anyway. Awaiting them one by one is no slower than
// `Promise.all`, and keeps one wait in the task graph instead of thousands.
async function inTurn(
  items: readonly Expression[],
  part: (item: Expression) => Promise<Evaluated>,
): Promise<Evaluated[]> {
  const results: Evaluated[] = [];
  for (const item of items) results.push(await part(item));
  return results;
}

function asText(value: Value | undefined, site: Site): string {
  if (value !== undefined && value !== null && !isList(value) && !isAttributes(value)) return String(value);
  throw new SettleError({
    code: "not-text",
    summary: `interpolate was given ${describe(value)}, which has no text`,
    position: site(),
    next: { text: "Pick one property, give a fallback with .get(), or use .apply(JSON.stringify)." },
  });
}

function readProperty(whole: Evaluated, { of, path, fallback, site }: PropertyExpression): Value | undefined {
  let value = whole.value;
  for (const [index, step] of path.entries()) {
    const next = step === "length" && (isList(value) || typeof value === "string") ? value.length : child(value, step);
    if (next === undefined) {
      if (fallback) return undefined;
      const names = isAttributes(value) ? Object.keys(value) : [];
      const owner = nameOf(of, path.slice(0, index));
      throw new SettleError({
        code: "missing-property",
        summary: `${owner} has no property "${step}"`,
        detail: didYouMean(String(step), names) ?? `It is ${describe(value)}.`,
        position: site(),
        next: { text: `If it may be absent, read it with .get(${JSON.stringify(step)}, fallback).` },
      });
    }
    value = next;
  }
  return value;
}

function nameOf(expression: Expression, path: Path): string {
  if (expression.kind === "property") return nameOf(expression.of, [...expression.path, ...path]);
  const root = "address" in expression ? expression.address : "the value";
  return path.length > 0 ? `${formatPath(path)} of ${root}` : root;
}

function describe(value: Value | undefined): string {
  if (value === undefined || value === null) return String(value);
  if (isList(value)) return `a list of ${value.length}`;
  if (!isAttributes(value)) return `a ${typeof value === "object" ? "number" : typeof value}`;
  const names = Object.keys(value);
  return names.length > 0
    ? `an object with ${names.slice(0, 12).join(", ")}${names.length > 12 ? ", …" : ""}`
    : "an empty object";
}
