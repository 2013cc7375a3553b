import { config } from "settle-iac";
import * as helm from "settle-iac/helm";
import * as k8s from "settle-iac/kubernetes";
import * as ovh from "settle-iac/ovh";
import { terraform } from "settle-iac/terraform";

const serviceName = config.require("serviceName");
const cluster = new ovh.Kube("cluster", { serviceName, name: "shop", region: "GRA11" });
const pool = new ovh.KubeNodePool("pool", {
  serviceName,
  kubeId: cluster.id,
  name: "pool",
  flavorName: "d2-4",
  desiredNodes: 2,
});

// The provider is configured from a cluster that does not exist yet.
const provider = new k8s.Provider("main", { kubeconfig: cluster.kubeconfig });

new k8s.CustomResourceDefinition(
  "storefronts",
  {
    metadata: { name: "storefronts.example.test" },
    spec: {
      group: "example.test",
      scope: "Namespaced",
      names: { kind: "Storefront", plural: "storefronts" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  },
  { provider },
);

// Pods need nodes, which nothing in the chart refers to.
const values = { image: config.get("image"), port: config.get("port") };
const shop = new helm.Chart(
  "shop",
  { chart: "./charts/shop", namespace: "default", values },
  { provider, dependsOn: [pool] },
);
export const address = shop.object<{ spec: { clusterIP: string } }>("v1/Service", "default/shop").spec.clusterIP;

// Its kind is defined by this same run.
new k8s.Object(
  "front",
  { apiVersion: "example.test/v1", kind: "Storefront", metadata: { name: "front" }, spec: { address } },
  { provider },
);

const aws = terraform("hashicorp/aws", { skip_metadata_api_check: "true" });
aws.resource("aws_route53_record", "shop", {
  zone_id: config.require("zoneId"),
  name: "shop.example.test",
  type: "A",
  ttl: 60,
  records: [address],
});
