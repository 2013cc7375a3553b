import { ForbiddenError, get, tokenOf } from "./rancher2-api.ts";
import { clusterReadiness, departure, nodesOf, objectDeparture, poolsOf, readiness } from "./rancher2-nodes.ts";
import type { Rule, RuleContext, ShippedRules, Untyped } from "./rule.ts";

const V1 = "/k8s/clusters/local/v1";

/** What pools, and whatever registers nodes, need from a cluster that only they can make ready. */
const USABLE = ["id", "name", "cluster_registration_token"];

const NEEDS_ETCD =
  "Rancher keeps a cluster's last etcd nodes until the cluster itself is deleted, so this could never finish. " +
  "Add another etcd pool in a run of its own first, or remove the cluster too.";

const RULES: Readonly<Record<string, Rule>> = {
  rancher2_cloud_credential: { gone: ({ id }, context) => objectDeparture(`/v3/cloudcredentials/${id}`, context) },
  rancher2_node_template: { gone: ({ id }, context) => objectDeparture(`/v3/nodetemplates/${id}`, context) },
  rancher2_machine_config_v2: {
    gone: ({ id, kind }, context) =>
      objectDeparture(`${V1}/rke-machine-config.cattle.io.${kind.toLowerCase()}s/${id}`, context),
  },

  rancher2_cluster: {
    ready: async ({ id }, context) => ({ ...(await clusterReadiness(id, 0, context)), usable: USABLE }),
    gone: ({ id }, context) => departure({ path: `/v3/clusters/${id}`, clusterId: id }, context),
  },

  rancher2_cluster_v2: {
    async ready(cluster, context) {
      const machines = machinePools(cluster).reduce((sum, pool) => sum + (pool.quantity ?? 1), 0);
      const verdict = await clusterReadiness(cluster.cluster_v1_id, machines, context);
      return { ...verdict, usable: [...USABLE, "cluster_v1_id"] };
    },
    gone: ({ id, cluster_v1_id: clusterId }, context) => {
      const path = `${V1}/provisioning.cattle.io.clusters/${id}`;
      return clusterId ? departure({ path, clusterId }, context) : objectDeparture(path, context);
    },
    refuse({ action, before, after }) {
      const hasEtcd = (cluster: Untyped = {}) =>
        machinePools(cluster).some((pool) => pool.etcd_role && pool.quantity !== 0);
      return action === "update" && after.rke_config && hasEtcd(before) && !hasEtcd(after) ? NEEDS_ETCD : undefined;
    },
  },

  rancher2_node_pool: {
    containedBy: ["cluster_id"],
    async ready({ id, cluster_id, quantity }, context) {
      const nodes = await nodesOf(cluster_id, context);
      const own = nodes.filter((node) => node.nodePoolId === id);
      return readiness(own, quantity);
    },
    gone: ({ id, cluster_id: clusterId }, context) =>
      departure({ path: `/v3/nodepools/${id}`, clusterId, poolId: id }, context),
    async refuse({ action, before, after }, context) {
      if (action !== "update" || !before?.etcd || !("etcd" in after) || after.etcd) return undefined;
      return refuseLastEtcd(before.cluster_id, [before.id], context);
    },
    async refuseDelete({ id, cluster_id, etcd }, others, context) {
      const leaving = others.filter(({ stays }) => !stays);
      const withCluster = leaving.some(({ type, outputs }) => type === "rancher2_cluster" && outputs.id === cluster_id);
      if (!etcd || withCluster) return undefined;
      return refuseLastEtcd(cluster_id, [id, ...leaving.map(({ outputs }) => outputs.id)], context);
    },
  },

  // It has no object of its own, and the provider calls it done before the cluster has a node.
  rancher2_cluster_sync: {
    containedBy: ["cluster_id"],
    repeatable: true,
    ready: ({ cluster_id }, context) => clusterReadiness(cluster_id, 0, context),
    gone: ({ cluster_id }, context) =>
      context.afterDelete ? { status: "gone" } : objectDeparture(`/v3/clusters/${cluster_id}`, context),
  },
};

export const rancher2Rules: ShippedRules = {
  sources: ["rancher/rancher2", "hashicorp/rancher2"],
  ruleFor: (type) => ({ ...RULES[type], inUse }),
  identity,
};

/** The provider writes an error's fields in a random order, so they are matched one by one. */
function inUse(message: string): boolean {
  const refused = /statusCode \[(?:405|422)\]/.test(message) && /is in use by|is currently referenced by/.test(message);
  // The delete was accepted, and the provider gave up because the object still read as active just after it.
  return refused || message.includes("unexpected state 'active'");
}

function machinePools(cluster: Untyped): Untyped[] {
  return [cluster.rke_config ?? []].flat().flatMap((config: Untyped) => config.machine_pools ?? []);
}

/** Asks Rancher, since etcd may also run in pools and on nodes that this stack knows nothing of. */
async function refuseLastEtcd(clusterId: string, leaving: readonly string[], context: RuleContext) {
  const [cluster, pools, nodes] = await Promise.all([
    get(`/v3/clusters/${clusterId}`, context),
    poolsOf(clusterId, context),
    nodesOf(clusterId, context),
  ]);
  const staying = [...pools.filter(({ id }) => !leaving.includes(id)), ...nodes.filter((node) => !node.nodePoolId)];
  if (!cluster || cluster.state === "removing" || staying.some(({ etcd }) => etcd)) return undefined;
  return `It is the last etcd pool of the cluster ${cluster.name}, which stays. ${NEEDS_ETCD}`;
}

async function identity(context: RuleContext): Promise<string | undefined> {
  if (!tokenOf(context)) return undefined;
  try {
    const uuid = (await get("/v3/settings/install-uuid", context))?.value;
    return uuid ? `Rancher installation ${uuid}` : undefined;
  } catch (error) {
    if (error instanceof ForbiddenError) return undefined;
    throw error;
  }
}
