import type { ModuleCall, Repeatable, ResourceBlock, Variable } from "../../hcl/config/module.ts";
import { type Reference, referencesOf } from "../../hcl/config/references.ts";
import { evaluateOrFault } from "../../hcl/evaluate/evaluate.ts";
import type { Environment } from "../../hcl/evaluate/evaluation.ts";
import { Fault } from "../../hcl/fault.ts";
import type { Expr } from "../../hcl/syntax/ast.ts";
import { conform } from "../../hcl/values/defaults.ts";
import {
  DYNAMIC,
  isMappingVal,
  membersOf,
  NULL,
  number,
  object,
  string,
  tuple,
  type Val,
} from "../../hcl/values/value.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { formatSteps, type InstanceKey, MODULE, type Step } from "../../model/terraform-address.ts";
import { keysOf } from "../../providers/terraform/module/instances.ts";
import { cached } from "../../providers/terraform/module/node.ts";
import { hostOf } from "../../providers/terraform/module/root.ts";
import { withOwnMarks } from "../../providers/terraform/module/variables.ts";
import type { Configuration, FoundModule } from "./configuration.ts";

/** The values that a replay takes from the state, where a real run would plan them. */
export interface Past {
  /** The instances that a block had, by key. */
  instances(replay: Replay, block: ResourceBlock): ReadonlyMap<InstanceKey, Val> | undefined;
  /** For a variable of the root module, with what the files give it if they do. */
  variable(variable: Variable, given: Val | undefined): Val;
  /** A key as the state has it. */
  keyOf(text: string): string;
}

/** One instance of a block, as `count` and `each` see it. */
export interface Turn {
  readonly block: Pick<Repeatable, "repetition">;
  readonly key: InstanceKey;
}

/** One instance of a module, evaluated over what a state holds. Whatever cannot be worked out is unknown. */
export class Replay {
  readonly #values = new Map<string, Val>();
  readonly #children = new Map<string, Replay | undefined>();

  private constructor(
    private readonly configuration: Configuration,
    private readonly past: Past,
    readonly found: FoundModule,
    readonly steps: readonly Step[],
    private readonly caller?: { readonly replay: Replay; readonly call: ModuleCall },
  ) {}

  static ofRoot(configuration: Configuration, past: Past): Replay | undefined {
    const found = configuration.moduleAt([]);
    return found && new Replay(configuration, past, found, []);
  }

  /** The instance of a module that these calls lead to. */
  at([step, ...rest]: readonly Step[]): Replay | undefined {
    if (!step) return this;
    const child = cached(this.#children, formatSteps([step]), () => {
      const steps = [...this.steps, step];
      const [call, found] = [
        this.found.module.calls.get(step.name),
        this.configuration.moduleAt(steps.map(({ name }) => name)),
      ];
      return call && found && new Replay(this.configuration, this.past, found, steps, { replay: this, call });
    });
    return child?.at(rest);
  }

  evaluate(expr: Expr, turn?: Turn): Val {
    return this.compute((environment) => evaluateOrFault(expr, environment), turn);
  }

  compute(work: (environment: Environment) => Val, turn?: Turn): Val {
    const { folder: projectDir, env } = this.configuration;
    const resolve: Environment["resolve"] = (node) => {
      const [reference] = referencesOf(node, { module: this.found.module, within: turn?.block }) as [Reference];
      return { value: this.#named(reference, turn), steps: reference.steps };
    };
    return orUnknown(() => work({ host: hostOf({ projectDir, env, stack: "" }), resolve }));
  }

  #named(reference: Reference, turn: Turn | undefined): Val {
    switch (reference.kind) {
      case "variable":
        return this.#variable(reference.variable);
      case "local":
        return this.#once(`local.${reference.local.name}`, () => this.evaluate(reference.local.value));
      case "resource":
        return this.#once(reference.block.id, () =>
          gathered(reference.block, this.past.instances(this, reference.block)),
        );
      case "module":
        return this.#once(`${reference.call.id}.${reference.part}`, () =>
          this.#outputs(reference.call, reference.part),
        );
      case "self":
        return DYNAMIC;
      case "context":
        if (reference.name === "path.module" || reference.name === "path.root")
          return string(reference.name === "path.root" ? "." : this.found.dir);
        if (!turn?.block.repetition || turn.key === undefined) return DYNAMIC;
        if (reference.name === "count.index") return number(turn.key as number);
        return reference.name.startsWith("each.")
          ? (this.#each(turn)?.[Number(reference.name === "each.value")] ?? DYNAMIC)
          : DYNAMIC;
    }
  }

  #variable(variable: Variable): Val {
    const { caller, configuration, past } = this;
    const { name, type = "dynamic" } = variable;
    const expr = caller?.call.arguments.get(name)?.expr;
    const turn = caller && { block: caller.call, key: this.steps.at(-1)?.key };
    const given = (): Val =>
      caller
        ? ((expr ? caller.replay.evaluate(expr, turn) : variable.default) ?? DYNAMIC)
        : past.variable(variable, configuration.given.get(name)?.value ?? variable.default);
    return this.#once(`var.${name}`, () => withOwnMarks(variable, conform(given(), type)));
  }

  #collection({ repetition }: Turn["block"]): Val {
    const expr = repetition?.expr;
    return expr ? this.#once(`${expr.source.file}:${expr.start}`, () => this.evaluate(expr)) : NULL;
  }

  #each({ block, key }: Turn): readonly [Val, Val] {
    const collection = this.#collection(block);
    const names = isMappingVal(collection)
      ? [...collection.data.keys()]
      : membersOf(collection).map(({ data }) => String(data));
    const name =
      isMappingVal(collection) && collection.data.has(String(key))
        ? String(key)
        : names.find((each) => this.past.keyOf(each) === key);
    if (name === undefined) return [string(String(key)), DYNAMIC];
    return [string(name), isMappingVal(collection) ? (collection.data.get(name) as Val) : string(name)];
  }

  #outputs(call: ModuleCall, part: string | undefined): Val {
    const keys = call.repetition ? keysOf(call.repetition, this.#collection(call)) : [undefined];
    const instances = keys?.map((written) => {
      const key = typeof written === "string" ? this.past.keyOf(written) : written;
      const child = this.at([{ type: MODULE, name: call.name, key }]);
      const outputs = [...(child?.found.module.outputs.values() ?? [])].filter(({ name }) => (part ?? name) === name);
      return [key, child ? object(outputs.map(({ name, value }) => [name, child.evaluate(value)])) : DYNAMIC] as const;
    });
    return gathered(call, instances && new Map(instances));
  }

  /** Memoised. The value is unknown while it is being computed, which ends any cycle. */
  #once(name: string, compute: () => Val): Val {
    if (!this.#values.has(name)) this.#values.set(name, DYNAMIC).set(name, orUnknown(compute));
    return this.#values.get(name) as Val;
  }
}

function gathered({ repetition }: Repeatable, instances: ReadonlyMap<InstanceKey, Val> | undefined): Val {
  if (!instances) return DYNAMIC;
  if (repetition?.kind === "for_each") return object(Array.from(instances, ([key, value]) => [String(key), value]));
  if (repetition?.kind !== "count") return instances.get(undefined) ?? DYNAMIC;
  return tuple(Array.from({ length: instances.size }, (_, index) => instances.get(index) ?? DYNAMIC));
}

export function orUnknown(work: () => Val): Val {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault || error instanceof SettleError || error instanceof RangeError) return DYNAMIC;
    throw error;
  }
}
