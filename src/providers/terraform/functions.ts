import { type Boxed, boxWithin, unbox } from "../../cty/dynamic.ts";
import type { CtyType } from "../../cty/type.ts";
import type { Value } from "../../model/value.ts";
import { type Host, wire } from "./host.ts";
import type { FunctionSchema } from "./schema/types.ts";

export type FunctionResult = { readonly result: Boxed; readonly error?: undefined } | { readonly error: string };

/** The arguments are as many as it takes, wholly known, and already of its parameters' types. */
export async function callFunction(host: Host, name: string, args: readonly Boxed[]): Promise<FunctionResult> {
  const { parameters, rest, returns } = host.schemas.function(name) as FunctionSchema;
  const encoded = args.map(({ value, type }, index) => {
    const declared = (parameters[index] ?? rest)?.type as CtyType;
    return wire(boxWithin(value, type, declared), declared);
  });
  const { result, error } = await host.ask("callFunction", { name, arguments: encoded });
  if (error) return { error: error.text?.trim() || "The provider gave no reason" };
  const value: Value = host.decode(result, returns);
  const type = returns === "dynamic" && value !== null ? (value as Boxed).type : returns;
  return { result: { type, value: unbox(value, returns) } };
}
