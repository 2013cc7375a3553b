import type { ModuleCall } from "../../../hcl/config/module.ts";
import type { Place } from "../../../hcl/config/references.ts";
import { expressionsOf } from "../../../hcl/config/settings.ts";
import { modulesIn, type Tree } from "../../../hcl/config/tree.ts";
import { invalid, problemAt } from "../../../hcl/fault.ts";
import type { Expr } from "../../../hcl/syntax/ast.ts";
import type { Problem } from "../../../model/diagnostic.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { configures } from "./providers.ts";
import type { Root } from "./root.ts";

/** Refuses what is wrong with a tree whatever its values, before anything runs. Returns the warnings. */
export function checkTree(root: Root): Problem[] {
  const warnings: Problem[] = [];
  for (const tree of new Map(Array.from(modulesIn(root.tree), (each) => [each.module, each])).values()) {
    const { module } = tree;
    const check = (exprs: readonly (Expr | undefined)[], within?: Place["within"]): void => {
      for (const reference of exprs.flatMap((expr) => (expr ? root.referencesOf(expr, { module, within }) : []))) {
        if (reference.kind !== "module" || reference.part === undefined || reference.whole) continue;
        const { outputs } = (tree.children.get(reference.call.name) as Tree).module;
        const deprecated = outputs.get(reference.part)?.deprecated;
        if (deprecated)
          warnings.push(
            problemAt(reference.node, "deprecated", `The output "${reference.part}" is deprecated`, deprecated),
          );
      }
    };
    warnings.push(...module.warnings);
    for (const { validations } of module.variables.values()) check(expressionsOf(validations));
    for (const { value } of module.locals.values()) check([value]);
    for (const { value, dependsOn, preconditions } of module.outputs.values())
      check([value, ...dependsOn, ...expressionsOf(preconditions)]);
    for (const { assertions } of module.checks) check(expressionsOf(assertions));
    for (const block of module.resources.values()) {
      check([block.repetition?.expr, ...block.dependsOn]);
      root.lifecycleReferences(module, block);
    }
    for (const call of module.calls.values()) {
      check([call.repetition?.expr, ...call.dependsOn]);
      check(
        [...call.arguments.values()].map(({ expr }) => expr),
        call,
      );
      warnings.push(...checkCall(call, tree.children.get(call.name) as Tree));
    }
  }
  return warnings;
}

function checkCall(call: ModuleCall, called: Tree): Problem[] {
  const { requirements, variables } = called.module;
  const isRepeated =
    call.repetition !== undefined || call.dependsOn.length > 0 || call.providers.some(({ outer }) => outer.key);
  const own = isRepeated && [...modulesIn(called)].flatMap(({ module }) => module.providers).find(configures);
  if (own) {
    const summary = `The module "${call.name}" configures a provider itself, so it cannot have count, for_each, enabled or depends_on`;
    throw invalid(call, summary, "Move the provider block to the caller, and pass it in providers.");
  }
  for (const [name, { aliases }] of requirements) {
    const passed = call.providers.flatMap(({ inner }) => (inner.name === name ? (inner.alias ?? []) : []));
    const missing = aliases.find((alias) => !passed.includes(alias));
    if (missing)
      throw invalid(
        call,
        `The module "${call.name}" needs ${name}.${missing} among its providers`,
        didYouMean(missing, passed),
      );
  }
  return [...call.arguments].flatMap(([name, argument]) => {
    const deprecated = variables.get(name)?.deprecated;
    return deprecated ? problemAt(argument, "deprecated", `The variable "${name}" is deprecated`, deprecated) : [];
  });
}
