import type { Problem } from "../../model/diagnostic.ts";
import { formatSteps, MODULE, type Step } from "../../model/terraform-address.ts";
import { invalid, problemAt } from "../fault.ts";
import type { Attribute, Block, Expr } from "../syntax/ast.ts";
import { type Content, EMPTY_BODY, strictContent } from "../syntax/body.ts";
import type { Import, Move, Removal } from "./module.ts";
import { provisionerOf } from "./resources.ts";
import { blocksIn, codeOf, expressionIn, flagIn, rangeOf, unsupported } from "./settings.ts";

/* `moved`, `removed` and `import`: the blocks that speak of addresses. */

/** A traversal as its parts: names, and the expressions in brackets. Undefined for any other expression. */
export function partsOf(expr: Expr): (string | Expr)[] | undefined {
  if (expr.kind === "traversal") {
    const steps = expr.steps.map(
      (step): string | Expr => step.name ?? { kind: "literal", ...rangeOf(step), value: step.key },
    );
    return [expr.root, ...steps];
  }
  const before = expr.kind === "access" ? partsOf(expr.of) : undefined;
  return before && expr.kind === "access" ? [...before, expr.name ?? expr.key] : undefined;
}

function targetIn(content: Content, name: string): Import["to"] {
  const expr = codeOf(content.attributes.get(name) as Attribute);
  const parts = partsOf(expr) ?? [];
  const steps: Import["to"][number][] = [];
  for (;;) {
    const isData = parts[0] === "data";
    const [type, own] = parts.splice(0, isData ? 3 : 2).slice(isData ? 1 : 0);
    const key = typeof parts[0] === "object" ? (parts.shift() as Expr) : undefined;
    if (typeof type !== "string" || typeof own !== "string" || (type !== MODULE && parts.length > 0)) {
      throw invalid(expr, "Expected the address of a resource or a module, such as module.net.aws_subnet.private[0]");
    }
    steps.push({ type: isData ? `data.${type}` : type, name: own, key });
    if (parts.length === 0) return steps;
  }
}

function addressIn(content: Content, name: string): Step[] {
  return targetIn(content, name).map(({ key, ...step }) => {
    const value = key?.kind === "literal" ? key.value.data : undefined;
    if (!key || typeof value === "string" || typeof value === "number") return { ...step, key: value as Step["key"] };
    throw invalid(key, "A key here must be written out, as a number or a string");
  });
}

export function moveOf(block: Block): Move {
  const content = strictContent(block.body, { required: ["from", "to"] }, block, "a moved block");
  const [from, to] = [addressIn(content, "from"), addressIn(content, "to")];
  if ((from.at(-1)?.type === MODULE) !== (to.at(-1)?.type === MODULE)) {
    throw invalid(block, "from and to must both be resources, or both be modules");
  }
  if (formatSteps(from) === formatSteps(to)) throw invalid(block, "from and to are the same address");
  return { ...rangeOf(block), from, to };
}

export function removalOf(block: Block, warnings: Problem[]): Removal {
  const schema = { required: ["from"], blocks: { lifecycle: 0, provisioner: 1, connection: 0 } };
  const content = strictContent(block.body, schema, block, "a removed block");
  const from = addressIn(content, "from");
  if (from.some(({ key }) => key !== undefined))
    throw invalid(block, "A removed block names a whole block, with no key");
  const lifecycle = blocksIn(content, "lifecycle")[0]?.body ?? EMPTY_BODY;
  const destroy = flagIn(strictContent(lifecycle, { optional: ["destroy"] }, block, "its lifecycle"), "destroy");
  if (destroy === undefined) {
    const summary = `${formatSteps(from)} is forgotten and not deleted, as in OpenTofu. Terraform would delete it`;
    warnings.push(problemAt(block, "removed-without-lifecycle", summary, "Say which: lifecycle { destroy = false }"));
  }
  const provisioners = blocksIn(content, "provisioner").map(provisionerOf);
  const early = provisioners.find(({ when }) => when !== "destroy");
  if (early) throw invalid(early, "A provisioner in a removed block needs when = destroy");
  return { ...rangeOf(block), from, destroy: destroy ?? false, provisioners };
}

export function importOf(block: Block): Import {
  const schema = { required: ["to"], optional: ["id", "identity", "for_each", "provider"] };
  const content = strictContent(block.body, schema, block, "an import block");
  const identity = content.attributes.get("identity");
  if (identity) throw unsupported(identity, "identity in an import block", "Write id = jsonencode({ … }).");
  const id = expressionIn(content, "id");
  if (!id) throw invalid(block, 'The argument "id" is required in an import block');
  const to = targetIn(content, "to");
  if (/^(?:module$|data\.)/.test(to.at(-1)?.type ?? ""))
    throw invalid(block, "Only a managed resource can be imported");
  return { ...rangeOf(block), to, id, forEach: expressionIn(content, "for_each") };
}
