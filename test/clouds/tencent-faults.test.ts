import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { tencentError } from "../simulators/tencent/index.ts";
import { whenWaiting } from "./scenario.ts";
import { tencentScenario } from "./tencent-scenario.ts";

const ALWAYS = Number.POSITIVE_INFINITY;

describe("Tencent TKE going wrong", { concurrency: true }, () => {
  test("a pool of more than a page of nodes is counted whole, coming and going", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { MaxSize: 200, DesiredCapacity: 120 };
    assert.equal((await stack.run("up")).outputs.running, 120);
    assert.match((await stack.run("destroy")).progress, /120 machines remain/);
    assert.equal(cloud.loose.size, 0);
  });

  for (const [what, faults, why] of [
    ["a failed scale-out", { stock: 0 }, /0\/3 nodes ready; scaling out failed: .*S5\.MEDIUM4 is sold out/],
    ["a partly failed scale-out", { stock: 2 }, /2\/3 nodes ready; scaling out failed: .*ResourcesSoldOut/],
    ["a node that fails to join", { joinFailure: "no route to the API server" }, /ins-\w+ failed: no route to the API/],
  ]) {
    test(`${what} fails the run with the cloud's reason, and the next run waits for the same pool`, async (t) => {
      const { cloud, stack } = await tencentScenario(t, faults);
      await stack.refused("up", why);
      await stack.refused("up", why);
      Object.assign(cloud.faults, { stock: 10, joinFailure: undefined });
      assert.equal((await stack.run("up")).outputs.running, 3);
      assert.equal(cloud.count(/CreateClusterNodePool/), 1);
    });
  }

  test("a failure that Auto Scaling gets over by itself is shown, and does not end the wait", async (t) => {
    const { cloud, stack } = await tencentScenario(t, { stock: 0 });
    const restock = whenWaiting(/sold out/, () => Object.assign(cloud.faults, { stock: 10 }));
    assert.equal((await stack.run("up", restock)).outputs.running, 3);
  });

  test("an old failed activity is not held against a resize", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t, { stock: 0 });
    wanted.group = { RetryPolicy: "NO_RETRY" };
    await stack.refused("up", /sold out/);
    Object.assign(cloud.faults, { stock: 10, readsBeforeScaling: 2 });
    wanted.group.DesiredCapacity = 2;
    assert.equal((await stack.run("up")).outputs.running, 2);
  });

  test("lacking the permission to ask Auto Scaling fails nothing", async (t) => {
    const { cloud, stack } = await tencentScenario(t);
    cloud.interfere(/AutoScaling|LaunchConfig/, tencentError("UnauthorizedOperation.CamNoAuth"), ALWAYS);
    assert.equal((await stack.run("up")).outputs.running, 3);
    await stack.assertSettled();
    assert.match((await stack.run("destroy")).progress, /3 machines remain/);
  });

  test("an internal error about a live pool is 'could not ask', and never 'gone'", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { DesiredCapacity: 1 };
    await stack.run("up");
    for (const code of ["InternalError.UnexpectedInternal", "FailedOperation.NodePoolQueryFailed"]) {
      const mend = cloud.interfere(/DescribeClusterNodePool/, tencentError(code), ALWAYS);
      assert.equal((await stack.refused("refresh", new RegExp(code))).outcome, "could-not-ask");
      mend();
    }
    await stack.assertSettled();

    const outage = () =>
      cloud.interfere(/DescribeClusterNodePool/, tencentError("InternalError.UnexpectedInternal"), 3);
    const onEvent = ({ type, phase }) => type === "progress" && phase === "waiting" && cloud.pools().length && outage();
    await stack.run("destroy", { onEvent });
    assert.equal(cloud.loose.size, 0);
  });

  test("throttling, a gateway's error page and a cut connection are ridden out", async (t) => {
    const { cloud, stack } = await tencentScenario(t);
    const throttled = tencentError("RequestLimitExceeded.UinLimitExceeded");
    for (const action of [/GetCallerIdentity/, /CreateClusterNodePool/]) cloud.interfere(action, throttled, 4);
    cloud.interfere(/DescribeClusters/, "html");
    cloud.interfere(/DescribeClusterInstances/, "lose-reply");
    assert.equal((await stack.run("up")).outputs.running, 3);
    assert.equal(cloud.pools().length, 1);
  });

  test("a placeholder kubeconfig is never handed on", async (t) => {
    const { stack, wanted } = await tencentScenario(t, { placeholderKubeconfigs: 2 });
    Object.assign(wanted, { endpoint: {}, group: { DesiredCapacity: 1 } });
    assert.match((await stack.run("up")).progress, /does not name the endpoint yet/);
    assert.match((await stack.outputs()).kubeconfig, /server: https:\/\/127\.0\.0\.1/);
  });

  test("an endpoint that cannot be opened fails with the cloud's reason", async (t) => {
    const { stack, wanted } = await tencentScenario(t, { endpointFailure: "load balancer quota exceeded" });
    Object.assign(wanted, { endpoint: {}, group: { DesiredCapacity: 1 } });
    await stack.refused("up", /load balancer quota exceeded/);
  });

  test("creates whose replies are lost are found by their token, even beside a namesake", async (t) => {
    const { cloud, stack, wanted, cluster } = await tencentScenario(t);
    Object.assign(wanted, { pool: null, options: { cluster: { retainOnDelete: true } } });
    await stack.run("up");
    await stack.run("destroy");
    const namesake = cluster();

    Object.assign(wanted, { pool: {}, endpoint: {}, options: {} });
    for (const action of [/^CreateCluster$/, /CreateClusterNodePool/, /CreateClusterEndpoint/]) {
      cloud.interfere(action, "lose-reply");
    }
    assert.equal((await stack.run("up")).outputs.running, 3);
    assert.deepEqual([cloud.clusters.size, cloud.pools().length, namesake.pools.size], [2, 1, 0]);
  });

  test("a mistake that the API calls an internal error fails with its words, and is not sent again", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.cluster = { ClusterCIDR: "10.0.0.0/16" };
    assert.equal((await stack.refused("up", /conflicts with the VPC's CIDR/)).outcome, "failed");
    assert.equal(cloud.count(/CreateCluster/), 1);
  });
});
