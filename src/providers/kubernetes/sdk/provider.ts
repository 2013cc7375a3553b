import { isPlainObject } from "../../../program/sdk/expression.ts";
import type { ProviderOptions } from "../../../program/sdk/options.ts";
import type { Inputs } from "../../../program/sdk/output-types.ts";
import { type ProviderFamily, ProviderInstance } from "../../../program/sdk/provider-instance.ts";
import type { ProviderConfig } from "../connection/config.ts";
import { providerPackage } from "../package.ts";

export const family: ProviderFamily = { package: providerPackage, type: "k8s.Provider" };

/** A cluster, and how to sign in to it. Its settings may be `Output`s of the resource that makes the cluster. */
export class Provider extends ProviderInstance {
  constructor(name: string, config: Inputs<ProviderConfig> = {}, options?: ProviderOptions) {
    // `{ kubeconfig: process.env.UNSET }` must not come to mean "whichever cluster this machine points at".
    const explicit = isPlainObject(config) ? ["kubeconfig", "server", "context"].filter((key) => key in config) : [];
    super(family, name, explicit.length > 0 ? { ...config, explicit } : config, options);
  }
}
