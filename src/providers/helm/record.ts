import { createHash } from "node:crypto";
import type { ScopeContext } from "../../model/declaration.ts";
import type { Attributes } from "../../model/value.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { labelOf } from "../kubernetes/hooks/hook.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { keyOf, textAt } from "../kubernetes/objects/naming.ts";
import { chartOf, encodeRevision, lineageOf, type Revision, WRITTEN_BY } from "../kubernetes/releases/store.ts";
import { type Decided, liveObjectOf } from "./release.ts";
import type { Rendered } from "./rendered.ts";
import { objectsOf } from "./template.ts";

/** What is to be written to Helm's history for a render. */
export type ReleaseRecord = {
  readonly encoded: string;
  readonly revision: number;
  readonly chart: string;
  readonly lineage: number;
  readonly notes?: string;
  /** Of the manifest that helm had applied when the release was taken over, if that was kept as it was. */
  readonly adopted?: string;
};

const digestOf = ({ manifest = "" }: Revision) => createHash("sha256").update(manifest).digest("hex");

export function recordFor(
  rendered: Revision,
  notes: string | undefined,
  installed: Revision | undefined,
  earlier: ReleaseRecord | undefined,
  isAdopted = false,
): ReleaseRecord {
  const lineage = installed ? lineageOf(installed) : (earlier?.lineage ?? Date.now());
  const first_deployed = installed?.info.first_deployed ?? new Date(lineage).toISOString();
  const adopted = isAdopted ? digestOf(rendered) : earlier?.adopted;
  return {
    encoded: encodeRevision({ ...rendered, info: { ...rendered.info, first_deployed } }),
    revision: rendered.version,
    chart: chartOf(rendered),
    lineage,
    ...(notes && { notes }),
    ...(adopted && { adopted }),
  };
}

export async function sharesObjects(revision: Revision, objects: readonly Rendered[]): Promise<boolean> {
  const nameOf = ({ manifest }: Rendered) => `${manifest.kind} ${textAt(manifest, "metadata", "name")}`;
  const names = new Set(objects.map(nameOf));
  return (await objectsOf(revision, true)).some((object) => names.has(nameOf(object)));
}

/**
 * If somebody has run `helm upgrade` since Settle last wrote the release: the manifests that it applied, by `keyOf`.
 * Objects that the program does not render are in no plan, so they only get a warning.
 */
export async function appliedByHelm(
  { release, installed }: Decided,
  cluster: Cluster,
  context: ScopeContext,
): Promise<Map<string, Attributes>> {
  const applied = new Map<string, Attributes>();
  const { record, objects, namespace } = release;
  if (
    !installed ||
    !record ||
    installed.secret.metadata.annotations?.[WRITTEN_BY] ||
    digestOf(installed) === record.adopted
  ) {
    return applied;
  }
  const ours = new Set(objects.map(({ manifest }) => keyOf(manifest)));
  const left: string[] = [];
  for (const { manifest } of await objectsOf(installed, true)) {
    const inNamespace = (name?: string) => withPatch(manifest, ["metadata", "namespace"], name);
    const placed = inNamespace(textAt(manifest, "metadata", "namespace") ?? namespace);
    const key = [placed, inNamespace()].map(keyOf).find((each) => ours.has(each));
    if (key !== undefined) applied.set(key, manifest);
    else if (await liveObjectOf(placed, cluster)) left.push(labelOf(manifest));
  }
  if (left.length === 0) return applied;
  context.warn({
    code: "left-by-helm",
    summary: `helm's revision ${installed.version} has objects that the program's values do not render`,
    detail: left.join("\n"),
    next: {
      text: "Those that the plan does not delete stay, outside the release. Delete them, or give the chart helm's values.",
    },
  });
  return applied;
}
