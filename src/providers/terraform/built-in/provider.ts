import { randomUUID } from "node:crypto";
import { type Boxed, type DynamicTypes, unbox } from "../../../cty/dynamic.ts";
import { RefinedUnknown } from "../../../cty/msgpack-read.ts";
import type { CtyType } from "../../../cty/type.ts";
import { SettleError } from "../../../model/diagnostic.ts";
import type { ConnectContext, LiveObject, Provider, ResourceType, TypePlan } from "../../../model/provider.ts";
import { type Attributes, equal, isAttributes, UNKNOWN, Unknown, type Value } from "../../../model/value.ts";
import { terraformOutputs } from "../../kit/index.ts";
import { changesBetween } from "../change/changes.ts";
import { storedInputs, toConfig } from "../change/config.ts";
import { checkIgnoredPaths, withChangesIgnored } from "../change/ignore.ts";
import { stateIn, toLiveObject } from "../stored.ts";
import { DATA, REMOTE_STATE } from "./schemas.ts";

const { block } = DATA;

function store(state: Attributes, inputs: Attributes): LiveObject {
  return toLiveObject({ state }, inputs, DATA, "built-in");
}

function apply({ private: planned, inputs }: TypePlan): Promise<LiveObject> {
  const { id, input = null, ...rest } = planned as Attributes;
  return Promise.resolve(
    store({ ...rest, input, output: input, id: typeof id === "string" ? id : randomUUID() }, inputs),
  );
}

/** `terraform_data`, which exists only in state. */
const TERRAFORM_DATA: ResourceType = {
  async plan({ prior, inputs, about, ignoreChanges }) {
    checkIgnoredPaths(block, ignoreChanges, "terraform_data");
    const before = prior ? stateIn(prior) : null;
    const declared = toConfig(block, inputs, "terraform_data", { about });
    const config = before ? withChangesIgnored(block, before, declared, ignoreChanges) : declared;
    const [replaced, changed] = ["triggers_replace", "input"].map((name) => !equal(before?.[name], config[name]));
    const isNew = !before || replaced;
    const output = isNew && config.input === null ? null : isNew || changed ? UNKNOWN : (before.output ?? null);
    const planned = { ...config, output, id: isNew ? new RefinedUnknown({ notNull: true }) : (before.id ?? null) };
    const dynamic: DynamicTypes = [];
    const attributes = unbox(planned, block.type, dynamic);
    // The output will be of the input's type, even where the input is not known yet.
    const given = (about?.input as { dynamic?: DynamicTypes } | undefined)?.dynamic?.[0]?.[1];
    const type = isAttributes(config.input) ? (config.input as Boxed).type : given;
    for (const name of ["input", "output"] as const) {
      if (type && (planned as Attributes)[name] instanceof Unknown) dynamic.push([[name], type]);
    }
    const action = !before ? "create" : replaced ? "replace" : changed ? "update" : "same";
    return {
      action,
      changes:
        action === "same"
          ? []
          : changesBetween(block, before, planned, action === "replace" ? [["triggers_replace"]] : []),
      attributes,
      about: { dynamic } as Value,
      inputs: storedInputs(block, config),
      private: planned,
    };
  },
  create: apply,
  update: (_prior, plan) => apply(plan),
  delete: async () => {},
  observe: async (_object, { purpose }) => ({ status: purpose === "gone" ? "gone" : "ready" }),
  import: async (id) => store({ id, input: null, output: null, triggers_replace: null }, {}),
};

export function builtInProvider(context: ConnectContext): Provider {
  const noSuch = (type: string): SettleError =>
    new SettleError({ code: "unknown-type", summary: `The built-in provider has no ${type}` });
  return {
    resourceType: async (type) => (type === "terraform_data" ? TERRAFORM_DATA : Promise.reject(noSuch(type))),
    async lookup(type, args) {
      if (type !== "terraform_remote_state") throw noSuch(type);
      const given = unbox(toConfig(REMOTE_STATE.block, args, type), REMOTE_STATE.block.type) as Attributes;
      const [config, defaults] = [given.config, given.defaults].map((value) => (isAttributes(value) ? value : {}));
      const found = await terraformOutputs(
        context,
        String(given.backend),
        config as Attributes,
        String(given.workspace ?? "default"),
      );
      const outputs = { ...defaults, ...Object.fromEntries(found.map(({ name, value }) => [name, value])) };
      return {
        value: { ...given, outputs },
        secretPaths: found.filter(({ sensitive }) => sensitive).map(({ name }) => ["outputs", name]),
        about: { dynamic: found.map(({ name, type }) => [["outputs", name], type as CtyType]) } as Value,
      };
    },
  };
}
