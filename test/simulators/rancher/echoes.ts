// What Rancher's /v3 API adds to a request, and how it shows an object. This follows the `norman` tags on the types in
// pkg/apis/management.cattle.io/v3, and the stores in pkg/api/norman.

const DEFAULTS = {
  cluster: () => ({ dockerRootDir: "/var/lib/docker", enableNetworkPolicy: false }),
  nodePool: () => ({
    quantity: 1,
    drainBeforeDelete: false,
    deleteNotReadyAfterSecs: 0,
    etcd: false,
    controlPlane: false,
    worker: false,
  }),
  nodeTemplate: (sent: object) => ({
    driver: Object.keys(sent)
      .find((name) => name.endsWith("Config"))
      ?.replace(/Config$/, ""),
    useInternalIpAddress: true,
  }),
};

export function withDefaults(type: string, sent: object) {
  const made = {
    baseType: type,
    created: new Date().toISOString(),
    creatorId: "user-admin",
    uuid: crypto.randomUUID(),
  };
  return { ...DEFAULTS[type]?.(sent), ...sent, ...made };
}

/** A test cordons a node by setting `unschedulable`, and drains it by setting `drained` too. */
export function shown({ drained, ...object }) {
  if (!object.state) return object;
  const { state, transitioning } = object;
  const view = {
    transitioningMessage: "",
    ...object,
    transitioning: transitioning === "error" ? "error" : state === "active" ? "no" : "yes",
    ...(state === "removing" && { removed: "2025-01-01T00:00:00Z" }),
  };
  if (object.type !== "node") return view;
  // A node with no role is a worker. One that is unschedulable hides any other state but `draining`.
  const worker = object.worker || !(object.etcd || object.controlPlane);
  const hidden = object.unschedulable && state !== "draining";
  return { ...view, worker, ...(hidden && { state: drained ? "drained" : "cordoned" }) };
}
