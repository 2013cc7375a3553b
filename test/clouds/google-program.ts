// One resource of each google type that the simulator serves. It imports nothing, so any project can use it.

export interface GoogleSettings {
  /** Starts the name of every resource and object. */
  prefix?: string;
  /** A number that shows in something that each type but the template can change in place. */
  edition?: number;
  /** What an earlier call returned. These are referred to instead, so that no resource waits for another of this call. */
  parents?: any;
}

/** The node pool goes into this cluster, which the test plants. */
export const GKE = { cluster: "shared", location: "europe-west1-b" };

export function declareGoogle(google, { prefix = "app", edition = 1, parents }: GoogleSettings = {}) {
  const declare = (type: string, label: string, inputs: object) =>
    google.resource(`google_${type}`, `${prefix}-${label}`, { name: `${prefix}-${label}`, ...inputs });
  const labels = { edition: String(edition) };

  const routing_mode = edition % 2 ? "REGIONAL" : "GLOBAL";
  const network = declare("compute_network", "network", { auto_create_subnetworks: false, routing_mode });
  const subnet = declare("compute_subnetwork", "subnet", {
    network: (parents?.network ?? network).id,
    ip_cidr_range: `10.${parents ? 2 : 1}.0.0/24`,
    private_ip_google_access: edition > 1,
  });
  const disk = declare("compute_disk", "disk", { size: 10, labels });
  const template = declare("compute_instance_template", "template", {
    machine_type: "e2-small",
    disk: [{ source: (parents?.disk ?? disk).name, mode: "READ_ONLY", auto_delete: false }],
    network_interface: [{ subnetwork: (parents?.subnet ?? subnet).id }],
  });
  declare("compute_instance_group_manager", "group", {
    base_instance_name: prefix,
    version: [{ instance_template: (parents?.template ?? template).id }],
    target_size: edition,
  });
  declare("container_node_pool", "pool", { ...GKE, node_count: edition });
  declare("pubsub_topic", "topic", { labels });
  return { network, subnet, disk, template };
}
