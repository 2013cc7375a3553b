import { SettleError } from "../../model/diagnostic.ts";
import { RetryableError } from "../../model/errors.ts";
import type { ClientContext, Observed, OperationContext } from "../kit/index.ts";
import { asDeclared, notYetApplied, parseImportId } from "../kit/live-inputs.ts";
import { listInstances } from "./api.ts";
import type { TencentClient } from "./client.ts";
import { unlessClusterMissing } from "./errors.ts";
import { tencent } from "./provider.ts";
import type { ClusterEndpointArgs, ClusterEndpointOutputs } from "./tke-types.ts";

type Context = OperationContext & ClientContext<TencentClient>;
type Which = Pick<ClusterEndpointArgs, "ClusterId" | "IsExtranet">;

/** Access to a cluster's API server. A cluster has at most one from the internet, and one from its own network. */
export const ClusterEndpoint = tencent.resource<ClusterEndpointArgs, ClusterEndpointOutputs>({
  type: "tencent.ClusterEndpoint",
  inputs: {
    ClusterId: "string",
    IsExtranet: "boolean?",
    SubnetId: "string?",
    SecurityGroup: "string?",
    Domain: "string?",
    ExtensiveParameters: "string?",
  },
  replaceOn: ["ClusterId", "SubnetId", "Domain", "ExtensiveParameters"],
  replaces: ({ path, before, after }, { inputs }) =>
    path[0] === "IsExtranet" ? Boolean(before) !== Boolean(after) : !inputs.IsExtranet || !after,
  stable: ["Endpoint", "Kubeconfig"],
  secrets: ["Kubeconfig"],
  key: idOf,
  containedBy: ["ClusterId"],

  check({ IsExtranet, SubnetId }) {
    if (IsExtranet || SubnetId) return;
    throw new SettleError({
      code: "missing-attribute",
      summary: 'tencent.ClusterEndpoint needs "SubnetId", unless IsExtranet is true',
      path: ["SubnetId"],
    });
  },

  // An endpoint has no tags, so `find` can only tell that it is open. It must therefore have been closed before.
  async checkCreate({ ClusterId, IsExtranet }, replaced, context) {
    const which = { ClusterId, IsExtranet };
    if (typeof ClusterId !== "string" || typeof (IsExtranet ?? false) !== "boolean") return;
    if (replaced?.id === idOf(which) || !(await readStatus(which, context))) return;
    throw new SettleError({
      code: "already-exists",
      summary: `The endpoint ${idOf(which)} is already open, and this stack does not manage it`,
      next: { text: `Adopt it with the option { import: "${idOf(which)}" }.` },
    });
  },

  async create(inputs, { client, signal }) {
    const nodes = await listInstances(client, inputs.ClusterId, {}, signal);
    if (!nodes.some((node) => node.InstanceState === "running")) {
      throw new RetryableError("waiting for the cluster to have a running node");
    }
    await client.tke("CreateClusterEndpoint", inputs);
    return { id: idOf(inputs) };
  },

  find: async (inputs, context) => ((await readStatus(inputs, context)) ? { id: idOf(inputs) } : undefined),

  async observe({ inputs, outputs }, context) {
    const seen = await observe(inputs, inputs, outputs.Kubeconfig, context);
    if (seen.status !== "ready" || context.purpose !== "ready") return seen;
    const detail = notYetApplied(seen.inputs ?? inputs, inputs);
    return detail ? { ...seen, status: "pending", detail } : seen;
  },

  async update(_endpoint, { ClusterId, IsExtranet, SecurityGroup }, { client }) {
    if (IsExtranet && SecurityGroup) await client.tke("ModifyClusterEndpointSP", { ClusterId, SecurityGroup });
  },

  async delete({ inputs }, context) {
    const status = (await readStatus(inputs, context))?.Status;
    if (!status || status === "Deleting") return;
    await unlessClusterMissing(context.client.tke("DeleteClusterEndpoint", requestFor(inputs)));
  },

  async import(importId, declared, context) {
    const { ClusterId, access } = parseImportId(importId, ["ClusterId", "access"], declared);
    if (access !== "extranet" && access !== "intranet") {
      const summary = `An endpoint's import id ends in /extranet or /intranet, unlike ${JSON.stringify(importId)}`;
      throw new SettleError({ code: "bad-import-id", summary });
    }
    const which = { ClusterId, IsExtranet: access === "extranet" };
    const seen = await observe(which, declared, undefined, context);
    return seen.status === "gone" ? undefined : { id: idOf(which), inputs: seen.inputs, outputs: seen.outputs };
  },
});

function idOf({ ClusterId, IsExtranet }: Which): string {
  return `${ClusterId}/${IsExtranet ? "extranet" : "intranet"}`;
}

function requestFor({ ClusterId, IsExtranet }: Which) {
  return { ClusterId, IsExtranet: IsExtranet ?? false };
}

/** Undefined while it is closed. */
async function readStatus(which: Which, { client, signal }: Context) {
  const reply = await unlessClusterMissing(client.tke("DescribeClusterEndpointStatus", requestFor(which), signal));
  return reply?.Status === "NotFound" || reply?.Status === "Deleted" ? undefined : reply;
}

async function observe(
  which: Which,
  declared: Partial<ClusterEndpointArgs>,
  knownKubeconfig: string | undefined,
  context: Context,
): Promise<Observed<ClusterEndpointArgs, ClusterEndpointOutputs>> {
  const { client, signal } = context;
  const request = requestFor(which);
  const state = await readStatus(which, context);
  if (!state) return { status: "gone" };
  if (state.Status !== "Created") {
    const inputs = asDeclared<ClusterEndpointArgs>(request, declared);
    if (state.Status === "CreateFailed") return { status: "failed", detail: state.ErrorMsg || state.Status, inputs };
    return { status: "pending", detail: `the endpoint is ${state.Status}`, inputs };
  }

  const all = await client.tke("DescribeClusterEndpoints", { ClusterId: which.ClusterId }, signal);
  const [Endpoint, domain, SecurityGroup, SubnetId] = which.IsExtranet
    ? [all.ClusterExternalEndpoint, all.ClusterExternalDomain, all.SecurityGroup]
    : [all.ClusterIntranetEndpoint, all.ClusterIntranetDomain, all.IntranetSecurityGroup, all.ClusterIntranetSubnetId];
  const inputs = asDeclared<ClusterEndpointArgs>({ ...request, SecurityGroup, SubnetId }, declared);
  const Kubeconfig = knownKubeconfig ?? (await client.tke("DescribeClusterKubeconfig", request, signal)).Kubeconfig;
  // Until the endpoint is in place, TKE hands out a kubeconfig that names a default host which nothing answers.
  const placeholder = `${which.ClusterId}.ccs.`;
  const misleads = Kubeconfig?.includes(`//${placeholder}`) && !`${Endpoint} ${domain}`.includes(placeholder);
  if (Endpoint && Kubeconfig && !misleads) return { status: "ready", inputs, outputs: { Endpoint, Kubeconfig } };
  return { status: "pending", detail: "the kubeconfig does not name the endpoint yet", inputs };
}
