export {
  type TerraformOptions,
  TerraformProvider,
  TerraformResource,
  type TerraformResourceOptions,
  terraform,
  terraformData,
} from "./declare.ts";
export {
  type ModuleOptions,
  type ModuleResourceOptions,
  TerraformModule,
  terraformModule,
} from "./module/component.ts";
export { cidrHost, cidrSubnet, cidrSubnets } from "./networks.ts";
export { defineRule } from "./rules/defined.ts";
export type { Rule, RuleContext } from "./rules/rule.ts";
