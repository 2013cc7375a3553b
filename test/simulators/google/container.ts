// The node pools of Kubernetes Engine, in a zonal cluster that the test plants. Each has a group manager behind it.
// The defaults follow the replies kept in GoogleCloudPlatform/k8s-config-connector.
import type { HttpRequest } from "../../support/http.ts";
import { type Inventory, type Operation, withDefaults } from "../inventory.ts";
import { type Compute, link } from "./compute.ts";
import { alreadyExists, notFound } from "./errors.ts";

const POOL = /^(projects\/[^/]+)\/locations\/([^/]+)\/clusters\/([^/]+)\/nodePools\/([^/]+)$/;
const SCOPES = "devstorage.read_only logging.write monitoring service.management.readonly servicecontrol trace.append";

const POOL_DEFAULTS = {
  config: {
    bootDisk: { diskType: "pd-balanced", sizeGb: "100" },
    diskSizeGb: 100,
    diskType: "pd-balanced",
    imageType: "COS_CONTAINERD",
    kubeletConfig: { insecureKubeletReadonlyPortEnabled: false, maxParallelImagePulls: 2 },
    machineType: "e2-medium",
    metadata: { "disable-legacy-endpoints": "true" },
    oauthScopes: SCOPES.split(" ").map((scope) => `https://www.googleapis.com/auth/${scope}`),
    resourceLabels: { "goog-gke-node-pool-provisioning-model": "on-demand" },
    serviceAccount: "default",
    shieldedInstanceConfig: { enableIntegrityMonitoring: true },
    windowsNodeConfig: {},
  },
  management: { autoRepair: true, autoUpgrade: true },
  maxPodsConstraint: { maxPodsPerNode: "110" },
  networkConfig: { podIpv4CidrBlock: "10.92.0.0/14" },
  podIpv4CidrSize: 24,
  upgradeSettings: { maxSurge: 1, strategy: "SURGE" },
  version: "1.30.5-gke.1014001",
};

export class Container {
  constructor(
    private readonly objects: Inventory,
    private readonly compute: Compute,
  ) {}

  handle({ method, body }: HttpRequest, path: string): object {
    const [target, action] = path.split(":");
    const [, operation] = /\/operations\/([^/]+)$/.exec(path) ?? [];
    if (operation) return operationView(this.objects.operations.get(operation)!.poll());
    const cluster = target.split("/", 6).join("/");
    if (!this.objects.get(cluster)) notFound(cluster);
    const sent = body ? JSON.parse(body) : {};

    if (target === `${cluster}/nodePools`) {
      if (method === "GET") return { nodePools: this.objects.members(target).map((id) => this.objects.read(id)) };
      const id = `${target}/${sent.nodePool.name}`;
      if (this.objects.get(id)) alreadyExists(id);
      this.store(id, sent.nodePool);
      return this.begin("create", id, "PROVISIONING");
    }
    if (method === "GET") return this.objects.read(target) ?? notFound(target);
    if (!POOL.test(target) || !this.objects.get(target)) notFound(target);
    if (method === "DELETE") return this.begin("delete", target, "STOPPING");
    if (action !== "setSize") notFound(path);
    this.compute.store(managerOf(target), { ...this.objects.get(managerOf(target)), targetSize: sent.nodeCount ?? 0 });
    return this.begin("update", target, "RECONCILING");
  }

  /** Stores a running pool, with no operation. */
  store(id: string, sent: any): void {
    const [, , zone, , name] = POOL.exec(id)!;
    const manager = managerOf(id);
    this.compute.store(manager, { targetSize: sent.initialNodeCount });
    const placed = { name, locations: [zone], instanceGroupUrls: [link(manager)], status: "RUNNING" };
    this.objects.set(id, { ...withDefaults(sent, POOL_DEFAULTS), ...placed });
  }

  private begin(verb: Operation["verb"], id: string, status: string) {
    const pool = Object.assign(this.objects.get(id), { status });
    const operation = this.objects.begin(verb, id, 1, ({ error }) => {
      Object.assign(pool, { status: error ? "ERROR" : "RUNNING", statusMessage: error?.message });
      if (verb === "delete") for (const gone of [id, managerOf(id)]) this.objects.remove(gone);
    });
    return operationView(operation);
  }
}

function managerOf(pool: string): string {
  const [, project, zone, cluster, name] = POOL.exec(pool)!;
  return `${project}/zones/${zone}/instanceGroupManagers/gke-${cluster}-${name}-grp`;
}

function operationView({ name, done, error }: Operation) {
  return { name, status: done ? "DONE" : "RUNNING", ...(done && error && { statusMessage: error.message }) };
}
