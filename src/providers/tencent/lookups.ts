import { AbsentError } from "../../model/diagnostic.ts";
import { listInstances } from "./api.ts";
import { isClusterMissing } from "./errors.ts";
import { tencent } from "./provider.ts";
import type { ClusterInstance } from "./tke-types.ts";

/** The worker nodes of a cluster, or of one of its pools, in order of id. */
export const getClusterInstances = tencent.lookup<
  { ClusterId: string; NodePoolId?: string },
  { InstanceSet: ClusterInstance[] }
>({
  type: "tencent.getClusterInstances",
  args: { ClusterId: "string", NodePoolId: "string?" },
  async read({ ClusterId, NodePoolId }, { client, signal }) {
    const inPool = NodePoolId ? { "nodepool-id": NodePoolId, "nodepool-instance-type": "ALL" } : undefined;
    const instances = await listInstances(client, ClusterId, inPool ?? {}, signal).catch((error: unknown) => {
      throw isClusterMissing(error) ? AbsentError.from(error) : error;
    });
    return { InstanceSet: instances.sort((a, b) => (a.InstanceId < b.InstanceId ? -1 : 1)) };
  },
});
