import type { Variable } from "../../../hcl/config/module.ts";
import { attempt, Fault, problemAt } from "../../../hcl/fault.ts";
import type { Range } from "../../../hcl/syntax/source.ts";
import { conform } from "../../../hcl/values/defaults.ts";
import { EPHEMERAL, flagged, has, SENSITIVE } from "../../../hcl/values/marks.ts";
import { allMarks, marked, type Val } from "../../../hcl/values/value.ts";
import { formatAddress } from "../../../model/address.ts";
import type { Declaration } from "../../../model/declaration.ts";
import { SettleError, type Site } from "../../../model/diagnostic.ts";
import type { Formula, FormulaContext } from "../../../model/formula.ts";
import { asError } from "../plugin/diagnostics.ts";
import type { ModuleInstance } from "./instance.ts";
import { formula, joined, type Node } from "./node.ts";
import { Viewpoint } from "./viewpoint.ts";

/** Where a module's variables come from: a `module` block, a program, or the files and flags of a folder. */
export interface Caller {
  mayGive(variable: Variable): boolean;
  /** Undefined if it turns out to give none. `range` is where the value is written. */
  give(variable: Variable, context: FormulaContext): Promise<(Node & { readonly range?: Range }) | undefined>;
  /** What to do about a variable that has no value. */
  advise?(variable: Variable): string;
  /** Where a program gives them. */
  readonly site?: Site;
}

/** The variables of one instance of a module. One that simply has its default costs nothing. */
export class Variables {
  readonly #given = new Map<Variable, Formula<Node>>();
  readonly #validated = new Map<Variable, Formula<Node>>();

  constructor(
    private readonly owner: ModuleInstance,
    private readonly caller: Caller,
    into: Declaration[],
  ) {
    for (const variable of owner.tree.module.variables.values()) {
      const isGiven = caller.mayGive(variable) || !variable.default;
      if (!isGiven && variable.validations.length === 0) continue;
      const address = formatAddress(owner.prefix, "var", variable.name);
      if (isGiven)
        this.#given.set(
          variable,
          formula(address, variable, (context) => this.#take(variable, context)),
        );
      if (variable.validations.length > 0) {
        this.#validated.set(
          variable,
          formula(address, variable, (context) => this.#validate(variable, context)),
        );
      }
      into.push(this.#validated.get(variable) ?? (this.#given.get(variable) as Formula<Node>));
    }
  }

  read(variable: Variable, context: FormulaContext, unvalidated = false): Node | Promise<Node> {
    const computed = (!unvalidated && this.#validated.get(variable)) || this.#given.get(variable);
    return computed ? context.need(computed) : { value: withOwnMarks(variable, variable.default as Val), order: [] };
  }

  async #take(variable: Variable, context: FormulaContext): Promise<Node> {
    const { name, nullable } = variable;
    const given = await this.caller.give(variable, context);
    const refusal = (code: string, summary: string, advice?: string): SettleError => {
      const problem = problemAt(given?.range ?? variable, code, summary, advice);
      return new SettleError({ ...problem, position: this.caller.site?.() ?? problem.position });
    };
    const isLacking = !given || (given.value.kind === "null" && !nullable);
    const value = isLacking ? variable.default : attempt(() => conform(given.value, variable.type ?? "dynamic"));
    if (value instanceof Fault) {
      const { summary, next } = value.toProblem();
      throw refusal(
        "invalid-variable",
        `The value of the variable "${name}" does not fit its type. ${summary}`,
        next?.text,
      );
    }
    if (!value) {
      const summary = `The variable "${name}" ${given ? "cannot be null" : "has no value"}`;
      throw refusal(given ? "invalid-variable" : "missing-variable", summary, this.caller.advise?.(variable));
    }
    if (!variable.ephemeral && has(allMarks(value), EPHEMERAL)) {
      throw refusal(
        "ephemeral-value",
        `The variable "${name}" is given an ephemeral value`,
        "Declare it with ephemeral = true.",
      );
    }
    return { value: withOwnMarks(variable, value), order: given?.order ?? [] };
  }

  async #validate(variable: Variable, context: FormulaContext): Promise<Node> {
    const given = await this.read(variable, context, true);
    const view = new Viewpoint(this.owner, undefined, undefined, true);
    const { problems, order } = await view.broken(variable.validations, "invalid-variable", context);
    const error = asError(problems);
    if (error) throw error;
    return { value: given.value, order: joined([given.order, order]) };
  }
}

export function withOwnMarks({ sensitive, ephemeral }: Pick<Variable, "sensitive" | "ephemeral">, value: Val): Val {
  return marked(value, flagged((sensitive ? SENSITIVE : 0) | (ephemeral ? EPHEMERAL : 0)));
}
