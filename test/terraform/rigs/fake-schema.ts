import { ATTRIBUTE, BLOCK, IDENTITY_SCHEMA, SCHEMA } from "../../../src/providers/terraform/plugin/messages.ts";
import { encodeMessage } from "../../../src/providers/terraform/plugin/protobuf.ts";
import { decodeSchema } from "../../../src/providers/terraform/schema/decode.ts";

/**
 * Fields by name. An attribute is `{ type, ...flags }`, a nested attribute `{ nesting, attributes, ...flags }`, and a
 * block `{ nesting, block }`. An attribute with no flag is optional.
 */
export type Fields = Record<string, any>;

const NESTING = { single: 1, list: 2, set: 3, map: 4, group: 5 };

function attribute(name, { type, nesting, attributes, ...flags }: any) {
  return encodeMessage(ATTRIBUTE[6], {
    name,
    type: type && JSON.stringify(type),
    nested_type: attributes && {
      nesting: NESTING[nesting],
      attributes: Object.entries(attributes).map(([inner, field]) => attribute(inner, field)),
    },
    optional: !flags.required && !flags.computed,
    ...flags,
  });
}

function block(fields: Fields) {
  const entries = Object.entries(fields);
  return encodeMessage(BLOCK, {
    attributes: entries.filter(([, field]) => !field.block).map(([name, field]) => attribute(name, field)),
    block_types: entries
      .filter(([, field]) => field.block)
      .map(([type_name, field]) => ({
        ...field,
        type_name,
        nesting: NESTING[field.nesting],
        block: block(field.block),
      })),
  });
}

export const schemaBytes = (fields: Fields, version = 0) => encodeMessage(SCHEMA, { version, block: block(fields) });

export const identityBytes = (names: string[], version: number, required_for_import = false) =>
  encodeMessage(IDENTITY_SCHEMA, {
    version,
    identity_attributes: names.map((name) => ({ name, type: '"string"', required_for_import })),
  });

export const blockOf = (fields: Fields) => decodeSchema(schemaBytes(fields), 6).block;
