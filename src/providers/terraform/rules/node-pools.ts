import { nodesReady, remaining } from "../../kit/pool-size.ts";
import { type Question, ruleOf, type Signals } from "./readiness/signal.ts";
import type { ShippedRules, Untyped } from "./rule.ts";
import { isOff } from "./values.ts";

/** A pool's id is `cluster#pool`. */
const poolIdOf = ({ id }: Untyped): string => String(id).split("#").at(-1) ?? "";

function nodesOf({ cluster_id }: Untyped, filters: Untyped = {}): Question {
  const named = Object.entries(filters).map(([name, value]) => ({ name, values: [value] }));
  return ["tencentcloud_kubernetes_cluster_instances", { cluster_id, filters: named }];
}

/** The pool is normal before its nodes run, and gone before they have left. */
const tencentPool: Signals = {
  ready: {
    asks: ({ outputs, inputs }) =>
      isOff(inputs.wait_node_ready)
        ? undefined
        : [nodesOf(outputs, { "nodepool-id": poolIdOf(outputs), "nodepool-instance-type": "AUTOSCALING_ADDED" })],
    judge({ outputs }, [answer]) {
      const nodes: Untyped[] = answer?.instance_set ?? [];
      const wanted = outputs.desired_capacity ?? 0;
      const running = nodes.filter(({ instance_state }) => instance_state === "running").length;
      const progress = nodesReady(running, wanted);
      if (running * 100 >= wanted * (outputs.scale_tolerance || 100)) return { status: "ready" };
      const broken = nodes.find(({ instance_state }) => instance_state === "failed");
      const mayTolerate = (outputs.scale_tolerance || 100) < 100;
      if (!broken || mayTolerate) return { status: "pending", detail: progress };
      return { status: "failed", detail: `${progress}; ${broken.instance_id} failed: ${broken.failed_reason}` };
    },
  },
  gone: {
    // A filter on a pool that is gone may be refused.
    asks: ({ outputs }) => [nodesOf(outputs)],
    judge({ outputs }, [answer]) {
      const left = (answer?.instance_set ?? []).filter(
        ({ node_pool_id, autoscaling_group_id: group }: Untyped) =>
          node_pool_id === poolIdOf(outputs) || (group && group === outputs.auto_scaling_group_id),
      );
      if (left.length > 0) return { status: "pending", detail: remaining(left.length, "node") };
      const caveat = "its machines are kept, since delete_keep_instance is not false";
      return { status: "gone", ...(!isOff(outputs.delete_keep_instance) && { caveat }) };
    },
  },
};

/** The provider takes `ERROR` for success, and `READY` may come before the nodes do. */
const ovhPool: Signals = {
  ready: {
    judge({ outputs: { status, desired_nodes, available_nodes, up_to_date_nodes } }) {
      const progress = nodesReady(available_nodes, desired_nodes);
      const detail = status === "READY" ? progress : `the pool is ${status}; ${progress}`;
      if (/ERROR$/.test(status)) return { status: "failed", detail };
      if (status !== "READY" || available_nodes < desired_nodes) return { status: "pending", detail };
      // A cluster may be set never to update its nodes.
      const caveat = `only scheduled: ${desired_nodes - up_to_date_nodes} of its nodes are not up to date`;
      return { status: "ready", ...(up_to_date_nodes < desired_nodes && { caveat }) };
    },
  },
};

function rulesOf(source: string, pool: string, signals: Signals): ShippedRules {
  return {
    sources: [source],
    ruleFor: () => undefined,
    tables: async () => ({ ruleFor: (type) => (type === pool ? ruleOf(signals) : undefined) }),
  };
}

export const nodePoolRules: readonly ShippedRules[] = [
  rulesOf("tencentcloudstack/tencentcloud", "tencentcloud_kubernetes_node_pool", tencentPool),
  rulesOf("ovh/ovh", "ovh_cloud_project_kube_nodepool", ovhPool),
];
