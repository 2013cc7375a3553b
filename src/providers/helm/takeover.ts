import { SettleError } from "../../model/diagnostic.ts";
import { type Path, valueAt } from "../../model/path.ts";
import { type Attributes, equal, type Value } from "../../model/value.ts";
import { labelOf } from "../kubernetes/hooks/hook.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { isInstalled, type Revision, releaseBusy } from "../kubernetes/releases/store.ts";
import { type HookSets, isHook } from "./hooks.ts";
import type { Wanted } from "./release.ts";
import type { Render } from "./render.ts";
import { isFromCrdsFolder, type MarkedObject, type Rendered } from "./rendered.ts";
import { differences, isIdentity, pathsHolding } from "./secrecy.ts";
import { objectsOf } from "./template.ts";
import { valuesText } from "./values.ts";

export function checkImportable({ namespace, releaseName }: Wanted, revisions: readonly Revision[] | undefined): void {
  const [latest] = revisions ?? [];
  if (latest?.info.status === "deployed") return;
  if (isInstalled(latest)) throw releaseBusy(latest);
  throw new SettleError({
    code: "import-not-found",
    summary: `There is no Helm release ${namespace}/${releaseName} to import`,
    detail: revisions ? undefined : "This user may not list the Secrets in which helm keeps it.",
    next: {
      text: "Check the name. To install the chart instead, leave the import out.",
      commands: ["helm list --all-namespaces"],
    },
  });
}

export interface Found {
  /** What helm applied, hooks included. */
  readonly objects: readonly MarkedObject[];
  /** The program asks for nothing else, so `render` is the installed revision itself. */
  readonly isSame: boolean;
  readonly render: Render;
}

/** Compares an installed release with a fresh render of it. Same or not, the installed random values are kept. */
export async function asInstalled(installed: Revision, fresh: Render, skipHooks: boolean): Promise<Found> {
  const nameOf = ({ manifest }: Rendered) => `${manifest.apiVersion} ${labelOf(manifest)}`;
  const twins = new Map(fresh.objects.map((object) => [nameOf(object), object]));
  const objects = (await objectsOf(installed, skipHooks)).map((object) => {
    const paths = [...(twins.get(nameOf(object))?.secretPaths ?? []), ...pathsHolding(object.manifest, fresh.secrets)];
    return { ...object, secretPaths: paths.filter((path) => !isIdentity(path)) };
  });
  const applied = new Map(objects.map((object) => [nameOf(object), object.manifest]));
  const kept = fresh.objects.map((object, index) => {
    const keep = (manifest: Attributes, path: Path) =>
      withPatch(manifest, path, valueAt(applied.get(nameOf(object)), path) ?? valueAt(manifest, path));
    return { ...object, manifest: (fresh.unstable[index] ?? []).reduce(keep, object.manifest) };
  });

  const revision = fresh.revision as Revision;
  const [theirs = [], ours = []] = [objects, kept].map((all) =>
    all.filter((it) => !isHook(it) && !isFromCrdsFolder(it)),
  );
  const rendersAlike =
    equal(theirs.map(nameOf).sort(), ours.map(nameOf).sort()) && differences(ours, theirs).flat().length === 0;
  const [before, after] = [installed, revision].map(
    ({ chart: { metadata, templates = [], values = {} } }): Value => [
      metadata.name,
      metadata.version,
      Object.fromEntries(templates.map(({ name, data }) => [name, data])),
      values,
    ],
  );
  if (equal(before, after) && (rendersAlike || equal(installed.config ?? {}, revision.config ?? {}))) {
    const definitions = fresh.objects.filter(isFromCrdsFolder);
    return {
      objects,
      isSame: true,
      render: { ...fresh, objects: [...definitions, ...objects], revision: installed, notes: undefined },
    };
  }
  // The record has to say what is applied, and JSON is YAML.
  const manifest = fresh.unstable.flat().length === 0 ? revision.manifest : ours.map(textOf).join("");
  return { objects, isSame: false, render: { ...fresh, objects: kept, revision: { ...revision, manifest } } };
}

function textOf({ source, manifest }: Rendered): string {
  return `---\n# Source: ${source}\n${valuesText(manifest)}\n`;
}

export function takenOver(sets: HookSets): HookSets {
  return Object.fromEntries(Object.entries(sets).map(([event, set]) => [event, { ...set, takenOver: true }]));
}
