import type { CtyType } from "../../../cty/type.ts";
import { blockOf, PLAIN } from "../schema/decode.ts";
import type { Field, FunctionSchema, Schema, Schemas } from "../schema/types.ts";

function field(name: string, type: CtyType, role: "required" | "optional" | "computed"): Field {
  return { ...PLAIN, name, type, required: false, optional: false, [role]: true };
}

export const DATA: Schema = {
  version: 0,
  block: blockOf([
    field("id", "string", "computed"),
    field("input", "dynamic", "optional"),
    field("output", "dynamic", "computed"),
    field("triggers_replace", "dynamic", "optional"),
  ]),
};

export const REMOTE_STATE: Schema = {
  version: 0,
  block: blockOf([
    field("backend", "string", "required"),
    field("config", "dynamic", "optional"),
    field("defaults", "dynamic", "optional"),
    field("outputs", "dynamic", "computed"),
    field("workspace", "string", "optional"),
  ]),
};

const TYPES = {
  resources: new Map([["terraform_data", DATA]]),
  dataSources: new Map([["terraform_remote_state", REMOTE_STATE]]),
  ephemerals: new Map<string, Schema>(),
};

const FUNCTIONS = new Map<string, FunctionSchema>([
  ["decode_tfvars", { parameters: [{ type: "string", nullable: false }], returns: "dynamic" }],
  ["encode_tfvars", { parameters: [{ type: "dynamic", nullable: false }], returns: "string" }],
  ["encode_expr", { parameters: [{ type: "dynamic", nullable: false }], returns: "string" }],
]);

export const BUILT_IN_SCHEMAS: Schemas = {
  provider: blockOf([]),
  of: (kind, type) => TYPES[kind].get(type),
  namesOf: (kind) => [...(kind === "functions" ? FUNCTIONS : TYPES[kind]).keys()],
  function: (name) => FUNCTIONS.get(name),
};
