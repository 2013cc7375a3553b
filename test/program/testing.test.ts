import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { defineResource, InUseError } from "../../src/index.ts";
import { File } from "../../src/providers/local/index.ts";
import { TestStack } from "../../src/testing/index.ts";
import { tempDir } from "../support/cleanup.ts";
import { folder } from "./evaluate.ts";
import { failure, getEcho, ok, stackOf, Thing } from "./world.ts";

process.env.SETTLE_CACHE_DIR = tempDir("cache");
// No provider could be found or fetched, were one wanted.
process.env.SETTLE_PROVIDER_MIRROR = tempDir("mirror");

const MINUTE = 60_000;

const INFRA = `
import { config, interpolate } from "settle-iac";
import * as k8s from "settle-iac/kubernetes";
import * as ovh from "settle-iac/ovh";
import { terraform } from "settle-iac/terraform";

const cluster = new ovh.Kube("cluster", { serviceName: "s", name: "demo", region: config.require("region") });
const provider = new k8s.Provider("main", { kubeconfig: cluster.kubeconfig });
const web = new k8s.Service("web", { metadata: { name: "web", namespace: "shop" }, spec: { ports: [{ port: 80 }] } }, { provider });
new k8s.Manifests("base", { yaml: "{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }" }, { provider });
const aws = terraform("hashicorp/aws", { region: "eu-west-1" });
const zone = aws.data("aws_route53_zone", { name: "example.com" });
const record = aws.resource("aws_route53_record", "www", { zone_id: zone.zone_id, records: [web.spec.clusterIP] });
export const url = interpolate\`http://\${record.fqdn}:\${web.spec.ports[0].port}\`;
export const kubeconfig = cluster.kubeconfig;
`;

test("a program file with cloud, Kubernetes and Terraform types runs with nothing behind it", async () => {
  const { dir } = folder({ "infra.ts": INFRA });
  const stack = new TestStack({
    cwd: dir,
    config: { region: "GRA11" },
    mocks: {
      "ovh.Kube": { readyAfter: "12m", outputs: (_, { id }) => ({ kubeconfig: `config of ${id}` }) },
      "k8s.Service": { outputs: { spec: { clusterIP: "10.0.0.7" } } },
      aws_route53_record: { outputs: { fqdn: "www.example.com" } },
    },
    lookups: { aws_route53_zone: () => ({ zone_id: "Z1" }) },
  });
  assert.deepEqual([(await ok(stack.preview())).counts.create, stack.resources], [4, {}]);

  const { order, outputs, secretOutputs, timeline } = await ok(stack.up());
  const made = ["ovh.Kube:cluster", "base/k8s.Namespace:shop", "k8s.Service:web", "aws_route53_record:www"];
  assert.deepEqual(
    order.filter((step) => step.startsWith("create")),
    made.map((address) => `create ${address}`),
  );
  assert.deepEqual([outputs.url, secretOutputs], ["http://www.example.com:80", ["kubeconfig"]]);
  assert.ok(timeline.at(-1)!.started >= 12 * MINUTE);
  assert.deepEqual(stack.resources["aws_route53_record:www"]!.records, ["10.0.0.7"]);
  assert.equal((await ok(stack.preview())).plan?.pending, false);

  stack.config.region = "SBG5";
  const { actions } = await ok(stack.preview());
  assert.deepEqual([actions["ovh.Kube:cluster"], actions["k8s.Service:web"]], ["replace", "replace"]);

  stack.program = () => {};
  assert.deepEqual(
    (await ok(stack.up())).order,
    made.toReversed().map((address) => `delete ${address}`),
  );
  assert.deepEqual(readdirSync(dir), ["infra.ts"]);
});

test("a built-in type is mocked unless it is called real, and its inputs are checked either way", async () => {
  const cwd = tempDir();
  const program = () => void new File("f", { path: "made.txt", content: "x" });
  await ok(new TestStack({ cwd, program }).up());
  assert.ok(!existsSync(join(cwd, "made.txt")));
  await ok(new TestStack({ cwd, program, mocks: { "local.File": "real" } }).up());
  assert.ok(existsSync(join(cwd, "made.txt")));
  const misspelt = () => void new File("f", { path: "a", content: "x", mod: "0600" } as any);
  assert.match((await failure(new TestStack({ cwd, program: misspelt }).up())).text, /Did you mean "mode"/);
});

test("changes made outside are drift, and are repaired", async () => {
  const stack = stackOf(() => void [new Thing("a", { size: 1 }), new Thing("b", {})]);
  await ok(stack.up());
  stack.changeOutside("a", { size: 5 });
  stack.deleteOutside("t.Thing:b");
  assert.deepEqual((await ok(stack.up())).actions, { "t.Thing:a": "update", "t.Thing:b": "create" });
  assert.equal((await ok(stack.preview())).plan?.pending, false);
  assert.throws(() => stack.deleteOutside("c"), /Nothing has the address/);
});

test("a mock can fail, time out, linger and be in use", async () => {
  const stack = stackOf(() => void new Thing("user", { of: new Thing("base", {}, { timeouts: { create: "1h" } }).id }));
  stack.mocks["t.Thing"] = { failure: () => "no capacity" };
  assert.match((await failure(stack.up())).text, /no capacity/);
  assert.deepEqual(Object.keys(stack.resources), ["t.Thing:base"]);
  await ok(stack.destroy());

  stack.mocks["t.Thing"] = { readyAfter: "2h" };
  assert.equal((await failure(stack.up())).code, "timeout");

  let refusals = 0;
  stack.mocks["t.Thing"] = {
    goneAfter: "5m",
    onCall({ operation }) {
      if (operation === "delete" && ++refusals < 3) throw new InUseError("held");
    },
  };
  const { timeline } = await ok(stack.destroy());
  assert.deepEqual([refusals, timeline[0]!.ended >= 5 * MINUTE, stack.resources], [3, true, {}]);
});

test("virtual time does not race past real work", async () => {
  const Slow = defineResource({ type: "t.Slow", create: () => delay(20, { id: "1" }), delete() {} });
  const program = () => ({ id: new Slow("a", {}, { timeouts: { create: "10m" } }).id.apply((id) => delay(20, id)) });
  const { outputs, timeline } = await ok(stackOf(program, { mocks: { "t.Slow": "real" } }).up());
  assert.deepEqual([outputs, timeline[0]!.ended < 10 * MINUTE], [{ id: "1" }, true]);
});

test("what a test left out is named", async () => {
  assert.match((await failure(stackOf(() => ({ a: getEcho({}) }), { lookups: {} }).up())).text, /lookups: \{ "t.echo"/);
  assert.match((await failure(stackOf(() => ({ a: new Thing("a", {}).arn })).up())).text, /"arn".*mock/s);
  const misspelt = stackOf(() => void new Thing("a", {}), { mocks: { "t.Thing": { output: {} } as any } });
  assert.match((await failure(misspelt.up())).text, /Did you mean "outputs"/);
});

test("a result says how many records were only forgotten", async () => {
  const stack = new TestStack({
    program: () => void new File("a", { path: "a", content: "" }, { retainOnDelete: true }),
  });
  await ok(stack.up());
  assert.equal((await ok(stack.destroy())).forgotten, 1);
});
