import type { CtyType, ObjectType } from "../../../cty/type.ts";

/** An attribute or a nested block. */
export interface Field {
  readonly name: string;
  readonly type: CtyType;
  readonly required: boolean;
  readonly optional: boolean;
  readonly computed: boolean;
  readonly sensitive: boolean;
  /** Sent to the provider and never stored. */
  readonly writeOnly: boolean;
  /** The provider's advice, or empty if it gave none. Absent unless deprecated. */
  readonly deprecated?: string;
  readonly description?: string;
  /** For blocks, and for the nested attributes of protocol 6. */
  readonly nested?: Nested;
  /** A block that is left out is empty, where an attribute is null. */
  readonly isBlock: boolean;
  /** 0 for no limit. */
  readonly minItems: number;
  readonly maxItems: number;
}

export interface Nested {
  readonly block: Block;
  /** A `group` is a `single` that is never null. */
  readonly nesting: "single" | "group" | "list" | "set" | "map";
}

export interface Block {
  readonly fields: ReadonlyMap<string, Field>;
  readonly type: ObjectType;
  readonly description?: string;
  readonly deprecated?: string;
}

export interface Schema {
  readonly version: number;
  readonly block: Block;
  /** What names an object for import, where the type has that. */
  readonly identity?: Schema;
}

export interface ProviderSchema {
  readonly provider: Block;
  readonly resources: Readonly<Record<string, Schema>>;
  readonly dataSources: Readonly<Record<string, Schema>>;
}

export interface FunctionSchema {
  readonly parameters: readonly { readonly type: CtyType; readonly nullable: boolean }[];
  readonly rest?: FunctionSchema["parameters"][number];
  readonly returns: CtyType;
}

export type TypeKind = "resources" | "dataSources" | "ephemerals";

export const KIND_OF_MODE = { managed: "resources", data: "dataSources", ephemeral: "ephemerals" } as const;
export const NOUNS = { resources: "resource", dataSources: "data source", ephemerals: "ephemeral resource" } as const;

/** A provider's schemas, each decoded when it is asked for. */
export interface Schemas {
  readonly provider: Block;
  of(kind: TypeKind, type: string): Schema | undefined;
  function(name: string): FunctionSchema | undefined;
  namesOf(kind: TypeKind | "functions"): string[];
}
