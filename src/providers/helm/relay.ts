import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { groupOf, type ServedKind, versionPath } from "../kubernetes/connection/api.ts";
import type { Cluster } from "../kubernetes/connection/cluster.ts";
import type { Memo } from "../kubernetes/connection/memo.ts";
import type { Reply } from "../kubernetes/connection/reply.ts";
import { toSecret } from "../kubernetes/releases/store.ts";
import type { Template } from "./template.ts";

/**
 * The cluster as helm sees it: on loopback, read-only, under a path that only helm is told. So helm needs no
 * kubeconfig, can change nothing, and can be shown kinds whose definitions the same run has yet to install.
 */
export interface Relay {
  readonly url: string;
  /** The base64 values of the Secrets that helm read. */
  readonly secretData: ReadonlySet<string>;
  /** Why the cluster could not be asked, if that happened. */
  failure(): unknown;
  close(): void;
}

/** `replies` is shared by the runs of one render, since in each helm asks for every object again, one at a time. */
export async function openRelay(
  cluster: Cluster,
  promised: readonly ServedKind[],
  template: Template,
  replies: Memo<Reply>,
): Promise<Relay> {
  const prefix = `/${randomBytes(24).toString("hex")}`;
  const discovery = await discoveryDocuments(cluster, promised);
  const secretData = new Set<string>();
  let failure: unknown;

  async function answer(path: string): Promise<[code: number, body: string]> {
    const [route = "", query] = path.split("?");
    const selector = new URLSearchParams(query).get("labelSelector");
    if (route.endsWith("/secrets") && selector?.includes("owner=helm"))
      return [200, JSON.stringify(historyFor(template))];
    if (discovery.has(route)) return [200, JSON.stringify(discovery.get(route))];
    const reply = await replies.get(path, () => cluster.client.send({ path }));
    // A chart whose lookup finds nothing makes a new password, so a proxy's 404 must not pass for absence. Only for a
    // promised kind does Kubernetes itself answer 404 without a Status.
    const isAbsent =
      reply.code === 404 && (reply.status || promised.some((kind) => route.startsWith(versionPath(kind.apiVersion))));
    if (!reply.ok && !isAbsent) throw reply.failure();
    if (reply.ok && /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets(\/|$)/.test(route)) {
      const read = reply.body<{ data?: object; items?: { data?: object }[] }>();
      for (const { data } of read.items ?? [read]) for (const text of Object.values(data ?? {})) secretData.add(text);
    }
    return [reply.code, reply.text];
  }

  const server = createServer(({ method, url = "" }, response) => {
    const send = ([code, body]: [number, string]) =>
      response.writeHead(code, { "content-type": "application/json" }).end(body);
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return send([403, "{}"]);
    return answer(url.slice(prefix.length)).then(send, (error) => {
      failure ??= error;
      send([502, "{}"]);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    secretData,
    failure: () => failure,
    close: () => server.close().closeAllConnections(),
  };
}

/** helm counts on from the last revision. This stands in for it, since a chart may be older than its first record. */
function historyFor({ releaseName: name, namespace, revision }: Template): object {
  const info = { status: "deployed", first_deployed: new Date().toISOString() };
  const last = { name, namespace, version: revision - 1, info, chart: { metadata: { name, version: "0.0.0" } } };
  return { apiVersion: "v1", kind: "SecretList", items: revision > 1 ? [toSecret(last)] : [] };
}

async function discoveryDocuments(cluster: Cluster, promised: readonly ServedKind[]): Promise<Map<string, object>> {
  const survey = await cluster.discovery.survey();
  const versions = [...new Set([...survey.versions, ...promised.map((kind) => kind.apiVersion)])];
  const documents = new Map<string, object>();
  const groups = new Map<string, { groupVersion: string; version: string }[]>();

  for (const groupVersion of versions) {
    const resources = [...survey.kinds, ...promised]
      .filter((kind) => kind.apiVersion === groupVersion)
      .map(({ plural, kind, namespaced }) => ({ name: plural, kind, namespaced, verbs: ["get", "list"] }));
    // Without a document helm meets the fault itself, so a lookup there fails rather than finding nothing.
    if (!survey.unanswered.has(groupVersion)) {
      documents.set(versionPath(groupVersion), { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources });
    }
    const group = groupOf(groupVersion);
    const version = groupVersion.slice(group.length + 1);
    if (group) groups.set(group, [...(groups.get(group) ?? []), { groupVersion, version }]);
  }
  return documents.set("/api", { kind: "APIVersions", versions: ["v1"] }).set("/apis", {
    kind: "APIGroupList",
    apiVersion: "v1",
    groups: [...groups].map(([name, all]) => ({ name, versions: all, preferredVersion: all[0] })),
  });
}
