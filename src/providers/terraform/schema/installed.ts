import { BUILT_IN_SCHEMAS } from "../built-in/schemas.ts";
import { locateProvider } from "../install/locate.ts";
import type { InstallContext } from "../install/progress.ts";
import { BUILT_IN } from "../install/source.ts";
import { openProviderSchema } from "./provider-schema.ts";
import type { Schemas } from "./types.ts";

/** By source, for the versions that the project has. */
export async function schemasOf(sources: Iterable<string>, context: InstallContext): Promise<Map<string, Schemas>> {
  const schemas = new Map<string, Schemas>();
  for (const source of sources) {
    schemas.set(
      source,
      source === BUILT_IN ? BUILT_IN_SCHEMAS : await openProviderSchema(await locateProvider(source, context), context),
    );
  }
  return schemas;
}
