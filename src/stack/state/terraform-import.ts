import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { secretPathsOf } from "../../engine/runtime/secrecy.ts";
import { Configuration } from "../../migrate/terraform/configuration.ts";
import { type Conversion, convertState } from "../../migrate/terraform/convert.ts";
import { declarationOf } from "../../migrate/terraform/declaration.ts";
import { addressOfProvider, isBuiltIn } from "../../migrate/terraform/providers.ts";
import { readTerraformState, type TerraformState } from "../../migrate/terraform/read.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { ProviderRecord, ResourceRecord, StateStore } from "../../model/state.ts";
import { readLock } from "../../providers/terraform/install/lock.ts";
import { parseSource, sourceFor } from "../../providers/terraform/install/source.ts";
import { Masker } from "../../secrets/masker.ts";
import { addProviders } from "../project/add-provider.ts";
import { listConfig, setConfig } from "../project/config.ts";
import { editSettings } from "../project/files.ts";
import { installContext, type Observing } from "../project/install-context.ts";
import { PROJECT_FILE } from "../project/project-file.ts";
import { DEFAULT_STACK } from "../project/stack-name.ts";
import { defaultStack } from "../project/terraform-folder.ts";
import { type Target, Workspace } from "../project/workspace.ts";
import { resourcesIn } from "./records.ts";

export interface TerraformImportOptions extends Observing {
  /** The tfstate, relative to `cwd`. Terraform files beside it are read too. */
  readonly file: string;
  /** Where the program goes. It must not exist. Default: the project's program. */
  readonly out?: string;
}

export interface TerraformImport {
  /** Relative to the project. */
  readonly program: string;
  readonly resources: number;
  /** The config keys that secrets were moved to. */
  readonly secrets: readonly string[];
  readonly providers: readonly { readonly source: string; readonly version: string; readonly address: string }[];
  /** What the user should know or do before the first `up`. */
  readonly notes: readonly string[];
}

/** Takes over the objects of a Terraform state, and writes a program for them. It reads none and changes none. */
export async function importFromTerraform(given: Target, options: TerraformImportOptions): Promise<TerraformImport> {
  // Once it has a program, a Terraform folder no longer takes its stack from the workspace.
  const target = { ...given, name: given.name ?? DEFAULT_STACK };
  const workspace = await Workspace.open(target);
  const { dir } = workspace;
  const path = resolve(dir, options.file);
  const out = resolve(dir, options.out ?? workspace.project.program);
  const program = slashed(relative(dir, out));
  const state = readTerraformState(path, options.file);
  if (state.instances.every(isBuiltIn)) {
    throw new SettleError({
      code: "nothing-to-import",
      summary: `${options.file} holds no resources`,
      next: { text: "Check that it is the state of the right workspace and backend." },
    });
  }
  if (exists(out)) throw programExists(program);
  // A workspace's state lies in terraform.tfstate.d/NAME, and a pipe lies nowhere.
  const folder = path.startsWith("/dev/") ? dir : dirname(path).replace(/[\\/]terraform\.tfstate\.d[\\/][^\\/]+$/, "");
  const configuration = new Configuration(folder, workspace.env);

  const work = async (store: StateStore): Promise<TerraformImport> => {
    if (resourcesIn(store.records).length > 0) {
      throw new SettleError({
        code: "stack-not-empty",
        summary: `Stack "${workspace.stack}" already holds resources`,
        next: { text: "Import into a stack of its own, with --stack NAME." },
      });
    }
    await takeOverConfig(workspace);
    const configured = [...(await (await Workspace.open(target)).config()).keys()];
    const added = await addProviders(target, { ...options, sources: sourcesOf(state, configuration, workspace) });
    const imports = new Map(
      added.map(({ source, namespace, files: [runtime] }) => {
        const specifier = slashed(relative(dirname(out), join(dir, runtime))).replace(/^(?!\.\.\/)/, "./");
        return [source, { namespace, specifier }];
      }),
    );
    const secrets = new Masker();
    const header = `Imported from ${basename(path)} by \`settle import\`. It is yours to edit.`;
    const request = { state, configuration, header, imports, configured, secrets };
    const conversion = await convertState(request, installContext(workspace, options));
    options.signal?.throwIfAborted();

    writeNew(out, program, conversion.program);
    try {
      const stale = store.records.filter(({ kind }) => kind === "provider").map(({ uid }) => uid);
      await store.write({ put: conversion.records, remove: stale });
      // After the state, whose key the secrets then share.
      if (conversion.config.length > 0) await setConfig(target, conversion.config);
    } catch (error) {
      rmSync(out);
      await store.write({ remove: conversion.records.map(({ uid }) => uid) }).catch(() => {});
      throw error;
    }
    return {
      program,
      resources: resourcesIn(conversion.records).length,
      secrets: conversion.config.filter(({ secret }) => secret).map(({ key }) => key),
      providers: conversion.providers.map(({ source, address }) => ({
        source: source.address,
        version: added.find((provider) => provider.source === source.address)?.version ?? "",
        address,
      })),
      notes: [
        ...(await pointProjectAt(program, workspace)),
        ...missingConfig(conversion, workspace),
        ...conversion.notes,
      ].map((note) => secrets.mask(note)),
    };
  };
  return workspace.withState("write", work, "import");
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

/** Until the program was written this was a Terraform folder, where `config set` means another stack. */
async function takeOverConfig(workspace: Workspace): Promise<void> {
  const { target, stack } = workspace;
  const former = await defaultStack(target);
  if (stack !== DEFAULT_STACK || former === stack || (await listConfig(target)).length > 0) return;
  const entries = await listConfig({ ...target, name: former }, { showSecrets: true });
  if (entries.length > 0) await setConfig(target, entries);
}

/** A version that this project has chosen stands. Otherwise the one that wrote the state is the safe one. */
function sourcesOf(state: TerraformState, configuration: Configuration, { dir, project }: Workspace): string[] {
  const chosen = new Set([
    ...readLock(dir).keys(),
    ...Object.keys(project.providers).map((text) => parseSource(text).address),
  ]);
  const written = new Set(
    state.instances.filter((instance) => !isBuiltIn(instance)).map((instance) => addressOfProvider(instance).source),
  );
  return [...written].map((text) => {
    const { address } = sourceFor(text);
    const version = chosen.has(address) ? undefined : configuration.lockedVersion(text);
    return version === undefined ? address : `${address}@${version}`;
  });
}

/** Running any other program on this stack would plan to delete all that was imported. */
async function pointProjectAt(program: string, { dir, project }: Workspace): Promise<string[]> {
  const current = resolve(dir, project.program);
  if (current === resolve(dir, program)) return [];
  if (exists(current)) {
    return [
      `This project runs ${project.program}. Until that imports ${program} or declares the same, a plan will delete what was imported.`,
    ];
  }
  await editSettings(join(dir, PROJECT_FILE), (editor) => editor.set(["program"], program));
  return [`${PROJECT_FILE} now names ${program} as the program.`];
}

function missingConfig({ missing }: Conversion, { stack }: Workspace): string[] {
  return missing.map(
    ({ key, secret, because }) =>
      `The program needs ${because}: settle config set ${key} VALUE${secret ? " --secret" : ""} --stack ${stack}`,
  );
}

function writeNew(path: string, shownAs: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    if (exists(path)) throw programExists(shownAs);
    throw new SettleError({ code: "unwritable-file", summary: `Cannot write ${shownAs}`, detail: messageOf(error) });
  }
}

function exists(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

function programExists(program: string): SettleError {
  return new SettleError({
    code: "file-exists",
    summary: `${program} exists, and an import never overwrites a file`,
    next: { text: "Move it away, or name another with --out FILE." },
  });
}

function slashed(path: string): string {
  return path.split(sep).join("/");
}
