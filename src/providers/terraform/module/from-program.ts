import { evaluateOrFault } from "../../../hcl/evaluate/evaluate.ts";
import { Fault } from "../../../hcl/fault.ts";
import type { Call } from "../../../hcl/syntax/ast.ts";
import { EPHEMERAL, fromOrigin, has } from "../../../hcl/values/marks.ts";
import { allMarks, marked, NULL, object, tuple, type Val } from "../../../hcl/values/value.ts";
import { formatAddress } from "../../../model/address.ts";
import type { Expression } from "../../../model/declaration.ts";
import type { Formula, FormulaContext } from "../../../model/formula.ts";
import {
  captureSite,
  misuse,
  type Output,
  openFrame,
  outputOf,
  RunLocal,
  toExpression,
  type Untyped,
} from "../../kit/index.ts";
import type { ProviderSource } from "../install/source.ts";
import { lift, withSecrets } from "./lift.ts";
import { lower } from "./lower.ts";
import { cached, joined, type Node } from "./node.ts";
import { Plugin } from "./plugins.ts";
import { ProviderFunctions } from "./provider-functions.ts";
import { hostOf } from "./root.ts";

/** What a program gives, as a value of the language. Each part keeps its own origin. Undefined if it is absent. */
export async function fromProgram(expression: Expression, context: FormulaContext): Promise<Node | undefined> {
  if (expression.kind === "literal") return { value: lift(expression.value), order: [] };
  if (expression.kind === "list" || expression.kind === "object") {
    const parts: [string, Node][] = [];
    for (const [key, inner] of expression.kind === "list" ? expression.items.entries() : expression.entries) {
      const part = await fromProgram(inner, context);
      if (part || expression.kind === "list") parts.push([String(key), part ?? { value: NULL, order: [] }]);
    }
    const members = parts.map(([key, { value }]) => [key, value] as const);
    const value = expression.kind === "list" ? tuple(members.map(([, member]) => member)) : object(members);
    return { value, order: joined(parts.map(([, { order }]) => order)) };
  }
  const { value, secretPaths, provenance, ephemeral } = await context.read(expression);
  if (value === undefined) return undefined;
  const lifted = withSecrets(lift(value), secretPaths);
  return { value: marked(lifted, fromOrigin(provenance, ephemeral ? EPHEMERAL : 0)), order: [{ provenance }] };
}

const plugins = new RunLocal(() => new Map<string, Plugin>());
const NOWHERE = { source: { file: "", text: "" }, start: 0, end: 0 };

/** `provider.call` */
export function callFromProgram(source: ProviderSource, name: string, args: readonly unknown[]): Output<Untyped> {
  const site = captureSite(callFromProgram);
  const { run, declarations } = openFrame(`A call of ${name}`, site, { stored: false });
  const plugin = cached(plugins.in(run), source.address, () => new Plugin(source, []));
  const given = toExpression(args, `the arguments of ${name}`, site);
  const call: Formula = {
    kind: "formula",
    address: formatAddress("", "function", name),
    site,
    async compute(context) {
      const { value: list, order } = (await fromProgram(given, context)) as Node;
      const literals = (list.data as readonly Val[]).map((value) => ({ kind: "literal", ...NOWHERE, value }) as const);
      const expr: Call = { kind: "call", ...NOWHERE, name: `${source.type}::${name}`, args: literals, spread: false };
      const functions = new ProviderFunctions();
      const host = { ...hostOf(run.settings), providerFunction: () => functions.definitionOf(plugin, name) };
      const value = await functions
        .run(() => evaluateOrFault(expr, { host, resolve: () => ({ value: NULL, steps: 0 }) }))
        .catch((error) => {
          if (!(error instanceof Fault)) throw error;
          throw misuse(site, new Fault(error.summary, undefined, error.advice).toProblem("function-failed"));
        });
      return {
        ...lower(value, "dynamic"),
        after: order.map(({ provenance }) => provenance),
        ephemeral: has(allMarks(value), EPHEMERAL),
      };
    },
  };
  declarations.push(call);
  return outputOf({ ...call, compute: (context) => context.need(call) });
}
