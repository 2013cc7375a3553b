// Rancher's objects and controllers. These run on a timer, since the provider sleeps between its calls.
import { randomBytes } from "node:crypto";
import { Refusal } from "../server.ts";
import { withDefaults } from "./echoes.ts";

export const MACHINE_CONFIG = "rke-machine-config.cattle.io.amazonec2config";
export const CLUSTER_V2 = "provisioning.cattle.io.cluster";
export const V3_TYPES = [
  "setting",
  "cloudCredential",
  "nodeDriver",
  "cluster",
  "clusterRegistrationToken",
  "project",
  "token",
  "node",
  "nodePool",
  "nodeTemplate",
];
export const V1_TYPES = [CLUSTER_V2, MACHINE_CONFIG];

export const suffix = () => randomBytes(3).toString("hex").slice(1);

export function refuse(status: number, code: string, message: string): never {
  throw new Refusal({ status, body: { type: "error", baseType: "error", status, code, message } });
}

export class Faults {
  /** How many times `/ping` is not ready. */
  pingFailures = 0;
  /** A deleted pool reads as `active` this many more times. */
  activeReadsAfterDelete = 0;
  /** Objects of these types answer 403. */
  forbidden: string[] = [];
  /** As for a user without rights on the whole installation, a cluster that does not exist answers 403. */
  limitedUser = false;
  /** While set, new nodes fail with this message. */
  nodeFailure: string | undefined;
  /** While set, no node finishes coming or going. */
  frozen = false;
}

const ROLES = ["etcd", "controlPlane", "worker"];

export class World {
  readonly faults = new Faults();
  /** Each object as it is removed, in order: `node`, `nodePool`, `cluster`… */
  readonly removals: string[] = [];
  readonly #objects = new Map([...V3_TYPES, ...V1_TYPES].map((type) => [type, new Map()]));

  constructor() {
    this.put("setting", { id: "k8s-version", value: "v1.32.5-rancher1-1" });
    this.put("setting", { id: "server-version", value: "v2.11.3" });
    this.put("setting", { id: "install-uuid", value: crypto.randomUUID() });
    this.put("nodeDriver", { id: "amazonec2", name: "amazonec2", state: "active", active: true });
  }

  all(type: string) {
    return [...(this.#objects.get(type)?.values() ?? [])];
  }

  find(type: string, id: string) {
    return this.#objects.get(type)?.get(id);
  }

  put(type: string, object) {
    this.#objects.get(type)?.set(object.id, Object.assign(object, { type }));
    return object;
  }

  drop({ type, id }): void {
    if (this.#objects.get(type)?.delete(id)) this.removals.push(type);
  }

  create(type: string, body) {
    if (V1_TYPES.includes(type)) return this.#createKubernetesObject(type, body);
    const { name, clusterId } = body;
    const common = {
      ...withDefaults(type, body),
      state: "active",
      labels: { "cattle.io/creator": "norman", ...body.labels },
      annotations: { "field.cattle.io/creatorId": "user-admin", ...body.annotations },
    };
    switch (type) {
      case "cloudCredential": {
        const { secretKey, ...shown } = body.amazonec2credentialConfig ?? {};
        return this.put(type, { ...common, id: `cattle-global-data:cc-${suffix()}`, amazonec2credentialConfig: shown });
      }
      case "nodeTemplate":
        this.#require("cloudCredential", body.cloudCredentialId);
        return this.put(type, { ...common, id: `cattle-global-nt:nt-${suffix()}` });
      case "nodePool":
        this.#require("cluster", clusterId);
        this.#require("nodeTemplate", body.nodeTemplateId);
        return this.put(type, { ...common, id: `${clusterId}:np-${suffix()}` });
      case "cluster":
        return this.#createCluster(`c-${suffix()}`, common);
      case "clusterRegistrationToken": {
        const commands = { command: "kubectl apply", nodeCommand: "docker run", token: `join-${suffix()}` };
        return this.put(type, { ...common, ...commands, id: `${clusterId}:${name}` });
      }
    }
    return refuse(405, "MethodNotAllow", "Method POST not supported");
  }

  #require(type: string, id: string): void {
    if (!this.find(type, id)) refuse(422, "InvalidReference", `${type} ${id} not found`);
  }

  /** `Updated` is true from the start, and is all that the provider's cluster sync looks at. */
  #createCluster(id: string, fields: object) {
    return this.put("cluster", { ...fields, id, state: "pending", conditions: [{ type: "Updated", status: "True" }] });
  }

  #createKubernetesObject(type: string, body) {
    const name = body.metadata.name ?? body.metadata.generateName + suffix();
    const id = `${body.metadata.namespace}/${name}`;
    if (this.find(type, id)) refuse(409, "AlreadyExists", `${name} already exists`);
    const marks = { "field.cattle.io/creatorId": "user-admin" };
    const metadata = { labels: marks, annotations: marks, ...body.metadata, name, resourceVersion: "1" };
    if (type === MACHINE_CONFIG) return this.put(type, { ...body, id, metadata });
    const clusterName = this.#createCluster(`c-m-${suffix()}`, { name }).id;
    const conditions = ["Created", "Updated"].map((condition) => ({ type: condition, status: "True" }));
    return this.put(type, { ...body, id, metadata, status: { clusterName, conditions } });
  }

  remove(object): void {
    const inUse = (message: string) => refuse(405, "MethodNotAllow", message);
    switch (object.type) {
      case "nodeTemplate": {
        const uses = (type: string) => this.all(type).some((user) => user.nodeTemplateId === object.id);
        if (uses("nodePool")) inUse("Template is in use by a node pool.");
        if (uses("node")) inUse("Template is in use by a node.");
        break;
      }
      case "cloudCredential": {
        const template = this.all("nodeTemplate").find((user) => user.cloudCredentialId === object.id);
        if (template) inUse(`Cloud credential is currently referenced by node template ${template.name}`);
        const cluster = this.all(CLUSTER_V2).find((user) => user.spec.cloudCredentialSecretName === object.id);
        if (cluster) {
          const message = `Cloud credential is currently referenced by provisioning cluster ${cluster.metadata.name}`;
          refuse(422, "InvalidAction", message);
        }
        break;
      }
      case "nodePool":
        if (this.faults.activeReadsAfterDelete === 0) break;
        object.readsLeft ??= this.faults.activeReadsAfterDelete;
        return;
      case "cluster":
        object.state = "removing";
        return;
      case CLUSTER_V2:
        object.metadata.deletionTimestamp = new Date().toISOString();
        this.find("cluster", object.status.clusterName).state = "removing";
        return;
    }
    this.drop(object);
  }

  /** One round of the controllers. */
  tick(): void {
    for (const cluster of this.all("cluster")) {
      const owner = this.all(CLUSTER_V2).find((v2) => v2.status.clusterName === cluster.id);
      const pools = cluster.state === "removing" ? [] : this.#poolsOf(cluster, owner);
      const nodes = () => this.all("node").filter((node) => node.clusterId === cluster.id);
      this.#moveOneNode(cluster, pools, nodes());
      this.#scale(cluster, pools, nodes());
      if (cluster.state !== "removing") {
        const up = nodes().every((node) => node.state === "active");
        if (nodes().length > 0) cluster.state = up ? "active" : "provisioning";
        if (owner) owner.status.ready = cluster.state === "active";
      } else if (nodes().length === 0) this.#dropCluster(cluster, owner);
    }
  }

  #poolsOf(cluster, owner) {
    if (!owner) return this.all("nodePool").filter((pool) => pool.clusterId === cluster.id);
    return (owner.spec.rkeConfig?.machinePools ?? []).map((pool) => ({
      id: pool.name,
      hostnamePrefix: `${cluster.name}-${pool.name}-`,
      quantity: pool.quantity ?? 1,
      etcd: pool.etcdRole,
      controlPlane: pool.controlPlaneRole,
      worker: pool.workerRole,
    }));
  }

  #scale(cluster, pools, nodes): void {
    const wanted = new Set();
    for (const pool of pools) {
      const own = nodes.filter((node) => node.madeBy === pool.id && node.state !== "removing");
      for (let index = 0; index < pool.quantity; index++) wanted.add(own[index] ?? this.#addNode(cluster, pool, index));
    }
    for (const node of nodes) if (!wanted.has(node)) node.state = "removing";
  }

  #addNode(cluster, pool, index: number) {
    return this.put("node", {
      id: `${cluster.id}:m-${suffix()}`,
      clusterId: cluster.id,
      madeBy: pool.id,
      nodePoolId: pool.type ? pool.id : null,
      nodeTemplateId: pool.nodeTemplateId ?? null,
      requestedHostname: `${pool.hostnamePrefix}${index + 1}`,
      state: "provisioning",
      ...Object.fromEntries(ROLES.map((role) => [role, pool[role] ?? false])),
    });
  }

  #moveOneNode(cluster, pools, nodes) {
    if (this.faults.frozen) return;
    // A cluster cannot reconcile down to no etcd, so its last etcd nodes stay until it is being deleted itself.
    const holdsEtcd = cluster.state !== "removing" && !nodes.some((node) => node.etcd && node.state === "active");
    for (const node of nodes.filter(({ state }) => state === "removing")) {
      if (!(node.etcd && holdsEtcd)) return this.drop(node);
      node.transitioningMessage = "waiting for node to be removed from cluster";
    }
    const coming = nodes.find((node) => node.state === "provisioning");
    if (!coming || !ROLES.every((role) => pools.some((pool) => pool[role]))) return;
    const failure = this.faults.nodeFailure;
    coming.state = failure ? "provisioning" : "active";
    Object.assign(coming, { transitioning: failure ? "error" : "no", transitioningMessage: failure ?? "" });
  }

  #dropCluster(cluster, owner): void {
    for (const type of ["nodePool", "clusterRegistrationToken"]) {
      for (const child of this.all(type)) if (child.clusterId === cluster.id) this.drop(child);
    }
    this.drop(cluster);
    if (!owner) return;
    this.drop(owner);
    for (const { machineConfigRef } of owner.spec.rkeConfig?.machinePools ?? []) {
      this.drop({ type: MACHINE_CONFIG, id: `${owner.metadata.namespace}/${machineConfigRef.name}` });
    }
  }
}
