import { keyOf, type Rule, type RuleContext, type ShippedRules, type Untyped } from "../rule.ts";
import { TypeList } from "../type-list.ts";
import { isOn } from "../values.ts";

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
  aws_security_group_rule: { attachedTo: ["security_group_id"] },
  aws_vpc_security_group_egress_rule: { attachedTo: ["security_group_id"] },
  aws_vpc_security_group_ingress_rule: { attachedTo: ["security_group_id"] },
  // Whatever runs as a role needs its permissions to shut down: without them an ECS service drains for ever.
  aws_iam_role_policy: { attachedTo: ["role"] },
  aws_iam_role_policy_attachment: { attachedTo: ["role"] },
  aws_ecs_cluster_capacity_providers: { attachedTo: ["cluster_name"] },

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

export const HOLDS_DATA = new TypeList(
  "aws_",
  `athena_database backup_logically_air_gapped_vault backup_vault cloudhsm_v2_cluster cloudtrail_event_data_store
  cloudwatch_event_archive cloudwatch_log_group codeartifact_repository codecommit_repository cognito_user_pool
  db_cluster_snapshot db_instance db_snapshot db_snapshot_copy directory_service_directory docdb_cluster
  docdb_cluster_snapshot docdbelastic_cluster dsql_cluster dynamodb_table ebs_snapshot ebs_snapshot_copy ebs_volume
  ecr_repository ecrpublic_repository efs_file_system elasticache_cluster elasticache_replication_group
  elasticache_serverless_cache elasticsearch_domain fsx_backup fsx_lustre_file_system fsx_ontap_file_system
  fsx_ontap_volume fsx_openzfs_file_system fsx_openzfs_volume fsx_windows_file_system glacier_vault keyspaces_keyspace
  keyspaces_table kinesis_stream kinesis_video_stream kms_external_key kms_key lightsail_bucket lightsail_database
  lightsail_disk memorydb_cluster memorydb_snapshot mq_broker msk_cluster msk_serverless_cluster msk_topic
  neptune_cluster neptune_cluster_snapshot neptunegraph_graph opensearch_domain opensearchserverless_collection
  prometheus_workspace qldb_ledger rds_cluster redshift_cluster redshift_cluster_snapshot redshiftserverless_namespace
  redshiftserverless_snapshot s3_bucket s3_directory_bucket s3tables_table s3tables_table_bucket s3vectors_index
  s3vectors_vector_bucket secretsmanager_secret sqs_queue timestreaminfluxdb_db_cluster timestreaminfluxdb_db_instance
  timestreamwrite_database timestreamwrite_table`,
);

export const awsRules: ShippedRules = {
  sources: ["hashicorp/aws", "opentofu/aws"],
  ruleFor: (type) => ({
    ...RULES[type],
    pure: type === "aws_iam_policy_document" || type === "aws_arn",
    holdsData: HOLDS_DATA.has(type),
    inUse: (message) => IN_USE.test(message),
  }),
  tables: async () => (await import("./tables.ts")).awsTables,
  identity,
};

async function identity({ config, env, data }: RuleContext): Promise<string> {
  // Whoever sets these has no STS to ask.
  const hasAccount = ![config.skip_requesting_account_id, config.skip_credentials_validation].some(isOn);
  const given = config.region || env.AWS_REGION || env.AWS_DEFAULT_REGION;
  const [region, caller] = await Promise.all([
    // The data source knows only AWS's own regions, and a store that speaks S3 may have any.
    data("aws_region").catch((error: unknown) => (given ? ({ region: given } as Untyped) : Promise.reject(error))),
    hasAccount ? data("aws_caller_identity") : undefined,
  ]);
  return `${caller ? `account ${caller.account_id}, ` : ""}region ${region.region ?? region.name}`;
}
