import { formatAddress } from "../../model/address.ts";
import type { LookupDeclaration } from "../../model/declaration.ts";
import { captureSite, openFrame } from "../runtime/frame.ts";
import { toEntries } from "./expression.ts";
import { type LookupOptions, OPTION_NAMES, type OptionalLookupOptions, OptionReader } from "./options.ts";
import { outputOf } from "./output.ts";
import type { Inputs, Output, Untyped } from "./output-types.ts";
import { place } from "./placement.ts";
import { chooseProvider, type ProviderFamily } from "./provider-instance.ts";

export interface LookupSpec {
  readonly type: string;
  readonly provider: ProviderFamily;
  readonly args: unknown;
  readonly options?: LookupOptions;
  readonly pure?: boolean;
  readonly ephemeral?: boolean;
}

export type LookupFunction<A, R> = (args: Inputs<A>, options?: LookupOptions) => Output<R>;

export type Lookup<A, R> = ((args: Inputs<A>, options: OptionalLookupOptions) => Output<R | undefined>) &
  LookupFunction<A, R>;

export function declareLookup<T = Untyped>({ type, provider, args, options, pure, ephemeral }: LookupSpec): Output<T> {
  const site = captureSite(declareLookup);
  const subject = `The lookup ${type}`;
  const frame = openFrame(subject, site, { stored: false });
  const reader = new OptionReader(options, OPTION_NAMES.lookup, subject, site);
  const placement = place(frame, reader);
  const declaration: LookupDeclaration = {
    kind: "lookup",
    address: formatAddress(placement.prefix, `lookup.${type}`, frame.next(`${placement.prefix}:${type}`)),
    site,
    type,
    provider: chooseProvider(frame, provider, placement, reader),
    args: toEntries(args, `the arguments of ${type}`, site),
    dependsOn: placement.dependsOn,
    pure,
    ephemeral,
    optional: reader.flag("optional"),
  };
  frame.declarations.push(declaration);
  return outputOf(declaration);
}
