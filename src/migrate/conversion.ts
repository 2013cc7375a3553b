import type { Address } from "../model/address.ts";
import type { SecretRegistry } from "../model/secrets.ts";
import type { StateRecord } from "../model/state.ts";
import type { ProviderSource } from "../providers/terraform/install/source.ts";
import type { ConfigKeys } from "./program/config-keys.ts";
import type { Import } from "./program/text.ts";

export interface ConversionRequest {
  /** The comment that starts the program. */
  readonly header: string;
  /** By source. */
  readonly imports: ReadonlyMap<string, Import>;
  /** The keys that the stack's config holds already. */
  readonly configured: readonly string[];
  /** Is told every secret that is found. */
  readonly secrets: SecretRegistry;
}

/** Another tool's state as a stack: its records, and a program that declares them as they are. */
export interface Conversion {
  readonly program: string;
  readonly records: readonly StateRecord[];
  readonly providers: readonly { readonly source: ProviderSource; readonly address: Address }[];
  readonly config: readonly { key: string; value: string; secret: boolean; isJson?: boolean }[];
  /** Config keys that the program requires, and that the user must set. */
  readonly missing: ConfigKeys["missing"];
  readonly notes: readonly string[];
}
