import { didYouMean } from "../../model/suggest.ts";
import { invalid } from "../fault.ts";
import type { Expr, Traversal } from "../syntax/ast.ts";
import { type FreeTraversal, usesOf } from "../syntax/walk.ts";
import type { Local, Module, ModuleCall, Repeatable, ResourceBlock, Variable } from "./module.ts";

/** What the start of a traversal names. It takes `steps` of the traversal's steps to say so. */
export type Reference = { readonly node: Traversal; readonly steps: number } & (
  | { readonly kind: "variable"; readonly variable: Variable }
  | { readonly kind: "local"; readonly local: Local }
  /** `part` is the one attribute or output that is read of each instance. */
  | { readonly kind: "resource"; readonly block: ResourceBlock; readonly part?: string }
  /** Unless it names one output of one instance, it waits for the `whole` module. */
  | { readonly kind: "module"; readonly call: ModuleCall; readonly part?: string; readonly whole: boolean }
  | { readonly kind: "self" }
  | { readonly kind: "context"; readonly name: ContextName }
);

const CONTEXT = [
  ...["count.index", "each.key", "each.value", "path.module", "path.root", "path.cwd"],
  ...["terraform.workspace", "terraform.applying"],
] as const;
export type ContextName = (typeof CONTEXT)[number];

/** Where an expression stands. */
export interface Place {
  readonly module: Module;
  /** The block whose `count` or `each` it can see. */
  readonly within?: Pick<Repeatable, "repetition">;
  readonly self?: boolean;
  /** The iterators of the `dynamic` blocks around it. */
  readonly bound?: readonly string[];
}

/** Refuses a name that nothing declares, even where the expression will never be evaluated. */
export function referencesOf(expr: Expr, place: Place): Reference[] {
  return usesOf(expr, place.bound).traversals.map((traversal) => referenceOf(traversal, place));
}

function referenceOf({ node, afterKey }: FreeTraversal, place: Place): Reference {
  const { module } = place;
  const root = node.root === "tofu" ? "terraform" : node.root;
  if (root === "self") {
    if (place.self) return { kind: "self", node, steps: 0 };
    throw invalid(node, "self exists only in a provisioner or a postcondition");
  }
  const steps = root === "data" || root === "ephemeral" || root === "resource" ? 2 : 1;
  const names = node.steps.slice(0, steps).map(({ key }) => (key.kind === "string" ? key.data : undefined));
  if (names.length < steps || names.includes(undefined)) {
    const near = didYouMean(root, place.bound ?? []);
    throw invalid(node, `"${node.root}" alone refers to nothing`, near ?? "If it is meant as text, put it in quotes.");
  }
  const name = names.join(".");
  const declared = <T>(all: ReadonlyMap<string, T>, key: string, what: string): T => {
    const found = all.get(key);
    if (found) return found;
    throw invalid(node, `This module declares no ${what} "${key}"`, didYouMean(key, all.keys()));
  };
  const partOf = ({ repetition }: Repeatable): string | undefined => {
    const keyed = repetition !== undefined && repetition.kind !== "enabled";
    const key = node.steps[steps + Number(keyed)]?.key;
    return key?.kind === "string" ? key.data : keyed && node.steps.length === steps ? afterKey : undefined;
  };
  switch (root) {
    case "var":
      return { kind: "variable", node, steps, variable: declared(module.variables, name, "variable") };
    case "local":
      return { kind: "local", node, steps, local: declared(module.locals, name, "local value") };
    case "module": {
      const call = declared(module.calls, name, "module");
      const part = partOf(call);
      return { kind: "module", node, steps, call, part, whole: part === undefined || node.steps.length === steps };
    }
    case "count":
    case "each":
    case "path":
    case "terraform":
      return { kind: "context", node, steps, name: contextName(`${root}.${name}`, node, place) };
    default: {
      const block = declared(module.resources, root === "resource" ? name : `${root}.${name}`, "resource");
      return { kind: "resource", node, steps, block, part: partOf(block) };
    }
  }
}

function contextName(name: string, node: Traversal, { within }: Place): ContextName {
  const found = CONTEXT.find((each) => each === name);
  if (!found) throw invalid(node, `There is no ${name}`, didYouMean(name, CONTEXT));
  const needs = node.root === "count" ? "count" : node.root === "each" ? "for_each" : undefined;
  if (needs && within?.repetition?.kind !== needs) throw invalid(node, `${name} exists only in a block with ${needs}`);
  return found;
}
