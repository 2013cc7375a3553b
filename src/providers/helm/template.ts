import { didYouMean } from "../../model/suggest.ts";
import type { Attributes } from "../../model/value.ts";
import { parseYaml } from "../../support/yaml-file.ts";
import type { Revision } from "../kubernetes/releases/store.ts";
import { objectsIn } from "../kubernetes/sdk/documents.ts";
import type { Archive } from "./archive.ts";
import { helm, type Project } from "./binary.ts";
import { EVENTS, unsupportedHook } from "./hooks.ts";
import { isFromCrdsFolder, type Rendered } from "./rendered.ts";
import { valuesText } from "./values.ts";

/** Windows allows a whole command line 32,767 characters, and Linux allows one argument 128 KiB. */
const LONGEST_ARGUMENT = process.platform === "win32" ? 30_000 : 130_000;

export type Capabilities = { readonly kubeVersion: string; readonly apiVersions: readonly string[] };

export interface Template {
  readonly project: Project;
  /** An empty folder that helm may litter. */
  readonly scratch: string;
  readonly archive: Archive;
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: Attributes;
  readonly capabilities: Capabilities;
  readonly isUpgrade: boolean;
  /** `.Release.Revision`, where there is a cluster. */
  readonly revision: number;
  readonly skipHooks: boolean;
  /** Where `lookup` asks. Without it, every lookup finds nothing. */
  readonly relayUrl?: string;
}

export interface Output {
  /** In helm's install order. */
  readonly objects: Rendered[];
  /** What helm would record. Only a dry run gives it. */
  readonly revision?: Revision;
}

/** One run of `helm template`, which needs no cluster. Rejects with a `HelmRefusal`. */
export async function runTemplate(template: Template): Promise<Output> {
  return { objects: await objectsInFiles(filesIn(await templateText(template))) };
}

/** The objects in the `crds/` of the chart and of its enabled subcharts. Those files are not templates. */
export async function definitionsOf(template: Template): Promise<Rendered[]> {
  const own = template.archive.crds?.map(({ name, content }) => ({ source: name, text: `${content}\n` }));
  return objectsInFiles(own ?? filesIn(await templateText(template, "--include-crds")).filter(isFromCrdsFolder));
}

function templateText(template: Template, ...flags: string[]): Promise<string> {
  const { capabilities, isUpgrade, skipHooks, relayUrl } = template;
  // Through the relay helm asks for them itself.
  const apiVersions = relayUrl ? "" : apiVersionsArgument(template);
  return run(template, [
    "template",
    ...flags,
    `--no-hooks=${skipHooks}`,
    `--is-upgrade=${isUpgrade}`,
    ...(capabilities.kubeVersion ? [`--kube-version=${capabilities.kubeVersion}`] : []),
    ...(apiVersions ? [`--api-versions=${apiVersions}`] : []),
  ]);
}

/** Where the whole list is too long, the kinds that neither the chart nor its values name are left out. */
function apiVersionsArgument({ capabilities: { apiVersions }, archive, values }: Template): string {
  const all = apiVersions.join(",");
  if (all.length <= LONGEST_ARGUMENT) return all;
  const given = valuesText(values);
  const mayBeAskedFor = (entry: string) => {
    const [kind] = /(?<=\/)[A-Z][^/]*$/.exec(entry) ?? [];
    return !kind || given.includes(kind) || archive.mentions(kind);
  };
  return apiVersions.filter(mayBeAskedFor).join(",");
}

/** A dry run of the install or upgrade itself, which also knows the revision and renders the notes. */
export async function runDry(template: Template): Promise<Output> {
  const command = template.isUpgrade ? ["upgrade", "--reset-values"] : ["install", "--skip-crds"];
  const revision: Revision = JSON.parse(await run(template, [...command, "--output=json"]));
  return { objects: await objectsOf(revision, template.skipHooks), revision };
}

export function objectsOf({ manifest = "", hooks = [] }: Revision, skipHooks: boolean): Promise<Rendered[]> {
  const texts = skipHooks ? [] : hooks.map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}\n`);
  return objectsInFiles(filesIn([manifest, ...texts].join("")));
}

async function run(template: Template, command: readonly string[]): Promise<string> {
  const { project, scratch, archive, releaseName, namespace, values, relayUrl } = template;
  const args = [
    ...command,
    `--namespace=${namespace}`,
    "--values=-",
    // Nothing is taken over by a render. Validation and ownership are checked later, object by object.
    ...(relayUrl ? ["--dry-run=server", "--disable-openapi-validation", "--take-ownership", "--qps=10000"] : []),
    "--",
    releaseName,
    archive.path,
  ];
  const env = { KUBECACHEDIR: scratch, ...(relayUrl && { HELM_KUBEAPISERVER: relayUrl }) };
  const { stdout, stderr } = await helm(project, args, { input: valuesText(values), env });
  if (!template.skipHooks) refuseDroppedHooks(stderr);
  return stdout;
}

/** helm leaves out an object whose hook it does not know, and only mentions that in passing. */
function refuseDroppedHooks(stderr: string): void {
  const dropped = [...stderr.matchAll(/skipping unknown hook(?:: |s" hookTypes=)"?([^"\n]*)/g)].map(([, name]) => name);
  const hook = dropped.find((name) => name !== "test-failure");
  if (hook !== undefined)
    throw unsupportedHook(`The chart has an object with helm.sh/hook: ${hook}`, didYouMean(hook, EVENTS));
}

type RenderedFile = { readonly source: string; readonly text: string };

function filesIn(output: string): RenderedFile[] {
  const files: RenderedFile[] = [];
  const parts = output.split(/^---\n# Source: (.*)\n/m);
  for (let at = 1; at < parts.length; at += 2) {
    const [source = "", text = ""] = parts.slice(at, at + 2);
    // On Windows helm names the files of `crds/` with backslashes.
    files.push({ source: source.replaceAll("\\", "/"), text });
  }
  return files;
}

async function objectsInFiles(files: readonly RenderedFile[]): Promise<Rendered[]> {
  const rendered: Rendered[] = [];
  for (const { source, text } of files) {
    const documents = await parseYaml(text, `the output of ${source}`, { kubernetes: true, duplicateKeys: true });
    rendered.push(...objectsIn(documents).map(({ manifest }) => ({ source, manifest })));
  }
  return rendered;
}
