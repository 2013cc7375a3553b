import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Conversion, ConversionRequest } from "../../migrate/conversion.ts";
import { messageOf, SettleError } from "../../model/diagnostic.ts";
import type { StateStore } from "../../model/state.ts";
import { readLock } from "../../providers/terraform/install/lock.ts";
import type { InstallContext } from "../../providers/terraform/install/progress.ts";
import { parseSource } from "../../providers/terraform/install/source.ts";
import { Masker } from "../../secrets/masker.ts";
import { addProviders } from "../project/add-provider.ts";
import { setConfig } from "../project/config.ts";
import { installContext, type Observing } from "../project/install-context.ts";
import { PROJECT_FILE } from "../project/project-file.ts";
import { editSettings } from "../project/settings.ts";
import { Workspace } from "../project/workspace.ts";
import { resourcesIn } from "./records.ts";

export interface TakeOverOptions extends Observing {
  /** The other tool's state, relative to `cwd`. */
  readonly file: string;
  /** Where the program goes. It must not exist. Default: the project's program. */
  readonly out?: string;
}

export interface TakenOver {
  /** Relative to the project. */
  readonly program: string;
  readonly resources: number;
  /** The config keys that secrets were moved to. */
  readonly secrets: readonly string[];
  readonly providers: readonly { readonly source: string; readonly version: string; readonly address: string }[];
  /** What the user should know or do before the first `up`. */
  readonly notes: readonly string[];
}

/** Another tool's state, once it has been read. */
export interface Origin<C extends Conversion> {
  /** The Terraform providers that it needs, as `settle add` takes them. Asked once the stack is known to be empty. */
  sources(): Promise<string[]>;
  convert(request: ConversionRequest, context: InstallContext): Promise<C>;
}

/** Fills an empty stack from another tool's state, and writes its program. It reads no object and changes none. */
export async function takeOver<C extends Conversion>(
  workspace: Workspace,
  origin: Origin<C>,
  options: TakeOverOptions,
): Promise<{ result: TakenOver; conversion: C }> {
  const { dir, target } = workspace;
  const out = resolve(dir, options.out ?? workspace.project.program);
  const program = slashed(relative(dir, out));
  if (exists(out)) throw programExists(program);

  const work = async (store: StateStore) => {
    if (resourcesIn(store.records).length > 0) {
      throw new SettleError({
        code: "stack-not-empty",
        summary: `Stack "${workspace.stack}" already holds resources`,
        next: { text: "Import into a stack of its own, with --stack NAME." },
      });
    }
    const sources = await origin.sources();
    const configured = [...(await (await Workspace.open(target)).config()).keys()];
    const added = sources.length > 0 ? await addProviders(target, { ...options, sources }) : [];
    const imports = new Map(
      added.map(({ source, namespace, files: [runtime] }) => {
        const specifier = slashed(relative(dirname(out), join(dir, runtime))).replace(/^(?!\.\.\/)/, "./");
        return [source, { namespace, specifier }];
      }),
    );
    const secrets = new Masker();
    const header = `Imported from ${basename(options.file)} by \`settle import\`. It is yours to edit.`;
    const request = { header, imports, configured, secrets };
    const conversion = await origin.convert(request, installContext(workspace, options));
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
    const result = {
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
    return { result, conversion };
  };
  return workspace.withState("write", work, "import");
}

/** The providers whose versions this project has chosen. */
export function chosenProviders({ dir, project }: Workspace): Set<string> {
  return new Set([...readLock(dir).keys(), ...Object.keys(project.providers).map((text) => parseSource(text).address)]);
}

export function nothingToImport(file: string, advice: string): SettleError {
  return new SettleError({ code: "nothing-to-import", summary: `${file} holds no resources`, next: { text: advice } });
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
