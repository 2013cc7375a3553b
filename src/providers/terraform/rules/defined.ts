import type { ConnectContext, Traits } from "../../../model/provider.ts";
import { didYouMean } from "../../../model/suggest.ts";
import { Registry, RunLocal } from "../../kit/index.ts";
import type { ProviderSource } from "../install/source.ts";
import { checkRule, mergeRules, type Rule, traitsOf, type Untyped } from "./rule.ts";
import { shippedRules } from "./shipped.ts";

const defined = new Registry<Rule>();
const definedTypes = new RunLocal(() => new Set<string>());
/** By type: callbacks that update the traits of declared resources when a rule is defined later in the program. */
const refreshers = new RunLocal(() => new Map<string, (() => void)[]>());

/** Tells Settle what ready, gone and in use mean for a Terraform type. It extends any rule that the type has. */
export function defineRule<Outputs = Untyped>(type: string, rule: Rule<Outputs>): void {
  defined.define(type, mergeRules([defined.find(type), checkRule(rule, type)]));
  definedTypes.get()?.add(type);
  for (const refresh of refreshers.get()?.get(type) ?? []) refresh();
}

/** `context` is a connection's; without one, the running program's rules are meant. */
export function ruleFor(source: ProviderSource, type: string, context?: ConnectContext, tabled?: Rule): Rule {
  return mergeRules([shippedRules(source)?.ruleFor(type), tabled, defined.find(type, context)]);
}

/** A rule that matches nothing would silently verify nothing. `types` are those of the provider that has started. */
export function warnOfStrayRules(
  source: ProviderSource,
  version: string,
  types: object,
  context: ConnectContext,
): void {
  for (const type of definedTypes.get(context) ?? []) {
    // Such a rule is for a data source.
    if (Object.hasOwn(types, type) || defined.find(type, context)?.pure !== undefined) continue;
    const warn = (summary: string, detail?: string): void => context.warn({ code: "unused-rule", summary, detail });
    if (!/^[a-z][a-z0-9_-]*$/i.test(type)) {
      warn(
        `The rule for ${JSON.stringify(type)} matches nothing`,
        "A rule is for one Terraform type, by its exact name.",
      );
    } else if (type.startsWith(`${source.type}_`)) {
      const summary = `A rule is defined for ${type}, which ${source.address} ${version} does not have`;
      warn(summary, didYouMean(type, Object.keys(types)));
    } else if (!refreshers.get(context)?.has(type)) {
      const near = didYouMean(type, [...(refreshers.get(context)?.keys() ?? [])]);
      if (near) warn(`A rule is defined for ${type}, and the program has no such resource`, near);
    }
  }
}

/** The traits of a resource that is being declared. `own` is its `rule` option. */
export function traitsFor(source: ProviderSource, type: string, own: unknown): Traits {
  const rule = own === undefined ? undefined : checkRule(own, type);
  // Only the schema can say which inputs are sensitive, and until the provider is configured none is at hand.
  const traits: Traits = { mayBeSecret: () => true };
  const refresh = (): void => void Object.assign(traits, traitsOf(mergeRules([ruleFor(source, type), rule])));
  const byType = refreshers.get();
  if (!byType?.get(type)?.push(refresh)) byType?.set(type, [refresh]);
  refresh();
  return traits;
}
