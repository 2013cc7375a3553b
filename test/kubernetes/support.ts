import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { request } from "node:https";
import { parse } from "yaml";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { InlineProject, images, type Kube } from "../support/index.ts";

let scenes = 0;

/** A stack of its own, whose default provider works in a namespace of its own. */
export async function scene(kube: Kube, files = {}) {
  const namespace = `t${process.pid}-${++scenes}`;
  await api(kube, "POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  const kubeconfig = kube.kubeconfig.replace("user: lab}", `user: lab, namespace: ${namespace}}`);
  const project = new InlineProject({ ...files, kubeconfig }, { env: { KUBECONFIG: "kubeconfig" } });
  const path = (plural: string, name: string) =>
    `${GROUPS[plural] ?? "/api/v1"}/namespaces/${namespace}/${plural}/${name}`;
  return {
    project,
    namespace,
    kubectl: (...args: string[]) => kube.kubectl(["-n", namespace, ...args]),
    get: (plural: string, name = "") => api(kube, "GET", path(plural, name)),
    remove: (plural: string, name: string) =>
      api(kube, "DELETE", path(plural, name), { propagationPolicy: "Background" }),
    patch: (plural: string, name: string, patch: object) => api(kube, "PATCH", path(plural, name), patch),
  };
}

const GROUPS = { deployments: "/apis/apps/v1", statefulsets: "/apis/apps/v1", jobs: "/apis/batch/v1" };

export function credentialsOf(kube: Kube) {
  const { clusters, users } = parse(kube.kubeconfig);
  const pem = (data: string) => Buffer.from(data, "base64").toString();
  return {
    server: clusters[0].cluster.server as string,
    ca: pem(clusters[0].cluster["certificate-authority-data"]),
    cert: pem(users[0].user["client-certificate-data"]),
    key: pem(users[0].user["client-key-data"]),
  };
}

/** One call as somebody working by hand; far quicker than starting kubectl. Undefined for a 404. */
export async function api(kube: Kube, method: string, path: string, body?: object): Promise<any> {
  const { server, ...tls } = credentialsOf(kube);
  const text = body && JSON.stringify(body);
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = { "content-type": type, "content-length": Buffer.byteLength(text ?? ""), "user-agent": "by-hand" };
  const [response] = await once(
    request(server + path, { ...tls, method, headers, agent: false }).end(text),
    "response",
  );
  const reply = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode === 404 && method === "GET") return undefined;
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${reply}`);
  return JSON.parse(reply);
}

/** Returns true if it answered. `forward` passes the request on, and gives the real server's response. */
export type Interceptor = (
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  forward: () => Promise<IncomingMessage>,
) => unknown;

/** A plain HTTP front end to a real API server, which logs requests and can be made to misbehave. */
export async function startFront(kube: Kube) {
  const { server: upstream, ...tls } = credentialsOf(kube);
  const front = { server: "", requests: [] as string[], intercept: undefined as Interceptor | undefined };
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    front.requests.push(`${method} ${url}`);
    const forward = async () => {
      const sent = incoming.pipe(request(upstream + url, { ...tls, method, headers }));
      outgoing.on("close", () => outgoing.writableFinished || sent.destroy());
      return (await once(sent, "response"))[0].on("error", () => outgoing.destroy());
    };
    try {
      if (await front.intercept?.(incoming, outgoing, forward)) return;
      const response = await forward();
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.pipe(outgoing);
    } catch {
      outgoing.destroy();
    }
  });
  front.server = `http://127.0.0.1:${await listen(server)}`;
  return front;
}

export async function listen(server): Promise<number> {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.unref());
  return server.address().port;
}

export function answerStatus(outgoing: ServerResponse, code: number, headers = {}) {
  const status = { kind: "Status", apiVersion: "v1", status: "Failure", message: `injected ${code}`, code };
  return outgoing.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(status));
}

export function configMap(name: string, data: any = { a: "1" }, options?: any) {
  return new k8s.ConfigMap(name, { metadata: { name }, data }, options);
}

export function podSpec(container: object = {}, more: object = {}) {
  return {
    terminationGracePeriodSeconds: 1,
    containers: [{ name: "main", image: images.pause, ...container }],
    ...more,
  };
}

export function workload(name: string, container: object = {}, more: object = {}): any {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(container) };
  return { metadata: { name }, spec: { selector: { matchLabels: labels }, template, ...more } };
}

export function shell(script: string) {
  return { image: images.busybox, command: ["sh", "-c", script] };
}

export function definition(group: string, version: object = {}): any {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema, ...version }],
    },
  };
}

/** Everything that a run said it was waiting for. */
export function progressOf({ events }: { events: any[] }): string {
  return events.flatMap((event) => (event.type === "progress" && event.detail) || []).join("\n");
}

/** Options for a run that call `act` once, when it first says that it waits for something matching. */
export function whenWaiting(pattern: RegExp, act: () => unknown) {
  let hasActed = false;
  const onEvent = (event) => {
    if (hasActed || event.type !== "progress" || !pattern.test(event.detail ?? "")) return;
    hasActed = true;
    act();
  };
  return { onEvent };
}
