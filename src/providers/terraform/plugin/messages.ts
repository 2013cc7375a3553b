import type { Decoded, Message } from "./protobuf.ts";

/* The parts of plugin protocols 5 and 6 that Settle uses. A test compares them with real providers' reflection. */

export type Protocol = 5 | 6;

const value = { msgpack: [1, "bytes"], json: [2, "bytes"] } as const;
const identity = { identity_data: [1, value] } as const;
const rawState = {
  json: [1, "bytes"],
  flatmap: [2, { key: [1, "string"], value: [2, "string"] }, "repeated"],
} as const;
const step = { attribute_name: [1, "string"], element_key_string: [2, "string"], element_key_int: [3, "int"] } as const;
const path = { steps: [1, step, "repeated"] } as const;
const diagnostic = {
  severity: [1, "int"],
  summary: [2, "string"],
  detail: [3, "string"],
  attribute: [4, path],
} as const;
const capabilities = { deferral_allowed: [1, "bool"], write_only_attributes_allowed: [2, "bool"] } as const;
const deferred = { reason: [1, "int"] } as const;
const timestamp = { seconds: [1, "int"] } as const;
const type_name = [1, "string"] as const;
const diagnosticsAt = <N extends number>(number: N) => [number, diagnostic, "repeated"] as const;

/** Schemas stay bytes until a run needs that one type. */
const schemasByName = { key: [1, "string"], value: [2, "bytes"] } as const;

export type WireValue = Decoded<typeof value>;
export type WirePath = Decoded<typeof path>;
export type WireDiagnostic = Decoded<typeof diagnostic>;

interface Method {
  /** In protocol 6, then in 5 where that differs. */
  readonly names: readonly [string, string?];
  readonly request: Message;
  readonly response: Message;
}

export const METHODS = {
  schema: {
    names: ["GetProviderSchema", "GetSchema"],
    request: {},
    response: {
      provider: [1, "bytes"],
      resource_schemas: [2, schemasByName, "repeated"],
      data_source_schemas: [3, schemasByName, "repeated"],
      diagnostics: diagnosticsAt(4),
      provider_meta: [5, "bytes"],
      server_capabilities: [6, { plan_destroy: [1, "bool"], get_provider_schema_optional: [2, "bool"] }],
      functions: [7, schemasByName, "repeated"],
      ephemeral_resource_schemas: [8, schemasByName, "repeated"],
      list_resource_schemas: [9, schemasByName, "repeated"],
    },
  },
  identitySchemas: {
    names: ["GetResourceIdentitySchemas"],
    request: {},
    response: { identity_schemas: [1, schemasByName, "repeated"], diagnostics: diagnosticsAt(2) },
  },
  validateProvider: {
    names: ["ValidateProviderConfig", "PrepareProviderConfig"],
    request: { config: [1, value] },
    response: { diagnostics: diagnosticsAt(2) },
  },
  configure: {
    names: ["ConfigureProvider", "Configure"],
    request: { terraform_version: [1, "string"], config: [2, value], client_capabilities: [3, capabilities] },
    response: { diagnostics: diagnosticsAt(1) },
  },
  validateResource: {
    names: ["ValidateResourceConfig", "ValidateResourceTypeConfig"],
    request: { type_name, config: [2, value], client_capabilities: [3, capabilities] },
    response: { diagnostics: diagnosticsAt(1) },
  },
  validateData: {
    names: ["ValidateDataResourceConfig", "ValidateDataSourceConfig"],
    request: { type_name, config: [2, value] },
    response: { diagnostics: diagnosticsAt(1) },
  },
  upgrade: {
    names: ["UpgradeResourceState"],
    request: { type_name, version: [2, "int"], raw_state: [3, rawState] },
    response: { upgraded_state: [1, value], diagnostics: diagnosticsAt(2) },
  },
  upgradeIdentity: {
    names: ["UpgradeResourceIdentity"],
    request: { type_name, version: [2, "int"], raw_identity: [3, rawState] },
    response: { upgraded_identity: [1, identity], diagnostics: diagnosticsAt(2) },
  },
  read: {
    names: ["ReadResource"],
    request: {
      type_name,
      current_state: [2, value],
      private: [3, "bytes"],
      provider_meta: [4, value],
      client_capabilities: [5, capabilities],
      current_identity: [6, identity],
    },
    response: {
      new_state: [1, value],
      diagnostics: diagnosticsAt(2),
      private: [3, "bytes"],
      deferred: [4, deferred],
      new_identity: [5, identity],
    },
  },
  plan: {
    names: ["PlanResourceChange"],
    request: {
      type_name,
      prior_state: [2, value],
      proposed_new_state: [3, value],
      config: [4, value],
      prior_private: [5, "bytes"],
      provider_meta: [6, value],
      client_capabilities: [7, capabilities],
      prior_identity: [8, identity],
    },
    response: {
      planned_state: [1, value],
      requires_replace: [2, path, "repeated"],
      planned_private: [3, "bytes"],
      diagnostics: diagnosticsAt(4),
      legacy_type_system: [5, "bool"],
      deferred: [6, deferred],
      planned_identity: [7, identity],
    },
  },
  apply: {
    names: ["ApplyResourceChange"],
    request: {
      type_name,
      prior_state: [2, value],
      planned_state: [3, value],
      config: [4, value],
      planned_private: [5, "bytes"],
      provider_meta: [6, value],
      planned_identity: [7, identity],
    },
    response: {
      new_state: [1, value],
      private: [2, "bytes"],
      diagnostics: diagnosticsAt(3),
      legacy_type_system: [4, "bool"],
      new_identity: [5, identity],
    },
  },
  import: {
    names: ["ImportResourceState"],
    request: { type_name, id: [2, "string"], client_capabilities: [3, capabilities], identity: [4, identity] },
    response: {
      imported_resources: [
        1,
        { type_name, state: [2, value], private: [3, "bytes"], identity: [4, identity] },
        "repeated",
      ],
      diagnostics: diagnosticsAt(2),
      deferred: [3, deferred],
    },
  },
  readData: {
    names: ["ReadDataSource"],
    request: { type_name, config: [2, value], provider_meta: [3, value], client_capabilities: [4, capabilities] },
    response: { state: [1, value], diagnostics: diagnosticsAt(2), deferred: [3, deferred] },
  },
  validateEphemeral: {
    names: ["ValidateEphemeralResourceConfig"],
    request: { type_name, config: [2, value] },
    response: { diagnostics: diagnosticsAt(1) },
  },
  openEphemeral: {
    names: ["OpenEphemeralResource"],
    request: { type_name, config: [2, value], client_capabilities: [3, capabilities] },
    response: {
      diagnostics: diagnosticsAt(1),
      renew_at: [2, timestamp],
      result: [3, value],
      private: [4, "bytes"],
      deferred: [5, deferred],
    },
  },
  renewEphemeral: {
    names: ["RenewEphemeralResource"],
    request: { type_name, private: [2, "bytes"] },
    response: { diagnostics: diagnosticsAt(1), renew_at: [2, timestamp], private: [3, "bytes"] },
  },
  closeEphemeral: {
    names: ["CloseEphemeralResource"],
    request: { type_name, private: [2, "bytes"] },
    response: { diagnostics: diagnosticsAt(1) },
  },
  callFunction: {
    names: ["CallFunction"],
    request: { name: [1, "string"], arguments: [2, value, "repeated"] },
    response: { result: [1, value], error: [2, { text: [1, "string"] }] },
  },
  moveState: {
    names: ["MoveResourceState"],
    request: {
      source_provider_address: [1, "string"],
      source_type_name: [2, "string"],
      source_schema_version: [3, "int"],
      source_state: [4, rawState],
      target_type_name: [5, "string"],
      source_private: [6, "bytes"],
    },
    response: {
      target_state: [1, value],
      diagnostics: diagnosticsAt(2),
      target_private: [3, "bytes"],
      target_identity: [4, identity],
    },
  },
  /** Its response is a stream. */
  list: {
    names: ["ListResource"],
    request: { type_name, config: [2, value], include_resource_object: [3, "bool"], limit: [4, "int"] },
    response: { identity: [1, identity], resource_object: [3, value], diagnostic: diagnosticsAt(4) },
  },
  stop: { names: ["StopProvider", "Stop"], request: {}, response: {} },
} as const satisfies Record<string, Method>;

export type MethodName = keyof typeof METHODS;
export type Request<N extends MethodName> = Decoded<(typeof METHODS)[N]["request"]>;
export type Response<N extends MethodName> = Decoded<(typeof METHODS)[N]["response"]>;

export function methodPath(name: MethodName, protocol: Protocol): string {
  const [current, former]: Method["names"] = METHODS[name].names;
  return `/tfplugin${protocol}.Provider/${protocol === 5 ? (former ?? current) : current}`;
}

// Messages that contain themselves hold bytes there, and are decoded a level at a time.

export const SCHEMA = { version: [1, "int"], block: [2, "bytes"] } as const;

export const BLOCK = {
  attributes: [2, "bytes", "repeated"],
  block_types: [
    3,
    { type_name, block: [2, "bytes"], nesting: [3, "int"], min_items: [4, "int"], max_items: [5, "int"] },
    "repeated",
  ],
  description: [4, "string"],
  deprecated: [6, "bool"],
  deprecation_message: [7, "string"],
} as const;

const attribute = {
  name: [1, "string"],
  type: [2, "string"],
  description: [3, "string"],
  required: [4, "bool"],
  optional: [5, "bool"],
  computed: [6, "bool"],
  sensitive: [7, "bool"],
  deprecated: [9, "bool"],
} as const;

/** The one message that the two protocols number differently. */
export const ATTRIBUTE = {
  5: { ...attribute, write_only: [10, "bool"], deprecation_message: [11, "string"] },
  6: {
    ...attribute,
    nested_type: [10, { attributes: [1, "bytes", "repeated"], nesting: [3, "int"] }],
    write_only: [11, "bool"],
    deprecation_message: [12, "string"],
  },
} as const;

export const IDENTITY_SCHEMA = {
  version: [1, "int"],
  identity_attributes: [2, { name: [1, "string"], type: [2, "string"], required_for_import: [3, "bool"] }, "repeated"],
} as const;

const parameter = { type: [2, "string"], allow_null_value: [3, "bool"] } as const;

export const FUNCTION = {
  parameters: [1, parameter, "repeated"],
  variadic_parameter: [2, parameter],
  return: [3, { type: [1, "string"] }],
} as const;
