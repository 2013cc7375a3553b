import { config } from "settle-iac";
import { terraform } from "settle-iac/terraform";
import { nodeTemplateType } from "./node-template.ts";

// Both providers take their address and credentials from the environment.
const aws = terraform("hashicorp/aws", { skip_metadata_api_check: "true" });
const rancher = terraform("rancher/rancher2", {});
const NodeTemplate = nodeTemplateType({
  url: process.env.RANCHER_URL ?? "",
  token: process.env.RANCHER_TOKEN_KEY ?? "",
});

const region = "us-east-1";
const vpc = aws.resource("aws_vpc", "main", { cidr_block: "10.0.0.0/16" });
const gateway = aws.resource("aws_internet_gateway", "main", { vpc_id: vpc.id });
const routes = aws.resource("aws_route_table", "public", { vpc_id: vpc.id });
aws.resource("aws_route", "internet", {
  route_table_id: routes.id,
  destination_cidr_block: "0.0.0.0/0",
  gateway_id: gateway.id,
});

function publicSubnet(zone: string, cidr_block: string) {
  const subnet = aws.resource("aws_subnet", zone, { vpc_id: vpc.id, cidr_block, availability_zone: region + zone });
  aws.resource("aws_route_table_association", zone, { subnet_id: subnet.id, route_table_id: routes.id });
  return subnet;
}
const subnet = publicSubnet("a", "10.0.1.0/24");
publicSubnet("b", "10.0.2.0/24");
publicSubnet("c", "10.0.3.0/24");
const firewall = aws.resource("aws_security_group", "nodes", { name: "nodes", vpc_id: vpc.id });

const credential = rancher.resource("rancher2_cloud_credential", "aws", {
  name: "aws",
  amazonec2_credential_config: [{ access_key: "nodes", secret_key: config.requireSecret("nodeSecretKey") }],
});

const template = new NodeTemplate(
  "nodes",
  {
    name: "nodes",
    cloudCredentialId: credential.id,
    amazonec2Config: { region, vpcId: vpc.id, subnetId: subnet.id, securityGroup: [firewall.name] },
  },
  { rule: { inUse: (message) => message.includes("is in use") } },
);

// The cluster does not depend on the template, and nothing refers to the gateway or the routes.
const cluster = rancher.resource("rancher2_cluster", "main", { name: "main" });

const pool = rancher.resource("rancher2_node_pool", "nodes", {
  cluster_id: cluster.id,
  name: "nodes",
  hostname_prefix: "node-",
  node_template_id: template.id,
  quantity: 3,
  etcd: true,
  control_plane: true,
  worker: true,
});

const sync = rancher.resource("rancher2_cluster_sync", "main", { cluster_id: cluster.id, node_pool_ids: [pool.id] });

export const nodes = sync.nodes.apply((all: { requested_hostname: string }[]) =>
  all.map((node) => node.requested_hostname),
);
