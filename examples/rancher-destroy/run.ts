import assert from "node:assert/strict";
import { RANCHER_TOKEN, startRancher } from "../../test/simulators/rancher/index.ts";
import { Example, eventually, requireLab, say, startMoto } from "../../test/support/index.ts";

requireLab("moto", "hashicorp/aws", "rancher/rancher2");
const moto = await startMoto();
const rancher = await startRancher({ pageSize: 1000 });
const example = new Example(import.meta.url, {
  env: { ...moto.awsEnv, RANCHER_URL: rancher.url, RANCHER_TOKEN_KEY: RANCHER_TOKEN },
});
const nodes = () => rancher.world.all("node");

/** Which parts of the nodes' network exist. */
async function network(): Promise<string[]> {
  const parts = {
    vpc: ["DescribeVpcs", /10\.0\.0\.0\/16/],
    subnet: ["DescribeSubnets", /10\.0\.1\.0\/24/],
    gateway: ["DescribeInternetGateways", /<vpcId>/],
    route: ["DescribeRouteTables", /<gatewayId>igw-/],
    association: ["DescribeRouteTables", /<subnetId>subnet-/],
  } as const;
  const found: string[] = [];
  for (const [part, [action, sign]] of Object.entries(parts)) {
    if (sign.test(await moto.request("ec2", `/?Action=${action}&Version=2016-11-15`))) found.push(part);
  }
  return found;
}

say("The real aws and rancher2 providers, against moto and a simulated Rancher.");
await example.ok(["config", "set", "--secret", "nodeSecretKey", "example-secret-key"]);
await example.ok(["up", "--yes"]);
assert.equal(nodes().filter((node) => node.state === "active").length, 3);
assert.deepEqual((await example.outputs()).nodes, ["node-1", "node-2", "node-3"]);

say("The last etcd nodes leave only once their cluster is being deleted, so `destroy` asks for both, then waits.");
rancher.faults.frozen = true;
const destroying = example.ok(["destroy", "--yes"]);
const isRemoving = () => rancher.world.all("cluster")[0]?.state === "removing";
await Promise.race([eventually("the cluster's delete", isRemoving), destroying]);
assert.deepEqual(await network(), ["vpc", "subnet", "gateway", "route", "association"]);
assert.deepEqual(rancher.leftovers(), ["cloudCredential", "nodeTemplate", "cluster", "node", "node", "node"]);
rancher.faults.frozen = false;
await destroying;

say("The template, the credential and the network outlived the last node, and now nothing is left.");
assert.deepEqual(rancher.world.removals.slice(-2), ["nodeTemplate", "cloudCredential"]);
assert.equal(rancher.count(/DELETE .*nodetemplates/i), 1);
assert.deepEqual([rancher.leftovers(), await network()], [[], []]);
await rancher.close();
