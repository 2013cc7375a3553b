import type { Attributes } from "../../model/value.ts";
import { obtainArchive } from "./archive.ts";
import type { Project } from "./binary.ts";
import { inScratch } from "./release.ts";
import { definitionsOf, runTemplate } from "./template.ts";

/** All that a chart renders with its default values and no cluster. */
export function objectsOfChart(chart: string, project: Project): Promise<Attributes[]> {
  return inScratch(chart, async (scratch) => {
    const archive = await obtainArchive({ chart }, project, scratch);
    const place = { project, scratch, archive, releaseName: "release", namespace: "default" };
    const capabilities = { kubeVersion: "", apiVersions: [] };
    const template = { ...place, values: {}, capabilities, isUpgrade: false, revision: 1, skipHooks: false };
    const [{ objects }, definitions] = await Promise.all([runTemplate(template), definitionsOf(template)]);
    return [...definitions, ...objects].map(({ manifest }) => manifest);
  });
}
