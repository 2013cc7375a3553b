// OVHcloud's Managed Kubernetes API, simulated from its documented behaviour.
import { type Reply, type Request, serve } from "../server.ts";
import { Gate, OVH_CLIENT, OVH_KEYS, refuse } from "./auth.ts";
import { Cluster, Faults, Pool } from "./world.ts";

export { OVH_CLIENT, OVH_KEYS };
export const OVH_PROJECT = "5e771e0000004000a000000000000001";

export interface OvhOptions {
  faults?: Partial<Faults>;
  account?: string;
  /** The kubeconfig that every cluster hands out, where it should lead to a real one. */
  kubeconfig?: string;
  /** Lists longer than this are cut into pages, linked by OVH's cursor headers. */
  pageSize?: number;
}

export async function startOvh({ account = "ab12345-ovh", pageSize = 100, ...options }: OvhOptions = {}) {
  const faults = Object.assign(new Faults(), options.faults);
  const clusters = new Map<string, Cluster>();
  const gate = new Gate(() => Math.round(Date.now() / 1000) + faults.clockSkewSeconds);
  const visible = <T extends Cluster | Pool>(all: Map<string, T>) =>
    [...all.values()].filter((item) => item.hiddenReads === 0);

  function handle(request: Request): Reply {
    const path = request.url.pathname;
    if (path === "/auth/oauth2/token") return gate.issueToken(request);
    if (path === "/1.0/auth/time") return { body: gate.now() };
    gate.check(request);
    if (path === "/1.0/auth/details") return { body: { account, method: "account" } };
    const [, project, id, rest = ""] = /^\/1\.0\/cloud\/project\/([^/]+)\/kube(?:\/([^/]+)(.*))?$/.exec(path) ?? [];
    if (project !== OVH_PROJECT) refuse(404, "This service does not exist");
    const body = request.body ? JSON.parse(request.body) : {};
    const result = id ? onCluster(id, `${request.method} ${rest}`.trim(), body) : onProject(request.method, body);
    if (!Array.isArray(result)) return { body: result };

    const start = Number(request.headers["x-pagination-cursor"] ?? 0);
    const end = start + pageSize;
    const headers = end < result.length ? { "x-pagination-cursor-next": String(end) } : undefined;
    return { body: result.slice(start, end), headers };
  }

  function onProject(method: string, body) {
    if (method === "GET") return visible(clusters).map((cluster) => cluster.id);
    const cluster = new Cluster(faults, body);
    clusters.set(cluster.id, cluster);
    return cluster.view();
  }

  function onCluster(id: string, call: string, body) {
    const cluster = clusters.get(id) ?? refuse(404, `Cluster ${id} does not exist`);
    switch (call) {
      case "GET": {
        const view = cluster.read();
        if (!cluster.gone) return view;
        clusters.delete(id);
        return refuse(404, `Cluster ${id} does not exist`);
      }
      case "PUT":
      case "PUT /updatePolicy":
        return void Object.assign(cluster.settings, body);
      case "DELETE":
        return cluster.remove();
      case "POST /update":
        return cluster.upgrade(body.strategy);
      case "PUT /customization":
        return cluster.redeploy({ customization: body });
      case "GET /privateNetworkConfiguration":
        return (
          cluster.settings.privateNetworkConfiguration ?? {
            defaultVrackGateway: "",
            privateNetworkRoutingAsDefault: false,
          }
        );
      case "PUT /privateNetworkConfiguration":
        return cluster.redeploy({ privateNetworkConfiguration: body });
      case "PUT /updateLoadBalancersSubnetId":
        return cluster.redeploy(body);
      case "POST /kubeconfig":
        if (cluster.status === faults.workingStatus) cluster.requireReady();
        return { content: options.kubeconfig ?? kubeconfigOf(cluster) };
      case "GET /node":
        return cluster.listNodes();
      case "GET /nodepool":
        return visible(cluster.pools).map((pool) => pool.view());
      case "POST /nodepool": {
        cluster.requireReady();
        const pool = new Pool(cluster, body);
        cluster.pools.set(pool.id, pool);
        return pool.view();
      }
    }
    const [, method, poolId, nodes] = /^(\w+) \/nodepool\/([^/]+)(\/nodes)?$/.exec(call) ?? [];
    if (!poolId) refuse(404, "Got an invalid (or empty) URL");
    const pool = cluster.pools.get(poolId) ?? refuse(404, `Node pool ${poolId} does not exist`);
    if (method === "GET") return nodes ? pool.nodes : pool.read();
    return method === "PUT" ? pool.change(body) : pool.remove();
  }

  /** Calls are named like `POST /kube/{id}/nodepool`. */
  const nameOf = ({ method, url }: Request) =>
    `${method} ${url.pathname.replace(/^\/1\.0(\/cloud\/project\/[^/]+)?/, "").replace(/[0-9a-f-]{36}/g, "{id}")}`;

  const server = await serve({ nameOf, handle });
  return {
    ...server,
    endpoint: `${server.url}/1.0`,
    faults,
    clusters,
    tokens: gate.tokens,
    pools: () => [...clusters.values()].flatMap((cluster) => [...cluster.pools.values()]),
    nodes: () => [...clusters.values()].flatMap((cluster) => cluster.nodes()),
  };
}

export type OvhSimulator = Awaited<ReturnType<typeof startOvh>>;

/** The key differs on every request, since nothing promises that it stays the same. */
function kubeconfigOf(cluster: Cluster): string {
  const key = Buffer.from(`private key ${crypto.randomUUID()}`).toString("base64");
  return `apiVersion: v1
kind: Config
current-context: admin
clusters: [{ name: ${cluster.id}, cluster: { server: "https://127.0.0.1:1" } }]
contexts: [{ name: admin, context: { cluster: ${cluster.id}, user: admin } }]
users: [{ name: admin, user: { client-key-data: "${key}" } }]
`;
}
