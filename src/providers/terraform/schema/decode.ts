import { type CtyType, hasDynamic } from "../../../cty/type.ts";
import { ATTRIBUTE, BLOCK, FUNCTION, IDENTITY_SCHEMA, type Protocol, SCHEMA } from "../plugin/messages.ts";
import { type Decoded, decodeMessage } from "../plugin/protobuf.ts";
import type { Block, Field, FunctionSchema, Nested, Schema } from "./types.ts";

const NESTINGS = ["single", "single", "list", "set", "map", "group"] as const;
const NOTHING = new Uint8Array();
export const PLAIN = { computed: false, sensitive: false, writeOnly: false, isBlock: false, minItems: 0, maxItems: 0 };

export function decodeSchema(bytes: Uint8Array, protocol: Protocol): Schema {
  const { version = 0, block = NOTHING } = decodeMessage(SCHEMA, bytes);
  return { version, block: decodeBlock(block, protocol, new Map()) };
}

export function decodeIdentitySchema(bytes: Uint8Array): Schema {
  const { version = 0, identity_attributes = [] } = decodeMessage(IDENTITY_SCHEMA, bytes);
  const fields = identity_attributes.map(({ name = "", type = '"string"', required_for_import: required = false }) => ({
    ...PLAIN,
    name,
    type: JSON.parse(type),
    required,
    optional: !required,
  }));
  return { version, block: blockOf(fields) };
}

export function decodeFunction(bytes: Uint8Array): FunctionSchema {
  const { parameters = [], variadic_parameter: rest, return: result } = decodeMessage(FUNCTION, bytes);
  const parameter = ({ type = '"dynamic"', allow_null_value: nullable = false }) => ({
    type: JSON.parse(type),
    nullable,
  });
  return {
    parameters: parameters.map(parameter),
    rest: rest && parameter(rest),
    returns: parameter(result ?? {}).type,
  };
}

/** `seen` has the blocks decoded so far, by their bytes: some aws types nest the same few thousands of times. */
function decodeBlock(bytes: Uint8Array, protocol: Protocol, seen: Map<string, Block>): Block {
  const { attributes = [], block_types = [], ...about } = decodeMessage(BLOCK, bytes);
  const blocks = block_types.map(
    ({ type_name = "", block = NOTHING, nesting, min_items = 0, max_items = 0 }): Field => {
      const key = Buffer.from(block.buffer, block.byteOffset, block.length).toString("latin1");
      const inner = seen.get(key) ?? decodeBlock(block, protocol, seen);
      seen.set(key, inner);
      const nested = nestedOf(inner, nesting);
      const mode = nested.nesting;
      return {
        ...PLAIN,
        name: type_name,
        type:
          (mode === "list" || mode === "map") && hasDynamic(inner.type) ? [mode, inner.type, "loose"] : typeOf(nested),
        required: min_items > 0,
        optional: min_items === 0,
        description: inner.description,
        deprecated: inner.deprecated,
        nested,
        isBlock: true,
        minItems: min_items,
        maxItems: max_items,
      };
    },
  );
  const fields = [...attributes.map((attribute) => decodeAttribute(attribute, protocol)), ...blocks];
  return { ...blockOf(fields), ...documentation(about) };
}

function decodeAttribute(bytes: Uint8Array, protocol: Protocol): Field {
  const wire: Decoded<(typeof ATTRIBUTE)[6]> = decodeMessage(ATTRIBUTE[protocol], bytes);
  const members = wire.nested_type?.attributes?.map((attribute) => decodeAttribute(attribute, protocol));
  const nested = wire.nested_type && nestedOf(blockOf(members ?? []), wire.nested_type.nesting);
  return {
    ...PLAIN,
    ...documentation(wire),
    name: wire.name ?? "",
    type: nested ? typeOf(nested) : JSON.parse(wire.type ?? '"dynamic"'),
    required: wire.required ?? false,
    optional: wire.optional ?? false,
    computed: wire.computed ?? false,
    sensitive: wire.sensitive ?? false,
    writeOnly: wire.write_only ?? false,
    nested,
  };
}

function documentation(wire: { description?: string; deprecated?: boolean; deprecation_message?: string }) {
  return { description: wire.description, deprecated: wire.deprecated ? (wire.deprecation_message ?? "") : undefined };
}

function nestedOf(block: Block, nesting = 0): Nested {
  return { block, nesting: NESTINGS[nesting] ?? "single" };
}

function typeOf({ block, nesting }: Nested): CtyType {
  return nesting === "single" || nesting === "group" ? block.type : [nesting, block.type];
}

export function blockOf(fields: Field[]): Block {
  // Providers list fields in an order that can differ from one start to the next.
  fields.sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    fields: new Map(fields.map((field) => [field.name, field])),
    type: ["object", Object.fromEntries(fields.map((field) => [field.name, field.type]))],
  };
}
