import { SettleError } from "../../model/diagnostic.ts";
import { RetryableError } from "../../model/errors.ts";
import { asDeclared, departsFrom, differences, notYetApplied } from "../kit/live-inputs.ts";
import { type ClusterReply, retagged, tagged, tokenFilter, tokenIn, usersTags } from "./api.ts";
import type { TencentClient } from "./client.ts";
import { unlessClusterMissing } from "./errors.ts";
import { tencent } from "./provider.ts";
import type { ClusterArgs, ClusterOutputs } from "./tke-types.ts";

const FAILED = ["Abnormal", "Isolated", "ResourceIsolated"];
/** Statuses that are about the nodes, so that it may take a pool to end them. */
const ABOUT_NODES = ["Idling", "Scaling"];
/** Settings that cannot change, and that TKE chooses where the program does not. */
const FIXED = ["ClusterOs", "ContainerRuntime", "SubnetId", "ServiceCIDR", "MaxNodePodNum"] as const;

/** A managed TKE cluster. It has no nodes until it has a `NodePool`, and no address until it has a `ClusterEndpoint`. */
export const Cluster = tencent.resource<ClusterArgs, ClusterOutputs>({
  type: "tencent.Cluster",
  inputs: {
    ClusterName: "string",
    ClusterVersion: "string",
    VpcId: "string",
    ClusterDescription: "string?",
    ClusterLevel: "string?",
    ClusterOs: "string?",
    ContainerRuntime: { oneOf: ["containerd", "docker"], optional: true },
    NetworkType: { oneOf: ["GR", "VPC-CNI", "CiliumOverlay"], optional: true },
    SubnetId: "string?",
    ClusterCIDR: "string?",
    ServiceCIDR: "string?",
    MaxNodePodNum: "integer?",
    EniSubnetIds: "strings?",
    Tags: "list?",
    DeletionProtection: "boolean?",
    InstanceDeleteMode: { oneOf: ["retain", "terminate"], optional: true },
  },
  replaceOn: ["VpcId", "NetworkType", "ClusterCIDR", "EniSubnetIds"],
  replaces(change, { inputs, outputs }) {
    const ClusterOs = outputs.ImageId || outputs.ClusterOs;
    // An older record has no runtime until it is refreshed.
    const ContainerRuntime = outputs.ContainerRuntime ?? usualRuntime(inputs.ClusterVersion);
    return departsFrom({ ...outputs, ClusterOs, ContainerRuntime }, FIXED, change);
  },
  stable: [...FIXED, "ImageId"],
  readLag: "30s",

  checkCreate({ ClusterVersion, ContainerRuntime, NetworkType, SubnetId }) {
    // TKE answers this with an internal error that names neither.
    if (
      ContainerRuntime === "docker" &&
      typeof ClusterVersion === "string" &&
      usualRuntime(ClusterVersion) !== "docker"
    ) {
      throw new SettleError({
        code: "bad-runtime",
        summary: `Kubernetes ${ClusterVersion} cannot run on docker`,
        path: ["ContainerRuntime"],
        next: { text: 'Set ContainerRuntime to "containerd", or leave it out.' },
      });
    }
    if (NetworkType === "CiliumOverlay" && !SubnetId) {
      throw new SettleError({
        code: "missing-attribute",
        summary: 'A CiliumOverlay cluster needs "SubnetId"',
        path: ["SubnetId"],
        next: { text: "Give a subnet of the VPC with two free addresses, for the control plane's load balancer." },
      });
    }
  },

  checkUpdate({ inputs: { ClusterVersion: from } }, { ClusterVersion: to }) {
    if (typeof to !== "string" || to.localeCompare(from, "en", { numeric: true }) >= 0) return;
    throw new SettleError({
      code: "bad-version",
      summary: `The cluster runs ${from}, and TKE cannot downgrade it to ${to}`,
      path: ["ClusterVersion"],
      next: { text: `Set ClusterVersion to "${from}" or later.` },
    });
  },

  async create(inputs, { client, token }) {
    const { ClusterCIDR, ServiceCIDR, MaxNodePodNum, EniSubnetIds, NetworkType, DeletionProtection, ...rest } = inputs;
    const { Tags, InstanceDeleteMode, ContainerRuntime = usualRuntime(inputs.ClusterVersion), ...basic } = rest;
    const { ClusterId } = await client.tke("CreateCluster", {
      ClusterType: "MANAGED_CLUSTER",
      ClusterCIDRSettings: { ClusterCIDR, ServiceCIDR, MaxNodePodNum, EniSubnetIds },
      ClusterBasicSettings: { ...basic, TagSpecification: [{ ResourceType: "cluster", Tags: tagged(Tags, token) }] },
      ClusterAdvancedSettings: { ContainerRuntime, NetworkType, DeletionProtection },
    });
    return { id: ClusterId ?? "" };
  },

  async find(_inputs, { client, token, signal }) {
    const { Clusters } = await client.tke("DescribeClusters", { Filters: tokenFilter(token) }, signal);
    const id = Clusters?.find((cluster) => tokenIn(tagsOf(cluster)) === token)?.ClusterId;
    return id ? { id } : undefined;
  },

  async observe({ id, inputs: declared }, { client, signal, purpose }) {
    const cluster = await readCluster(client, id, signal);
    if (!cluster) return { status: "gone" };
    const { ClusterStatus = "in no known state" } = cluster;
    const inputs = asDeclared<ClusterArgs>(settingsOf(cluster), declared);
    const outputs = outputsOf(cluster, declared);
    if (ClusterStatus !== "Running") {
      const status = FAILED.includes(ClusterStatus) ? "failed" : "pending";
      const usable = ABOUT_NODES.includes(ClusterStatus) ? ["id"] : undefined;
      return { status, detail: `the cluster is ${ClusterStatus}`, usable, inputs, outputs };
    }
    const detail = purpose === "ready" ? notYetApplied(inputs, declared) : undefined;
    return { status: detail ? "pending" : "ready", detail, inputs, outputs };
  },

  async update({ id: ClusterId, inputs: before }, next, { client, signal }) {
    const cluster = await readCluster(client, ClusterId, signal);
    if (!cluster) throw new SettleError({ code: "not-found", summary: `The cluster ${ClusterId} no longer exists` });
    if (cluster.ClusterStatus?.endsWith("Upgrading"))
      throw new RetryableError(`the cluster is ${cluster.ClusterStatus}`);

    // These are cleared when the program stops giving them.
    const wanted = {
      ...next,
      ClusterDescription: next.ClusterDescription ?? (before.ClusterDescription && ""),
      Tags: next.Tags ?? (before.Tags && []),
      DeletionProtection: next.DeletionProtection ?? (before.DeletionProtection && false),
    };
    const { ClusterName, ClusterDescription: ClusterDesc, ClusterLevel, ClusterVersion: DstVersion } = wanted;
    const differs = differences<ClusterArgs>(settingsOf(cluster), wanted);
    if (differs("DeletionProtection")) {
      await client.tke(`${wanted.DeletionProtection ? "Enable" : "Disable"}ClusterDeletionProtection`, { ClusterId });
    }
    if (differs("Tags"))
      await client.tke("ModifyClusterTags", { ClusterId, Tags: retagged(next.Tags, tagsOf(cluster)) });
    if (differs("ClusterName") || differs("ClusterDescription") || differs("ClusterLevel")) {
      const level = differs("ClusterLevel") && { ClusterLevel };
      await client.tke("ModifyClusterAttribute", { ClusterId, ClusterName, ClusterDesc, ...level });
    }
    if (differs("ClusterVersion")) await client.tke("UpdateClusterVersion", { ClusterId, DstVersion });
  },

  async delete({ id: ClusterId, inputs }, { client, signal }) {
    const cluster = await readCluster(client, ClusterId, signal);
    if (!cluster || cluster.ClusterStatus === "Deleting") return;
    const InstanceDeleteMode = inputs.InstanceDeleteMode ?? "retain";
    await unlessClusterMissing(client.tke("DeleteCluster", { ClusterId, InstanceDeleteMode }));
  },
});

async function readCluster(client: TencentClient, id: string, signal: AbortSignal): Promise<ClusterReply | undefined> {
  const reply = await unlessClusterMissing(client.tke("DescribeClusters", { ClusterIds: [id] }, signal));
  return reply?.Clusters?.find(({ ClusterId }) => ClusterId === id);
}

/** The API's own default is docker, even for the versions that no longer support it. */
function usualRuntime(version: string): "containerd" | "docker" {
  return version.localeCompare("1.24", "en", { numeric: true }) >= 0 ? "containerd" : "docker";
}

function outputsOf(cluster: ClusterReply, declared: Partial<ClusterArgs>): Partial<ClusterOutputs> {
  const { ClusterOs, ImageId, ContainerRuntime } = cluster;
  const { ServiceCIDR, MaxNodePodNum, SubnetId: echoed } = cluster.ClusterNetworkSettings ?? {};
  // TKE gives the subnet back only for the network types that need one.
  const SubnetId = echoed || declared.SubnetId || "";
  return { ClusterOs, ImageId: ImageId ?? "", ContainerRuntime, SubnetId, ServiceCIDR, MaxNodePodNum };
}

function tagsOf(cluster: ClusterReply) {
  return cluster.TagSpecification?.flatMap(({ Tags }) => Tags ?? []);
}

/** The cluster's settings, spelt as inputs. */
function settingsOf(cluster: ClusterReply): Partial<Record<keyof ClusterArgs, unknown>> {
  const { ClusterName, ClusterVersion, ClusterDescription, ClusterLevel, DeletionProtection } = cluster;
  const { VpcId, ClusterCIDR } = cluster.ClusterNetworkSettings ?? {};
  const Tags = usersTags(tagsOf(cluster));
  return {
    ClusterName,
    ClusterVersion,
    ClusterDescription,
    ClusterLevel,
    DeletionProtection,
    VpcId,
    ClusterCIDR,
    Tags,
  };
}
