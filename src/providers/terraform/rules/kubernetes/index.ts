import type { ShippedRules } from "../rule.ts";
import type { Dialect } from "./settings.ts";

const HOLDS_DATA = /^kubernetes_(?:namespace|persistent_volume|persistent_volume_claim)(?:_v1)?$/;

function rulesOf(dialect: Dialect, namespaces: readonly string[]): ShippedRules {
  return {
    sources: namespaces.map((namespace) => `${namespace}/${dialect}`),
    ruleFor: (type) => ({ holdsData: HOLDS_DATA.test(type) }),
    tables: async (config, context) => (await import("./tables.ts")).connect(dialect, config, context),
  };
}

export const kubernetesRules: readonly ShippedRules[] = [
  rulesOf("kubernetes", ["hashicorp", "opentofu"]),
  rulesOf("helm", ["hashicorp", "opentofu"]),
  rulesOf("kubectl", ["gavinbunney", "alekc", "hashicorp"]),
];
