import type { Tagging, TagSearch } from "../tables.ts";
import { TypeList } from "../type-list.ts";
import { inRegion, isNotFound, regionOf } from "./data.ts";

/**
 * A change of tags replaces the object, the tags spread to other objects, the object is not the create's own, or
 * tagging it takes a permission that writing it does not.
 */
export const UNMARKED = new TypeList(
  "aws_",
  `*_accepter appautoscaling_target cloudformation_stack cloudformation_stack_set datapipeline_pipeline default_*
  elastic_beanstalk_environment emr_cluster emrcontainers_job_template fis_experiment_template
  guardduty_publishing_destination ivs_playback_key_pair ivs_recording_configuration route53domains_registered_domain
  s3_bucket_object s3_object s3_object_copy serverlessapplicationrepository_cloudformation_stack
  servicecatalog_portfolio servicecatalog_product servicecatalog_provisioned_product spot_fleet_request ssm_activation`,
);

/**
 * Their create has no later call that tags. Types that are found through the tagging API are left out, since its index
 * lags by an unknown time: that it finds nothing proves nothing.
 */
export const ATOMIC = new TypeList(
  "aws_",
  `api_gateway_rest_api apigatewayv2_api batch_job_definition cloudfront_distribution customer_gateway ebs_snapshot
  ebs_volume ec2_client_vpn_endpoint ec2_host ec2_managed_prefix_list ec2_network_insights_path ec2_transit_gateway
  ec2_transit_gateway_peering_attachment ec2_transit_gateway_route_table ec2_transit_gateway_vpc_attachment eip instance
  internet_gateway key_pair kms_key lambda_event_source_mapping launch_template msk_cluster msk_serverless_cluster
  nat_gateway network_acl opensearchserverless_collection route53_resolver_rule route_table secretsmanager_secret
  security_group ssm_association subnet vpc vpc_dhcp_options vpc_peering_connection vpc_security_group_egress_rule
  vpc_security_group_ingress_rule vpn_connection vpn_gateway`,
);

/** A data source that takes EC2's filters, and the attribute of its result that holds the import id, or all of them. */
export const FILTERED: Readonly<Record<string, readonly [source: string, attribute: string, args?: object]>> = {
  aws_customer_gateway: ["aws_customer_gateway", "id"],
  aws_ebs_snapshot: ["aws_ebs_snapshot_ids", "ids", { owners: ["self"] }],
  aws_ebs_volume: ["aws_ebs_volumes", "ids"],
  aws_ec2_client_vpn_endpoint: ["aws_ec2_client_vpn_endpoint", "id"],
  aws_ec2_host: ["aws_ec2_host", "id"],
  aws_ec2_managed_prefix_list: ["aws_ec2_managed_prefix_lists", "ids"],
  aws_ec2_network_insights_path: ["aws_ec2_network_insights_path", "id"],
  aws_ec2_transit_gateway: ["aws_ec2_transit_gateway", "id"],
  aws_ec2_transit_gateway_peering_attachment: ["aws_ec2_transit_gateway_peering_attachments", "ids"],
  aws_ec2_transit_gateway_route_table: ["aws_ec2_transit_gateway_route_tables", "ids"],
  aws_ec2_transit_gateway_vpc_attachment: ["aws_ec2_transit_gateway_vpc_attachments", "ids"],
  aws_eip: ["aws_eips", "allocation_ids"],
  aws_instance: ["aws_instances", "ids", { instance_state_names: ["pending", "running", "stopping", "stopped"] }],
  aws_internet_gateway: ["aws_internet_gateway", "id"],
  aws_key_pair: ["aws_key_pair", "key_name"],
  aws_launch_template: ["aws_launch_template", "id"],
  aws_nat_gateway: ["aws_nat_gateways", "ids"],
  aws_network_acl: ["aws_network_acls", "ids"],
  aws_network_interface: ["aws_network_interfaces", "ids"],
  aws_route_table: ["aws_route_tables", "ids"],
  aws_security_group: ["aws_security_groups", "ids"],
  aws_subnet: ["aws_subnets", "ids"],
  aws_vpc: ["aws_vpcs", "ids"],
  aws_vpc_dhcp_options: ["aws_vpc_dhcp_options", "id"],
  aws_vpc_endpoint: ["aws_vpc_endpoint", "id"],
  aws_vpc_peering_connection: ["aws_vpc_peering_connections", "ids"],
  aws_vpc_security_group_egress_rule: ["aws_vpc_security_group_rules", "ids"],
  aws_vpc_security_group_ingress_rule: ["aws_vpc_security_group_rules", "ids"],
  aws_vpn_connection: ["aws_vpn_connection", "vpn_connection_id"],
  aws_vpn_gateway: ["aws_vpn_gateway", "id"],
};

/** The tagging API's name for a type, and whether the import id is the whole ARN or its last part. */
export const INDEXED: Readonly<Record<string, readonly [resourceType: string, id: "arn" | "last"]>> = {
  aws_acm_certificate: ["acm:certificate", "arn"],
  aws_acmpca_certificate_authority: ["acm-pca:certificate-authority", "arn"],
  aws_alb: ["elasticloadbalancing:loadbalancer", "arn"],
  aws_alb_listener: ["elasticloadbalancing:listener", "arn"],
  aws_alb_listener_rule: ["elasticloadbalancing:listener-rule", "arn"],
  aws_alb_target_group: ["elasticloadbalancing:targetgroup", "arn"],
  aws_apprunner_service: ["apprunner:service", "arn"],
  aws_backup_plan: ["backup:backup-plan", "last"],
  aws_codeartifact_domain: ["codeartifact:domain", "arn"],
  aws_codeartifact_repository: ["codeartifact:repository", "arn"],
  aws_cognito_identity_pool: ["cognito-identity:identitypool", "last"],
  aws_cognito_user_pool: ["cognito-idp:userpool", "last"],
  aws_datasync_task: ["datasync:task", "arn"],
  aws_efs_access_point: ["elasticfilesystem:access-point", "last"],
  aws_efs_file_system: ["elasticfilesystem:file-system", "last"],
  aws_egress_only_internet_gateway: ["ec2:egress-only-internet-gateway", "last"],
  aws_flow_log: ["ec2:vpc-flow-log", "last"],
  aws_mq_broker: ["mq:broker", "last"],
  aws_prometheus_workspace: ["aps:workspace", "last"],
  aws_route53_resolver_endpoint: ["route53resolver:resolver-endpoint", "last"],
  aws_service_discovery_service: ["servicediscovery:service", "last"],
  aws_transfer_server: ["transfer:server", "last"],
};

export const tagging: Tagging = {
  attribute: "tags",
  mirrors: ["tags_all"],
  limit: (type) => (UNMARKED.has(type) ? 0 : 50),
  isAtomic: (type) => ATOMIC.has(type),
  searchFor: (type) => byFilter(type) ?? byIndex(type),
};

function byFilter(type: string): TagSearch | undefined {
  const row = FILTERED[type];
  if (!row) return undefined;
  const [source, attribute, args] = row;
  return async ({ key, value }, { data, inputs }) => {
    const filter = [{ name: `tag:${key}`, values: [value] }];
    try {
      const found = await data(source, { ...args, ...regionOf(inputs), filter });
      return [found[attribute] ?? []].flat().map((id) => inRegion(id, inputs));
    } catch (error) {
      if (isNotFound(error)) return [];
      throw error;
    }
  };
}

function byIndex(type: string): TagSearch | undefined {
  const row = INDEXED[type];
  if (!row) return undefined;
  const [resourceType, id] = row;
  return async ({ key, value }, { data, inputs }) => {
    const { resource_tag_mapping_list: found } = await data("aws_resourcegroupstaggingapi_resources", {
      ...regionOf(inputs),
      resource_type_filters: [resourceType],
      tag_filter: [{ key, values: [value] }],
    });
    // An id may hold a colon, as an identity pool's does, so a slash ends the ARN's prefix where there is one.
    return found.map(({ resource_arn: arn }: { resource_arn: string }) =>
      inRegion(id === "arn" ? arn : arn.slice(arn.lastIndexOf(arn.includes("/") ? "/" : ":") + 1), inputs),
    );
  };
}
