declare const VALUE: unique symbol;

/** A value whose shape the types cannot know, as from an untyped provider. */
// biome-ignore lint/suspicious/noExplicitAny: `unknown` would make every use of such a value a cast.
export type Untyped = any;

/** Anything that stands for a `T` that may not exist yet: an `Output`, or a resource. */
export interface Eventual<T> {
  readonly [VALUE]: T;
}

export interface OutputMethods<T> extends Eventual<T> {
  /** Transforms the value, once it is whole and final. Runs at most once in a run, and may be async. */
  apply<R>(transform: (value: T) => R): Output<Resolved<R>>;
  /** A property that may be absent, or whose name is reserved. `path` is like `status.ingress[0].ip`. */
  get<const P extends PathLike>(path: P): Output<At<T, P> | undefined>;
  /** `fallback` stands in when the property is absent or null. */
  get<const P extends PathLike, F>(path: P, fallback: F): Output<NonNullable<At<T, P>> | Resolved<F>>;
}

/** A value that may not exist yet, with its dependencies and its secrecy. Its properties are `Output`s too. */
export type Output<T> = OutputMethods<T> & Lifted<T>;

export type Lifted<T> = 0 extends 1 & T ? UntypedProperties : Properties<NonNullable<T>>;

interface UntypedProperties {
  readonly [name: string]: Output<Untyped>;
}

type Properties<T> = [T] extends [readonly unknown[]]
  ? number extends T["length"]
    ? { readonly [index: number]: Output<T[number]>; readonly length: Output<number> }
    : { readonly [K in keyof T & `${number}`]: Output<T[K]> }
  : [T] extends [object]
    ? { readonly [K in keyof T as Exclude<K, "apply" | "get" | "then">]-?: Output<Exclude<T[K], undefined>> }
    : unknown;

/** A `T` in which anything, at any depth, may be an `Output` or a promise. */
export type Input<T> = Eventual<T> | Promise<Eventual<T> | Shape<T>> | Shape<T>;

/** An object of `Input`s, such as a resource takes. */
export type Inputs<T> = { readonly [K in keyof T]: Input<T[K]> };

type Shape<T> = T extends readonly (infer Item)[] ? readonly Input<Item>[] : T extends object ? Inputs<T> : T;

/** What an `Input` comes to. */
export type Resolved<T> = 0 extends 1 & T
  ? Untyped
  : T extends Eventual<infer Value>
    ? Value
    : T extends PromiseLike<infer Value>
      ? Resolved<Value>
      : T extends readonly (infer Item)[]
        ? number extends T["length"]
          ? Resolved<Item>[]
          : { -readonly [K in keyof T]: Resolved<T[K]> }
        : T extends object
          ? { -readonly [K in keyof T]: Resolved<T[K]> }
          : T;

export type PathLike = string | number | readonly (string | number)[];

/** The type at a dotted path. Paths that the types cannot follow are untyped. */
type At<T, P> = 0 extends 1 & T
  ? Untyped
  : P extends keyof NonNullable<T>
    ? NonNullable<T>[P]
    : P extends `${infer First extends keyof NonNullable<T> & string}.${infer Rest}`
      ? At<NonNullable<T>[First], Rest>
      : Untyped;
