import type { Tagging } from "../tables.ts";
import { TypeList } from "../type-list.ts";

/** A change of tags replaces the object, its tags are its content, or the service restricts the names of tags. */
export const UNMARKED = new TypeList(
  "azurerm_",
  `api_management_standalone_gateway app_configuration_feature app_configuration_key custom_provider dns_*
  key_vault_managed_storage_account key_vault_managed_storage_account_sas_token_definition
  log_analytics_query_pack_query log_analytics_saved_search machine_learning_compute_instance
  machine_learning_datastore_blobstorage machine_learning_datastore_datalake_gen2 machine_learning_datastore_fileshare
  machine_learning_inference_cluster machine_learning_synapse_spark oracle_autonomous_database_clone_from_backup
  oracle_autonomous_database_clone_from_database private_dns_*_record private_dns_zone* subscription`,
);

export const FEW_TAGS = new TypeList(
  "azurerm_",
  "automation_* cdn_* key_vault_certificate key_vault_key key_vault_managed_hardware_security_module_key key_vault_secret",
);

export const tagging: Tagging = {
  attribute: "tags",
  mirrors: [],
  limit: (type) => (UNMARKED.has(type) ? 0 : FEW_TAGS.has(type) ? 15 : 50),
  // Resource Manager takes an object and its tags in one PUT.
  isAtomic: () => true,
};
