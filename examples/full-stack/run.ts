import assert from "node:assert/strict";
import { OVH_CLIENT, OVH_PROJECT, startOvh } from "../../test/simulators/ovh/index.ts";
import { Example, images, requireLab, say, startKube, startMoto } from "../../test/support/index.ts";

requireLab("kube-node", "helm", "moto", "hashicorp/aws");
say("Start a Kubernetes node, moto in place of AWS, and a simulated OVHcloud whose kubeconfig leads to that node.");
const [kube, moto] = await Promise.all([startKube({ node: true }), startMoto()]);
const cloud = await startOvh({ kubeconfig: kube.kubeconfig });
const example = new Example(import.meta.url, {
  env: {
    ...moto.awsEnv,
    OVH_ENDPOINT: cloud.endpoint,
    OVH_CLIENT_ID: OVH_CLIENT.clientId,
    OVH_CLIENT_SECRET: OVH_CLIENT.clientSecret,
  },
});
const ZONES = "/2013-04-01/hostedzone";
const body =
  "<CreateHostedZoneRequest><Name>example.test</Name><CallerReference>shop</CallerReference></CreateHostedZoneRequest>";
const zone = await moto.request("route53", ZONES, { method: "POST", headers: { "content-type": "text/xml" }, body });
const [, zoneId] = /<Id>\/hostedzone\/(\w+)/.exec(zone) ?? [];
const records = () => moto.request("route53", `${ZONES}/${zoneId}/rrset`);
for (const [key, value] of Object.entries({ serviceName: OVH_PROJECT, zoneId, image: images.httpd, port: "8080" })) {
  await example.quietly(["config", "set", key, value]);
}

const rounds = Number(process.env.ROUNDS ?? 1);
for (let round = 1; round <= rounds; round++) {
  say("One `up`, from nothing.");
  await example.ok(["up", "--yes"]);
  const { clusterIP } = (await kube.get("service", "shop")).spec;
  assert.equal((await kube.get("deployment", "shop")).status.readyReplicas, 2);
  assert.equal((await kube.get("storefront", "front")).spec.address, clusterIP);
  assert.ok((await records()).includes(clusterIP));
  assert.equal(cloud.nodes().filter((node) => node.status === "READY").length, 2);

  // The real node outlives the simulated cluster, so anything that was left in it would show.
  say("One `destroy`, to nothing.");
  await example.ok(["destroy", "--yes"]);
  assert.doesNotMatch(await kube.kubectl(["get", "crd,service,deployment,replicaset,pod", "-o", "name"]), /shop|store/);
  assert.doesNotMatch(await records(), /shop\.example\.test/);
  assert.equal(cloud.clusters.size, 0);
  assert.equal((await example.ok(["state", "list"])).stdout, "");
  console.log(`Round ${round} of ${rounds} left nothing behind.`);
}
await cloud.close();
