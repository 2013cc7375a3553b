import type { Declaration, EffectDeclaration, ScopeContext, ScopeDeclaration } from "../../model/declaration.ts";
import type { Site } from "../../model/diagnostic.ts";
import type { Value } from "../../model/value.ts";
import { captureSite, Frame, openFrame } from "../runtime/frame.ts";
import { isThenable, supervise } from "../runtime/supervise.ts";
import { groupsUnderConstruction } from "./component.ts";
import { copyOf, EXPRESSION, toExpression } from "./expression.ts";
import { type GroupOptions, type LookupOptions, OPTION_NAMES, OptionReader } from "./options.ts";
import { outputOf, requireFunction } from "./output.ts";
import type { Eventual, Output, Resolved, Untyped } from "./output-types.ts";
import { checkName, claimAddress, place, placeInside } from "./placement.ts";
import { chooseProvider, type ProviderFamily } from "./provider-instance.ts";

interface ScopeResult {
  /** May hold `Output`s and resources. */
  readonly result?: unknown;
  readonly memo?: Value;
}

export interface ScopeSpec {
  readonly type: string;
  readonly name: string;
  readonly input: unknown;
  readonly options?: GroupOptions;
  /** Given one, the scope waits for that provider, gets its connection, and hands the instance to its members. */
  readonly provider?: ProviderFamily;
  /** What it declares, with the ordinary classes, lands in the scope. While `context.early`, undefined defers it. */
  expand(input: Untyped, context: ScopeContext): ScopeResult | Promise<ScopeResult | undefined>;
}

/**
 * Declares resources from a value that may be unknown, and returns what `declare` returns.
 * Until the value is known, the plan shows the scope as deferred and keeps what it held.
 */
export function expand<T, R>(
  name: string,
  value: T,
  declare: (value: Resolved<T>) => R,
  options?: GroupOptions,
): Output<Resolved<R>> {
  const site = captureSite(expand);
  const code = requireFunction(declare, "expand", site);
  const spec: ScopeSpec = {
    type: "expand",
    name,
    input: value,
    options,
    expand(input) {
      const result = code(input);
      return isThenable(result) ? Promise.resolve(result).then((awaited) => ({ result: awaited })) : { result };
    },
  };
  return outputOf(declareScope(spec, site, false));
}

export interface BuiltInScope<R = Untyped> extends Eventual<R> {}

/** A provider's own scope, such as a chart. Depending on it waits for everything in it. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the interface only marks it for the type checker.
export class BuiltInScope<R = Untyped> {
  /** What `expand` gave as its result. */
  protected readonly result: Output<R>;

  constructor(spec: ScopeSpec) {
    const declaration = declareScope(spec, captureSite(new.target), true);
    Object.defineProperty(this, EXPRESSION, { value: declaration });
    this.result = outputOf(declaration);
  }
}

function declareScope(spec: ScopeSpec, site: Site, builtIn: boolean): ScopeDeclaration {
  const { type, name } = spec;
  const subject = `${type} "${checkName(name, type, site)}"`;
  const outer = openFrame(subject, site, { stored: true });
  const options = new OptionReader(spec.options, OPTION_NAMES.group, subject, site);
  const own = place(outer, options);
  const { address, aliases } = claimAddress(outer, own, type, name, options);
  const declaration: ScopeDeclaration = {
    kind: "scope",
    address,
    site,
    // An expand in a component's constructor may declare its children, so what waits for the component waits for it.
    groups: builtIn || options.parent() ? own.groups : [...new Set([...groupsUnderConstruction(outer), ...own.groups])],
    input: toExpression(spec.input, `the inputs of ${address}`, site),
    aliases,
    provider: spec.provider && chooseProvider(outer, spec.provider, own, options),
    builtIn,
    dependsOn: builtIn ? own.dependsOn : undefined,
    expand(input, context) {
      const frame = new Frame(outer.run, builtIn ? "built-in" : "expand", inside);
      return supervise(
        frame,
        site,
        () => spec.expand(copyOf(input), context),
        (returned) => {
          if (returned === undefined) return undefined;
          const { result, memo } = returned as ScopeResult;
          warnOfOutsideParent(declaration, frame, context);
          return {
            result: toExpression(result, `the result of ${address}`, site),
            memo,
            declarations: frame.declarations,
          };
        },
      );
    },
  };
  const inside = placeInside(outer, own, declaration, aliases);
  outer.declarations.push(declaration);
  return declaration;
}

function warnOfOutsideParent(scope: ScopeDeclaration, { declarations }: Frame, context: ScopeContext): void {
  const aware = new Set<Declaration>([scope, ...scope.groups, ...declarations]);
  const parent = declarations
    .flatMap((each) => ("groups" in each ? each.groups : []))
    .find((group) => !aware.has(group));
  if (!parent) return;
  context.warn({
    code: "scope-outside-parent",
    summary: `What depends on ${parent.address} may not wait for the children that this scope gives it`,
    position: scope.site(),
    next: { text: "Give the expand that parent too, as its last argument: { parent }." },
  });
}

/** A side effect. It runs on every `up`, never in a preview, once `value` is ready. A throw fails the run. */
export function effect<T>(
  name: string,
  value: T,
  act: (value: Resolved<T>) => unknown,
  options?: Pick<LookupOptions, "parent">,
): void {
  const site = captureSite(effect);
  const subject = `effect "${checkName(name, "an effect", site)}"`;
  const code = requireFunction(act, "effect", site);
  const outer = openFrame(subject, site, { stored: true });
  const reader = new OptionReader(options, ["parent"], subject, site);
  const placement = place(outer, reader);
  const { address } = claimAddress(outer, placement, "effect", name, reader);
  const declaration: EffectDeclaration = {
    kind: "effect",
    address,
    site,
    groups: placement.groups,
    input: toExpression(value, `the value of ${address}`, site),
    run: (input) =>
      supervise(
        new Frame(outer.run, "effect", placement),
        site,
        () => code(copyOf(input)),
        () => undefined,
      ),
  };
  outer.declarations.push(declaration);
}
