import { AbsentError, SettleError } from "../../model/diagnostic.ts";
import { relativeTo } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, attribute } from "../../model/value.ts";
import { captureSite } from "../runtime/frame.ts";
import { runOf } from "../runtime/run.ts";
import { declareLookup } from "./lookup.ts";
import { type LookupOptions, OptionReader } from "./options.ts";
import type { Input, Output, Untyped } from "./output-types.ts";
import type { ProviderFamily } from "./provider-instance.ts";

export const STACKS: ProviderFamily = {
  type: "stack.Provider",
  package: {
    name: "stack",
    async connect(_config, context) {
      const read = new Map<string, Promise<Marked<Attributes>>>();
      return {
        resourceType: (type) => Promise.reject(new Error(`other stacks have no resource type ${type}`)),
        async lookup(_type, { stack, name, state }) {
          const settings = runOf(context)?.settings;
          if (
            !settings ||
            typeof stack !== "string" ||
            typeof name !== "string" ||
            !(state === undefined || (typeof state === "string" && state))
          ) {
            throw new SettleError({
              code: "invalid-argument",
              summary: "stackOutput takes a stack's name and an output's, and its state is a URL or a folder",
            });
          }
          // Read once, so that two outputs never come from two versions of that stack.
          const outputs = read.get(`${stack} ${state}`) ?? settings.readStackOutput(stack, state);
          read.set(`${stack} ${state}`, outputs);
          return pick(await outputs, stack, name);
        },
      };
    },
  },
};

function pick(outputs: Marked<Attributes>, stack: string, name: string): Marked {
  const value = attribute(outputs.value, name);
  if (value !== undefined) return { value, secretPaths: relativeTo(outputs.secretPaths, [name]) };
  const names = Object.keys(outputs.value);
  throw new AbsentError({
    code: "missing-stack-output",
    summary: `The stack "${stack}" has no output "${name}"`,
    detail: didYouMean(name, names) ?? (names.length > 0 ? `It has ${names.join(", ")}.` : "It has no outputs yet."),
  });
}

interface StackOutputOptions {
  /** For a stack of another project: that project's state URL, or its folder. */
  readonly state?: Input<string>;
  /** An output that the stack lacks is undefined. A stack that has no state is still an error. */
  readonly optional?: boolean;
}

/** An output of another stack, as its last `up` left it. A secret stays secret. */
export function stackOutput<T = Untyped>(
  stack: Input<string>,
  name: Input<string>,
  options: StackOutputOptions & { readonly optional: true },
): Output<T | undefined>;
export function stackOutput<T = Untyped>(
  stack: Input<string>,
  name: Input<string>,
  options: StackOutputOptions,
): Output<T>;
export function stackOutput<T = Untyped>(stack: Input<string>, name: Input<string>): Output<T>;
export function stackOutput<T>(stack: Input<string>, name: Input<string>, options?: StackOutputOptions): Output<T> {
  const given = new OptionReader(options, ["state", "optional"], "stackOutput", captureSite(stackOutput));
  // An unset variable must not fall back on this project's stack of that name.
  if (options && "state" in options && options.state === undefined)
    throw given.invalid("state", "a URL or a folder", undefined);
  const lookup = { optional: given.flag("optional") } as LookupOptions;
  return declareLookup({
    type: "stackOutput",
    provider: STACKS,
    args: { stack, name, state: options?.state },
    options: lookup,
  });
}
