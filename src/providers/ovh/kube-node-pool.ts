import { SettleError } from "../../model/diagnostic.ts";
import { asDeclared, departsFrom, notYetApplied, parseImportId } from "../kit/live-inputs.ts";
import { checkSizes, clamp, remaining } from "../kit/pool-size.ts";
import { clusterPath, confirmGone, isLeaving, type KubeNode, nameTaken, poolPath, READ_LAG } from "./api.ts";
import { unlessMissing } from "./client.ts";
import type { KubeNodePoolArgs, KubeNodePoolOutputs } from "./kube-types.ts";
import { listPools, outputsOf, type PoolReply, readiness, settingsOf, wholeTemplate } from "./pools.ts";
import { ovh } from "./provider.ts";

/** A pool of nodes. It is ready when all of its nodes are, and gone when the last of them is. */
export const KubeNodePool = ovh.resource<KubeNodePoolArgs, KubeNodePoolOutputs>({
  type: "ovh.KubeNodePool",
  inputs: {
    serviceName: "string",
    kubeId: "string",
    name: "string",
    flavorName: "string",
    desiredNodes: "integer?",
    minNodes: "integer?",
    maxNodes: "integer?",
    autoscale: "boolean?",
    autoscaling: {
      fields: {
        scaleDownUnneededTimeSeconds: "integer?",
        scaleDownUnreadyTimeSeconds: "integer?",
        scaleDownUtilizationThreshold: "number?",
      },
      optional: true,
    },
    antiAffinity: "boolean?",
    monthlyBilled: "boolean?",
    availabilityZones: "strings?",
    attachFloatingIps: { fields: { enabled: "boolean" }, optional: true },
    template: {
      fields: {
        metadata: {
          fields: { annotations: "stringMap?", labels: "stringMap?", finalizers: "strings?" },
          optional: true,
        },
        spec: { fields: { taints: "list?", unschedulable: "boolean?" }, optional: true },
      },
      optional: true,
    },
  },
  replaceOn: ["serviceName", "kubeId", "name", "flavorName", "availabilityZones"],
  replaces: (change, { outputs }) => departsFrom(outputs, ["antiAffinity", "monthlyBilled"], change),
  stable: ["antiAffinity", "monthlyBilled"],
  key: ({ kubeId, name }) => `${kubeId}/${name}`,
  containedBy: ["kubeId"],
  readLag: READ_LAG,

  check(inputs) {
    checkSizes(inputs, ["minNodes", "desiredNodes", "maxNodes"]);
    if (typeof inputs.name !== "string" || !inputs.name.includes("_")) return;
    throw new SettleError({ code: "bad-name", summary: "A pool's name cannot hold an underscore", path: ["name"] });
  },

  async checkCreate({ serviceName, kubeId, name }, replaced, { client, signal }) {
    if (![serviceName, kubeId, name].every((value) => typeof value === "string")) return;
    const pools = await listPools(client, { serviceName, kubeId }, signal);
    const other = pools.find((pool) => pool.name === name && pool.id !== replaced?.id);
    if (other) throw nameTaken(`A pool named "${name}"`, `${serviceName}/${kubeId}/${other.id}`);
  },

  async create({ serviceName, kubeId, template, ...settings }, { client }) {
    const body = { ...settings, template: template && wholeTemplate(template) };
    return { id: (await client.postOnce<PoolReply>(`${clusterPath({ serviceName, kubeId })}/nodepool`, body)).id };
  },

  async find(inputs, { client, signal }) {
    const pool = (await unlessMissing(listPools(client, inputs, signal)))?.find(({ name }) => name === inputs.name);
    return pool && { id: pool.id };
  },

  async observe({ id, inputs: declared }, { client, signal, purpose }) {
    const pool = await unlessMissing(client.get<PoolReply>(poolPath(declared, id), signal));
    if (!pool || isLeaving(pool.status)) {
      const all = await unlessMissing(client.list<KubeNode>(`${clusterPath(declared)}/node`, signal));
      if (!all) await confirmGone(client, declared, signal);
      const left = all?.filter((node) => node.nodePoolId === id && node.status !== "DELETED").length ?? 0;
      if (left > 0) return { status: "pending", detail: remaining(left, "node") };
      return pool?.status === "DELETING" ? { status: "pending", detail: "the pool is DELETING" } : { status: "gone" };
    }
    const nodes = (await unlessMissing(client.list<KubeNode>(`${poolPath(declared, id)}/nodes`, signal))) ?? [];
    const inputs = liveInputs(settingsOf(declared, pool), declared);
    const detail = purpose === "ready" ? notYetApplied(inputs, declared) : undefined;
    return { ...(detail ? { status: "pending", detail } : readiness(pool, nodes)), inputs, outputs: outputsOf(pool) };
  },

  async update({ id, inputs: before }, next, { client, signal }) {
    const pool = await client.get<PoolReply>(poolPath(before, id), signal);
    const minNodes = next.minNodes ?? pool.minNodes;
    const maxNodes = next.maxNodes ?? pool.maxNodes;
    const autoscalerDecides = next.autoscale && next.desiredNodes === before.desiredNodes;
    const asked = autoscalerDecides ? undefined : next.desiredNodes;
    await client.send("PUT", poolPath(before, id), {
      minNodes,
      maxNodes,
      desiredNodes: asked ?? clamp(pool.desiredNodes, minNodes, maxNodes),
      autoscaling: next.autoscaling,
      // These three are switched off when the program stops giving them.
      autoscale: next.autoscale ?? (before.autoscale && false),
      attachFloatingIps: next.attachFloatingIps ?? (before.attachFloatingIps && { enabled: false }),
      template: (next.template ?? before.template) && wholeTemplate(next.template),
    });
  },

  async delete({ id, inputs }, { client, signal }) {
    const pool = await unlessMissing(client.get<PoolReply>(poolPath(inputs, id), signal));
    if (!pool || !isLeaving(pool.status)) await unlessMissing(client.send("DELETE", poolPath(inputs, id)));
  },

  async import(importId, declared, { client, signal }) {
    const { poolId, ...cluster } = parseImportId(importId, ["serviceName", "kubeId", "poolId"], declared);
    const pool = await unlessMissing(client.get<PoolReply>(poolPath(cluster, poolId), signal));
    return pool && { id: pool.id, inputs: liveInputs(settingsOf(cluster, pool), declared), outputs: outputsOf(pool) };
  },
});

/** A size that the autoscaler chose is not drift. */
function liveInputs(live: KubeNodePoolArgs, declared: Partial<KubeNodePoolArgs>): KubeNodePoolArgs {
  return asDeclared(live.autoscale && declared.autoscale ? { ...live, desiredNodes: undefined } : live, declared);
}
