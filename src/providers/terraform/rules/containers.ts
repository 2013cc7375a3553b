import type { Untyped } from "./rule.ts";

/** By the type of a container: one of its attributes, and by each type that lies in it, the attribute that repeats it. */
type Containers = Readonly<Record<string, readonly [name: string, contents: Readonly<Record<string, string>>]>>;

export const ANY_TYPE = "*";

/** The objects whose delete takes others along. Most clouds' deletes are refused while anything is inside. */
export const CONTAINERS: Containers = {
  aws_s3_bucket: ["bucket", { aws_s3_object: "bucket", aws_s3_object_copy: "bucket", aws_s3_bucket_object: "bucket" }],
  aws_route53_zone: ["zone_id", { aws_route53_record: "zone_id" }],
  aws_secretsmanager_secret: ["arn", { aws_secretsmanager_secret_version: "secret_id" }],
  aws_glue_catalog_database: ["name", { aws_glue_catalog_table: "database_name" }],
  aws_dynamodb_table: ["name", { aws_dynamodb_table_item: "table_name" }],
  aws_cognito_user_pool: ["id", { aws_cognito_user: "user_pool_id", aws_cognito_user_pool_client: "user_pool_id" }],

  google_project: ["project_id", { [ANY_TYPE]: "project" }],
  google_storage_bucket: ["name", { google_storage_bucket_object: "bucket" }],
  google_sql_database_instance: ["name", { google_sql_database: "instance", google_sql_user: "instance" }],
  google_bigquery_dataset: ["dataset_id", { google_bigquery_table: "dataset_id" }],
  google_spanner_instance: ["name", { google_spanner_database: "instance" }],
  google_bigtable_instance: ["name", { google_bigtable_table: "instance_name" }],
  google_secret_manager_secret: ["name", { google_secret_manager_secret_version: "secret" }],
  google_dns_managed_zone: ["name", { google_dns_record_set: "managed_zone" }],
  google_container_cluster: ["name", { google_container_node_pool: "cluster" }],

  azurerm_resource_group: ["name", { [ANY_TYPE]: "resource_group_name" }],
  azurerm_storage_account: ["name", { [ANY_TYPE]: "storage_account_name" }],
  azurerm_key_vault: ["id", { [ANY_TYPE]: "key_vault_id" }],
  azurerm_mssql_server: ["id", { azurerm_mssql_database: "server_id" }],
  azurerm_postgresql_flexible_server: ["id", { azurerm_postgresql_flexible_server_database: "server_id" }],
  azurerm_mysql_flexible_server: ["id", {}],
  azurerm_cosmosdb_account: ["id", {}],
  azurerm_eventhub_namespace: ["id", {}],
  azurerm_servicebus_namespace: ["id", {}],
  azurerm_kubernetes_cluster: ["id", {}],
  azurerm_dns_zone: ["id", {}],
  azurerm_private_dns_zone: ["id", {}],
};

/** Whether an object of `type` lies in a container of `containerType`, by their outputs. */
export function liesIn(containerType: string, container: Untyped, type: string, other: Untyped): boolean {
  const [name = "", contents = {}] = CONTAINERS[containerType] ?? [];
  // Azure's ids are paths, in any case.
  const [id, otherId] = [container.id, other.id].map((each) => String(each).toLowerCase());
  if (containerType.startsWith("azurerm_") && otherId?.startsWith(`${id}/`)) return true;
  const attribute = contents[type] ?? contents[ANY_TYPE];
  const named = attribute && other[attribute];
  const isApart = ["region", "project"].some(
    (scope) => contents[type] && container[scope] && other[scope] && container[scope] !== other[scope],
  );
  return typeof named === "string" && !isApart && (named === container[name] || named === container.id);
}
