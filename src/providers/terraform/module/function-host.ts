import { fail } from "../../../hcl/fault.ts";
import type { Definition, Host } from "../../../hcl/functions/define.ts";
import type { Val } from "../../../hcl/values/value.ts";
import type { FormulaContext } from "../../../model/formula.ts";
import { encode } from "../../../model/value-codec.ts";
import type { ModuleInstance } from "./instance.ts";
import { plain } from "./lower.ts";
import { cached } from "./node.ts";
import { ProviderFunctions } from "./provider-functions.ts";

/** What functions see during one evaluation. */
export class FunctionHost implements Host {
  readonly directory: string;
  readonly home: string | undefined;
  readonly applying: boolean;
  readonly #functions = new ProviderFunctions();
  #impureCalls = 0;

  constructor(
    private readonly module: ModuleInstance,
    private readonly context: FormulaContext,
    private readonly remembered: () => Map<string, Val>,
  ) {
    ({ directory: this.directory, home: this.home } = module.root.host);
    this.applying = context.final;
  }

  readonly planTime = (): Date => new Date(this.context.pinned("plantimestamp", Date.now) as number);

  readonly remember = (args: readonly Val[], call: () => Val): Val =>
    cached(this.remembered(), encode([this.#impureCalls++, args.map(plain)]), call);

  run(evaluate: () => Val): Promise<Val> {
    return this.#functions.run(() => {
      this.#impureCalls = 0;
      return evaluate();
    });
  }

  /** `provider::NAME::FUNCTION`, perhaps with an alias in between. */
  readonly providerFunction = (fullName: string): Definition | undefined => {
    const [namespace, provider = "", ...rest] = fullName.split("::");
    const { root, tree } = this.module;
    if (namespace !== "provider" || rest.length === 0) return undefined;
    if (!tree.module.requirements.has(provider))
      fail(`The provider "${provider}" is not among this module's required_providers`);
    return this.#functions.definitionOf(root.plugins.named(tree.module, provider), rest.at(-1) as string);
  };
}
