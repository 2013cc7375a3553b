import { describe, groupKind } from "../../../kubernetes/connection/api.ts";
import type { Cluster } from "../../../kubernetes/connection/cluster.ts";
import { settingsOf } from "../../../kubernetes/objects/behavior.ts";
import { Inspector } from "../../../kubernetes/readiness/inspector.ts";
import type { Readiness, RuleContext, Untyped } from "../rule.ts";

/** These wait for what the cluster may never supply, such as a load balancer or a first consumer, or run for hours. */
const NOT_AWAITED = new Set(["Service", "networking.k8s.io/Ingress", "PersistentVolumeClaim", "batch/Job"]);

/** Judges objects that a Terraform provider made, as Settle judges its own. */
export class Objects {
  private readonly inspector: Inspector;

  constructor(private readonly cluster: Cluster) {
    this.inspector = new Inspector(cluster, () => {});
  }

  /** The worst verdict among them. Each must exist, and those that are `awaited` must be ready. */
  async readiness(
    manifests: readonly Untyped[],
    context: RuleContext,
    namespace = "default",
    awaited = (kind: string): boolean => !NOT_AWAITED.has(kind),
  ): Promise<Readiness> {
    const verdicts = await Promise.all(manifests.map((manifest) => this.judge(manifest, namespace, awaited, context)));
    const worst =
      verdicts.find(({ status }) => status === "failed") ?? verdicts.find(({ status }) => status === "pending");
    return worst ?? { status: "ready", verified: verdicts.some(({ verified }) => verified !== false) };
  }

  private async judge(
    manifest: Untyped,
    fallback: string,
    awaited: (kind: string) => boolean,
    context: RuleContext,
  ): Promise<Readiness> {
    const { discovery, reader } = this.cluster;
    const { apiVersion, kind, metadata } = manifest;
    // Cached discovery may predate a CRD that this run has installed.
    if (!(await discovery.find(apiVersion, kind))) discovery.forget();
    const served = await discovery.find(apiVersion, kind);
    if (!served) return { status: "failed", detail: `the cluster does not serve ${kind} in ${apiVersion}` };
    const location = {
      ...served,
      name: metadata.name,
      namespace: served.namespaced ? metadata.namespace || fallback : undefined,
    };
    const live = await reader.get(location, context.signal);
    if (!live) return { status: "failed", detail: `${describe(location)} is missing` };
    const settings = settingsOf(manifest, {});
    if (settings.ready === false || !awaited(groupKind(location))) return { status: "ready", verified: false };
    const purpose = context.afterChange ? "ready" : "refresh";
    const { status, detail } = await this.inspector.judge(location, live, settings, { ...context, purpose, warn() {} });
    return { status, detail: detail && `${describe(location)}: ${detail}` };
  }
}
