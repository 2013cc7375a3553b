import type { Path } from "../../model/path.ts";
import type { ProviderPackage } from "../../model/provider.ts";
import { nameAt } from "../../model/show.ts";
import { isAttributes, isList, type Value } from "../../model/value.ts";
import type { ProviderFamily } from "../kit/index.ts";
import { BUILT_IN, type ProviderSource, packageNameOf, parseSource } from "./install/source.ts";
import { takeHost } from "./warm.ts";

/** Config keys that, by the habit of most providers, say which server is meant. */
const LOCATION = /(?:^|_)(?:host|hostname|endpoint|url|uri|address|server)$|^(?:kubernetes|kubeconfig|config_path)$/;
const INCIDENTAL = /proxy|token|oidc|metadata/;
/** And those that say which part of it. */
const SCOPE =
  /^(?:port|region|project|project_id|account|account_id|subscription_id|tenant|tenant_id|org|organization|owner|namespace|cluster|context|config_context|config_paths|datacenter)$/;

export function providerPackage(from: string): ProviderPackage {
  const source = parseSource(from);
  return {
    name: packageNameOf(source),
    locatedBy: (config) => Object.keys(config).filter((key) => LOCATION.test(key) && !INCIDENTAL.test(key)),
    pinnedBy: (config) => pinnedIn(config, []),
    async connect(config, context) {
      if (source.address === BUILT_IN) return (await import("./built-in/provider.ts")).builtInProvider(context);
      const [host, { HostedProvider }] = await Promise.all([takeHost(source, context), import("./provider.ts")]);
      return HostedProvider.configure(host, source, config, context);
    },
  };
}

/** Settings may lie in a block, beside credentials that change on every run. */
function pinnedIn(value: Value, path: Path): Path[] {
  const name = nameAt(path);
  if (INCIDENTAL.test(name) || /^(?:exec|default_tags|default_labels|headers)$/.test(name)) return [];
  if (isAttributes(value)) return Object.entries(value).flatMap(([key, item]) => pinnedIn(item, [...path, key]));
  if (isList(value) && value.some(isAttributes))
    return value.flatMap((item, index) => pinnedIn(item, [...path, index]));
  return LOCATION.test(name) || SCOPE.test(name) ? [path] : [];
}

/** The type in the addresses of a provider's instances: `terraform.aws.Provider`. */
export function providerType(source: ProviderSource): ProviderFamily["type"] {
  return `terraform.${source.type}.Provider`;
}
