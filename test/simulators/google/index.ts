// Parts of Compute Engine, Kubernetes Engine and Pub/Sub, for the real google provider.
import { startFaultProxy } from "../../support/fault-proxy.ts";
import type { HttpReply, HttpRequest } from "../../support/http.ts";
import { Inventory, serveApi } from "../inventory.ts";
import { Compute } from "./compute.ts";
import { Container } from "./container.ts";
import { alreadyExists, errorReply, notFound, refuse } from "./errors.ts";

const PLACE = { project: "settle-test", region: "europe-west1", zone: "europe-west1-b" };
const TOKEN = "google-access-token";

export const GOOGLE_PROJECT = `projects/${PLACE.project}`;

export type GoogleSimulator = Awaited<ReturnType<typeof startGoogle>>;

export async function startGoogle() {
  const objects = new Inventory();
  const compute = new Compute(objects);
  const container = new Container(objects, compute);
  const apis = { compute, container, pubsub: { handle: onTopic } };

  function handle(request: HttpRequest): HttpReply {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) refuse(401, "authError", "Invalid Credentials");
    const [, api, path] = /^\/(\w+)\/v1\/(.*)$/.exec(request.url.pathname) ?? notFound(request.url.pathname);
    if (!path.startsWith(`${GOOGLE_PROJECT}/`)) refuse(403, "forbidden", `Permission denied on '${path}'`);
    return { body: apis[api].handle(request, path) };
  }

  /** A topic has no operations, and no defaults: it is what was sent. */
  function onTopic({ method, url, body }: HttpRequest, id: string): object {
    if (method === "PUT") {
      if (objects.get(id)) alreadyExists(id);
      objects.set(id, { ...JSON.parse(body), name: id });
      const { error } = objects.begin("create", id, 0, () => {});
      return error ? refuse(error.status ?? 400, error.code, error.message ?? error.code) : objects.get(id);
    }
    const topic = objects.read(id) ?? notFound(id);
    if (method === "DELETE") {
      objects.begin("delete", id, 0, () => objects.remove(id));
      return {};
    }
    if (method === "PATCH") {
      for (const field of url.searchParams.get("updateMask")!.split(",")) topic[field] = JSON.parse(body).topic[field];
      objects.begin("update", id, 0, () => {});
    }
    return topic;
  }

  const server = await serveApi(handle);
  const proxy = await startFaultProxy(server.url, { errorReply });
  return {
    /** Holds, drops or refuses calls, which are named like `POST /compute/v1/projects/…`. */
    proxy,
    objects,
    compute,
    /** The hosts that a provider tried to reach instead of the simulator. They were refused. */
    escapes: server.tunnels,
    /** Makes an object as somebody else would have. */
    plant(id: string, body: object = {}): void {
      if (/\/(topics|clusters)\/[^/]+$/.test(id)) objects.set(id, { ...body, name: id });
      else (id.includes("/nodePools/") ? container : compute).store(id, body);
    },
    config: {
      ...PLACE,
      access_token: TOKEN,
      // In the usual universe, the provider asks a fixed Google address whose token it holds.
      universe_domain: "localhost",
      poll_interval: "10ms",
      ...Object.fromEntries(Object.keys(apis).map((api) => [`${api}_custom_endpoint`, `${proxy.url}/${api}/v1/`])),
    },
    // With the last set, Google's libraries ask that host in place of the metadata service.
    env: { HTTP_PROXY: server.url, HTTPS_PROXY: server.url, GCE_METADATA_HOST: "127.0.0.1:1" },
  };
}
