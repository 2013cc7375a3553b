// Clusters, pools and nodes. Each moves one step when it is read, so that no test depends on time.
import { randomUUID } from "node:crypto";
import { refuse } from "./auth.ts";

export const VERSIONS = ["1.31", "1.32", "1.33", "1.34", "1.35"];
const REGIONS = ["GRA9", "GRA11", "SBG5", "BHS5", "WAW1"];
const FLAVORS = ["d2-4", "d2-8", "b3-8", "b3-16"];

export class Faults {
  /** A new cluster or pool answers 404, and is in no list, for this many reads. */
  readsHiddenAfterCreate = 0;
  /** After a write, this many reads still show the object as it was. */
  staleReads = 0;
  /** A pool says READY and CAPACITY_OK while its nodes are still installing. */
  readyEarly = false;
  /** The last node of a growing pool is out of stock. Only the node shows it. */
  outOfStock = false;
  quotaExceeded = false;
  /** How many listings of a cluster's nodes still show those of a deleted pool. */
  listingsWithOrphans = 0;
  clockSkewSeconds = 0;
  /** Shown in place of INSTALLING. */
  workingStatus = "INSTALLING";
}

abstract class Moving {
  readonly id = randomUUID();
  readonly createdAt = new Date().toISOString();
  status: string;
  hiddenReads: number;
  #stale: { view: object; reads: number } | undefined;

  constructor(readonly faults: Faults) {
    this.status = faults.workingStatus;
    this.hiddenReads = faults.readsHiddenAfterCreate;
  }

  abstract view(): object;
  protected abstract step(): void;

  read(): object {
    if (this.hiddenReads > 0) {
      this.hiddenReads--;
      refuse(404, `${this.id} does not exist`);
    }
    if (this.#stale && this.#stale.reads-- > 0) return this.#stale.view;
    this.step();
    return this.view();
  }

  protected beginWrite(): void {
    this.#stale = { view: structuredClone(this.view()), reads: this.faults.staleReads };
  }
}

export class Cluster extends Moving {
  readonly pools = new Map<string, Pool>();
  readonly settings;
  orphans: { nodes: Node[]; listings: number }[] = [];
  gone = false;
  #steps: (() => void)[] = [];

  constructor(faults: Faults, request) {
    super(faults);
    if (!REGIONS.includes(request.region)) refuse(400, `[region] ${request.region} is not a valid region`);
    if (request.version && !VERSIONS.includes(request.version)) refuse(400, "[version] is not a valid version");
    this.settings = {
      name: "my-cluster",
      version: "1.34",
      updatePolicy: "ALWAYS_UPDATE",
      kubeProxyMode: "iptables",
      plan: "free",
      privateNetworkId: null,
      nodesSubnetId: null,
      loadBalancersSubnetId: null,
      privateNetworkConfiguration: null,
      customization: { apiServer: { admissionPlugins: { enabled: ["AlwaysPullImages", "NodeRestriction"] } } },
      ...request,
    };
    this.#work(this.status);
  }

  #work(status: string, finish = () => {}): void {
    this.status = status;
    this.#steps = [
      () => {},
      () => {
        finish();
        this.status = "READY";
      },
    ];
  }

  protected step(): void {
    this.#steps.shift()?.();
  }

  requireReady(): void {
    if (this.status !== "READY") refuse(409, `Cluster ${this.id} is ${this.status}`, { class: "Client::Conflict" });
  }

  redeploy(changes: object): void {
    this.requireReady();
    this.beginWrite();
    Object.assign(this.settings, changes);
    this.#work("REDEPLOYING");
  }

  upgrade(strategy: string): void {
    this.requireReady();
    const next = VERSIONS[VERSIONS.indexOf(this.settings.version) + (strategy === "NEXT_MINOR" ? 1 : 0)];
    if (!next) refuse(400, "There is no newer version");
    this.beginWrite();
    this.#work("UPDATING", () => {
      this.settings.version = next;
    });
  }

  remove(): void {
    if (this.status === "DELETING") return;
    this.beginWrite();
    this.#work("DELETING", () => {
      this.gone = true;
    });
  }

  nodes(): Node[] {
    return [...this.pools.values(), ...this.orphans].flatMap((holder) => holder.nodes);
  }

  listNodes(): Node[] {
    this.orphans = this.orphans.filter((orphans) => orphans.listings-- > 0);
    return this.nodes();
  }

  view() {
    const { privateNetworkConfiguration, ...settings } = this.settings;
    const { version, region } = settings;
    const domain = `${this.id.slice(0, 6)}.${region.toLowerCase()}.k8s.invalid`;
    return {
      ...settings,
      id: this.id,
      status: this.status,
      version: `${version}.2-1`,
      url: domain,
      nodesUrl: `nodes.${domain}`,
      isUpToDate: true,
      controlPlaneIsUpToDate: true,
      nextUpgradeVersions: VERSIONS.slice(VERSIONS.indexOf(version) + 1).slice(0, 1),
      createdAt: this.createdAt,
    };
  }
}

export interface Node {
  id: string;
  name: string;
  nodePoolId: string;
  flavor: string;
  status: string;
  version: string;
  instanceId?: string;
}

export class Pool extends Moving {
  readonly settings;
  nodes: Node[] = [];
  #deleteSteps = 2;

  constructor(
    readonly cluster: Cluster,
    { flavorName, ...request },
  ) {
    super(cluster.faults);
    if (!FLAVORS.includes(flavorName)) refuse(400, `[flavorName] Flavor ${flavorName} not found`);
    if (request.name?.includes("_")) refuse(400, "[name] must be a DNS label");
    if ([...cluster.pools.values()].some((pool) => pool.settings.name === request.name)) {
      refuse(409, `A node pool named ${request.name} already exists`);
    }
    this.settings = checked({
      name: `nodepool-${this.id}`,
      flavor: flavorName,
      desiredNodes: request.minNodes ?? 1,
      minNodes: 0,
      maxNodes: 100,
      autoscale: false,
      antiAffinity: false,
      monthlyBilled: false,
      autoscaling: {
        scaleDownUnneededTimeSeconds: 600,
        scaleDownUnreadyTimeSeconds: 1200,
        scaleDownUtilizationThreshold: 0.5,
      },
      template: {
        metadata: { annotations: {}, labels: {}, finalizers: [] },
        spec: { taints: [], unschedulable: false },
      },
      ...request,
    });
  }

  change(request): void {
    const fixed = ["name", "flavorName", "antiAffinity", "monthlyBilled", "availabilityZones"].find(
      (k) => k in request,
    );
    if (fixed) refuse(400, `[${fixed}] Unknown parameter`);
    const autoscaling = { ...this.settings.autoscaling, ...request.autoscaling };
    const next = checked({ ...this.settings, ...request, autoscaling });
    this.beginWrite();
    Object.assign(this.settings, next);
    this.status = next.desiredNodes < this.nodes.length ? "DOWNSCALING" : "UPSCALING";
  }

  remove(): void {
    this.status = "DELETING";
    for (const node of this.nodes) node.status = "DELETING";
  }

  protected step(): void {
    if (this.status === "DELETING") {
      if (--this.#deleteSteps > 0) return;
      this.cluster.pools.delete(this.id);
      if (this.faults.listingsWithOrphans > 0) {
        this.cluster.orphans.push({ nodes: this.nodes, listings: this.faults.listingsWithOrphans });
      }
      refuse(404, `${this.id} does not exist`);
    }
    const { desiredNodes } = this.settings;
    const coming = this.nodes.find((node) => node.status !== "READY");
    if (this.nodes.length < desiredNodes && this.faults.quotaExceeded) {
      this.status = "USER_QUOTA_ERROR";
      return;
    }
    if (this.status === "USER_QUOTA_ERROR") this.status = "UPSCALING";
    if (this.nodes.length !== desiredNodes) {
      this.nodes = Array.from({ length: desiredNodes }, (_, index) => this.nodes[index] ?? this.#newNode());
    } else if (coming && coming === this.nodes.at(-1) && this.faults.outOfStock) {
      coming.status = "FLAVOR_OUT_OF_STOCK_ERROR";
    } else if (coming) {
      Object.assign(coming, { status: "READY", instanceId: randomUUID() });
    }
    if (this.faults.readyEarly || this.nodes.every((node) => node.status === "READY")) this.status = "READY";
  }

  #newNode(): Node {
    const id = randomUUID();
    const { name, flavor } = this.settings;
    const { version } = this.cluster.view();
    return { id, name: `${name}-node-${id.slice(0, 6)}`, nodePoolId: this.id, flavor, status: "INSTALLING", version };
  }

  view() {
    const excess = this.faults.readyEarly ? 0 : this.nodes.length - this.settings.desiredNodes;
    return {
      ...this.settings,
      id: this.id,
      status: this.status,
      sizeStatus: ["UNDER_CAPACITY", "CAPACITY_OK", "OVER_CAPACITY"][Math.sign(excess) + 1],
      currentNodes: this.nodes.length,
      availableNodes: this.nodes.filter((node) => node.status === "READY").length,
      upToDateNodes: this.nodes.length,
      createdAt: this.createdAt,
    };
  }
}

function checked(settings) {
  const { desiredNodes, minNodes, maxNodes, template } = settings;
  if (desiredNodes > maxNodes || desiredNodes < minNodes) {
    refuse(400, `[desiredNodes] ${desiredNodes} is not between minNodes (${minNodes}) and maxNodes (${maxNodes})`);
  }
  const { metadata = {}, spec = {} } = template;
  if (
    [metadata.annotations, metadata.labels, metadata.finalizers, spec.taints, spec.unschedulable].includes(undefined)
  ) {
    refuse(400, "[template] Every property is mandatory");
  }
  return settings;
}
