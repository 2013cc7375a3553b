import type { Call, Expr, Traversal } from "./ast.ts";

/** A traversal whose root no loop has bound. */
export interface FreeTraversal {
  readonly node: Traversal;
  /** In `module.m[k].x` and `module.m[*].x`, the `x`: all that is read of the instances. */
  readonly afterKey?: string;
}

export interface Uses {
  readonly traversals: readonly FreeTraversal[];
  readonly calls: readonly Call[];
}

/** What an expression refers to and calls, on every path through it. */
export function usesOf(expr: Expr, bound: readonly string[] = []): Uses {
  const traversals: FreeTraversal[] = [];
  const calls: Call[] = [];
  const visit = (node: Expr | undefined, names: readonly string[], afterKey?: string): void => {
    if (!node) return;
    if (node.kind === "traversal") {
      if (!names.includes(node.root)) traversals.push({ node, afterKey });
    } else if (node.kind === "for") {
      const inner = [...names, node.valueName, node.keyName ?? node.valueName];
      visit(node.collection, names);
      for (const part of [node.key, node.value, node.condition]) visit(part, inner);
    } else if (node.kind === "access" && node.name && node.of.kind === "access" && !node.of.name) {
      visit(node.of.of, names, node.of.of.kind === "traversal" ? node.name : undefined);
      visit(node.of.key, names);
    } else if (node.kind === "splat") {
      visit(node.of, names, node.of.kind === "traversal" ? firstAttribute(node.each) : undefined);
      visit(node.each, names);
    } else {
      if (node.kind === "call") calls.push(node);
      for (const part of partsOf(node)) visit(part, names);
    }
  };
  visit(expr, bound);
  return { traversals, calls };
}

function firstAttribute(each: Expr): string | undefined {
  if (each.kind !== "access" && each.kind !== "splat") return undefined;
  return each.kind === "access" && each.of.kind === "item" ? each.name : firstAttribute(each.of);
}

function partsOf(node: Expr): readonly Expr[] {
  switch (node.kind) {
    case "access":
      return [node.of, node.key];
    case "call":
      return node.args;
    case "binary":
      return [node.left, node.right];
    case "conditional":
      return [node.condition, node.whenTrue, node.whenFalse];
    case "template":
      return node.parts;
    case "repeat":
      return [node.loop];
    case "object":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "tuple":
      return node.items;
    case "unary":
      return [node.operand];
    case "group":
      return [node.inner];
    default:
      return [];
  }
}
