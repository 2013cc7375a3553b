export {
  type TerraformOptions,
  TerraformProvider,
  TerraformResource,
  type TerraformResourceOptions,
  terraform,
  terraformData,
} from "./declare.ts";
export { defineRule } from "./rules/defined.ts";
export type { Rule, RuleContext } from "./rules/rule.ts";
