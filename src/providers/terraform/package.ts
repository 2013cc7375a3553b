import type { ProviderPackage } from "../../model/provider.ts";
import type { ProviderFamily } from "../kit/index.ts";
import { type ProviderSource, packageNameOf, parseSource } from "./install/source.ts";
import { takeHost } from "./warm.ts";

/** Config keys that, by the habit of most providers, say which server is meant. */
const LOCATION = /(?:^|_)(?:host|hostname|endpoint|url|uri|address|server)$|^(?:kubernetes|kubeconfig|config_path)$/;
const INCIDENTAL = /proxy|token|oidc|metadata/;

export function providerPackage(from: string): ProviderPackage {
  const source = parseSource(from);
  return {
    name: packageNameOf(source),
    locatedBy: (config) => Object.keys(config).filter((key) => LOCATION.test(key) && !INCIDENTAL.test(key)),
    async connect(config, context) {
      const [host, { HostedProvider }] = await Promise.all([takeHost(source, context), import("./provider.ts")]);
      return HostedProvider.configure(host, source, config, context);
    },
  };
}

/** The type in the addresses of a provider's instances: `terraform.aws.Provider`. */
export function providerType(source: ProviderSource): ProviderFamily["type"] {
  return `terraform.${source.type}.Provider`;
}
