import { tencent } from "./provider.ts";

export { Cluster } from "./cluster.ts";
export { ClusterEndpoint } from "./cluster-endpoint.ts";
export { getClusterInstances } from "./lookups.ts";
export { NodePool } from "./node-pool.ts";
export type { ProviderConfig } from "./settings.ts";
export type { ClusterArgs, ClusterEndpointArgs, ClusterInstance, NodePoolArgs } from "./tke-types.ts";

/** A Tencent Cloud account or region other than the one in the stack's config. */
export const Provider = tencent.Provider;
