// What each service adds to the request that it stores. The values follow the examples in Azure/azure-rest-api-specs
// and, for AKS, the replies recorded in Azure/azure-service-operator. A type that is not here echoes its request.
import { createHash } from "node:crypto";
import { withDefaults } from "../inventory.ts";
import { GROUP_TYPE, type ResourceId, SUBSCRIPTION, TENANT } from "./ids.ts";

export interface ResourceType {
  /** The calls that finish in their reply. Others start an operation. */
  immediate?: string[];
  /** Has no `provisioningState`. */
  stateless?: boolean;
  /** Its `provisioningState` during a create, where that is not `Updating`. */
  creating?: string;
  /**
   * Children that are also a list among its properties. In a `flat` list they have no `properties` of their own.
   * With `prunes`, a PUT deletes the children that its list leaves out.
   */
  embeds?: { property: string; collection: string; flat?: boolean; prunes?: boolean };
  /** The error code that refuses a delete while another resource refers to it. */
  inUse?: string;
  defaults?(id: ResourceId, sent: any): object;
  /** Children that the service makes with it, by their path. */
  brings?: Record<string, object>;
  actions?: Record<string, (resource: any) => object>;
}

/** A GUID that stays the same for the same text. */
const guid = (text: string) =>
  createHash("md5")
    .update(text)
    .digest("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const ALL = ["create", "update", "delete"];
const KUBERNETES = { minor: "1.32", patch: "1.32.7" };
const NAME_SERVERS = ["com", "net", "org", "info"].map((tld, n) => `ns${n + 1}-01.azure-dns.${tld}.`);

const agentPool: ResourceType = {
  creating: "Creating",
  defaults: () => ({
    properties: {
      count: 1,
      osDiskSizeGB: 128,
      osDiskType: "Managed",
      kubeletDiskType: "OS",
      maxPods: 250,
      type: "VirtualMachineScaleSets",
      scaleDownMode: "Delete",
      powerState: { code: "Running" },
      orchestratorVersion: KUBERNETES.minor,
      currentOrchestratorVersion: KUBERNETES.patch,
      enableNodePublicIP: false,
      mode: "User",
      osType: "Linux",
      osSKU: "Ubuntu",
      nodeImageVersion: "AKSUbuntu-2204gen2containerd-202509.18.0",
      upgradeSettings: { maxSurge: "10%", maxUnavailable: "0" },
      enableFIPS: false,
    },
  }),
};

const managedCluster: ResourceType = {
  creating: "Creating",
  embeds: { property: "agentPoolProfiles", collection: "agentPools", flat: true },
  defaults: ({ id, name, group }, { location, identity, properties }) => ({
    kind: "Base",
    sku: { name: "Base", tier: "Free" },
    ...(identity?.type === "SystemAssigned" && { identity: { principalId: guid(id), tenantId: TENANT } }),
    properties: {
      powerState: { code: "Running" },
      kubernetesVersion: KUBERNETES.minor,
      currentKubernetesVersion: KUBERNETES.patch,
      // The real name ends in azmk8s.io. This one cannot lead anywhere.
      fqdn: `${properties.dnsPrefix}-${guid(id).slice(0, 8)}.hcp.${location}.invalid`,
      servicePrincipalProfile: { clientId: "msi" },
      nodeResourceGroup: `MC_${group}_${name}_${location}`,
      enableRBAC: true,
      supportPlan: "KubernetesOfficial",
      networkProfile: {
        networkPlugin: "azure",
        networkPluginMode: "overlay",
        networkPolicy: "none",
        networkDataplane: "azure",
        loadBalancerSku: "standard",
        loadBalancerProfile: { managedOutboundIPs: { count: 1 }, backendPoolType: "nodeIPConfiguration" },
        podCidr: "10.244.0.0/16",
        serviceCidr: "10.0.0.0/16",
        dnsServiceIP: "10.0.0.10",
        outboundType: "loadBalancer",
        podCidrs: ["10.244.0.0/16"],
        serviceCidrs: ["10.0.0.0/16"],
        ipFamilies: ["IPv4"],
      },
      maxAgentPools: 100,
      autoUpgradeProfile: { nodeOSUpgradeChannel: "NodeImage" },
      securityProfile: {},
      storageProfile: {
        diskCSIDriver: { enabled: true },
        fileCSIDriver: { enabled: true },
        snapshotController: { enabled: true },
      },
      oidcIssuerProfile: { enabled: false },
      workloadAutoScalerProfile: {},
      metricsProfile: { costAnalysis: { enabled: false } },
      nodeProvisioningProfile: { mode: "Manual", defaultNodePools: "Auto" },
      bootstrapProfile: { artifactSource: "Direct" },
    },
  }),
  actions: {
    listClusterUserCredential: (cluster) => credentials(cluster, "clusterUser"),
    listClusterAdminCredential: (cluster) => credentials(cluster, "clusterAdmin"),
  },
};

function credentials({ id, name }, user: string) {
  const kubeconfig = `apiVersion: v1
kind: Config
current-context: ${name}
clusters: [{ name: ${name}, cluster: { server: "https://127.0.0.1:1" } }]
contexts: [{ name: ${name}, context: { cluster: ${name}, user: ${user} } }]
users: [{ name: ${user}, user: { token: ${guid(id + user)} } }]
`;
  return { kubeconfigs: [{ name: user, value: Buffer.from(kubeconfig).toString("base64") }] };
}

const recordSet: ResourceType = {
  immediate: ALL,
  defaults: ({ name, parent }) => ({
    properties: { fqdn: `${name === "@" ? "" : `${name}.`}${parent!.split("/").at(-1)}.`, targetResource: {} },
  }),
};

const TYPES: Record<string, ResourceType> = {
  [GROUP_TYPE]: { immediate: ["create", "update"] },
  "Microsoft.Network/expressRouteCircuits": {
    defaults: ({ id }) => ({
      properties: {
        circuitProvisioningState: "Enabled",
        serviceProviderProvisioningState: "NotProvisioned",
        serviceKey: guid(id),
      },
    }),
  },
  "Microsoft.Network/virtualNetworks": {
    embeds: { property: "subnets", collection: "subnets", prunes: true },
    defaults: ({ id }) => ({
      properties: { resourceGuid: guid(id), virtualNetworkPeerings: [], enableDdosProtection: false },
    }),
  },
  "Microsoft.Network/virtualNetworks/subnets": {
    inUse: "InUseSubnetCannotBeDeleted",
    defaults: () => ({
      properties: {
        delegations: [],
        privateEndpointNetworkPolicies: "Disabled",
        privateLinkServiceNetworkPolicies: "Enabled",
      },
    }),
  },
  "Microsoft.Network/networkSecurityGroups": {
    inUse: "InUseNetworkSecurityGroupCannotBeDeleted",
    embeds: { property: "securityRules", collection: "securityRules", prunes: true },
    defaults: ({ id }) => ({ properties: { resourceGuid: guid(id) } }),
  },
  "Microsoft.Network/networkSecurityGroups/securityRules": {
    defaults: () => ({
      properties: {
        sourcePortRanges: [],
        destinationPortRanges: [],
        sourceAddressPrefixes: [],
        destinationAddressPrefixes: [],
      },
    }),
  },
  "Microsoft.Network/publicIPAddresses": {
    defaults: ({ id }, { properties }) => ({
      sku: { name: "Basic", tier: "Regional" },
      properties: {
        resourceGuid: guid(id),
        publicIPAddressVersion: "IPv4",
        publicIPAllocationMethod: "Dynamic",
        idleTimeoutInMinutes: 4,
        ipTags: [],
        // A dynamic address has none until something uses it.
        ...(properties?.publicIPAllocationMethod === "Static" && {
          ipAddress: `203.0.113.${Number.parseInt(guid(id).slice(0, 2), 16)}`,
        }),
      },
    }),
  },
  "Microsoft.Network/dnsZones": {
    immediate: ["create", "update"],
    stateless: true,
    defaults: () => ({ properties: { maxNumberOfRecordSets: 10000, nameServers: NAME_SERVERS, zoneType: "Public" } }),
    brings: {
      "NS/@": { properties: { TTL: 172800, NSRecords: NAME_SERVERS.map((nsdname) => ({ nsdname })) } },
      "SOA/@": {
        properties: {
          TTL: 3600,
          SOARecord: {
            host: NAME_SERVERS[0],
            email: "azuredns-hostmaster.microsoft.com",
            serialNumber: 1,
            refreshTime: 3600,
            retryTime: 300,
            expireTime: 2419200,
            minimumTTL: 300,
          },
        },
      },
    },
  },
  "Microsoft.Network/dnsZones/A": recordSet,
  "Microsoft.Network/dnsZones/NS": recordSet,
  "Microsoft.Network/dnsZones/SOA": recordSet,
  "Microsoft.ManagedIdentity/userAssignedIdentities": {
    immediate: ALL,
    stateless: true,
    defaults: ({ id }) => ({ properties: { tenantId: TENANT, principalId: guid(id), clientId: guid(`client ${id}`) } }),
  },
  "Microsoft.Authorization/roleDefinitions": { immediate: ALL, stateless: true },
  "Microsoft.Authorization/roleAssignments": {
    immediate: ALL,
    stateless: true,
    defaults: ({ parent }) => ({
      properties: { scope: parent ?? `/subscriptions/${SUBSCRIPTION}`, principalType: "ServicePrincipal" },
    }),
  },
  "Microsoft.ContainerService/managedClusters": managedCluster,
  "Microsoft.ContainerService/managedClusters/agentPools": agentPool,
};

export function typeOf({ type }: ResourceId): ResourceType {
  return Object.entries(TYPES).find(([name]) => name.toLowerCase() === type.toLowerCase())?.[1] ?? {};
}

/** The resource that a request makes: the id decides its name, and a location is stored in its short form. */
export function resourceOf(id: ResourceId, request: any): any {
  const sent = {
    ...request,
    ...(request.location && { location: request.location.toLowerCase().replaceAll(" ", "") }),
  };
  const defaults = { properties: {}, ...typeOf(id).defaults?.(id, sent) };
  return { ...withDefaults(sent, defaults), id: id.id, name: id.name, type: id.type };
}
