/** By type and property: the attributes whose names in Pulumi follow no rule. With no type, of any. */
export const RENAMED: Readonly<Record<string, string>> = {
  ".pulumiLabels": "terraform_labels",
  "aws_api_gateway_base_path_mapping.restApi": "api_id",
  "aws_db_instance.name": "db_name",
  "aws_elastic_beanstalk_environment.version": "version_label",
  "aws_lambda_function.code": "filename",
  "aws_lambda_layer_version.code": "filename",
  "aws_s3_bucket_website_configuration.routingRuleDetails": "routing_rules",
  "aws_s3_bucket_website_configuration.routingRules": "routing_rule",
};
