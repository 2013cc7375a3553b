import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { OVH_CLIENT } from "../simulators/ovh/index.ts";
import { configFor, ovhScenario } from "./ovh-scenario.ts";
import { whenDone, whenWaiting } from "./scenario.ts";

const TWO = ["READY", "READY"];
const ALWAYS = Number.POSITIVE_INFINITY;

describe("OVHcloud going wrong", { concurrency: true }, () => {
  for (const [fault, faults, shown] of [
    ["a 404 just after a create", { readsHiddenAfterCreate: 2 }, /not visible yet/],
    ["READY with too few nodes", { readyEarly: true }, /^1\/2 nodes ready$/m],
    ["a clock that is an hour off", { clockSkewSeconds: -3600 }, /nodes ready/],
    ["a status that nobody has heard of", { workingStatus: "WARMING_UP" }, /the cluster is WARMING_UP/],
  ]) {
    test(`${fault} changes nothing in the result`, async (t) => {
      const { cloud, stack } = await ovhScenario(t, { faults });
      const { outputs, progress } = await stack.run("up");
      assert.deepEqual([outputs.nodes, cloud.clusters.size, cloud.pools().length], [TWO, 1, 1]);
      assert.match(progress, shown);
    });
  }

  test("a stale READY after a write is not believed", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t, { faults: { staleReads: 2 } });
    wanted.cluster = { version: "1.33" };
    await stack.run("up");
    Object.assign(wanted, { cluster: { version: "1.34" }, pool: { desiredNodes: 3 } });
    const { outputs, progress } = await stack.run("up");
    assert.match(progress, /version to take effect[\s\S]*desiredNodes to take effect/);
    assert.deepEqual([outputs.nodes, cluster().settings.version], [[...TWO, "READY"], "1.34"]);
    assert.equal(cloud.count(/POST .*update$/), 1);
  });

  for (const [fault, why] of [
    ["outOfStock", /node pool-node-\w+ is FLAVOR_OUT_OF_STOCK_ERROR; 1\/2 nodes ready/],
    ["quotaExceeded", /the pool is USER_QUOTA_ERROR/],
  ]) {
    test(`${fault} fails the run with the reason, and the next run finishes the same pool`, async (t) => {
      const { cloud, stack } = await ovhScenario(t, { faults: { [fault]: true } });
      await stack.refused("up", why);
      cloud.faults[fault] = false;
      assert.deepEqual((await stack.run("up")).outputs.nodes, TWO);
      assert.equal(cloud.count(/POST .*nodepool$/), 1);
    });
  }

  test("a pool is gone only when the nodes that outlive it are", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t, { faults: { listingsWithOrphans: 3 } });
    await stack.run("up");
    wanted.pool = null;
    let left = -1;
    await stack.run(
      "up",
      whenDone("pool", () => {
        left = cloud.nodes().length;
      }),
    );
    assert.equal(left, 0);
  });

  test("a gateway's error page and a cut body are ridden out", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    cloud.interfere(/GET \/kube\/\{id\}$/, "html", 4);
    cloud.interfere(/GET .*nodes$/, "cut-body", 2);
    cloud.interfere(/POST .*nodepool$/, { status: 429, body: { message: "Too many requests" } });
    const { outputs, progress } = await stack.run("up");
    assert.deepEqual(outputs.nodes, TWO);
    assert.match(progress, /could not ask: .*HTTP 503/);
  });

  test("an outage, a refusal, a gateway's 404 and a hidden project are all 'could not ask'", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    wanted.pool = null;
    await stack.run("up");
    const denied = { message: "Denied", details: { unauthorizedActionsByIAM: "kube/get" } };
    for (const [mishap, why] of [
      ["html", /HTTP 503/],
      [{ status: 403, body: denied }, /not allowed: kube\/get/],
      [{ status: 404, body: "<html>Not Found</html>" }, /HTTP 404/],
      [{ status: 404, body: { message: "This service does not exist" } }, /no project/],
    ]) {
      const mend = cloud.interfere(/\/kube/, mishap, ALWAYS);
      assert.equal((await stack.refused("refresh", why)).outcome, "could-not-ask");
      mend();
    }
    await stack.assertSettled();
  });

  test("creates whose replies are lost are found, not repeated", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    cloud.interfere(/POST \/kube$/, "lose-reply");
    cloud.interfere(/POST .*nodepool$/, "cut-body");
    assert.deepEqual((await stack.run("up")).outputs.nodes, TWO);
    assert.deepEqual([cloud.clusters.size, cloud.pools().length], [1, 1]);
  });

  test("a lost create that cannot be looked for at once is found by the next run", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    cloud.interfere(/POST \/kube$/, "lose-reply");
    const outage = whenWaiting(/looking for/, () => cloud.interfere(/GET \/kube$/, "html", 3));
    await stack.refused("up", /did not answer POST/, outage);
    assert.deepEqual((await stack.run("up")).outputs.nodes, TWO);
    assert.equal(cloud.clusters.size, 1);
  });

  test("an upgrade whose reply is lost is not done twice", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t);
    Object.assign(wanted, { cluster: { version: "1.32" }, pool: null });
    await stack.run("up");
    wanted.cluster.version = "1.33";
    cloud.interfere(/POST .*update$/, "lose-reply");
    await stack.refused("up", /did not answer POST/);
    await stack.run("up");
    assert.deepEqual([cluster().settings.version, cloud.count(/POST .*update$/)], ["1.33", 1]);
  });

  test("a create that the API refuses fails with its words, and is not searched for at length", async (t) => {
    const { cloud, stack, wanted } = await ovhScenario(t);
    wanted.cluster = { region: "MARS1" };
    await stack.refused("up", /MARS1 is not a valid region \(HTTP 400, query EU\./);
    assert.ok(cloud.count(/GET \/kube$/) <= 3);
  });

  test("an OAuth2 token that expires in mid-run is renewed", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    stack.config = configFor(cloud, OVH_CLIENT);
    const expiry = whenDone("cluster", () => cloud.tokens.clear());
    assert.deepEqual((await stack.run("up", expiry)).outputs.nodes, TWO);
    assert.equal(cloud.count(/oauth2/), 2);
  });

  test("wrong credentials are reported in the API's words", async (t) => {
    const { cloud, stack } = await ovhScenario(t);
    stack.config = configFor(cloud, { ...OVH_CLIENT, clientSecret: "not the secret" });
    await stack.refused("preview", /client authentication failed/);
  });
});
