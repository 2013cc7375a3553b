import { evaluateOrFault } from "../evaluate/evaluate.ts";
import { explained, Fault } from "../fault.ts";
import type { Host } from "../functions/define.ts";
import { withSlashes } from "../functions/files.ts";
import type { Expr } from "../syntax/ast.ts";
import { conform } from "../values/defaults.ts";
import { object, string, type Val } from "../values/value.ts";
import type { Module } from "./module.ts";

export interface EarlySurroundings {
  readonly host: Host;
  readonly workspace: string;
}

/** What can be known of a module before anything is planned: its variables and locals, as far as they are constant. */
export class EarlyValues {
  readonly #known = new Map<string, Val | undefined>();

  constructor(
    private readonly module: Module,
    private readonly dir: string,
    private readonly surroundings: EarlySurroundings,
    /** May throw a `Fault`. Undefined for a variable that is not given. */
    private readonly given: (name: string) => Val | undefined,
  ) {}

  evaluate(expr: Expr): Val {
    return explained(expr, () => this.evaluateOrFault(expr));
  }

  evaluateOrFault(expr: Expr): Val {
    const { host, workspace } = this.surroundings;
    return evaluateOrFault(expr, {
      host,
      resolve: (node) => {
        const { root } = node;
        const name = String(node.steps[0]?.key.data);
        if (root === "var" || root === "local") return { value: this.#named(root, name), steps: 1 };
        if (root === "terraform" || root === "tofu")
          return { value: object([["workspace", string(workspace)]]), steps: 0 };
        if (root !== "path")
          throw new Fault("This is needed before the plan, so it may use only variables and locals", node);
        const paths = Object.entries({ module: this.dir, root: ".", cwd: withSlashes(host.directory) });
        return { value: object(paths.map(([key, path]) => [key, string(path)])), steps: 0 };
      },
    });
  }

  #named(root: "var" | "local", name: string): Val {
    const key = `${root}.${name}`;
    const known = this.#known.get(key);
    if (known) return known;
    if (this.#known.has(key)) throw new Fault(`${key} refers to itself`);
    this.#known.set(key, undefined);
    try {
      const [local, variable] = [this.module.locals.get(name), this.module.variables.get(name)];
      const given =
        root === "local"
          ? local && this.evaluateOrFault(local.value)
          : variable && (this.given(name) ?? variable.default);
      if (!given) throw new Fault(`${key} is needed before the plan, and has no value`);
      const value = root === "var" ? conform(given, variable?.type ?? "dynamic") : given;
      this.#known.set(key, value);
      return value;
    } finally {
      if (!this.#known.get(key)) this.#known.delete(key);
    }
  }
}
