// Types to create on moto: for each its inputs, the call that makes it, and how to list it without the provider.
import type { Moto } from "../support/moto.ts";

export interface Entry {
  /** `name` is this stack's prefix, `n` a number that no other stack has, and `base` the objects of `declareBase`. */
  inputs(name: string, n: number, base: any): object;
  call: string;
  list(moto: Moto, base: any): Promise<string[]>;
  /** The provider sleeps for many seconds around its create or delete. */
  slow?: boolean;
}

const all = (text: string, pattern: RegExp) => [...new Set([...text.matchAll(pattern)].map(([, found]) => found))];
const field = (name: string) => new RegExp(`"${name}": ?"([^"]+)"`, "g");

export function query(service: string, action: string, tag: string | RegExp, more = (_base: any) => ({})) {
  const version = { elasticloadbalancing: "2015-12-01", ec2: "2016-11-15" }[service] ?? "2010-05-08";
  return async (moto: Moto, base?: any) => {
    const body = new URLSearchParams({ Action: action, Version: version, ...more(base) }).toString();
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const text = await moto.request(service, "/", { method: "POST", headers, body });
    return all(text, typeof tag === "string" ? new RegExp(`<${tag}>([^<]+)<`, "g") : tag);
  };
}

export function json(service: string, target: string, name: string | RegExp, body = (_base: any) => ({})) {
  return async (moto: Moto, base?: any) => {
    const headers = { "x-amz-target": target, "content-type": "application/x-amz-json-1.1" };
    const text = await moto.request(service, "/", { method: "POST", headers, body: JSON.stringify(body(base)) });
    return all(text, typeof name === "string" ? field(name) : name);
  };
}

const rest = (service: string, path: string, name: string) => async (moto: Moto) =>
  all(await moto.request(service, path), field(name));
const live = (name: string) => () => ({ "Filter.1.Name": "state", "Filter.1.Value.1": name });
const ec2 = (action: string, tag: string | RegExp, more?) => query("ec2", action, tag, more);
const logs = (action: string, name: string, body?) => json("logs", `Logs_20140328.${action}`, name, body);

/** A deleted key is only scheduled to go. */
async function enabledKeys(moto: Moto): Promise<string[]> {
  const keys = await json("kms", "TrentService.ListKeys", "KeyId")(moto);
  const stateOf = (KeyId: string) => json("kms", "TrentService.DescribeKey", "KeyState", () => ({ KeyId }))(moto);
  const states = await Promise.all(keys.map(stateOf));
  return keys.filter((_, index) => states[index][0] === "Enabled");
}

const document = (statement: object) => JSON.stringify({ Version: "2012-10-17", Statement: [statement] });
export const POLICY = document({ Effect: "Allow", Action: "s3:GetObject", Resource: "*" });
export const TRUST = document({
  Effect: "Allow",
  Action: "sts:AssumeRole",
  Principal: { Service: "ec2.amazonaws.com" },
});
const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";

/** What the catalog's objects live in. */
export function declareBase(aws) {
  const vpc = aws.resource("aws_vpc", "base", { cidr_block: "10.0.0.0/16" });
  const role = aws.resource("aws_iam_role", "base", { name: "base", assume_role_policy: TRUST });
  return {
    vpc: vpc.id,
    role: role.name,
    user: aws.resource("aws_iam_user", "base", { name: "base" }).name,
    firewall: aws.resource("aws_security_group", "base", { name: "base", vpc_id: vpc.id }).id,
    table: aws.resource("aws_route_table", "base", { vpc_id: vpc.id }).id,
    gateway: aws.resource("aws_internet_gateway", "base", { vpc_id: vpc.id }).id,
    logs: aws.resource("aws_cloudwatch_log_group", "base", { name: "base" }).name,
    key: aws.resource("aws_kms_key", "base", {}).key_id,
  };
}

const entry = (call: string, list: Entry["list"], inputs: Entry["inputs"], slow?: "slow"): Entry => ({
  call,
  list,
  inputs,
  slow: slow !== undefined,
});
const named = (name: string) => ({ name });

/** Where the cloud allows it, every stack gives a type the very same inputs. */
export const CATALOG: Record<string, Entry> = {
  aws_vpc: entry("ec2:CreateVpc", ec2("DescribeVpcs", "vpcId"), () => ({
    cidr_block: "10.9.0.0/16",
    enable_dns_support: false,
    tags: { Name: "app" },
  })),
  aws_subnet: entry("ec2:CreateSubnet", ec2("DescribeSubnets", "subnetId"), (_, n, { vpc }) => ({
    vpc_id: vpc,
    cidr_block: `10.0.${n}.0/24`,
  })),
  aws_security_group: entry(
    "ec2:CreateSecurityGroup",
    ec2("DescribeSecurityGroups", /<groupName>(app[^<]+)</g),
    (_, __, { vpc }) => ({ name_prefix: "app", vpc_id: vpc }),
  ),
  aws_route_table: entry(
    "ec2:CreateRouteTable",
    ec2("DescribeRouteTables", "routeTableId", ({ vpc }) => ({ "Filter.1.Name": "vpc-id", "Filter.1.Value.1": vpc })),
    (_, __, { vpc }) => ({ vpc_id: vpc }),
  ),
  aws_route: entry(
    "ec2:CreateRoute",
    ec2("DescribeRouteTables", /<destinationCidrBlock>(192[^<]+)</g),
    (_, n, { table, gateway }) => ({
      route_table_id: table,
      gateway_id: gateway,
      destination_cidr_block: `192.168.${n}.0/24`,
    }),
  ),
  aws_internet_gateway: entry(
    "ec2:CreateInternetGateway",
    ec2("DescribeInternetGateways", "internetGatewayId"),
    () => ({}),
  ),
  aws_eip: entry("ec2:AllocateAddress", ec2("DescribeAddresses", "allocationId"), () => ({ domain: "vpc" })),
  aws_ebs_volume: entry(
    "ec2:CreateVolume",
    ec2("DescribeVolumes", "volumeId"),
    () => ({ availability_zone: "us-east-1a", size: 1 }),
    "slow",
  ),
  aws_key_pair: entry("ec2:ImportKeyPair", ec2("DescribeKeyPairs", "keyName"), () => ({
    key_name_prefix: "app",
    public_key: PUBLIC_KEY,
  })),
  aws_launch_template: entry("ec2:CreateLaunchTemplate", ec2("DescribeLaunchTemplates", "launchTemplateId"), () => ({
    name_prefix: "app",
    instance_type: "t3.micro",
  })),
  aws_network_acl: entry(
    "ec2:CreateNetworkAcl",
    ec2("DescribeNetworkAcls", "networkAclId", ({ vpc }) => ({ "Filter.1.Name": "vpc-id", "Filter.1.Value.1": vpc })),
    (_, __, { vpc }) => ({ vpc_id: vpc }),
  ),
  aws_vpn_gateway: entry(
    "ec2:CreateVpnGateway",
    ec2("DescribeVpnGateways", "vpnGatewayId", live("available")),
    () => ({}),
  ),
  aws_vpc_security_group_ingress_rule: entry(
    "ec2:AuthorizeSecurityGroupIngress",
    ec2("DescribeSecurityGroups", "fromPort"),
    (_, n, { firewall }) => ({
      security_group_id: firewall,
      ip_protocol: "tcp",
      cidr_ipv4: "10.0.0.0/8",
      from_port: 8000 + n,
      to_port: 8000 + n,
    }),
  ),
  aws_iam_role: entry("iam:CreateRole", query("iam", "ListRoles", "RoleName"), () => ({
    name_prefix: "app",
    assume_role_policy: TRUST,
  })),
  aws_iam_user: entry("iam:CreateUser", query("iam", "ListUsers", "UserName"), named),
  aws_iam_group: entry("iam:CreateGroup", query("iam", "ListGroups", "GroupName"), named),
  aws_iam_policy: entry(
    "iam:CreatePolicy",
    query("iam", "ListPolicies", "PolicyName", () => ({ Scope: "Local" })),
    (name) => ({
      name,
      policy: POLICY,
    }),
  ),
  aws_iam_instance_profile: entry(
    "iam:CreateInstanceProfile",
    query("iam", "ListInstanceProfiles", "InstanceProfileName"),
    (name, _, { role }) => ({ name, role }),
    "slow",
  ),
  aws_iam_role_policy: entry(
    "iam:PutRolePolicy",
    query("iam", "ListRolePolicies", "member", ({ role }) => ({ RoleName: role })),
    (name, _, { role }) => ({ name, role, policy: POLICY }),
  ),
  aws_cloudwatch_log_group: entry("logs:CreateLogGroup", logs("DescribeLogGroups", "logGroupName"), () => ({
    name_prefix: "app",
    retention_in_days: 7,
  })),
  aws_cloudwatch_log_stream: entry(
    "logs:CreateLogStream",
    logs("DescribeLogStreams", "logStreamName", (base) => ({ logGroupName: base.logs })),
    (name, _, base) => ({ name, log_group_name: base.logs }),
  ),
  aws_cloudwatch_log_metric_filter: entry(
    "logs:PutMetricFilter",
    logs("DescribeMetricFilters", "filterName"),
    (name, _, base) => ({
      name,
      log_group_name: base.logs,
      pattern: "ERROR",
      metric_transformation: { name: "errors", namespace: "app", value: "1" },
    }),
  ),
  aws_cloudwatch_event_rule: entry("events:PutRule", json("events", "AWSEvents.ListRules", "Name"), (name) => ({
    name,
    schedule_expression: "rate(1 day)",
  })),
  aws_cloudwatch_event_bus: entry("events:CreateEventBus", json("events", "AWSEvents.ListEventBuses", "Name"), (name) =>
    named(`${name}-bus`),
  ),
  aws_sns_topic: entry("sns:CreateTopic", query("sns", "ListTopics", "TopicArn"), (name) => ({
    name,
    display_name: "App",
  })),
  aws_sqs_queue: entry("sqs:CreateQueue", json("sqs", "AmazonSQS.ListQueues", /\/\d{12}\/([\w-]+)/g), named, "slow"),
  aws_dynamodb_table: entry(
    "dynamodb:CreateTable",
    json("dynamodb", "DynamoDB_20120810.ListTables", /"([a-z][\w-]+)"/g),
    (name) => ({ name, billing_mode: "PAY_PER_REQUEST", hash_key: "id", attribute: [{ name: "id", type: "S" }] }),
    "slow",
  ),
  aws_ecr_repository: entry(
    "ecr:CreateRepository",
    json("ecr", "AmazonEC2ContainerRegistry_V20150921.DescribeRepositories", "repositoryName"),
    named,
  ),
  aws_kms_alias: entry("kms:CreateAlias", json("kms", "TrentService.ListAliases", "AliasName"), (name, _, { key }) => ({
    name: `alias/${name}`,
    target_key_id: key,
  })),
  aws_secretsmanager_secret: entry(
    "secretsmanager:CreateSecret",
    json("secretsmanager", "secretsmanager.ListSecrets", "Name"),
    () => ({ name_prefix: "app", recovery_window_in_days: 0 }),
  ),
  aws_ssm_parameter: entry("ssm:PutParameter", json("ssm", "AmazonSSM.DescribeParameters", "Name"), (name) => ({
    name,
    type: "String",
    value: "1",
  })),
  aws_ssm_document: entry("ssm:CreateDocument", json("ssm", "AmazonSSM.ListDocuments", "Name"), (name) => ({
    name,
    document_type: "Command",
    content: JSON.stringify({
      schemaVersion: "2.2",
      mainSteps: [{ action: "aws:runShellScript", name: "run", inputs: {} }],
    }),
  })),
  aws_glue_catalog_database: entry("glue:CreateDatabase", json("glue", "AWSGlue.GetDatabases", "Name"), named),
  aws_db_parameter_group: entry(
    "rds:CreateDBParameterGroup",
    query("rds", "DescribeDBParameterGroups", "DBParameterGroupName"),
    (name) => ({ name, family: "postgres16" }),
  ),
  aws_iot_thing: entry("iot:CreateThing", rest("iot", "/things", "thingName"), named),
  aws_lb_target_group: entry(
    "elasticloadbalancing:CreateTargetGroup",
    query("elasticloadbalancing", "DescribeTargetGroups", "TargetGroupName"),
    (name, _, { vpc }) => ({ name, vpc_id: vpc, port: 80, protocol: "HTTP" }),
  ),
  aws_api_gateway_rest_api: entry("apigateway:CreateRestApi", rest("apigateway", "/restapis", "id"), () =>
    named("app"),
  ),
  aws_scheduler_schedule_group: entry(
    "scheduler:CreateScheduleGroup",
    rest("scheduler", "/schedule-groups", "Name"),
    named,
  ),
  aws_kms_key: entry("kms:CreateKey", enabledKeys, () => ({}), "slow"),
  aws_iam_user_policy: entry(
    "iam:PutUserPolicy",
    query("iam", "ListUserPolicies", "member", ({ user }) => ({ UserName: user })),
    (name, _, { user }) => ({ name, user, policy: POLICY }),
  ),
  aws_ses_template: entry("ses:CreateTemplate", query("ses", "ListTemplates", "Name"), (name) => ({
    name,
    subject: "Hello",
    text: "Hello",
  })),
};
