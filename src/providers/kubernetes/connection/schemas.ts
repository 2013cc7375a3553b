import { groupOf, versionPath } from "./api.ts";
import type { Client } from "./client.ts";
import { Memo } from "./memo.ts";

/** The part of OpenAPI that Kubernetes uses. */
export interface OpenApiSchema {
  readonly $ref?: string;
  readonly allOf?: readonly OpenApiSchema[];
  readonly type?: string;
  readonly description?: string;
  readonly enum?: readonly unknown[];
  readonly nullable?: boolean;
  readonly default?: unknown;
  readonly required?: readonly string[];
  readonly items?: OpenApiSchema;
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly additionalProperties?: OpenApiSchema | boolean;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
  readonly "x-kubernetes-group-version-kind"?: readonly { group: string; kind: string }[];
}

/** What may lie at one place in an object. */
export interface FieldSchema {
  /** Anything may. */
  readonly isOpen: boolean;
  readonly names: readonly string[];
  /** Present for a list. */
  readonly items?: () => FieldSchema;
  field(name: string): FieldSchema | undefined;
}

type Definitions = Readonly<Record<string, OpenApiSchema>>;

/** The schemas that a cluster publishes. They are large, so they are asked for only to judge a likely mistake. */
export class Schemas {
  private readonly documents = new Memo<Definitions>();

  constructor(private readonly client: Client) {}

  /** Undefined where the cluster does not say. */
  async of(apiVersion: string, kind: string): Promise<FieldSchema | undefined> {
    const definitions = await this.documents.get(apiVersion, async () => {
      const reply = await this.client.send({ path: `/openapi/v3${versionPath(apiVersion)}` });
      return (reply.ok && reply.body<{ components?: { schemas?: Definitions } }>().components?.schemas) || {};
    });
    const root = Object.values(definitions).find((schema) =>
      schema["x-kubernetes-group-version-kind"]?.some((it) => it.kind === kind && it.group === groupOf(apiVersion)),
    );
    return root && resolve(root, definitions);
  }
}

function resolve(schema: OpenApiSchema, definitions: Definitions): FieldSchema {
  const reference = (schema.$ref ?? schema.allOf?.[0]?.$ref)?.split("/").at(-1);
  if (reference) return resolve(definitions[reference] ?? {}, definitions);
  const { type, items, properties = {}, additionalProperties: others } = schema;
  const names = Object.keys(properties);
  const isShapeless = (type === undefined || type === "object") && names.length === 0 && typeof others !== "object";
  return {
    isOpen: isShapeless || schema["x-kubernetes-preserve-unknown-fields"] === true,
    names,
    items: items && (() => resolve(items, definitions)),
    field(name) {
      const inner = names.includes(name) ? properties[name] : others;
      return typeof inner === "object" ? resolve(inner, definitions) : undefined;
    },
  };
}
