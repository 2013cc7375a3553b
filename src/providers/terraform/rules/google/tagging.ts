import type { Tagging } from "../tables.ts";
import { TypeList } from "../type-list.ts";

/** A change of labels replaces the object, or any label at all hides those of its template. */
export const UNMARKED = new TypeList(
  "google_",
  `apihub_api_hub_instance beyondcorp_app_gateway bigquery_job certificate_manager_certificate_issuance_config
  clouddomains_registration colab_runtime_template compute_instance_from_template compute_instance_template
  compute_region_instance_template database_migration_service_private_connection dataflow_job dataproc_batch
  dataproc_gdc_service_instance dataproc_gdc_spark_application dataproc_job datastream_private_connection
  developer_connect_git_repository_link edgecontainer_vpn_connection edgenetwork_interconnect_attachment
  edgenetwork_network edgenetwork_subnet firebase_app_hosting_build ml_engine_model
  network_connectivity_policy_based_route network_connectivity_regional_endpoint network_services_service_binding
  oracle_database_autonomous_database oracle_database_cloud_exadata_infrastructure oracle_database_cloud_vm_cluster
  oracle_database_db_system oracle_database_exascale_db_storage_vault oracle_database_odb_network
  oracle_database_odb_subnet secure_source_manager_instance transcoder_job transcoder_job_template`,
);

/** The create sets the labels by a second call. */
export const LABELLED_LATER = new TypeList(
  "google_",
  `compute_address compute_forwarding_rule compute_global_address compute_global_forwarding_rule compute_interconnect
  compute_interconnect_attachment compute_security_policy compute_vpn_tunnel project`,
);

export const tagging: Tagging = {
  attribute: "labels",
  mirrors: ["terraform_labels", "effective_labels"],
  limit: (type) => (UNMARKED.has(type) ? 0 : type.startsWith("google_dataproc_") ? 32 : 64),
  isAtomic: (type) => !LABELLED_LATER.has(type),
};
