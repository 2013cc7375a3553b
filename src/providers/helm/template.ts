import type { Attributes } from "../../model/value.ts";
import { parseYaml } from "../../model/yaml-file.ts";
import { objectsIn } from "../kubernetes/sdk/documents.ts";
import { helm, type Project } from "./binary.ts";
import { valuesText } from "./values.ts";

export type Capabilities = { readonly kubeVersion: string; readonly apiVersions: readonly string[] };

/** One object that a chart rendered. `source` is its template, such as `nginx/templates/service.yaml`. */
export type Rendered = { readonly source: string; readonly manifest: Attributes };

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
  return parseOutput(await helm(project, args, { input: valuesText(values), env }));
}

export function isFromCrdsFolder({ source }: Rendered): boolean {
  return /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source);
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
