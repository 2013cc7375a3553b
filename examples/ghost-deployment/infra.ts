import { interpolate } from "settle-iac";
import * as k8s from "settle-iac/kubernetes";

const namespace = "shop";
const labels = { app: "web" };

new k8s.Namespace("shop", { metadata: { name: namespace } });

const orders = new k8s.Secret(
  "orders",
  { metadata: { generateName: "orders-", namespace }, stringData: { schema: "7" } },
  { protect: true },
);

const web = new k8s.Deployment("web", {
  metadata: { name: "web", namespace },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: {
        containers: [
          {
            name: "web",
            image: "localhost/lab/httpd:1",
            envFrom: [{ secretRef: { name: orders.metadata.name } }],
            readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 },
          },
        ],
      },
    },
  },
});

const service = new k8s.Service("web", {
  metadata: { name: "web", namespace },
  spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
});

// The shell would eat this name's `$`, so its address is k8s.Job:shop%24migrate.
new k8s.Job("shop$migrate", {
  metadata: { name: "migrate", namespace },
  spec: {
    ttlSecondsAfterFinished: 0,
    template: {
      spec: {
        restartPolicy: "Never",
        containers: [{ name: "migrate", image: "localhost/lab/busybox:1", command: ["echo", "migrated"] }],
      },
    },
  },
});

export const url = interpolate`http://${service.spec.clusterIP}`;
export const readyReplicas = web.status.readyReplicas;
