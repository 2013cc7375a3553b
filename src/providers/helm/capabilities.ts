import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { dependsOnChange } from "./render.ts";
import type { Capabilities, Template } from "./template.ts";
import { valuesText } from "./values.ts";

/** What a cluster can do, where some of its API versions may have given no answer. */
export interface Surveyed {
  readonly seen: Capabilities;
  /** With the kinds that the silent versions had at the last render. */
  readonly assumed: Capabilities;
  readonly unanswered: ReadonlyMap<string, unknown>;
}

/** `apiVersions` has `apps/v1` and `apps/v1/Deployment` alike, as Helm's `.Capabilities` does. */
export async function surveyCapabilities(cluster: Cluster | undefined, earlier?: Capabilities): Promise<Surveyed> {
  const [kubeVersion = "", survey] = await Promise.all([cluster?.serverVersion(), cluster?.discovery.survey()]);
  const { versions = [], kinds = [], unanswered = new Map<string, unknown>() } = survey ?? {};
  const seen = [...versions, ...kinds.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`)].sort();
  const remembered = earlier?.apiVersions.filter((each) => unanswered.has(each.replace(/\/[^/]*$/, ""))) ?? [];
  return {
    seen: { kubeVersion, apiVersions: seen },
    assumed: { kubeVersion, apiVersions: [...seen, ...remembered].sort() },
    unanswered,
  };
}

/** Throws the error of an API version that gave no answer, if the chart may ask for its kinds and find them missing. */
export async function refuseBlindRender(template: Template, { assumed, unanswered }: Surveyed): Promise<void> {
  for (const [version, error] of unanswered) {
    const prefix = `${version}/`;
    if (version === "v1" || template.archive.mentions(prefix) || valuesText(template.values).includes(prefix))
      throw error;
  }
  const [error] = unanswered.values();
  if (error && (await dependsOnChange(template, assumed))) throw error;
}
