import * as ovh from "../../src/providers/ovh/index.ts";
import { OVH_KEYS, OVH_PROJECT, type OvhOptions, startOvh } from "../simulators/ovh/index.ts";
import { Scenario } from "./scenario.ts";

export const serviceName = OVH_PROJECT;

export function configFor({ endpoint }, keys: Record<string, string> = OVH_KEYS) {
  const secrets = Object.entries(keys).map(([name, secret]) => [`ovh:${name}`, { secret }]);
  return { "ovh:endpoint": endpoint, ...Object.fromEntries(secrets) };
}

/** A cluster, a pool in it and a lookup of its nodes. A test changes `wanted`; a `pool` of null leaves the pool out. */
export async function ovhScenario(t, options: OvhOptions = {}) {
  const cloud = await startOvh(options);
  t.after(cloud.close);
  const stack = new Scenario(configFor(cloud));
  const wanted = { cluster: {}, pool: {}, clusterOptions: {}, poolOptions: {} };
  stack.program = () => {
    const inputs = { serviceName, name: "demo", region: "GRA11", ...wanted.cluster };
    const cluster = new ovh.Kube("cluster", inputs, wanted.clusterOptions);
    if (!wanted.pool) return { kubeconfig: cluster.kubeconfig };
    const sizes = { desiredNodes: 2, minNodes: 0, maxNodes: 5 };
    const pool = new ovh.KubeNodePool(
      "pool",
      { serviceName, kubeId: cluster.id, name: "pool", flavorName: "d2-4", ...sizes, ...wanted.pool },
      wanted.poolOptions,
    );
    const found = ovh.getKubeNodePoolNodes({ serviceName, kubeId: cluster.id, name: pool.name });
    return { kubeconfig: cluster.kubeconfig, nodes: found.apply(({ nodes }) => nodes.map(({ status }) => status)) };
  };
  return { cloud, stack, wanted, cluster: () => [...cloud.clusters.values()][0] };
}
