import type { Repeatable } from "../../../hcl/config/module.ts";
import { referencesOf } from "../../../hcl/config/references.ts";
import type { Tree } from "../../../hcl/config/tree.ts";
import { builtIn } from "../../../hcl/functions/index.ts";
import type { Call, Expr, Traversal } from "../../../hcl/syntax/ast.ts";
import {
  attributeType,
  isCollection,
  isObject,
  isSequence,
  memberTypes,
  objectType,
  plainType,
  sameType,
  type Type,
} from "../../../hcl/values/type.ts";
import { typeOf, type Val } from "../../../hcl/values/value.ts";
import { sourceNamed } from "../module/plugins.ts";
import { KIND_OF_MODE, type Schemas } from "../schema/types.ts";

/*
 * Outputs declare no types, so these are worked out from their expressions. The language's own rules would give up at
 * the first `try`. A guess is "dynamic" where it cannot be made, and undefined for `null`, which fits with any other.
 */

type Guess = Type | undefined;
type Names = ReadonlyMap<string, Guess>;

const ITEM = "*";
const ONE_OF_THE_ARGUMENTS = ["try", "coalesce", "coalescelist", "concat", "merge", "setunion"];
const LIKE_THE_FIRST = ["distinct", "reverse", "slice", "tolist", "toset", "tomap", "sensitive", "nonsensitive"];
const AN_ELEMENT = ["one", "element", "lookup"];

export class OutputTypes {
  readonly #known = new Map<Expr, Guess>();

  constructor(
    private readonly tree: Tree,
    private readonly schemas: ReadonlyMap<string, Schemas>,
  ) {}

  of(expr: Expr): Guess {
    // The placeholder, set before guessing, ends a cycle of references.
    if (!this.#known.has(expr)) this.#known.set(expr, "dynamic").set(expr, this.#guess(expr, new Map()));
    return this.#known.get(expr);
  }

  #guess(expr: Expr, names: Names): Guess {
    const guess = (inner: Expr, more: [string, Guess][] = []): Guess =>
      this.#guess(inner, new Map([...names, ...more]));
    switch (expr.kind) {
      case "literal":
        return expr.value.kind === "null" ? undefined : typeOf(expr.value);
      case "template":
      case "repeat":
        return "string";
      case "unary":
      case "binary":
        return /^[-+*/%]$/.test(expr.operator) ? "number" : "bool";
      case "group":
        return guess(expr.inner);
      case "item":
        return names.get(ITEM);
      case "conditional":
        return either([guess(expr.whenTrue), guess(expr.whenFalse)]);
      case "tuple":
        return ["tuple", expr.items.map((item) => guess(item) ?? "dynamic")];
      case "object": {
        const named = expr.entries.flatMap(({ key, value }) =>
          key.kind === "literal" ? [[String(key.value.data), guess(value) ?? "dynamic"] as const] : [],
        );
        return named.length === expr.entries.length ? objectType(named) : ["map", "dynamic"];
      }
      case "traversal": {
        const [start, steps] = names.has(expr.root) ? [names.get(expr.root), 0] : this.#named(expr);
        return expr.steps.slice(steps).reduce((type, { key }) => memberOf(type, key), start);
      }
      case "access":
        return memberOf(guess(expr.of), expr.key.kind === "literal" ? expr.key.value : undefined);
      case "splat": {
        const of = guess(expr.of);
        return ["list", guess(expr.each, [[ITEM, of && isSequence(of) ? memberOf(of) : of]]) ?? "dynamic"];
      }
      case "for": {
        const value =
          guess(expr.value, [
            [expr.keyName ?? "", "dynamic"],
            [expr.valueName, memberOf(guess(expr.collection))],
          ]) ?? "dynamic";
        return expr.key ? ["map", expr.grouped ? ["list", value] : value] : ["list", value];
      }
      case "call":
        return expr.spread
          ? "dynamic"
          : resultOf(
              expr,
              expr.args.map((arg) => guess(arg)),
            );
    }
  }

  /** The type of what a traversal refers to, and how many of its steps the reference takes. */
  #named(node: Traversal): [Guess, number] {
    const { module, children } = this.tree;
    const [reference] = referencesOf(node, { module });
    const repeated = ({ repetition }: Repeatable, one: Type): Type =>
      repetition?.kind === "count" ? ["list", one] : repetition?.kind === "for_each" ? ["map", one] : one;
    switch (reference?.kind) {
      case "variable":
        return [plainType(reference.variable.type ?? "dynamic"), reference.steps];
      case "local":
        return [this.of(reference.local.value), reference.steps];
      case "module": {
        const inner = new OutputTypes(children.get(reference.call.name) as Tree, this.schemas);
        const wanted = [...inner.tree.module.outputs.values()].filter(({ name }) => (reference.part ?? name) === name);
        return [
          repeated(reference.call, objectType(wanted.map(({ name, value }) => [name, inner.of(value) ?? "dynamic"]))),
          reference.steps,
        ];
      }
      case "resource": {
        const { mode, type, provider } = reference.block;
        const schema = this.schemas.get(sourceNamed(module, provider.name).address)?.of(KIND_OF_MODE[mode], type);
        return [repeated(reference.block, (schema?.block.type as Type) ?? "dynamic"), reference.steps];
      }
      default:
        return ["dynamic", node.steps.length];
    }
  }
}

function resultOf({ name }: Call, args: readonly Guess[]): Guess {
  if (ONE_OF_THE_ARGUMENTS.includes(name)) return either(args);
  if (LIKE_THE_FIRST.includes(name))
    return either([args[0], args[0] && isSequence(args[0]) ? ["list", memberOf(args[0]) ?? "dynamic"] : undefined]);
  if (AN_ELEMENT.includes(name)) return either([memberOf(args[0]), args[2]]);
  if (name === "values") return ["list", memberOf(args[0]) ?? "dynamic"];
  if (name === "keys") return ["list", "string"];
  const returns = builtIn(name)?.returns;
  return returns === undefined || typeof returns === "function" ? "dynamic" : returns;
}

/** With no `key`, any member. */
function memberOf(type: Guess, key?: Val): Guess {
  if (type === undefined || typeof type === "string") return type && "dynamic";
  return isObject(type) && key ? (attributeType(type, String(key.data)) ?? "dynamic") : either(memberTypes(type));
}

function either(guesses: readonly Guess[]): Guess {
  const all = guesses.filter((guess) => guess !== undefined);
  const [first] = all;
  if (first === undefined || all.every((other) => sameType(first, other))) return first;
  const element = (): Type => either(all.map((each) => memberOf(each))) ?? "dynamic";
  if (all.every(isSequence)) return ["list", element()];
  const isMap = (type: Type): boolean =>
    (isCollection(type) && type[0] === "map") || (isObject(type) && memberTypes(type).length === 0);
  return all.every(isMap) ? ["map", element()] : "dynamic";
}
