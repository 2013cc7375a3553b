import type { Question } from "../readiness/signal.ts";
import type { StatusRow } from "../readiness/status.ts";
import type { Untyped } from "../rule.ts";
import { regionOf } from "./data.ts";

/** The data source `type`, given the resource's `attribute` as its `argument`. */
const from =
  (type: string, argument: string, attribute = argument) =>
  (outputs: Untyped): Question => [type, { ...regionOf(outputs), [argument]: outputs[attribute] }];

const ACCEPTANCE = "the other side has yet to accept it";
const batch = {
  path: "status",
  ready: "VALID",
  pending: "CREATING UPDATING",
  failed: "INVALID",
  reason: "status_reason",
};
const snapshot = { path: "status", ready: "available", pending: "creating", failed: "failed" };
const connection: StatusRow = {
  path: "connection_status",
  ready: "AVAILABLE",
  failed: "ERROR",
  unfinished: ["PENDING", "somebody has to finish it in the console"],
};
const peering: StatusRow = {
  path: "accept_status",
  ready: "active",
  pending: "initiating-request provisioning",
  failed: "failed rejected expired",
  unfinished: ["pending-acceptance", ACCEPTANCE],
};

export const STATUSES: Readonly<Record<string, StatusRow>> = {
  aws_appconfig_deployment: {
    path: "state",
    ready: "COMPLETE",
    failed: "ROLLING_BACK ROLLED_BACK",
    unfinished: ["VALIDATING DEPLOYING BAKING", "its strategy rolls it out over time"],
  },
  aws_apprunner_service: {
    path: "status",
    ready: "RUNNING",
    pending: "OPERATION_IN_PROGRESS",
    failed: "CREATE_FAILED",
  },
  aws_batch_compute_environment: batch,
  aws_batch_job_queue: { ...batch, source: from("aws_batch_job_queue", "name") },
  aws_cloudfront_distribution: {
    path: "status",
    ready: "Deployed",
    pending: "InProgress",
    optOut: "wait_for_deployment",
  },
  aws_codeconnections_connection: connection,
  aws_codestarconnections_connection: connection,
  aws_db_cluster_snapshot: snapshot,
  aws_db_instance: {
    path: "status",
    ready: "available backing-up storage-optimization",
    pending: "creating modifying rebooting starting upgrading renaming resetting-master-credentials",
    failed: `failed restore-error storage-full inaccessible-encryption-credentials incompatible-network
      incompatible-option-group incompatible-parameters incompatible-restore`,
  },
  aws_db_snapshot: snapshot,
  aws_dms_replication_task: {
    path: "status",
    ready: "ready running",
    pending: "creating starting modifying",
    failed: "failed",
  },
  aws_ec2_transit_gateway_peering_attachment: {
    path: "state",
    ready: "available",
    pending: "initiatingRequest pending modifying",
    failed: "failing failed rejected",
    unfinished: ["pendingAcceptance", ACCEPTANCE],
  },
  aws_ecs_cluster: {
    path: "status",
    source: from("aws_ecs_cluster", "cluster_name", "name"),
    ready: "ACTIVE",
    pending: "PROVISIONING",
    failed: "FAILED",
  },
  aws_eks_cluster: { path: "status", ready: "ACTIVE", pending: "CREATING UPDATING", failed: "FAILED" },
  aws_eks_fargate_profile: { path: "status", ready: "ACTIVE", pending: "CREATING", failed: "CREATE_FAILED" },
  aws_eks_node_group: {
    path: "status",
    ready: "ACTIVE",
    pending: "CREATING UPDATING",
    failed: "CREATE_FAILED DEGRADED",
  },
  aws_elasticache_serverless_cache: {
    path: "status",
    ready: "available",
    pending: "creating modifying",
    failed: "create-failed",
  },
  aws_emr_cluster: {
    path: "cluster_state",
    ready: "RUNNING WAITING",
    pending: "STARTING BOOTSTRAPPING",
    failed: "TERMINATED_WITH_ERRORS",
  },
  aws_instance: { path: "instance_state", ready: "running", pending: "pending" },
  aws_kinesis_stream: {
    path: "status",
    source: from("aws_kinesis_stream", "name"),
    ready: "ACTIVE",
    pending: "CREATING UPDATING",
  },
  aws_kms_key: {
    path: "key_state",
    source: from("aws_kms_key", "key_id"),
    ready: "Enabled",
    pending: "Creating Updating",
  },
  aws_lambda_event_source_mapping: { path: "state", ready: "Enabled", pending: "Creating Enabling Updating" },
  aws_mwaa_environment: {
    path: "status",
    ready: "AVAILABLE",
    pending: "CREATING CREATING_SNAPSHOT UPDATING ROLLING_BACK",
    failed: "CREATE_FAILED UPDATE_FAILED UNAVAILABLE",
    unfinished: ["PENDING", "its VPC endpoints have yet to be made"],
  },
  aws_nat_gateway: {
    path: "state",
    source: from("aws_nat_gateway", "id"),
    ready: "available",
    pending: "pending",
    failed: "failed",
  },
  aws_networkfirewall_firewall: {
    path: "firewall_status.0.status",
    source: from("aws_networkfirewall_firewall", "arn"),
    ready: "READY",
    pending: "PROVISIONING",
  },
  aws_prometheus_workspace: {
    path: "status",
    source: from("aws_prometheus_workspace", "workspace_id", "id"),
    ready: "ACTIVE",
    pending: "CREATING UPDATING",
    failed: "CREATION_FAILED",
  },
  aws_route: { path: "state", ready: "active", unfinished: ["blackhole", "its target takes no traffic"] },
  aws_route53_resolver_endpoint: {
    path: "status",
    source: from("aws_route53_resolver_endpoint", "resolver_endpoint_id", "id"),
    ready: "OPERATIONAL",
    pending: "CREATING UPDATING AUTO_RECOVERING",
    failed: "ACTION_NEEDED",
  },
  aws_sesv2_email_identity: {
    path: "verification_status",
    ready: "SUCCESS",
    unfinished: ["PENDING FAILED TEMPORARY_FAILURE NOT_STARTED", "it cannot send until it is verified"],
  },
  aws_ssm_document: { path: "status", ready: "Active", pending: "Creating Updating", failed: "Failed" },
  aws_synthetics_canary: {
    path: "status",
    ready: "READY RUNNING",
    pending: "CREATING STARTING UPDATING",
    failed: "ERROR",
  },
  aws_vpc_endpoint: {
    path: "state",
    ready: "available",
    pending: "pending",
    failed: "failed rejected expired",
    unfinished: ["pendingAcceptance", ACCEPTANCE],
  },
  aws_vpc_endpoint_service: { path: "state", ready: "Available", pending: "Pending", failed: "Failed" },
  aws_vpc_peering_connection: peering,
  aws_vpc_peering_connection_accepter: peering,
};
