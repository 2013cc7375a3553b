import { fail } from "../fault.ts";
import { hidden, type MaybeMarks, union } from "../values/marks.ts";
import type { Num } from "../values/number.ts";
import { notNull } from "../values/refine.ts";
import type { Type } from "../values/type.ts";
import { allMarks, DYNAMIC, marked, string, unknown, unmarked, type Val } from "../values/value.ts";

/** What functions know of the world. */
export interface Host {
  /** What relative paths start from. */
  readonly directory: string;
  readonly home: string | undefined;
  /** What `plantimestamp()` gives. Undefined where there is no plan. */
  planTime?(): Date;
  /** Until this is so, `timestamp()`, `uuid()` and `bcrypt()` are unknown. */
  readonly applying: boolean;
  /** Gives what an impure function gave for the same call before, so that a second look changes nothing. */
  remember?(args: readonly Val[], call: () => Val): Val;
  readonly forbidsCalls?: boolean;
  /** How many templates are being rendered, one inside another. */
  readonly templateDepth?: number;
  /** By its whole name, such as `provider::aws::arn_parse`. */
  providerFunction?(name: string): Definition | undefined;
}

export interface Parameter {
  /** The argument is converted to this. */
  readonly type: Type;
  readonly nullable?: boolean;
  /** `run` accepts an unknown here. Otherwise it is not called, and the result is an unknown of the `returns` type. */
  readonly unknown?: boolean;
  /** `run` accepts a value of no type here. Otherwise it is not called, and the result is an unknown of no type. */
  readonly untyped?: boolean;
  /** `run` carries this argument's marks itself. Otherwise every mark anywhere in it goes on the whole result. */
  readonly marked?: boolean;
}

/** Typed as at least four, so that a definition can destructure its arguments. `call` has checked their number. */
export type Args = readonly [Val, Val, Val, Val, ...Val[]];

export interface Definition {
  readonly parameters: readonly Parameter[];
  readonly rest?: Parameter;
  /** A limit on the number of arguments, where there is a `rest`. */
  readonly most?: number;
  /** A function here also checks the arguments' types, so it runs even when they are unknown. */
  readonly returns: Type | ((args: Args) => Type);
  /** Otherwise an unknown result is known not to be null. */
  readonly mayBeNull?: boolean;
  run(args: Args, type: Type, host: Host): Val;
}

export type Definitions = Readonly<Record<string, Definition>>;

export const STRING: Parameter = { type: "string" };
export const NUMBER: Parameter = { type: "number" };
export const ANY: Parameter = { type: "dynamic" };
export const ANY_MARKED: Parameter = { type: "dynamic", marked: true };
export const ANY_UNMARKED: Parameter = { type: "dynamic", nullable: true, unknown: true, untyped: true };
export const ANY_AT_ALL: Parameter = { ...ANY_UNMARKED, marked: true };
export const STRINGS: Type = ["list", "string"];

export function parameterAt({ parameters, rest }: Definition, index: number): Parameter {
  return parameters[index] ?? (rest as Parameter);
}

/** The caller has checked the number of arguments, converted them, and refused a null where none may be. */
export function invoke(definition: Definition, given: readonly Val[], host: Host): Val {
  let marks: MaybeMarks;
  let pending = false;
  let untyped = false;
  const args = given.map((arg, index) => {
    const parameter = parameterAt(definition, index);
    pending ||= arg.kind === "unknown" && !parameter.unknown;
    untyped ||= arg.type === "dynamic" && !parameter.untyped;
    if (parameter.marked) return arg;
    marks = union(marks, allMarks(arg));
    return unmarked(arg);
  }) as unknown as Args;

  const { returns } = definition;
  const type = untyped ? "dynamic" : typeof returns === "function" ? returns(args) : returns;
  let result = untyped ? DYNAMIC : pending ? unknown(type) : definition.run(args, type, host);
  if (result.kind === "unknown") {
    // Any argument may yet turn out to be what the result is made of.
    for (const arg of args) marks = union(marks, hidden(allMarks(arg)));
    if (!definition.mayBeNull) result = notNull(result);
  }
  return marked(result, marks);
}

/** For an argument that its parameter has made a known string. */
export const text = (arg: Val): string => arg.data as string;
export const num = (arg: Val): Num => arg.data as Num;
export const items = (arg: Val): readonly Val[] => arg.data as readonly Val[];

export function integer(arg: Val, what: string): number {
  return Number.isSafeInteger(arg.data) ? (arg.data as number) + 0 : fail(`The ${what} must be a whole number`);
}

/** A function of as many strings as `compute` takes, to a string. */
export function ofStrings(compute: (...texts: string[]) => string): Definition {
  return {
    parameters: new Array(compute.length).fill(STRING),
    returns: "string",
    run: (args) => string(compute(...args.map(text))),
  };
}

/** For a function that answers differently each time. A plan cannot know what it will say. */
export function impure(definition: Definition): Definition {
  return {
    ...definition,
    run(args, type, host) {
      const call = (): Val => definition.run(args, type, host);
      return host.applying ? (host.remember?.(args, call) ?? call()) : unknown(type);
    },
  };
}
