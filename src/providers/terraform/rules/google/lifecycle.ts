import type { Untyped } from "../rule.ts";
import { TypeList } from "../type-list.ts";
import { isOn } from "../values.ts";

/** The create patches something that is always there, or adds to a policy. */
export const SETTINGS = new TypeList(
  "google_",
  `*_access_approval_settings *_iam_audit_config *_iam_binding *_iam_member *_iam_policy *organization_policy
  access_context_manager_access_levels access_context_manager_service_perimeters apigee_addons_config
  apigee_control_plane_access apigee_environment_addons_config apigee_flowhook apigee_sync_authorization
  app_engine_application_url_dispatch_rules app_engine_service_network_settings app_engine_service_split_traffic
  apphub_boundary backup_dr_service_config bigquery_bi_reservation bigtable_gc_policy billing_project_info
  binary_authorization_policy ces_app_root_agent_association chronicle_rule_deployment compute_instance_settings
  compute_network_endpoints compute_network_peering_routes_config compute_preview_feature
  compute_project_cloud_armor_tier compute_project_default_network_tier compute_project_metadata
  compute_router_nat_address compute_shared_vpc_host_project compute_shared_vpc_service_project
  compute_snapshot_settings container_registry data_lineage_config dialogflow_cx_generative_settings
  dialogflow_fulfillment discovery_engine_acl_config discovery_engine_cmek_config discovery_engine_serving_config
  discovery_engine_user_store discovery_engine_widget_config document_ai_processor_default_version
  eventarc_google_channel_config firebase_app_check_*_config firebase_app_hosting_default_domain
  firebase_app_hosting_traffic firebase_remote_config_remote_config firestore_field iap_settings kms_autokey_config
  kms_project_autokey_config logging_folder_settings logging_organization_settings
  memorystore_instance_desired_user_created_endpoints model_armor_floorsetting project_iam_member_remove
  project_service project_usage_export_bucket redis_cluster_user_created_connections resource_manager_capability
  service_networking_vpc_service_controls storage_*_access_control storage_*_acl storage_control_*_intelligence_config
  vertex_ai_cache_config vertex_ai_rag_engine_config vmwareengine_subnet workload_identity_service_agent`,
);

/** The create takes over, overwrites or undeletes what has the name. */
export const ADOPTING = new TypeList(
  "google_",
  `*_iam_custom_role apigee_api apigee_sharedflow app_engine_*_app_version cloud_quotas_quota_preference
  compute_instance_group_named_port compute_per_instance_config compute_region_per_instance_config
  compute_router_route_policy dataplex_entry dialogflow_agent endpoints_service firebaserules_release gke_hub_feature
  identity_platform_config integrations_client logging_*_bucket_config network_connectivity_group sql_user
  vmwareengine_private_cloud`,
);

/** The API has no delete, or the deleted object can still be read. */
export const STAYING = new TypeList(
  "google_",
  `*_iam_custom_role apihub_api_hub_instance apihub_host_project_registration apikeys_key app_engine_application
  bigquery_job billing_subaccount chronicle_reference_list chronicle_retrohunt cloud_quotas_quota_preference
  clouddomains_registration compute_region_commitment contact_center_insights_encryption_spec
  contact_center_insights_qa_scorecard_revision dataflow_job dialogflow_encryption_spec
  discovery_engine_license_config document_ai_warehouse_location endpoints_service firebase_app_hosting_build folder
  gke_hub_feature gkeonprem_*_admin_cluster iap_brand identity_platform_config integrations_client kms_crypto_key
  kms_crypto_key_version kms_ekm_connection kms_key_handle kms_key_ring kms_key_ring_import_job kms_secret_ciphertext
  logging_*_bucket_config network_connectivity_group privateca_certificate privateca_certificate_authority
  project_default_service_accounts public_ca_external_account_key scc_source scc_v2_organization_source
  sql_provision_script storage_anywhere_cache vmwareengine_private_cloud`,
);

/** Only google-beta has these. Each is a setting whose delete does nothing. */
export const BETA_SETTINGS = new TypeList(
  "google_",
  "firebase_hosting_release firebase_project project_service_identity",
);

export const ONCE_ONLY: Readonly<Record<string, readonly string[]>> = {
  google_firestore_user_creds: ["secure_password"],
  google_public_ca_external_account_key: ["mac_key", "b64_mac_key", "b64url_mac_key"],
  google_service_account_key: ["private_key"],
  google_sql_ssl_cert: ["private_key"],
  google_storage_hmac_key: ["secret"],
};

const DEFAULT_RULE_PRIORITY = 2147483647;

/** What Google makes with its parent, and a resource can only change. */
function isBuiltIn(type: string, { name, type: recordType, priority }: Untyped): boolean {
  if (type === "google_dns_record_set") return recordType === "NS" || recordType === "SOA";
  if (/^google_logging_\w+_sink$/.test(type)) return name === "_Default" || name === "_Required";
  return type.endsWith("_rule") && Number(priority) === DEFAULT_RULE_PRIORITY;
}

export function adopts(type: string, inputs: Untyped): boolean {
  return ADOPTING.has(type) || isBuiltIn(type, inputs) || isOn(inputs.create_ignore_already_exists);
}

export function outlivesDelete(type: string, outputs: Untyped): boolean {
  const isKept = ["ABANDON", "DISABLE"].includes(outputs.deletion_policy) || isOn(outputs.noop_on_destroy);
  return isKept || STAYING.has(type) || isBuiltIn(type, outputs);
}
