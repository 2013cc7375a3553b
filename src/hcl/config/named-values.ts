import { evaluateConstant } from "../evaluate/evaluate.ts";
import { explained, invalid } from "../fault.ts";
import type { Block, Expr } from "../syntax/ast.ts";
import { expressionOf, strictContent } from "../syntax/body.ts";
import { conform } from "../values/defaults.ts";
import type { OutputBlock, Variable } from "./module.ts";
import { conditionsIn, dependsOnIn, expressionIn, flagIn, labelOf, rangeOf, textIn } from "./settings.ts";
import { variableType } from "./type-expression.ts";

const SHARED = ["description", "deprecated", "sensitive", "ephemeral"];
const VARIABLE = { optional: [...SHARED, "type", "default", "nullable"], blocks: { validation: 0 } };
const OUTPUT = { required: ["value"], optional: [...SHARED, "depends_on"], blocks: { precondition: 0 } };
/** What a `module` block takes for itself. */
const RESERVED = ["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "_"];

export function variableOf(block: Block): Variable {
  const name = labelOf(block);
  if (RESERVED.includes(name)) throw invalid(block, `A variable cannot be named "${name}"`);
  const content = strictContent(block.body, VARIABLE, block, "a variable block");
  const [written, given] = [content.attributes.get("type"), content.attributes.get("default")];
  const type = written && variableType(expressionOf(written, "code"));
  const expr = given && expressionOf(given, "text");
  const nullable = flagIn(content, "nullable") ?? true;
  const fallback = expr && explained(expr, () => conform(evaluateConstant(expr), type ?? "dynamic"));
  if (fallback?.kind === "null" && !nullable) throw invalid(expr, "The default is null, and nullable is false");
  return {
    name,
    type,
    default: fallback,
    description: textIn(content, "description"),
    deprecated: textIn(content, "deprecated"),
    sensitive: flagIn(content, "sensitive") ?? false,
    ephemeral: flagIn(content, "ephemeral") ?? false,
    nullable,
    validations: conditionsIn(content, "validation"),
    ...rangeOf(block),
  };
}

export function outputOf(block: Block): OutputBlock {
  const content = strictContent(block.body, OUTPUT, block, "an output block");
  return {
    name: labelOf(block),
    value: expressionIn(content, "value") as Expr,
    description: textIn(content, "description"),
    deprecated: textIn(content, "deprecated"),
    sensitive: flagIn(content, "sensitive") ?? false,
    ephemeral: flagIn(content, "ephemeral") ?? false,
    dependsOn: dependsOnIn(content),
    preconditions: conditionsIn(content, "precondition"),
    ...rangeOf(block),
  };
}
