import type { ProviderPackage } from "../../model/provider.ts";
import { packageNameOf, parseSource } from "./install/source.ts";
import { mergeRules, type Rule } from "./rules/rule.ts";
import { shippedRules } from "./rules/shipped.ts";

/** Config keys that, by the habit of most providers, say which server is meant. */
const LOCATION = /(?:^|_)(?:host|hostname|endpoint|url|uri|address|server)$|^(?:kubernetes|kubeconfig|config_path)$/;

/** `defined` gives the rules that a program defined for a type. */
export function providerPackage(from: string, defined: (type: string) => readonly Rule[] = () => []): ProviderPackage {
  const source = parseSource(from);
  const ruleFor = (type: string): Rule => mergeRules([shippedRules(source)?.ruleFor(type), ...defined(type)]);
  return {
    name: packageNameOf(source),
    locatedBy: (config) => Object.keys(config).filter((key) => LOCATION.test(key) && !key.includes("proxy")),
    async connect(config, context) {
      const { HostedProvider, startHost } = await import("./provider.ts");
      return HostedProvider.configure(await startHost(source, context), source, config, ruleFor, context);
    },
  };
}
