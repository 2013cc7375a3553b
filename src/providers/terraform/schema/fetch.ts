import type { Binary, Surroundings } from "../plugin/process.ts";
import { openProviderSchema } from "./provider-schema.ts";
import type { ProviderSchema, Schema } from "./types.ts";

/** Every schema of a binary, with its documentation. */
export async function fetchProviderSchema(binary: Binary, surroundings: Surroundings): Promise<ProviderSchema> {
  const schemas = await openProviderSchema(binary, surroundings);
  const all = (types: object, schemaOf: (type: string) => Schema | undefined): Record<string, Schema> =>
    Object.fromEntries(
      Object.keys(types)
        .sort()
        .map((type) => [type, schemaOf(type) as Schema]),
    );
  return {
    provider: schemas.provider,
    resources: all(schemas.index.resources, (type) => schemas.resource(type)),
    dataSources: all(schemas.index.dataSources, (type) => schemas.dataSource(type)),
  };
}
