// Types with a signal of ready or gone that moto can serve.
import { TRUST } from "./catalog.ts";

/** Those that readiness.test.ts takes through the real provider. */
export const AWAITED = `acm_certificate autoscaling_group db_instance ecs_cluster ecs_service instance kms_key
  lb_target_group_attachment route secretsmanager_secret ssm_document vpc_endpoint vpc_peering_connection`
  .split(/\s+/)
  .map((type) => `aws_${type}`);

export const AMI = "ami-00000000000000001";

export function network(aws, cidr = "10.0") {
  const vpc = aws("vpc", `vpc-${cidr}`, { cidr_block: `${cidr}.0.0/16` });
  const subnet = (zone: string, n: number) =>
    aws("subnet", `${cidr}-${zone}`, {
      vpc_id: vpc.id,
      cidr_block: `${cidr}.${n}.0/24`,
      availability_zone: `us-east-1${zone}`,
    }).id;
  return { vpc_id: vpc.id, subnets: ["a", "b"].map(subnet) };
}

export function service(aws, { image = "one", ...inputs }) {
  const container_definitions = JSON.stringify([{ name: "web", image: `127.0.0.1:1/${image}`, memory: 64 }]);
  const definition = aws("ecs_task_definition", "web", {
    family: "web",
    network_mode: "awsvpc",
    container_definitions,
    skip_destroy: true,
  });
  const { subnets, vpc_id } = network(aws, "10.1");
  const security_groups = [aws("security_group", "web", { vpc_id }).id];
  aws("ecs_service", "web", {
    name: "web",
    cluster: aws("ecs_cluster", "cluster", { name: "web" }).arn,
    task_definition: definition.arn,
    desired_count: 2,
    network_configuration: { subnets, security_groups },
    ...inputs,
  });
}

export const role = (aws, name: string) => aws("iam_role", name, { name, assume_role_policy: TRUST });
