import { SettleError } from "../../model/diagnostic.ts";
import { RetryableError } from "../../model/errors.ts";
import type { ClientContext, Existing, Observed, OperationContext } from "../kit/index.ts";
import { asDeclared, departsFrom, differences, notYetApplied, parseImportId } from "../kit/live-inputs.ts";
import { type ClusterRef, clusterPath, clustersPath, hasFailed, isLeaving, nameTaken, READ_LAG } from "./api.ts";
import { type OvhClient, unlessMissing } from "./client.ts";
import {
  type ClusterReply,
  clustersNamed,
  minorVersion,
  outputsOf,
  readCluster,
  readKubeconfig,
  settingsOf,
} from "./clusters.ts";
import type { KubeArgs, KubeOutputs } from "./kube-types.ts";
import { ovh } from "./provider.ts";

type Context = OperationContext & ClientContext<OvhClient>;
type Cluster = Existing<KubeArgs, Partial<KubeOutputs>>;

/** A Managed Kubernetes cluster. It is ready when OVHcloud says so and hands out its kubeconfig. */
export const Kube = ovh.resource<KubeArgs, KubeOutputs>({
  type: "ovh.Kube",
  inputs: {
    serviceName: "string",
    name: "string",
    region: "string",
    version: "string?",
    plan: { oneOf: ["free", "standard"], optional: true },
    updatePolicy: { oneOf: ["ALWAYS_UPDATE", "MINIMAL_DOWNTIME", "NEVER_UPDATE"], optional: true },
    kubeProxyMode: { oneOf: ["iptables", "ipvs"], optional: true },
    privateNetworkId: "string?",
    nodesSubnetId: "string?",
    loadBalancersSubnetId: "string?",
    privateNetworkConfiguration: {
      fields: { defaultVrackGateway: "string?", privateNetworkRoutingAsDefault: "boolean?" },
      optional: true,
    },
    ipAllocationPolicy: { fields: { podsIpv4Cidr: "string?", servicesIpv4Cidr: "string?" }, optional: true },
    customization: { fields: { apiServer: "object?", kubeProxy: "object?", cilium: "object?" }, optional: true },
  },
  replaceOn: ["serviceName", "region", "privateNetworkId", "nodesSubnetId", "ipAllocationPolicy"],
  replaces: (change, { outputs }) => departsFrom(outputs, ["kubeProxyMode"], change),
  stable: ["kubeconfig", "url", "nodesUrl", "plan", "kubeProxyMode"],
  secrets: ["kubeconfig"],
  key: ({ serviceName, region, name }) => `${serviceName}/${region}/${name}`,
  readLag: READ_LAG,

  check({ version }) {
    if (typeof version !== "string" || /^\d+\.\d+$/.test(version)) return;
    const summary = `version must be a minor version such as "1.34", not ${JSON.stringify(version)}`;
    throw new SettleError({ code: "bad-version", summary, path: ["version"] });
  },

  async checkCreate({ serviceName, name, region }, replaced, { client, signal }) {
    if (![serviceName, name, region].every((value) => typeof value === "string")) return;
    const namesakes = await clustersNamed(client, { serviceName, name, region }, signal);
    const other = namesakes.find(({ id }) => id !== replaced?.id);
    if (other) throw nameTaken(`A cluster named "${name}" in ${region}`, `${serviceName}/${other.id}`);
  },

  checkUpdate({ outputs }, { version, plan }) {
    if (typeof version === "string" && outputs.version) checkUpgrade(outputs.version, version);
    if (typeof plan !== "string" || !outputs.plan || plan === outputs.plan) return;
    throw new SettleError({
      code: "cannot-change",
      summary: `OVHcloud cannot move a cluster from the ${outputs.plan} plan to the ${plan} plan`,
      path: ["plan"],
      next: { text: "Keep the plan, or declare a new cluster under another name." },
    });
  },

  async create({ serviceName, ...settings }, { client }) {
    return { id: (await client.postOnce<ClusterReply>(clustersPath(serviceName), settings)).id };
  },

  async find(inputs, { client, signal }) {
    const ids = (await clustersNamed(client, inputs, signal)).map(({ id }) => id);
    if (ids.length <= 1) return ids[0] === undefined ? undefined : { id: ids[0] };
    throw new SettleError({
      code: "in-doubt",
      summary: `A create was cut off, and ${ids.length} clusters are now named "${inputs.name}"`,
      next: { text: `Rename or delete those that it did not make: ${ids.join(", ")}.` },
    });
  },

  observe: (cluster, context) => observe(cluster, context, context.purpose === "ready"),

  async update({ id, inputs }, next, { client, signal }) {
    const ref = { serviceName: inputs.serviceName, kubeId: id };
    const cluster = await client.get<ClusterReply>(clusterPath(ref), signal);
    const differs = differences(await settingsOf(client, ref, cluster, signal), next);
    const put = (path: string, body?: object) => client.send("PUT", clusterPath(ref) + path, body);
    if (differs("name")) await put("", { name: next.name });
    if (differs("updatePolicy")) await put("/updatePolicy", { updatePolicy: next.updatePolicy });

    // Each of these keeps the cluster busy, so one is started for each try. The upgrade comes last: it names no
    // version, and a try that followed it closely could upgrade twice.
    const routing = { defaultVrackGateway: "", privateNetworkRoutingAsDefault: false };
    const [step, ...later] = [
      differs("customization") && (() => put("/customization", next.customization)),
      differs("privateNetworkConfiguration") &&
        (() => put("/privateNetworkConfiguration", { ...routing, ...next.privateNetworkConfiguration })),
      differs("loadBalancersSubnetId") &&
        (() => put("/updateLoadBalancersSubnetId", { loadBalancersSubnetId: next.loadBalancersSubnetId })),
      differs("version") && (() => upgrade(client, ref, minorVersion(cluster.version), String(next.version))),
    ].filter((start) => start !== false);
    if (!step) return;
    if (cluster.status !== "READY" && !hasFailed(cluster.status)) {
      throw new RetryableError(`the cluster is ${cluster.status}`);
    }
    await step();
    if (later.length > 0) throw new RetryableError("the cluster is REDEPLOYING");
  },

  async delete({ id, inputs: { serviceName } }, { client, signal }) {
    const path = clusterPath({ serviceName, kubeId: id });
    const cluster = await unlessMissing(client.get<ClusterReply>(path, signal));
    if (!cluster || !isLeaving(cluster.status)) await unlessMissing(client.send("DELETE", path));
  },

  async import(importId, declared, context) {
    const { serviceName, kubeId: id } = parseImportId(importId, ["serviceName", "kubeId"], declared);
    const seen = await observe({ id, inputs: declared as KubeArgs, outputs: {} }, context, false, serviceName);
    return seen.status === "gone" ? undefined : { id, inputs: seen.inputs, outputs: seen.outputs };
  },
});

async function observe(
  { id, inputs: declared, outputs: known }: Cluster,
  { client, signal }: Context,
  afterChange: boolean,
  serviceName = declared.serviceName,
): Promise<Observed<KubeArgs, KubeOutputs>> {
  const ref = { serviceName, kubeId: id };
  const cluster = await readCluster(client, ref, signal);
  if (!cluster) return { status: "gone" };
  const inputs = asDeclared<KubeArgs>(await settingsOf(client, ref, cluster, signal), declared);
  const outputs = outputsOf(cluster);
  if (cluster.status !== "READY") {
    const status = hasFailed(cluster.status) ? "failed" : "pending";
    return { status, detail: `the cluster is ${cluster.status}`, inputs, outputs };
  }
  const detail = afterChange ? notYetApplied(inputs, declared) : undefined;
  if (detail) return { status: "pending", detail, inputs, outputs };
  const kubeconfig = known.kubeconfig ?? (await readKubeconfig(client, ref));
  return { status: "ready", inputs, outputs: { ...outputs, kubeconfig } };
}

async function upgrade(client: OvhClient, ref: ClusterRef, from: string, to: string): Promise<void> {
  checkUpgrade(from, to);
  await client.postOnce(`${clusterPath(ref)}/update`, { strategy: "NEXT_MINOR" });
}

function checkUpgrade(from: string, to: string): void {
  const next = from.replace(/\d+$/, (minor) => String(Number(minor) + 1));
  if (to === from || to === next) return;
  throw new SettleError({
    code: "bad-version",
    summary: `The cluster runs ${from}, and cannot go from there to ${to}`,
    detail: "OVHcloud upgrades by one minor version at a time, and never downgrades.",
    path: ["version"],
    next: { text: `Set version to "${from}" or "${next}".` },
  });
}
