import type { Rule, ShippedRules } from "../rule.ts";
import { TypeList } from "../type-list.ts";

/** Compute's reason and its words for it, and the refusal of a peering that a producer's service still uses. */
const IN_USE = /resourceInUseByAnotherResource|is already being used by|are still using this connection/;

const RULES: Readonly<Record<string, Rule>> = {
  google_compute_route: { attachedTo: ["network"] },
  // A private database refers to the network, and not to the peering that it cannot be deleted without.
  google_service_networking_connection: { attachedTo: ["network"] },
  google_project_service: { attachedTo: ["project"] },
};

export const HOLDS_DATA = new TypeList(
  "google_",
  `alloydb_backup alloydb_cluster artifact_registry_repository backup_dr_backup_vault bigquery_dataset bigquery_table
  bigtable_instance bigtable_table compute_disk compute_region_disk compute_snapshot filestore_backup
  filestore_instance firestore_database healthcare_*_store healthcare_dataset kms_crypto_key kms_crypto_key_version
  logging_*_bucket_config lustre_instance managed_kafka_cluster managed_kafka_topic memorystore_instance netapp_volume
  parallelstore_instance project pubsub_subscription pubsub_topic redis_cluster redis_instance
  secret_manager_regional_secret secret_manager_secret sourcerepo_repository spanner_database spanner_instance
  sql_database sql_database_instance storage_bucket`,
);

export const googleRules: ShippedRules = {
  sources: ["hashicorp/google", "hashicorp/google-beta", "opentofu/google", "opentofu/google-beta"],
  ruleFor: (type) => ({
    ...RULES[type],
    pure: type === "google_iam_policy",
    holdsData: HOLDS_DATA.has(type),
    inUse: (message) => IN_USE.test(message),
  }),
  tables: async () => (await import("./tables.ts")).googleTables,
  async identity(context) {
    const { project } = (await import("./tables.ts")).defaults(context);
    return project && `project ${project}`;
  },
};
