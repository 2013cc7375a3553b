import { didYouMean } from "../../model/suggest.ts";
import type { Attributes } from "../../model/value.ts";
import { parseYaml } from "../../support/yaml-file.ts";
import { objectsIn } from "../kubernetes/sdk/documents.ts";
import { helm, type Project } from "./binary.ts";
import { EVENTS, unsupportedHook } from "./hooks.ts";
import type { Rendered } from "./rendered.ts";
import { valuesText } from "./values.ts";

export type Capabilities = { readonly kubeVersion: string; readonly apiVersions: readonly string[] };

export interface Template {
  readonly project: Project;
  /** An empty folder that helm may litter. */
  readonly scratch: string;
  readonly archive: string;
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: Attributes;
  readonly capabilities: Capabilities;
  readonly isUpgrade: boolean;
  readonly skipHooks: boolean;
  /** Where `lookup` asks. Without it, every lookup finds nothing. */
  readonly relayUrl?: string;
}

/** One run of `helm template`, in helm's install order. Rejects with a `HelmRefusal`. */
export async function runTemplate(template: Template): Promise<Rendered[]> {
  const { project, scratch, archive, releaseName, namespace, values, capabilities, isUpgrade, relayUrl } = template;
  const args = [
    "template",
    `--namespace=${namespace}`,
    "--values=-",
    "--include-crds",
    `--no-hooks=${template.skipHooks}`,
    `--is-upgrade=${isUpgrade}`,
    ...(capabilities.kubeVersion ? [`--kube-version=${capabilities.kubeVersion}`] : []),
    ...capabilities.apiVersions.map((version) => `--api-versions=${version}`),
    // Nothing is taken over by a render. Validation and ownership are checked later, object by object.
    ...(relayUrl ? ["--dry-run=server", "--disable-openapi-validation", "--take-ownership", "--qps=10000"] : []),
    "--",
    releaseName,
    archive,
  ];
  const env = { KUBECACHEDIR: scratch, ...(relayUrl && { HELM_KUBEAPISERVER: relayUrl }) };
  const { stdout, stderr } = await helm(project, args, { input: valuesText(values), env });
  if (!template.skipHooks) refuseDroppedHooks(stderr);
  return parseOutput(stdout);
}

/** helm leaves out an object whose hook it does not know, and only mentions that in passing. */
function refuseDroppedHooks(stderr: string): void {
  const dropped = [...stderr.matchAll(/skipping unknown hook(?:: |s" hookTypes=)"?([^"\n]*)/g)].map(([, name]) => name);
  const hook = dropped.find((name) => name !== "test-failure");
  if (hook !== undefined)
    throw unsupportedHook(`The chart has an object with helm.sh/hook: ${hook}`, didYouMean(hook, EVENTS));
}

async function parseOutput(output: string): Promise<Rendered[]> {
  const rendered: Rendered[] = [];
  const parts = output.split(/^---\n# Source: (.*)\n/m);
  for (let at = 1; at < parts.length; at += 2) {
    const [source = "", text = ""] = parts.slice(at, at + 2);
    const documents = await parseYaml(text, `the output of ${source}`, { kubernetes: true, duplicateKeys: true });
    rendered.push(...objectsIn(documents).map(({ manifest }) => ({ source, manifest })));
  }
  return rendered;
}
