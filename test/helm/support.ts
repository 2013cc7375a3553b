import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, dirname } from "node:path";
import { Chart } from "../../src/providers/helm/index.ts";
import { Provider } from "../../src/providers/kubernetes/index.ts";
import { type Files, InlineProject, type Kube } from "../support/index.ts";

/** A chart's files, in the folder `name`. A bare file name is a template; an object is written as JSON. */
export function chartFiles(name: string, files: Record<string, string | object>, version = "1.0.0"): Files {
  const entries = Object.entries(files).map(([file, content]) => [
    `${name}/${file.includes("/") ? file : `templates/${file}`}`,
    typeof content === "string" ? content : JSON.stringify(content),
  ]);
  return {
    [`${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
    ...Object.fromEntries(entries),
  };
}

/** `data` is the inside of a YAML flow mapping, and may hold template actions. */
export function configMap(name: string, data = "", annotations = {}): string {
  const metadata = JSON.stringify({ name, annotations });
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: ${metadata}\ndata: { ${data} }\n`;
}

export function definition(group: string): object {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  };
}

/** A project with a namespace of its own. */
export async function setUp(
  kube: Kube,
  files: Files = {},
  options = {},
  connection: object = { kubeconfig: kube.path },
) {
  const namespace = `n${Math.random().toString(36).slice(2, 8)}`;
  await kube.kubectl(["create", "namespace", namespace]);
  const project = new InlineProject(files, options);
  const connect = () => new Provider("main", { ...connection, namespace });
  return {
    project,
    namespace,
    connect,
    /** A program of one chart, `app`. */
    app:
      (inputs = {}, chartOptions = {}) =>
      () =>
        void new Chart("app", { chart: "./app", ...inputs }, { provider: connect(), ...chartOptions }),
    get: (...args: string[]) => kube.get(...args, "-n", namespace),
    kubectl: (...args: string[]) => kube.kubectl([...args, "-n", namespace]),
    helm: (...args: string[]) => kube.helm([...args, "-n", namespace]),
    /** A run's actions on objects and hooks, without the namespace. */
    actionsOf: ({ actions }) =>
      actions.filter((line) => !line.includes("helm.Release")).map((line) => line.replace(`${namespace}.`, "")),
  };
}

/** Serves packed charts both as a chart repository, under /charts, and as the pull half of an OCI registry. */
export async function serveCharts(archives: readonly string[]) {
  const routes = new Map<string, [type: string, body: Buffer]>();
  const publish = (folder: string, mediaType: string, body: Buffer) => {
    const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    routes.set(`${folder}/${digest}`, [mediaType, body]);
    return { mediaType, digest, size: body.length };
  };
  const json = (value: object) => Buffer.from(JSON.stringify(value));

  routes.set("/charts/index.yaml", ["text/yaml", readFileSync(`${dirname(archives[0])}/index.yaml`)]);
  for (const archive of archives) {
    const [name, version] = basename(archive, ".tgz").split("-");
    const root = `/v2/charts/${name}`;
    const mediaType = "application/vnd.oci.image.manifest.v1+json";
    const manifest = json({
      schemaVersion: 2,
      config: publish(
        `${root}/blobs`,
        "application/vnd.cncf.helm.config.v1+json",
        json({ name, version, apiVersion: "v2" }),
      ),
      layers: [publish(`${root}/blobs`, "application/vnd.cncf.helm.chart.content.v1.tar+gzip", readFileSync(archive))],
    });
    publish(`${root}/manifests`, mediaType, manifest);
    routes.set(`${root}/manifests/${version}`, [mediaType, manifest]);
    routes.set(`/charts/${basename(archive)}`, ["application/gzip", readFileSync(archive)]);
  }

  const server = createServer((request, response) => {
    const [type, body] = routes.get(request.url) ?? [];
    if (!body) return response.writeHead(404).end();
    const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    response.writeHead(200, { "content-type": type, "content-length": body.length, "docker-content-digest": digest });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { host: `127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
