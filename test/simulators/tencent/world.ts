// Clusters, pools and machines. Each moves one step when it is read, so that no test depends on time.
import { randomBytes } from "node:crypto";
import { refuse } from "./auth.ts";
import { checkParameters, clusterRecord, launchConfiguration, poolSettings, scalingGroup } from "./records.ts";

export const newId = (prefix: string) => `${prefix}-${randomBytes(4).toString("hex")}`;

export class Faults {
  /** How many more machines can be launched. */
  stock = Number.POSITIVE_INFINITY;
  /** While set, a pool's last machine fails to join the cluster, for this reason. */
  joinFailure: string | undefined;
  /** How many listings of machines still show those of a deleted pool. */
  listingsWithOrphans = 1;
  /** While set, opening an endpoint fails, for this reason. */
  endpointFailure: string | undefined;
  /** How many times an open endpoint's kubeconfig still names the placeholder server. */
  placeholderKubeconfigs = 0;
  /** After a resize, this many reads pass before Auto Scaling starts on it. */
  readsBeforeScaling = 0;
}

export interface Machine {
  InstanceId: string;
  InstanceRole: "WORKER";
  InstanceState: "initializing" | "running" | "failed";
  FailedReason: string;
  LanIP: string;
  NodePoolId: string;
  /** Empty for a machine that was added by hand. */
  AutoscalingGroupId: string;
}

export class World {
  readonly faults = new Faults();
  readonly clusters = new Map<string, Cluster>();
  /** Machines that are in no cluster but still exist, and for how many more listings. */
  readonly loose = new Map<string, { InstanceState: string; listings: number }>();
  #addresses = 0;

  cluster(id: string): Cluster {
    return this.clusters.get(id) ?? refuse("ResourceNotFound.ClusterNotFound", `cluster ${id} not found`);
  }

  pools(): Pool[] {
    return [...this.clusters.values()].flatMap((cluster) => [...cluster.pools.values()]);
  }

  machines(): Machine[] {
    return this.pools().flatMap((pool) => pool.machines);
  }

  newAddress(): string {
    return `10.0.${++this.#addresses >> 8}.${this.#addresses & 255}`;
  }
}

export class Cluster {
  readonly id = newId("cls");
  readonly pools = new Map<string, Pool>();
  /** By whether it is the public one. */
  readonly endpoints = new Map<boolean, { Status: string; reads: number; SubnetId?: string; SecurityGroup?: string }>();
  readonly record;
  #steps: (() => void)[] = [];

  constructor(
    readonly world: World,
    readonly region: string,
    request,
  ) {
    this.record = clusterRecord(this.id, request);
    this.work("Creating");
  }

  work(status: string, finish = () => {}): void {
    this.record.ClusterStatus = status;
    this.#steps = [
      () => {},
      () => {
        this.record.ClusterStatus = "Running";
        finish();
      },
    ];
  }

  step(): void {
    this.#steps.shift()?.();
  }

  requireRunning(): this {
    const status = this.record.ClusterStatus;
    return status === "Running" ? this : refuse("ResourceUnavailable.ClusterState", `cluster is ${status}`);
  }

  pool(id: string, code = "FailedOperation.NodePoolQueryFailed"): Pool {
    return this.pools.get(id) ?? refuse(code, `node pool ${id}: record not found`);
  }

  machines(): Machine[] {
    return [...this.pools.values()].flatMap((pool) => pool.machines);
  }
}

export class Pool {
  readonly id = newId("np");
  readonly groupId = newId("asg");
  readonly record;
  readonly group;
  readonly launch;
  /** Newest first. */
  readonly activities: Record<string, unknown>[] = [];
  machines: Machine[] = [];
  #keep = false;
  #gaveUp = false;
  #idleReads = 0;

  constructor(
    readonly cluster: Cluster,
    request,
  ) {
    checkParameters("CreateClusterNodePool", request);
    const { AutoScalingGroupPara, LaunchConfigurePara, InstanceAdvancedSettings, EnableAutoscale } = request;
    if (typeof AutoScalingGroupPara !== "string" || typeof LaunchConfigurePara !== "string") {
      refuse("InvalidParameter", "AutoScalingGroupPara and LaunchConfigurePara are JSON strings");
    }
    if (!InstanceAdvancedSettings || EnableAutoscale === undefined) {
      refuse("MissingParameter", "InstanceAdvancedSettings and EnableAutoscale are required");
    }
    const { MinSize, MaxSize, DesiredCapacity, ...group } = JSON.parse(AutoScalingGroupPara);
    this.group = scalingGroup(this.groupId, group);
    this.launch = launchConfiguration(newId("asc"), JSON.parse(LaunchConfigurePara));
    this.record = {
      NodePoolId: this.id,
      ClusterInstanceId: cluster.id,
      LifeState: "creating",
      AutoscalingGroupId: this.groupId,
      LaunchConfigurationId: this.launch.LaunchConfigurationId,
      ...poolSettings(request),
    };
    this.resize({ MinNodesNum: MinSize, MaxNodesNum: MaxSize, DesiredNodesNum: DesiredCapacity ?? MinSize });
  }

  resize(sizes: object): void {
    const { MinNodesNum, MaxNodesNum, DesiredNodesNum } = { ...this.record, ...sizes };
    if (!(MinNodesNum <= DesiredNodesNum && DesiredNodesNum <= MaxNodesNum)) {
      refuse("InvalidParameterValue.Size", `${DesiredNodesNum} is not between ${MinNodesNum} and ${MaxNodesNum}`);
    }
    Object.assign(this.record, { MinNodesNum, MaxNodesNum, DesiredNodesNum });
    this.#gaveUp = false;
    this.#idleReads = this.cluster.world.faults.readsBeforeScaling;
  }

  remove(keep: boolean): void {
    if (this.record.DeletionProtection) refuse("OperationDenied", "the node pool has deletion protection");
    this.record.LifeState = "deleting";
    this.#keep = keep;
  }

  release(): void {
    const { loose, faults } = this.cluster.world;
    this.cluster.pools.delete(this.id);
    for (const { InstanceId, AutoscalingGroupId } of this.machines) {
      const stays = this.#keep || !AutoscalingGroupId;
      const listings = stays ? Number.POSITIVE_INFINITY : faults.listingsWithOrphans;
      loose.set(InstanceId, { InstanceState: stays ? "RUNNING" : "TERMINATING", listings });
    }
  }

  addMachine(byHand = false): void {
    this.machines.push({
      InstanceId: newId("ins"),
      InstanceRole: "WORKER",
      InstanceState: byHand ? "running" : "initializing",
      // The real API fills this in while all is well.
      FailedReason: byHand ? "" : "=Ready:False, kubelet is starting",
      LanIP: this.cluster.world.newAddress(),
      NodePoolId: this.id,
      AutoscalingGroupId: byHand ? "" : this.groupId,
    });
  }

  scaled(): Machine[] {
    return this.machines.filter((machine) => machine.AutoscalingGroupId);
  }

  /** The record turns `normal` a step before Auto Scaling has launched anything. */
  step(): void {
    const missing = this.record.DesiredNodesNum - this.scaled().length;
    if (this.record.LifeState === "deleting") this.release();
    else if (this.record.LifeState !== "normal") this.record.LifeState = "normal";
    else if (this.#idleReads-- > 0) return;
    else if (missing < 0) this.machines = this.machines.filter((m) => !this.scaled().slice(missing).includes(m));
    else {
      this.#join();
      if (missing > 0 && !this.#gaveUp) this.#scaleOut(missing);
    }
  }

  #join(): void {
    const { joinFailure } = this.cluster.world.faults;
    const coming = this.machines.filter((machine) => machine.InstanceState !== "running");
    for (const machine of coming.slice(0, Math.ceil(this.machines.length / 3))) {
      const fails = joinFailure !== undefined && machine === this.machines.at(-1);
      machine.InstanceState = fails ? "failed" : "running";
      machine.FailedReason = fails ? joinFailure : "=Ready:True";
    }
  }

  #scaleOut(wanted: number): void {
    const { faults } = this.cluster.world;
    const launched = Math.min(wanted, faults.stock);
    faults.stock -= launched;
    for (let count = 0; count < launched; count++) this.addMachine();
    const short = launched < wanted;
    const Message = `The instance type ${this.launch.InstanceType} is sold out in this zone.`;
    this.#gaveUp = short && this.group.RetryPolicy === "NO_RETRY";
    this.activities.unshift({
      ActivityId: newId("asa"),
      AutoScalingGroupId: this.groupId,
      ActivityType: "SCALE_OUT",
      StatusCode: short ? (launched > 0 ? "PARTIALLY_SUCCESSFUL" : "FAILED") : "SUCCESSFUL",
      StatusMessage: short ? "Failed to create CVM instances." : "Success",
      DetailedStatusMessageSet: short ? [{ Code: "ResourcesSoldOut.SpecifiedInstanceType", Message }] : [],
      CreatedTime: new Date().toISOString(),
    });
  }

  view() {
    const counts = (machines: Machine[]) => ({
      Joining: 0,
      Initializing: machines.filter((machine) => machine.InstanceState === "initializing").length,
      Normal: machines.filter((machine) => machine.InstanceState === "running").length,
      Total: machines.length,
    });
    const byHand = this.machines.filter((machine) => !machine.AutoscalingGroupId);
    return {
      ...this.record,
      NodeCountSummary: { AutoscalingAdded: counts(this.scaled()), ManuallyAdded: counts(byHand) },
    };
  }
}
