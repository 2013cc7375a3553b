import { SettleError } from "../../model/diagnostic.ts";
import { relativeTo } from "../../model/path.ts";
import type { Marked } from "../../model/provider.ts";
import { didYouMean } from "../../model/suggest.ts";
import { type Attributes, attribute } from "../../model/value.ts";
import { runOf } from "../runtime/run.ts";
import { declareLookup } from "./lookup.ts";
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
        async lookup(_type, { stack, name }) {
          const settings = runOf(context)?.settings;
          if (!settings || typeof stack !== "string" || typeof name !== "string") {
            throw new SettleError({
              code: "invalid-argument",
              summary: "stackOutput takes a stack's name and an output's",
            });
          }
          // Read once, so that two outputs never come from two versions of that stack.
          const outputs = read.get(stack) ?? settings.readStackOutput(stack);
          read.set(stack, outputs);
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
  throw new SettleError({
    code: "missing-stack-output",
    summary: `The stack "${stack}" has no output "${name}"`,
    detail: didYouMean(name, names) ?? (names.length > 0 ? `It has ${names.join(", ")}.` : "It has no outputs yet."),
  });
}

/** An output of another stack, as its last `up` left it. A secret stays secret. */
export function stackOutput<T = Untyped>(stack: Input<string>, name: Input<string>): Output<T> {
  return declareLookup({ type: "stackOutput", provider: STACKS, args: { stack, name } });
}
