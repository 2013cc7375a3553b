import { ovh } from "./provider.ts";

export type { KubeNode } from "./api.ts";
export { Kube } from "./kube.ts";
export { KubeNodePool } from "./kube-node-pool.ts";
export type { KubeArgs, KubeNodePoolArgs } from "./kube-types.ts";
export { getKube, getKubeNodePool, getKubeNodePoolNodes } from "./lookups.ts";
export type { ProviderConfig } from "./settings.ts";

/** An OVHcloud account other than the one in the stack's config. */
export const Provider = ovh.Provider;
