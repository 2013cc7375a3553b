import { type DynamicTypes, rebox, unbox } from "../../cty/dynamic.ts";
import { isNumber } from "../../cty/number.ts";
import { extend } from "../../model/extend.ts";
import type { LiveObject } from "../../model/provider.ts";
import { type Attributes, isAttributes, type Value } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import type { Schema } from "./schema/types.ts";
import { sensitivePaths } from "./schema/walk.ts";

/*
 * How a Terraform object is kept in a `LiveObject`:
 * - `outputs` is its whole state, as plain values;
 * - `inputs` is its config, less what was left out and what is write-only;
 * - `private` is a `Kept`.
 */

export type Kept = {
  /** The version of the schema that `outputs` follows. */
  readonly version: number;
  /** The provider's own private bytes, in base64. */
  readonly data?: string;
  readonly identity?: { readonly version: number; readonly value: Value };
  /** The release and schema that wrote it. Under any other, or with none, it is upgraded before use. */
  readonly writer?: string;
  readonly dynamic?: DynamicTypes;
  /** `outputs` is a flat map of strings, as Terraform wrote before 0.12. */
  readonly flat?: boolean;
  /** The object has the tag of `markCreates`, which `outputs` leaves out. */
  readonly marked?: boolean;
};

/** An object as the provider deals in it, at the current schema version. */
export interface Instance {
  readonly state: Attributes;
  readonly data?: Uint8Array;
  readonly identity?: Value;
  /** The token that it is marked with. Its state never shows the mark. */
  readonly token?: string;
}

/** The fields of a tfstate instance that belong to the provider. */
export type TerraformInstance = {
  readonly schema_version?: number;
  readonly attributes?: Attributes;
  readonly attributes_flat?: Attributes;
  readonly private?: string;
  readonly identity?: Value;
  readonly identity_schema_version?: number;
};

/** An empty id would mean a create that has made nothing yet, and many types have no `id` attribute. */
export const NO_ID = "-";

export function idOf({ id }: Attributes): string {
  return ((typeof id === "string" || isNumber(id)) && String(id)) || NO_ID;
}

/** Ids are often names, and one provider can hold the same name in several regions. */
function identify(outputs: Attributes, identity: Value | undefined): Pick<LiveObject, "id" | "uniqueId" | "identity"> {
  const { arn, region } = outputs;
  const id = idOf(outputs);
  // Some releases leave an identity null, or part of it. With the id beside it, that cannot make two objects one.
  const given = isAttributes(identity) && Object.values(identity).some((part) => part !== null);
  const proof = given ? { identity: encode([id, identity]) } : {};
  if (id === NO_ID) return { id, uniqueId: given ? encode(identity) : typeof arn === "string" ? arn : "", ...proof };
  return typeof region === "string" ? { id, uniqueId: `${region} ${id}`, ...proof } : { id, ...proof };
}

export function toLiveObject(instance: Instance, inputs: Attributes, schema: Schema, writer: string): LiveObject {
  const { state, data, identity, token } = instance;
  const dynamic: DynamicTypes = [];
  const outputs = unbox(state, schema.block.type, dynamic) as Attributes;
  const kept: Kept = {
    version: schema.version,
    writer,
    ...(data?.length && { data: Buffer.from(data).toString("base64") }),
    ...(isAttributes(identity) && { identity: { version: schema.identity?.version ?? 0, value: identity } }),
    ...(dynamic.length > 0 && { dynamic }),
    ...(token !== undefined && { marked: true }),
  };
  const secretPaths = sensitivePaths(schema.block, state);
  return extend(identify(outputs, identity), { inputs, outputs, secretPaths, private: kept });
}

export function keptIn(object: LiveObject): Kept {
  return (object.private ?? { version: 0 }) as Kept;
}

/** The state as Terraform's JSON has it, with the types of dynamic values beside them. */
export function stateIn(object: LiveObject): Attributes {
  return rebox(object.outputs, keptIn(object).dynamic ?? []) as Attributes;
}

/** Needs no schema: the provider upgrades the object when it is first used. */
export function fromTerraformInstance(instance: TerraformInstance, inputs: Attributes = {}): LiveObject {
  const { attributes, attributes_flat, identity } = instance;
  const outputs = attributes ?? attributes_flat ?? {};
  const kept: Kept = {
    version: instance.schema_version ?? 0,
    ...(instance.private && { data: instance.private }),
    ...(isAttributes(identity) && { identity: { version: instance.identity_schema_version ?? 0, value: identity } }),
    ...(!attributes && attributes_flat && { flat: true }),
  };
  return { ...identify(outputs, identity), inputs, outputs, private: kept };
}

export function toTerraformInstance(object: LiveObject): TerraformInstance {
  const { version, data, identity, flat } = keptIn(object);
  return {
    schema_version: version,
    ...(flat ? { attributes_flat: object.outputs } : { attributes: stateIn(object) }),
    ...(data && { private: data }),
    ...(identity && { identity: identity.value, identity_schema_version: identity.version }),
  };
}
