import type { ResourceBlock } from "../../../hcl/config/module.ts";
import { partsOf } from "../../../hcl/config/refactoring.ts";
import { invalid } from "../../../hcl/fault.ts";
import type { Expr } from "../../../hcl/syntax/ast.ts";
import type { Address } from "../../../model/address.ts";
import type { ResourceDeclaration, Trigger } from "../../../model/declaration.ts";
import type { Formula, FormulaContext } from "../../../model/formula.ts";
import { formula } from "./node.ts";
import type { Viewpoint } from "./viewpoint.ts";

/** `replace_triggered_by` */
export function triggersOf(address: Address, config: ResourceBlock, view: Viewpoint): Formula<readonly Trigger[]> {
  return formula(address, config, async (context) => {
    const triggers: Trigger[][] = [];
    for (const expr of config.triggers) triggers.push(await named(expr, view, context));
    return triggers.flat();
  });
}

async function named(expr: Expr, view: Viewpoint, context: FormulaContext): Promise<Trigger[]> {
  const [reference] = view.referencesOf(expr);
  const parts = partsOf(expr);
  if (!parts || reference?.kind !== "resource" || reference.block.mode !== "managed") {
    throw invalid(
      expr,
      "replace_triggered_by takes resources and their attributes",
      "To follow any other value, give it to a terraform_data.",
    );
  }
  const path: (string | number)[] = [];
  for (const part of parts.slice(1 + reference.steps)) {
    path.push(typeof part === "string" ? part : ((await view.evaluate(part, context)).value.data as string | number));
  }
  const { repetition } = reference.block;
  const key = repetition && repetition.kind !== "enabled" ? path.shift() : undefined;
  const block = view.module.block(reference.block);
  const chosen = key === undefined ? (await block.open(context)).members : [await block.find(key, context)];
  return chosen.flatMap((member) => (member ? { resource: member.declaration as ResourceDeclaration, path } : []));
}
