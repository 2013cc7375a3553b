import type { ProviderSource } from "../install/source.ts";
import { awsRules } from "./aws/index.ts";
import { azurermRules } from "./azurerm/index.ts";
import { googleRules } from "./google/index.ts";
import { kubernetesRules } from "./kubernetes/index.ts";
import { logicalRules } from "./logical.ts";
import { nodePoolRules } from "./node-pools.ts";
import { postgresqlRules } from "./postgresql.ts";
import { rancher2Rules } from "./rancher2.ts";
import type { ShippedRules } from "./rule.ts";
import { vaultRules } from "./vault.ts";

const SHIPPED: readonly ShippedRules[] = [
  awsRules,
  azurermRules,
  googleRules,
  ...kubernetesRules,
  ...logicalRules,
  ...nodePoolRules,
  postgresqlRules,
  rancher2Rules,
  vaultRules,
];

/** The host is ignored: a private registry that mirrors a provider keeps its name. */
export function shippedRules({ namespace, type }: ProviderSource): ShippedRules | undefined {
  return SHIPPED.find(({ sources }) => sources.includes(`${namespace}/${type}`));
}
