import { createHash } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScopeContext } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import { formatPath, type Path } from "../../model/path.ts";
import { type Attributes, equal } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import type { ApiObject } from "../kubernetes/connection/api.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { labelOf } from "../kubernetes/hooks/hook.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { isClusterWide, textAt } from "../kubernetes/objects/naming.ts";
import { isInstalled, lineageOf, revisionsOf, type StoredRevision } from "../kubernetes/releases/store.ts";
import { type Archive, type ChartSource, obtainArchive, pinOf } from "./archive.ts";
import { HelmRefusal, type Project } from "./binary.ts";
import { refuseBlindRender, surveyCapabilities } from "./capabilities.ts";
import { type HookSets, hookSetsOf, isHook } from "./hooks.ts";
import { type ReleaseRecord, recordFor, sharesObjects } from "./record.ts";
import { dependsOnChange, kindsDefinedBy, type Render, render } from "./render.ts";
import { isFromCrdsFolder, type MarkedObject } from "./rendered.ts";
import { asInstalled, checkImportable, takenOver } from "./takeover.ts";
import type { Capabilities, Template } from "./template.ts";

const UNSTABLE_SHOWN = 10;

export interface Wanted {
  readonly source: ChartSource;
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: Attributes;
  /** Within `values`. */
  readonly secretPaths: readonly Path[];
  readonly skipHooks: boolean;
  /** The program takes an installed release over. */
  readonly imports: boolean;
}

/** A render, remembered in state. It stands, random values and all, until what it was made from changes. */
export type Release = {
  /** Counts renders, and so says when hooks run again. */
  readonly revision: number;
  readonly name: string;
  readonly namespace: string;
  /** What the provider's was at the install. */
  readonly defaultNamespace?: string;
  /** The cluster's identity, where it has one to show. */
  readonly cluster: string | null;
  readonly pin: string | null;
  readonly chartDigest: string;
  readonly inputsDigest: string;
  readonly capabilities: Capabilities;
  readonly isUpgrade: boolean;
  /** Without the hooks. Each namespaced one names its namespace. */
  readonly objects: readonly MarkedObject[];
  readonly hooks: HookSets;
  /** Absent under mocks, and for a chart that has not been upgraded since Settle began to record releases. */
  readonly record?: ReleaseRecord;
  /** The release was there before this chart, and the program has not taken it over. */
  readonly borrowed?: boolean;
};

export interface Decided {
  readonly release: Release;
  /** The latest revision that the cluster has under this name. */
  readonly installed?: StoredRevision;
  /** This stack has applied it before. */
  readonly isKnown: boolean;
}

interface Setting {
  readonly project: Project;
  readonly context: ScopeContext;
  /** Absent under `settle-iac/testing`, where a chart sees helm's own capabilities and its lookups find nothing. */
  readonly cluster?: Cluster;
}

/** The remembered release if it still stands, else a new one. Undefined: it must wait for the chart's `dependsOn`. */
export function releaseFor(wanted: Wanted, setting: Setting): Promise<Decided | undefined> {
  return inScratch(wanted.source.chart, (scratch) => decide(wanted, setting, scratch));
}

/** Gives `work` an empty folder, and explains helm's refusals. */
export async function inScratch<T>(chart: string, work: (scratch: string) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "settle-helm-"));
  try {
    return await work(scratch);
  } catch (error) {
    if (!(error instanceof HelmRefusal)) throw error;
    const summary = `helm cannot render ${chart}`;
    throw new SettleError({ code: "chart-invalid", summary, detail: error.message });
  } finally {
    // On Windows a file stays locked for a moment after helm has ended.
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function decide(wanted: Wanted, setting: Setting, scratch: string): Promise<Decided | undefined> {
  const { source, releaseName: name, namespace, values, secretPaths, skipHooks } = wanted;
  const { project, cluster, context } = setting;
  const remembered = context.memo as Release | undefined;
  const pin = pinOf(source, project) ?? null;
  let archive: Promise<Archive> | undefined;
  const obtain = () => {
    archive ??= obtainArchive(source, project, scratch);
    return archive;
  };

  // The cluster is asked while helm packs the chart. Any failure is met below, after the chart's own.
  const listing = cluster && revisionsOf(cluster, { name, namespace });
  listing?.catch(() => {});
  const surveying = remembered && surveyCapabilities(cluster, remembered.capabilities);
  surveying?.catch(() => {});

  const chartDigest = pin && pin === remembered?.pin ? remembered.chartDigest : (await obtain()).digest;
  const inputsDigest = createHash("sha256").update(encode({ chartDigest, values, skipHooks })).digest("hex");
  const identity = (await cluster?.uid()) ?? null;
  const revisions = await listing;
  const latest = revisions?.slice(0, 1).find(isInstalled);
  const templateFor = async (capabilities: Capabilities, isUpgrade: boolean, revision = 1): Promise<Template> => {
    const place = { project, scratch, archive: await obtain(), releaseName: name, namespace };
    return { ...place, values, capabilities, isUpgrade, revision, skipHooks };
  };

  const isSamePlace =
    remembered?.name === name && remembered.namespace === namespace && remembered.cluster === identity;
  const isStranger = latest && remembered?.record && remembered.record.lineage !== lineageOf(latest);
  const earlier = isSamePlace && !isStranger ? remembered : undefined;
  // A chart from before releases were recorded may share its name with an unrelated one. It then stays unrecorded.
  const isNamesake = latest && earlier && !earlier.record && !(await sharesObjects(latest, earlier.objects));
  const installed = isNamesake ? undefined : latest;
  if (surveying && earlier?.inputsDigest === inputsDigest) {
    const { assumed: capabilities } = await surveying;
    // Any operator's install changes the capabilities, and should not upgrade every chart in the cluster.
    const stands =
      equal(earlier.capabilities, capabilities) ||
      !(await dependsOnChange(await templateFor(capabilities, earlier.isUpgrade), earlier.capabilities));
    if (stands) return { release: { ...earlier, pin, capabilities }, installed, isKnown: true };
  }
  if (context.early && (await obtain()).readsCluster) return undefined;
  if (!earlier && wanted.imports && cluster) checkImportable(wanted, revisions);

  // What this run has done since it planned may have brought new kinds.
  cluster?.discovery.forget();
  const surveyed = await surveyCapabilities(cluster, earlier?.capabilities);
  const isUpgrade =
    installed !== undefined || (earlier !== undefined && (!cluster || (await hasObjects(earlier, cluster))));
  const last = installed?.version ?? earlier?.record?.revision ?? earlier?.revision ?? 0;
  const template = await templateFor(surveyed.seen, isUpgrade, isUpgrade ? last + 1 : 1);
  await refuseBlindRender(template, surveyed);
  const fresh = await render(template, secretPaths, cluster);

  const found = installed && !earlier ? await asInstalled(installed, fresh, skipHooks) : undefined;
  const rendered = found ? found.render : fresh;
  const placeAll = (objects: readonly MarkedObject[]) =>
    Promise.all(objects.map((object) => place(object, namespace, rendered.objects, cluster)));
  const hooksBefore = found ? takenOver(hookSetsOf(await placeAll(found.objects), 1, false, {})) : earlier?.hooks;
  if (isUpgrade && !found) warnOfUnstable(rendered, context);
  const placed = await placeAll(rendered.objects);
  const revision = (remembered?.revision ?? 0) + 1;
  const release: Release = {
    revision,
    name,
    namespace,
    cluster: identity,
    pin,
    chartDigest,
    inputsDigest,
    capabilities: rendered.capabilities,
    isUpgrade,
    ...((earlier?.borrowed || found) && { borrowed: true }),
    objects: placed.filter((object) => !isHook(object)),
    hooks: found?.isSame ? (hooksBefore ?? {}) : hookSetsOf(placed, revision, isUpgrade, hooksBefore ?? {}),
    ...(rendered.revision &&
      !isNamesake && {
        record: recordFor(rendered.revision, rendered.notes, installed, earlier?.record, found?.isSame),
      }),
  };
  return { release, installed, isKnown: earlier !== undefined };
}

/** Whether an earlier install got as far as making an object. It may have stopped at its first hook. */
async function hasObjects({ objects }: Release, cluster: Cluster): Promise<boolean> {
  const templated = objects.filter((object) => !isFromCrdsFolder(object));
  for (const { manifest } of templated) if (await liveObjectOf(manifest, cluster)) return true;
  return templated.length === 0;
}

export async function liveObjectOf(manifest: Attributes, cluster: Cluster): Promise<ApiObject | undefined> {
  const [name, namespace] = ["name", "namespace"].map((field) => textAt(manifest, "metadata", field));
  const served = await cluster.discovery.find(String(manifest.apiVersion), String(manifest.kind));
  return served && name
    ? cluster.reader.get({ ...served, name, namespace: served.namespaced ? namespace : undefined })
    : undefined;
}

/** helm leaves the namespace to be filled in when the object is applied. */
async function place(object: MarkedObject, namespace: string, all: readonly MarkedObject[], cluster?: Cluster) {
  const { manifest } = object;
  const [apiVersion, kind] = [String(manifest.apiVersion), String(manifest.kind)];
  const served =
    (await cluster?.discovery.find(apiVersion, kind)) ??
    all.flatMap(kindsDefinedBy).find((defined) => defined.apiVersion === apiVersion && defined.kind === kind);
  const isNamespaced = served?.namespaced ?? !isClusterWide(manifest);
  const own = isNamespaced ? (textAt(manifest, "metadata", "namespace") ?? namespace) : undefined;
  return { ...object, manifest: withPatch(manifest, ["metadata", "namespace"], own) };
}

function warnOfUnstable({ objects, unstable }: Render, context: ScopeContext): void {
  const fields = objects.flatMap(({ manifest }, index) =>
    (unstable[index] ?? []).map((path) => `${labelOf(manifest)}: ${formatPath(path)}`),
  );
  if (fields.length === 0) return;
  const more = fields.length > UNSTABLE_SHOWN ? [`and ${fields.length - UNSTABLE_SHOWN} more`] : [];
  context.warn({
    code: "chart-unstable",
    summary: "The chart renders these fields differently every time, so this upgrade gives them new values",
    detail: [...fields.slice(0, UNSTABLE_SHOWN), ...more].join("\n"),
    next: { text: "To keep a password or key as it is, pass it to the chart as a value." },
  });
}
