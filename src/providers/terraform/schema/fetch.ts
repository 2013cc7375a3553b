import type { Binary, Surroundings } from "../plugin/process.ts";
import { openCatalog } from "./catalog.ts";
import type { ProviderSchema, Schema } from "./types.ts";

/** Every schema of a binary, with its documentation. */
export async function fetchProviderSchema(binary: Binary, surroundings: Surroundings): Promise<ProviderSchema> {
  const catalog = await openCatalog(binary, surroundings);
  const all = (types: object, schemaOf: (type: string) => Schema | undefined): Record<string, Schema> =>
    Object.fromEntries(
      Object.keys(types)
        .sort()
        .map((type) => [type, schemaOf(type) as Schema]),
    );
  return {
    provider: catalog.provider,
    resources: all(catalog.index.resources, (type) => catalog.resource(type)),
    dataSources: all(catalog.index.dataSources, (type) => catalog.dataSource(type)),
  };
}
