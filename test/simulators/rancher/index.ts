// Rancher 2.11's two APIs, simulated from its source. A cluster with node pools behaves as an RKE1 one.
import { type Reply, type Request, serve } from "../server.ts";
import { shown } from "./echoes.ts";
import { CLUSTER_V2, type Faults, MACHINE_CONFIG, refuse, suffix, V1_TYPES, V3_TYPES, World } from "./world.ts";

export const RANCHER_TOKEN = "token-admin:simulatedsecret";

const V1 = "/k8s/clusters/local/v1";
const ROOTS = { "/v3": V3_TYPES, [V1]: V1_TYPES };
const MADE_BY_USERS = ["cloudCredential", "nodeTemplate", "cluster", "nodePool", "node", CLUSTER_V2, MACHINE_CONFIG];

export interface RancherOptions {
  faults?: Partial<Faults>;
  /** In each round of the controllers, one node of each cluster comes or goes. */
  tickMs?: number;
  /** Small by default, so that a client which ignores `pagination.next` miscounts three nodes. */
  pageSize?: number;
}

export async function startRancher({ tickMs = 100, pageSize = 2, ...options }: RancherOptions = {}) {
  const world = new World();
  const faults = Object.assign(world.faults, options.faults);

  function handle(request: Request): Reply {
    const { origin, pathname } = request.url;
    if (pathname === "/ping") return faults.pingFailures-- > 0 ? { status: 503, body: "starting" } : { body: "pong" };
    if (/^\/k8s\/clusters\/[^/]+\/version$/.test(pathname)) return { body: { major: "1", minor: "32" } };
    if (!isAuthorized(request)) refuse(401, "Unauthorized", "Unauthorized 401: must authenticate");
    const [root, types] = Object.entries(ROOTS).find(([path]) => pathname.startsWith(path)) ?? notFound(pathname);
    const base = origin + root;
    const [collection = "", ...id] = pathname.slice(root.length + 1).split("/");
    if (collection === "") return { headers: { "x-api-schemas": `${base}/schemas` }, body: {} };
    if (collection === "schemas") return { body: { data: types.map((type) => schemaOf(base, type)) } };

    const type = types.find((known) => `${known}s`.toLowerCase() === collection.toLowerCase()) ?? notFound(pathname);
    if (faults.forbidden.includes(type)) refuse(403, "Forbidden", `${type}s is forbidden`);
    if (id.length > 0) return onObject(request, base, type, decodeURIComponent(id.join("/")));
    if (request.method === "GET") return list(request.url, base, type);
    return { status: 201, body: linked(base, world.create(type, JSON.parse(request.body))) };
  }

  function list(url: URL, base: string, type: string): Reply {
    const { marker = "0", limit, ...filters } = Object.fromEntries(url.searchParams);
    const all = world.all(type).filter((item) => Object.entries(filters).every(([key, value]) => item[key] === value));
    const end = Number(marker) + pageSize;
    const next = new URL(url);
    next.searchParams.set("marker", String(end));
    const pagination = { limit: pageSize, total: all.length, ...(end < all.length && { partial: true, next }) };
    const data = all.slice(Number(marker), end).map((item) => linked(base, item));
    return { body: { type: "collection", data, pagination } };
  }

  function onObject({ method, url, body }: Request, base: string, type: string, id: string): Reply {
    if (faults.limitedUser && type === "cluster" && !world.find(type, id))
      refuse(403, "Forbidden", `${id} is forbidden`);
    const object = world.find(type, id) ?? notFound(id);
    if (method === "POST") return { body: { config: kubeconfigOf(url.origin, id) } };
    if (method === "DELETE") world.remove(object);
    if (method === "GET" && object.readsLeft !== undefined && --object.readsLeft <= 0) world.drop(object);
    if (method === "PUT") {
      const { id, type, status, metadata, ...changes } = JSON.parse(body);
      Object.assign(object, changes);
    }
    return { body: linked(base, object) };
  }

  function kubeconfigOf(origin: string, cluster: string): string {
    const { id } = world.put("token", { id: `kubeconfig-${suffix()}`, enabled: true, expired: false });
    return `apiVersion: v1
kind: Config
current-context: main
clusters: [{ name: main, cluster: { server: "${origin}/k8s/clusters/${cluster}" } }]
contexts: [{ name: main, context: { cluster: main, user: main } }]
users: [{ name: main, user: { token: "${id}:${crypto.randomUUID()}" } }]
`;
  }

  const server = await serve({ nameOf: ({ method, url }) => `${method} ${url.pathname}`, handle });
  const timer = setInterval(() => world.tick(), tickMs);
  return {
    ...server,
    faults,
    world,
    /** The type of each object that is left, of those that users make. */
    leftovers: () => MADE_BY_USERS.flatMap((type) => world.all(type).map(() => type)),
    close() {
      clearInterval(timer);
      return server.close();
    },
  };
}

export type RancherSimulator = Awaited<ReturnType<typeof startRancher>>;

function isAuthorized({ headers: { authorization } }: Request): boolean {
  return authorization === `Bearer ${RANCHER_TOKEN}` || authorization === `Basic ${btoa(RANCHER_TOKEN)}`;
}

function notFound(what: string): never {
  return refuse(404, "NotFound", `${what} not found`);
}

function schemaOf(base: string, type: string) {
  return {
    id: type,
    type: "schema",
    links: { collection: `${base}/${type}s` },
    collectionMethods: ["GET", "POST"],
    resourceMethods: ["GET", "PUT", "DELETE"],
  };
}

function linked(base: string, { madeBy, readsLeft, ...object }) {
  const self = `${base}/${object.type}s/${object.id}`;
  const actions = object.type === "cluster" ? { generateKubeconfig: `${self}?action=generateKubeconfig` } : {};
  return { ...shown(object), links: { self }, actions };
}
