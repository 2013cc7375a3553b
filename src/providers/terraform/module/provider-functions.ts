import type { CtyType } from "../../../cty/type.ts";
import { fail } from "../../../hcl/fault.ts";
import { ANY_AT_ALL, type Definition, type Parameter } from "../../../hcl/functions/define.ts";
import type { Type } from "../../../hcl/values/type.ts";
import { DYNAMIC, isWhollyKnown, typeOf, unknown, type Val } from "../../../hcl/values/value.ts";
import { didYouMean } from "../../../model/suggest.ts";
import type { FunctionSchema } from "../schema/types.ts";
import { lift } from "./lift.ts";
import { plain } from "./lower.ts";
import type { Plugin } from "./plugins.ts";

const NOT_LOADED: Definition = { parameters: [], rest: ANY_AT_ALL, returns: "dynamic", run: () => DYNAMIC };

/**
 * An evaluation cannot wait, so a provider's function answers "unknown" at first. The calls are then made together, and
 * the evaluation is done again.
 */
export class ProviderFunctions {
  readonly #pending: Promise<unknown>[] = [];

  async run(evaluate: () => Val): Promise<Val> {
    for (;;) {
      try {
        const value = evaluate();
        if (this.#pending.length === 0) return value;
      } catch (error) {
        if (this.#pending.length === 0) throw error;
      }
      await Promise.all(this.#pending.splice(0));
    }
  }

  definitionOf(plugin: Plugin, name: string): Definition {
    const { loaded, source } = plugin;
    if (!loaded) {
      this.#pending.push(plugin.schemas());
      return NOT_LOADED;
    }
    const schema = loaded.function(name);
    if (!schema)
      return fail(
        `The provider ${source.address} has no function "${name}"`,
        didYouMean(name, loaded.namesOf("functions")),
      );
    return {
      parameters: schema.parameters.map(parameterOf),
      rest: schema.rest && parameterOf(schema.rest),
      returns: schema.returns as Type,
      mayBeNull: true,
      run: (args, type) => {
        if (!args.every(isWhollyKnown)) return unknown(type);
        const call = plugin.call(
          name,
          args.map((arg) => ({ value: plain(arg), type: typeOf(arg) as CtyType })),
        );
        if (call.error !== undefined) fail(call.error);
        if (call.result) return lift(call.result.value, call.result.type);
        this.#pending.push(call.done);
        return unknown(type);
      },
    };
  }
}

function parameterOf({ type, nullable }: FunctionSchema["parameters"][number]): Parameter {
  return { type: type as Type, nullable, untyped: true };
}
