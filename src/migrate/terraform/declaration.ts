import { parseAddress } from "../../model/address.ts";
import type { Path } from "../../model/path.ts";
import type { ProviderRecord, ResourceRecord } from "../../model/state.ts";
import { camelCase, exportNames, Names } from "../../providers/terraform/codegen/names.ts";
import { boundNamespace } from "../../providers/terraform/codegen/write.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { type ProviderSource, sourceOfPackage } from "../../providers/terraform/install/source.ts";
import { Examiner } from "../inputs/examiner.ts";
import { Code, construction, type DraftObject, quote } from "../program/code.ts";
import { ConfigKeys } from "../program/config-keys.ts";
import { draftInputs, NO_SOURCES } from "../program/drafting.ts";
import { DEFAULT } from "./providers.ts";

export interface Adopted {
  readonly record: ResourceRecord;
  readonly provider: ProviderRecord;
  readonly secretPaths: readonly Path[];
  /** The keys that the stack's config holds already. */
  readonly configured: Iterable<string>;
}

/** TypeScript that declares a stored Terraform object as it is, and the secrets that it reads from config. */
export async function declarationOf(
  { record, provider, secretPaths, configured }: Adopted,
  context: InstallContext,
): Promise<{ text: string; secrets: ReadonlyMap<string, string> }> {
  const { type, address, object } = record;
  const source = sourceOfPackage(provider.package) as ProviderSource;
  const examiner = await Examiner.start(source, provider.config ?? {}, provider.config !== undefined, context);
  const examined = await examiner.examine({ type, object }).finally(() => examiner.close());

  const keys = new ConfigKeys(configured);
  const inputs = draftInputs(
    examined,
    { name: address, secretPaths, sources: NO_SOURCES },
    { keys, secrets: { appearsIn: () => false }, variableOf: () => "" },
  );
  const instance = decodeURIComponent(parseAddress(provider.address).name);
  const options: DraftObject =
    instance === DEFAULT ? {} : { provider: new Code(new Names().take(camelCase(instance))) };
  const namespace = await boundNamespace(source.address, context.projectDir);
  const callee = namespace
    ? `new ${namespace}.${exportNames(examiner.resourceTypes, []).classes.get(type)}(`
    : `terraform(${quote(source.address)}).resource(${quote(type)}, `;
  const name = decodeURIComponent(parseAddress(address).name);
  return { text: construction(callee, name, inputs, options), secrets: keys.secrets };
}
