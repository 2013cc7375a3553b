import type { Question, Signal, SignalTable } from "../readiness/signal.ts";
import { byStatuses, type StatusRow } from "../readiness/status.ts";
import type { Readiness, Untyped } from "../rule.ts";
import { isOff } from "../values.ts";

/** How a service, an account or a grant that has not propagated yet is refused. */
export const NOT_PROPAGATED =
  /has not been used in project|SERVICE_DISABLED|service account .{0,200} does not exist|permission .{0,200}denied/i;

const instance = { path: "current_status", ready: "RUNNING", pending: "PROVISIONING STAGING REPAIRING" };
const cloudRun = {
  path: "terminal_condition.0.state",
  ready: "CONDITION_SUCCEEDED",
  pending: "CONDITION_PENDING CONDITION_RECONCILING",
  failed: "CONDITION_FAILED",
  reason: "terminal_condition.0.message",
};
const cluster = { path: "state", ready: "ACTIVE", pending: "CREATING UPDATING" };

export const STATUSES: Readonly<Record<string, StatusRow>> = {
  google_alloydb_instance: { path: "state", ready: "READY", pending: "CREATING BOOTSTRAPPING", failed: "FAILED" },
  google_certificate_manager_certificate: {
    path: "managed.0.state",
    ready: "ACTIVE",
    failed: "FAILED",
    unfinished: ["PROVISIONING", "it cannot be used until its domains are authorized"],
  },
  google_cloud_run_v2_job: cloudRun,
  google_cloud_run_v2_service: cloudRun,
  google_cloudfunctions2_function: { path: "state", ready: "ACTIVE", pending: "DEPLOYING", failed: "FAILED" },
  google_cloudfunctions_function: { path: "status", ready: "ACTIVE", pending: "DEPLOY_IN_PROGRESS", failed: "OFFLINE" },
  google_compute_forwarding_rule: {
    path: "psc_connection_status",
    ready: "ACCEPTED",
    failed: "REJECTED CLOSED",
    unfinished: ["PENDING", "the other side has yet to accept it"],
  },
  google_compute_instance: instance,
  google_compute_instance_from_template: instance,
  google_compute_network_peering: {
    path: "state",
    ready: "ACTIVE",
    unfinished: ["INACTIVE", "the other network has yet to peer back"],
  },
  google_dataflow_job: {
    path: "state",
    ready: "JOB_STATE_RUNNING JOB_STATE_DONE",
    pending: "JOB_STATE_PENDING",
    failed: "JOB_STATE_FAILED",
    unfinished: ["JOB_STATE_QUEUED", "it is only scheduled"],
  },
  google_managed_kafka_cluster: cluster,
  google_memorystore_instance: cluster,
  google_redis_cluster: cluster,
  google_spanner_database: { path: "state", ready: "READY READY_OPTIMIZING", pending: "CREATING" },
  google_spanner_instance: { path: "state", ready: "READY", pending: "CREATING" },
  google_vpc_access_connector: { path: "state", ready: "READY", pending: "CREATING UPDATING", failed: "ERROR" },
};

/** A group is stable on its old version too. Only a proactive policy ever moves it to the new one by itself. */
const groupManager: Signal<Readiness> = {
  asks: ({ inputs }) => (isOff(inputs.wait_for_instances) ? undefined : []),
  judge({ outputs }) {
    const status = outputs.status?.[0];
    if (!status) return undefined;
    if (!status.is_stable) return { status: "pending", detail: "its instances are not all running" };
    if (status.version_target?.[0]?.is_reached !== false) return { status: "ready" };
    return outputs.update_policy?.[0]?.type === "PROACTIVE"
      ? { status: "pending", detail: "some instances still have the old version" }
      : { status: "ready", caveat: "only scheduled: instances keep the old version until they are made again" };
  },
};

/** A pool has no status. Each of its zones has a group manager, with the same name as the group. */
const nodePool: Signal<Readiness> = {
  asks: ({ outputs }) =>
    outputs.managed_instance_group_urls?.map((url: string): Question => {
      const [, project, zone, name] = /projects\/([^/]+)\/zones\/([^/]+)\/\w+\/([^/]+)$/.exec(url) ?? [];
      return ["google_compute_instance_group_manager", { project, zone, name }];
    }),
  judge(_, managers) {
    const busy = managers.filter(({ status }: Untyped) => status?.[0]?.is_stable === false);
    if (managers.length === 0) return undefined;
    if (busy.length === 0) return { status: "ready" };
    return { status: "pending", detail: `nodes are still changing in ${busy.map(({ zone }) => zone).join(", ")}` };
  },
};

export const SIGNALS: SignalTable = {
  ...byStatuses(STATUSES),
  google_compute_instance_group_manager: { ready: groupManager },
  google_compute_region_instance_group_manager: { ready: groupManager },
  google_container_node_pool: { ready: nodePool },
};
