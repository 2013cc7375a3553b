// The three big clouds: each provider's real schema, beside Settle's tables for it.
import { locateProvider } from "../../src/providers/terraform/install/locate.ts";
import { parseSource } from "../../src/providers/terraform/install/source.ts";
import { shippedRules } from "../../src/providers/terraform/rules/shipped.ts";
import { openProviderSchema } from "../../src/providers/terraform/schema/provider-schema.ts";
import { hermeticEnv, tempDir } from "../support/index.ts";

export const CLOUDS = ["aws", "google", "azurerm"] as const;

export type Cloud = Awaited<ReturnType<typeof openCloud>>;

export async function openCloud(name: (typeof CLOUDS)[number]) {
  const source = parseSource(`hashicorp/${name}`);
  const project = { projectDir: tempDir(), env: hermeticEnv() };
  const binary = await locateProvider(source, project);
  const schemas = await openProviderSchema(binary, project);
  const shipped = shippedRules(source)!;
  const part = (file: string) => import(`../../src/providers/terraform/rules/${name}/${file}.ts`);
  return {
    name,
    version: binary.version,
    schemas,
    types: Object.keys(schemas.index.resources).sort(),
    shipped,
    tables: await shipped.tables!({}, project as any),
    /** What a file of its tables exports. */
    part,
    signals: (await part("signals")).SIGNALS as Record<string, any>,
  };
}
