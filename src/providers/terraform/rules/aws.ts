import { keyOf, type Rule, type RuleContext, type ShippedRules } from "./rule.ts";

/**
 * Error codes that mean "something still uses this", which each service spells its own way. A bucket or a hosted
 * zone that is not empty is left out: what fills one is usually data, which no amount of waiting removes.
 */
const IN_USE =
  /\b(?:DependencyViolation|DeleteConflict(?:Exception)?|HasDependenciesException|[\w.]*InUse(?:Exception|Fault)?)\b/;

const regional = (name: string): Rule => ({ key: keyOf(name, "region") });

/** Nothing refers to a network's plumbing, yet everything in the network needs it until it has gone. */
const RULES: Readonly<Record<string, Rule>> = {
  aws_internet_gateway: { attachedTo: ["vpc_id"] },
  aws_internet_gateway_attachment: { attachedTo: ["vpc_id"] },
  aws_egress_only_internet_gateway: { attachedTo: ["vpc_id"] },
  aws_vpn_gateway: { attachedTo: ["vpc_id"] },
  aws_vpn_gateway_attachment: { attachedTo: ["vpc_id"] },
  aws_nat_gateway: { attachedTo: ["subnet_id", "vpc_id"] },
  aws_route_table: { attachedTo: ["vpc_id"] },
  aws_route: { attachedTo: ["route_table_id"] },
  aws_route_table_association: { attachedTo: ["subnet_id", "gateway_id"] },
  aws_main_route_table_association: { attachedTo: ["vpc_id"] },

  aws_s3_bucket: { key: keyOf("bucket") },
  aws_iam_role: { key: keyOf("name") },
  aws_iam_user: { key: keyOf("name") },
  aws_iam_group: { key: keyOf("name") },
  aws_iam_policy: { key: keyOf("name") },
  aws_iam_instance_profile: { key: keyOf("name") },
  aws_cloudwatch_log_group: regional("name"),
  aws_dynamodb_table: regional("name"),
  aws_ecr_repository: regional("name"),
  aws_eks_cluster: regional("name"),
  aws_lambda_function: regional("function_name"),
  aws_sns_topic: regional("name"),
  aws_sqs_queue: regional("name"),
  aws_ssm_parameter: regional("name"),
};

export const awsRules: ShippedRules = {
  sources: ["hashicorp/aws", "opentofu/aws"],
  ruleFor: (type) => ({ ...RULES[type], inUse: (message) => IN_USE.test(message) }),
  identity,
};

async function identity({ config, data }: RuleContext): Promise<string> {
  // Whoever sets these has no STS to ask.
  const hasAccount = ![config.skip_requesting_account_id, config.skip_credentials_validation]
    .map(String)
    .includes("true");
  const [region, caller] = await Promise.all([
    data("aws_region"),
    hasAccount ? data("aws_caller_identity") : undefined,
  ]);
  return `${caller ? `account ${caller.account_id}, ` : ""}region ${region.region ?? region.name}`;
}
