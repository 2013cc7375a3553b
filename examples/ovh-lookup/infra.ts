import { config } from "settle-iac";
import * as ovh from "settle-iac/ovh";

const serviceName = config.require("serviceName");

const cluster = new ovh.Kube("cluster", { serviceName, name: "demo", region: "GRA11" });

const pool = new ovh.KubeNodePool("pool", {
  serviceName,
  kubeId: cluster.id,
  name: "pool",
  flavorName: "d2-4",
  desiredNodes: 2,
  minNodes: 2,
  maxNodes: 2,
});

// The pool's name is known from the start. The lookup waits for the pool all the same, because the name came from it.
const found = ovh.getKubeNodePoolNodes({ serviceName, kubeId: cluster.id, name: pool.name });

export const nodeNames = found.apply(({ nodes }) => nodes.map((node) => node.name));
export const kubeconfig = cluster.kubeconfig;
