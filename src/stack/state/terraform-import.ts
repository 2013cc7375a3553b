import { dirname, resolve } from "node:path";
import { secretPathsOf } from "../../engine/runtime/secrecy.ts";
import type { Conversion } from "../../migrate/conversion.ts";
import { Configuration } from "../../migrate/terraform/configuration.ts";
import { convertState } from "../../migrate/terraform/convert.ts";
import { declarationOf } from "../../migrate/terraform/declaration.ts";
import { addressOfProvider, isBuiltIn } from "../../migrate/terraform/providers.ts";
import { readTerraformState, type TerraformState } from "../../migrate/terraform/read.ts";
import type { ProviderRecord, ResourceRecord } from "../../model/state.ts";
import { sourceFor } from "../../providers/terraform/install/source.ts";
import { listConfig, setConfig } from "../project/config.ts";
import { installContext } from "../project/install-context.ts";
import { DEFAULT_STACK } from "../project/stack-name.ts";
import { defaultStack } from "../project/terraform-folder.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import {
  chosenProviders,
  nothingToImport,
  type Origin,
  type TakenOver,
  type TakeOverOptions,
  takeOver,
} from "./take-over.ts";

/** Takes over the objects of a tfstate, and writes a program for them. Terraform files beside it are read too. */
export async function importFromTerraform(given: Target, options: TakeOverOptions): Promise<TakenOver> {
  // Once it has a program, a Terraform folder no longer takes its stack from the workspace.
  const workspace = await Workspace.open({ ...given, name: given.name ?? DEFAULT_STACK });
  const { dir } = workspace;
  const path = resolve(dir, options.file);
  const state = readTerraformState(path, options.file);
  if (state.instances.every(isBuiltIn))
    throw nothingToImport(options.file, "Check that it is the state of the right workspace and backend.");
  // A workspace's state is in terraform.tfstate.d/NAME. A pipe, such as /dev/stdin, has no folder of its own.
  const folder = path.startsWith("/dev/") ? dir : dirname(path).replace(/[\\/]terraform\.tfstate\.d[\\/][^\\/]+$/, "");
  const configuration = new Configuration(folder, workspace.env);
  const origin: Origin<Conversion> = {
    async sources() {
      await takeOverConfig(workspace);
      return sourcesOf(state, configuration, workspace);
    },
    convert: (request, context) => convertState(state, configuration, request, context),
  };
  return (await takeOver(workspace, origin, options)).result;
}

/** The declaration of one object that was adopted by id. The secrets that it needs go into the stack's config. */
export async function terraformDeclaration(
  record: ResourceRecord,
  provider: ProviderRecord,
  workspace: Workspace,
): Promise<string> {
  const { target } = workspace;
  const adopted = {
    record,
    provider,
    secretPaths: secretPathsOf(record),
    configured: (await workspace.config()).keys(),
  };
  const { text, secrets } = await declarationOf(adopted, installContext(workspace));
  if (secrets.size > 0)
    await setConfig(
      target,
      [...secrets].map(([key, value]) => ({ key, value, secret: true })),
    );
  return text;
}

/** In a Terraform folder `config set` writes to the workspace's stack. This copies that config to the new `dev` stack. */
async function takeOverConfig(workspace: Workspace): Promise<void> {
  const { target, stack } = workspace;
  const former = await defaultStack(target);
  if (stack !== DEFAULT_STACK || former === stack || (await listConfig(target)).length > 0) return;
  const entries = await listConfig({ ...target, name: former }, { showSecrets: true });
  if (entries.length > 0) await setConfig(target, entries);
}

/** Keeps a version that this project has chosen, and otherwise takes the one that wrote the state. */
function sourcesOf(state: TerraformState, configuration: Configuration, workspace: Workspace): string[] {
  const chosen = chosenProviders(workspace);
  const written = new Set(
    state.instances.filter((instance) => !isBuiltIn(instance)).map((instance) => addressOfProvider(instance).source),
  );
  return [...written].map((text) => {
    const { address } = sourceFor(text);
    const version = chosen.has(address) ? undefined : configuration.lockedVersion(text);
    return version === undefined ? address : `${address}@${version}`;
  });
}
