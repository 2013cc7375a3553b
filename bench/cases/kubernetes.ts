import assert from "node:assert/strict";
import { images, type Kube, program, requireLab, start, startKube } from "../../test/support/index.ts";
import { floor, interleaved, lifecycle, settle, tofu } from "../contenders.ts";
import type { KubernetesJob } from "../floor/kubernetes.ts";
import { measure } from "../measure.ts";
import type { Results } from "../results.ts";

const SOURCE = "hashicorp/kubernetes";
const NAMESPACE = "default";

/** Settle speaks to the API server itself, and OpenTofu through the kubernetes provider. */
async function contendersOn(kube: Kube, collection: string, objects: KubernetesJob["objects"], hcl: string) {
  const ours = await settle(
    `import * as k8s from "settle-iac/kubernetes";
for (const object of ${JSON.stringify(objects)}) new k8s.Object(object.metadata.name, object);`,
    { env: { KUBECONFIG: kube.path } },
  );
  const provider = `provider "kubernetes" {\n  config_path = ${JSON.stringify(kube.path)}\n}\n`;
  const { variants } = await tofu(SOURCE, { "main.tf": provider + hcl });

  const config = JSON.parse(await kube.kubectl(["config", "view", "--raw", "--flatten", "--minify", "-o", "json"]));
  const settings = { ...config.clusters[0].cluster, ...config.users[0].user };
  const pem = (name: string) => settings[`${name}-data`] && atob(settings[`${name}-data`]);
  const job: KubernetesJob = {
    url: settings.server + collection,
    tls: { ca: pem("certificate-authority"), cert: pem("client-certificate"), key: pem("client-key") },
    token: settings.token,
    objects,
  };
  return [ours, ...variants, await floor("kubernetes", job)];
}

export async function configmaps(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "kube", SOURCE);
  const kube = await startKube();
  const size = 200;
  const objects = Array.from({ length: size }, (_, n) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `map-${n}`, namespace: NAMESPACE },
    data: { n: `${n}` },
  }));
  const hcl = `resource "kubernetes_config_map_v1" "map" {
  count = ${size}
  metadata {
    name      = "map-\${count.index}"
    namespace = "${NAMESPACE}"
  }
  data = { n = count.index }
}\n`;
  const contenders = await contendersOn(kube, `/api/v1/namespaces/${NAMESPACE}/configmaps`, objects, hcl);
  const existing = async () => (await kube.kubectl(["get", "configmaps", "-o", "name"])).split("/map-").length - 1;
  await lifecycle(results, runs, { title: "200 ConfigMaps", size, contenders, existing });
  await kube.stop();
}

export async function deployment(results: Results, runs: number): Promise<void> {
  requireLab("tofu", "kube-node", SOURCE);
  const kube = await startKube({ node: true });
  const labels = { app: "web" };
  const container = { name: "web", image: images.httpd, readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 } };
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers: [container] } };
  const object = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web", namespace: NAMESPACE },
    spec: { replicas: 1, selector: { matchLabels: labels }, template },
  };
  const hcl = `resource "kubernetes_deployment_v1" "web" {
  metadata { name = "web" }
  spec {
    replicas = 1
    selector { match_labels = { app = "web" } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        termination_grace_period_seconds = 0
        container {
          name  = "web"
          image = "${images.httpd}"
          readiness_probe {
            period_seconds = 1
            http_get { port = 8080 }
          }
        }
      }
    }
  }
}\n`;
  const contenders = await contendersOn(kube, `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`, [object], hcl);

  // An onlooker's watch says when the Deployment became ready. Each contender's has a new uid.
  const readyAt = new Map<string, number>();
  const columns = 'jsonpath={.metadata.uid} {.status.availableReplicas}{"\\n"}';
  const watch = ["--kubeconfig", kube.path, "get", "deployments", "--watch", "-o", columns];
  const onlooker = start(program("kubectl"), watch, { timeout: 3_600_000 });
  onlooker.child.stdout.on("data", (text: string) => {
    for (const [, uid] of text.matchAll(/^(\S+) 1$/gm)) if (!readyAt.has(uid!)) readyAt.set(uid!, performance.now());
  });
  for (const contender of interleaved(contenders, runs)) {
    const { cost, endedAt } = await measure(contender.command("create"));
    const { metadata, status } = await kube.get("deployment", "web");
    assert.equal(status.availableReplicas, 1);
    const wall = Math.max(0, endedAt - readyAt.get(metadata.uid)!) / 1000;
    results.add("Deployment ready, to the command's return", contender.name, { ...cost, wall });
    await measure(contender.command("destroy"));
  }
  onlooker.child.kill();
  await kube.stop();
}
