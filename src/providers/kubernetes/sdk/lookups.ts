import { declareLookup } from "../../../program/sdk/lookup.ts";
import type { LookupOptions, OptionalLookupOptions } from "../../../program/sdk/options.ts";
import type { Inputs, Output, Untyped } from "../../../program/sdk/output-types.ts";
import { GET_OBJECT, LIST_OBJECTS } from "../objects/naming.ts";
import { family } from "./provider.ts";

interface KindArgs {
  apiVersion: string;
  kind: string;
  /** Left out: the provider's. */
  namespace?: string;
}

interface ListArgs extends KindArgs {
  allNamespaces?: boolean;
  /** As for kubectl: `app=web,tier!=cache`. */
  labelSelector?: string;
  fieldSelector?: string;
}

/** Reads an object that may not exist. */
export function getObject<T = Untyped>(
  args: Inputs<KindArgs & { name: string }>,
  options: OptionalLookupOptions,
): Output<T | undefined>;
/** Reads an existing object. One that is not there is an error. */
export function getObject<T = Untyped>(args: Inputs<KindArgs & { name: string }>, options?: LookupOptions): Output<T>;
export function getObject<T>(args: object, options?: LookupOptions): Output<T> {
  return declareLookup({ type: GET_OBJECT, provider: family, args, options });
}

/** Reads the existing objects of a kind. */
export function listObjects<T = Untyped>(args: Inputs<ListArgs>, options?: LookupOptions): Output<T[]> {
  return declareLookup({ type: LIST_OBJECTS, provider: family, args, options });
}
