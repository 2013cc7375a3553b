import { createHash } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScopeContext } from "../../model/declaration.ts";
import { SettleError } from "../../model/diagnostic.ts";
import type { Path } from "../../model/path.ts";
import { type Attributes, equal } from "../../model/value.ts";
import { encode } from "../../model/value-codec.ts";
import type { ApiObject } from "../kubernetes/connection/api.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import { withPatch } from "../kubernetes/objects/manifest.ts";
import { isClusterWide, textAt } from "../kubernetes/objects/naming.ts";
import { type Archive, type ChartSource, obtainArchive, pinOf } from "./archive.ts";
import { HelmRefusal, type Project } from "./binary.ts";
import { type HookSets, hookSetsOf, isHook } from "./hooks.ts";
import { dependsOnChange, kindsDefinedBy, render } from "./render.ts";
import { isFromCrdsFolder, type MarkedObject } from "./rendered.ts";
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
}

/** A render, remembered in state. It stands, random values and all, until what it was made from changes. */
export type Release = {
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
};

interface Setting {
  readonly project: Project;
  readonly context: ScopeContext;
  /** Absent under `settle-iac/testing`, where a chart sees helm's own capabilities and its lookups find nothing. */
  readonly cluster?: Cluster;
}

/** The remembered release if it still stands, else a new one. Undefined: it must wait for the chart's `dependsOn`. */
export async function releaseFor(wanted: Wanted, setting: Setting): Promise<Release | undefined> {
  const scratch = await mkdtemp(join(tmpdir(), "settle-helm-"));
  try {
    return await decide(wanted, setting, scratch);
  } catch (error) {
    if (!(error instanceof HelmRefusal)) throw error;
    const summary = `helm cannot render ${wanted.source.chart}`;
    throw new SettleError({ code: "chart-invalid", summary, detail: error.message });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function decide(wanted: Wanted, setting: Setting, scratch: string): Promise<Release | undefined> {
  const { source, releaseName, namespace, values, secretPaths, skipHooks } = wanted;
  const { project, cluster, context } = setting;
  const remembered = context.memo as Release | undefined;
  const pin = pinOf(source, project) ?? null;
  let archive: Promise<Archive> | undefined;
  const obtain = () => {
    archive ??= obtainArchive(source, project, scratch);
    return archive;
  };

  const chartDigest = pin && pin === remembered?.pin ? remembered.chartDigest : (await obtain()).digest;
  const inputsDigest = createHash("sha256").update(encode({ chartDigest, values, skipHooks })).digest("hex");
  const identity = (await cluster?.uid()) ?? null;
  const templateFor = async (capabilities: Capabilities, isUpgrade: boolean): Promise<Template> => {
    const { path } = await obtain();
    return { project, scratch, archive: path, releaseName, namespace, values, capabilities, isUpgrade, skipHooks };
  };

  const isSamePlace = equal([remembered?.name ?? null, remembered?.namespace ?? null], [releaseName, namespace]);
  const earlier = isSamePlace && remembered?.cluster === identity ? remembered : undefined;
  if (earlier?.inputsDigest === inputsDigest) {
    const capabilities = await capabilitiesOf(cluster);
    // Any operator's install changes the capabilities, and should not upgrade every chart in the cluster.
    const stands =
      equal(earlier.capabilities, capabilities) ||
      !(await dependsOnChange(await templateFor(capabilities, earlier.isUpgrade), earlier.capabilities));
    if (stands) return { ...earlier, pin, capabilities };
  }
  if (context.early && (await obtain()).readsCluster) return undefined;

  // What this run has done since it planned may have brought new kinds.
  cluster?.discovery.forget();
  const isUpgrade = earlier !== undefined && (!cluster || (await isInstalled(earlier, cluster)));
  const rendered = await render(await templateFor(await capabilitiesOf(cluster), isUpgrade), secretPaths, cluster);
  if (isUpgrade && rendered.unstable.length > 0) context.warn(unstableFields(rendered.unstable));
  const { objects } = rendered;
  const placed = await Promise.all(objects.map((object) => place(object, namespace, objects, cluster)));
  const revision = (remembered?.revision ?? 0) + 1;
  return {
    revision,
    name: releaseName,
    namespace,
    cluster: identity,
    pin,
    chartDigest,
    inputsDigest,
    capabilities: rendered.capabilities,
    isUpgrade,
    objects: placed.filter((object) => !isHook(object)),
    hooks: hookSetsOf(placed, revision, isUpgrade, earlier?.hooks ?? {}),
  };
}

async function capabilitiesOf(cluster: Cluster | undefined): Promise<Capabilities> {
  const [kubeVersion = "", apiVersions = []] = await Promise.all([cluster?.serverVersion(), cluster?.capabilities()]);
  return { kubeVersion, apiVersions };
}

/** A remembered render says only that an install was begun. It may have stopped at its first hook. */
async function isInstalled({ objects }: Release, cluster: Cluster): Promise<boolean> {
  const templated = objects.filter((object) => !isFromCrdsFolder(object));
  for (const { manifest } of templated) if (await liveObjectOf(manifest, cluster)) return true;
  return templated.length === 0;
}

export async function liveObjectOf(manifest: Attributes, cluster: Cluster): Promise<ApiObject | undefined> {
  const [name, namespace] = ["name", "namespace"].map((field) => textAt(manifest, "metadata", field));
  const served = await cluster.discovery.find(String(manifest.apiVersion), String(manifest.kind));
  return served && name ? cluster.reader.get({ ...served, name, namespace }) : undefined;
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

function unstableFields(fields: readonly string[]) {
  const more = fields.length > UNSTABLE_SHOWN ? [`and ${fields.length - UNSTABLE_SHOWN} more`] : [];
  return {
    code: "chart-unstable",
    summary: "The chart renders these fields differently every time, so this upgrade gives them new values",
    detail: [...fields.slice(0, UNSTABLE_SHOWN), ...more].join("\n"),
    next: { text: "To keep a password or key as it is, pass it to the chart as a value." },
  };
}
