import type { Rule, ShippedRules } from "../rule.ts";
import { TypeList } from "../type-list.ts";

/** Error codes such as `InUseSubnetCannotBeDeleted` and `NicInUse`. A lock is left out: only a person removes one. */
const IN_USE =
  /\b(?:InUse\w+CannotBeDeleted|[A-Z]\w*InUse(?:By\w+)?|PublicIPAddressCannotBeDeleted|NicReservedForAnotherVm|CannotDeleteResource)\b/;

const RULES: Readonly<Record<string, Rule>> = {
  azurerm_subnet_nat_gateway_association: { attachedTo: ["subnet_id"] },
  azurerm_subnet_network_security_group_association: { attachedTo: ["subnet_id"] },
  azurerm_subnet_route_table_association: { attachedTo: ["subnet_id"] },
  // A vault's secrets refer to the vault, and not to the policy that allows their delete.
  azurerm_key_vault_access_policy: { attachedTo: ["key_vault_id"] },
};

export const HOLDS_DATA = new TypeList(
  "azurerm_",
  `app_configuration container_registry cosmosdb_account cosmosdb_cassandra_keyspace cosmosdb_cassandra_table
  cosmosdb_gremlin_database cosmosdb_gremlin_graph cosmosdb_mongo_collection cosmosdb_mongo_database
  cosmosdb_postgresql_cluster cosmosdb_sql_container cosmosdb_sql_database cosmosdb_table data_protection_backup_vault
  eventhub eventhub_namespace key_vault key_vault_certificate key_vault_key key_vault_managed_hardware_security_module
  key_vault_secret kusto_cluster kusto_database log_analytics_workspace managed_disk managed_lustre_file_system
  managed_redis mongo_cluster mssql_database mssql_managed_database mssql_managed_instance mssql_server
  mysql_flexible_database mysql_flexible_server netapp_volume postgresql_database postgresql_flexible_server
  postgresql_flexible_server_database postgresql_server recovery_services_vault redis_cache search_service
  servicebus_namespace servicebus_queue servicebus_subscription servicebus_topic snapshot storage_account
  storage_container storage_data_lake_gen2_filesystem storage_queue storage_share storage_table synapse_sql_pool`,
);

export const azurermRules: ShippedRules = {
  sources: ["hashicorp/azurerm", "opentofu/azurerm"],
  ruleFor: (type) => ({ ...RULES[type], holdsData: HOLDS_DATA.has(type), inUse: (message) => IN_USE.test(message) }),
  tables: async () => (await import("./tables.ts")).azurermTables,
  async identity(context) {
    const subscription = await (await import("./tables.ts")).subscriptionOf(context);
    return subscription && `subscription ${subscription.toLowerCase()}`;
  },
};
