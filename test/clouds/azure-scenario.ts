import assert from "node:assert/strict";
import { terraform } from "../../src/providers/terraform/index.ts";
import { AZURE_SUBSCRIPTION, startAzure } from "../simulators/azure/index.ts";
import { TestStack } from "../terraform/rigs/stack.ts";

export const groupId = (name: string) => `${AZURE_SUBSCRIPTION}/resourceGroups/${name}`;

/** By label, the ids of objects named as `declareAzure` names its own, whose prefix is `app`. */
export function azureIds(prefix: string, parents = prefix) {
  const inGroup = (service: string, path: string) =>
    `${groupId(`${parents}-group`)}/providers/Microsoft.${service}/${path}`;
  return {
    group: groupId(`${prefix}-group`),
    network: inGroup("Network", `virtualNetworks/${prefix}-network`),
    subnet: inGroup("Network", `virtualNetworks/${parents}-network/subnets/${prefix}-subnet`),
    firewall: inGroup("Network", `networkSecurityGroups/${prefix}-firewall`),
    rule: inGroup("Network", `networkSecurityGroups/${parents}-firewall/securityRules/${prefix}-rule`),
    address: inGroup("Network", `publicIPAddresses/${prefix}-address`),
    identity: inGroup("ManagedIdentity", `userAssignedIdentities/${prefix}-identity`),
    zone: inGroup("Network", `dnsZones/${prefix}.example`),
    record: inGroup("Network", `dnsZones/${parents}.example/A/${prefix}-record`),
    cluster: inGroup("ContainerService", `managedClusters/${prefix}-cluster`),
    pool: inGroup("ContainerService", `managedClusters/${parents}-cluster/agentPools/${prefix}`),
  };
}

/** A simulated Azure that the test fails if anything gets past. */
export async function azureFor(t) {
  const azure = await startAzure();
  t.after(() => assert.deepEqual(azure.escapes, []));
  /** What is there, but for what Azure makes by itself. */
  const listing = () => azure.resources.ids().filter((id) => !/\/(@|agentPools\/system|roleDefinitions\/.*)$/.test(id));
  return { ...azure, listing };
}

export async function azureScenario(t, declare, settings = {}) {
  const azure = await azureFor(t);
  const program = (now) => void declare(terraform("hashicorp/azurerm", { ...azure.config, ...now.provider }), now);
  return { azure, stack: new TestStack<any>(settings, program, { env: azure.env }) };
}
