// One resource of each azurerm type that the simulator is known to serve. It imports nothing, so any project can use it.

export interface AzureSettings {
  /** Starts the name of every resource and object. */
  prefix?: string;
  /** A number that shows in something that each type can change in place. */
  edition?: number;
  /** What an earlier call returned. Children go into those resources, so that none waits for another of this call. */
  parents?: any;
}

const location = "westeurope";

export function declareAzure(azure, { prefix = "app", edition = 1, parents }: AzureSettings = {}) {
  const declare = (type: string, label: string, inputs: object) =>
    azure.resource(`azurerm_${type}`, `${prefix}-${label}`, { name: `${prefix}-${label}`, ...inputs });
  const tags = { edition: String(edition) };
  const group = declare("resource_group", "group", { location, tags });
  const resource_group_name = (parents?.group ?? group).name;
  const placed = { resource_group_name, location, tags };

  const network = declare("virtual_network", "network", { ...placed, address_space: ["10.1.0.0/16"] });
  declare("subnet", "subnet", {
    resource_group_name,
    virtual_network_name: (parents?.network ?? network).name,
    address_prefixes: [`10.1.${parents ? 100 : edition}.0/24`],
  });
  const firewall = declare("network_security_group", "firewall", placed);
  declare("network_security_rule", "rule", {
    resource_group_name,
    network_security_group_name: (parents?.firewall ?? firewall).name,
    priority: parents ? 200 : 100,
    direction: "Inbound",
    access: "Allow",
    protocol: "Tcp",
    source_address_prefix: "*",
    source_port_range: "*",
    destination_address_prefix: "*",
    destination_port_range: String(8000 + edition),
  });
  declare("public_ip", "address", { ...placed, allocation_method: "Static" });
  declare("user_assigned_identity", "identity", placed);

  const zone = declare("dns_zone", "zone", { name: `${prefix}.example`, resource_group_name, tags });
  const zone_name = (parents?.zone ?? zone).name;
  declare("dns_a_record", "record", { resource_group_name, zone_name, ttl: 60, records: ["192.0.2.1"], tags });

  // AKS fills in `upgrade_settings`, and the provider plans to remove what the program does not repeat.
  const pool = { vm_size: "Standard_D2s_v5", upgrade_settings: [{ max_surge: "10%" }] };
  const cluster = declare("kubernetes_cluster", "cluster", {
    ...placed,
    dns_prefix: prefix,
    identity: [{ type: "SystemAssigned" }],
    default_node_pool: [{ ...pool, name: "system", node_count: 1 }],
  });
  const kubernetes_cluster_id = (parents?.cluster ?? cluster).id;
  declare("kubernetes_cluster_node_pool", "pool", {
    ...pool,
    name: prefix,
    kubernetes_cluster_id,
    node_count: edition,
    tags,
  });
  return { group, network, firewall, zone, cluster };
}
