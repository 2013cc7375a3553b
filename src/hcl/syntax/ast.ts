import type { Val } from "../values/value.ts";
import type { JsonNode } from "./json.ts";
import type { Range } from "./source.ts";

export type Expr =
  | Literal
  | Traversal
  | Access
  | Splat
  | Call
  | Binary
  | Conditional
  | ForExpr
  | Template
  | TemplateFor
  | ObjectExpr
  | Node<"tuple", { items: readonly Expr[] }>
  | Node<"unary", { operator: "-" | "!"; operand: Expr }>
  /** Parentheses, or a template that is one interpolation and so keeps that value's type. */
  | Node<"group", { inner: Expr }>
  /** The element that a splat is at. */
  | Node<"item", unknown>;

type Node<Kind, Fields> = Range & { readonly kind: Kind } & Readonly<Fields>;

export type Literal = Node<"literal", { value: Val }>;

/** `.name`, or `[key]` with a literal key. */
export type Step = Range & { readonly key: Val; readonly name?: string };

/** A name and the fixed steps after it: `aws_subnet.private[0].id`. */
export type Traversal = Node<"traversal", { root: string; steps: readonly Step[] }>;

/** `of[key]`, or with a `name`, `of.name`. */
export type Access = Node<"access", { of: Expr; key: Expr; name?: string }>;
export type Splat = Node<"splat", { of: Expr; each: Expr }>;
export type Call = Node<"call", { name: string; args: readonly Expr[]; spread: boolean }>;

export type Operator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%";
export type Binary = Node<"binary", { operator: Operator; left: Expr; right: Expr }>;
export type Conditional = Node<"conditional", { condition: Expr; whenTrue: Expr; whenFalse: Expr }>;

/** JSON refuses a repeated key, where the native syntax takes the last. */
export type ObjectExpr = Node<"object", { entries: readonly { key: Expr; value: Expr }[]; json?: true }>;

export interface Loop {
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expr;
}

export type ForExpr = Node<"for", Loop & { key?: Expr; value: Expr; condition?: Expr; grouped: boolean }>;
export type Template = Node<"template", { parts: readonly Expr[] }>;
export type TemplateFor = Node<"repeat", { loop: ForExpr }>;

/** The range is that of the name. Read the value with `expressionOf`. */
export interface Attribute extends Range {
  readonly name: string;
  readonly value: Expr | JsonNode;
}

/** The range is that of the header. */
export interface Block extends Range {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
}

/** In JSON, only a schema can tell an argument from a block, so all are `attributes` until `contentOf` is asked. */
export interface Body {
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
  /** The body that this one, from an override file, is laid over. */
  readonly base?: Body;
}
