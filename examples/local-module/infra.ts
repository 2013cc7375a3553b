import { terraform, terraformModule } from "settle-iac/terraform";

const aws = terraform("hashicorp/aws");

const net = terraformModule(
  "./network",
  "net",
  { cidr: "10.8.0.0/16", zones: ["us-east-1a", "us-east-1b"] },
  { resources: { "aws_vpc.this": { retainOnDelete: true } } },
);

aws.resource("aws_network_interface", "web", { subnet_id: net.outputs.subnet_ids[0] });

export const subnets = net.outputs.subnet_ids;
