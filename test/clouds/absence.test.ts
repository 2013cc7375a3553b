// A new object may read as absent for minutes, and the engine waits that out. So here the clock runs fast.
import assert from "node:assert/strict";
import { before, describe, mock, test } from "node:test";
import { systemClock } from "../../src/model/clock.ts";
import { ovhScenario } from "./ovh-scenario.ts";
import { tencentScenario } from "./tencent-scenario.ts";

describe("what is really absent", { concurrency: true }, () => {
  before(() => {
    const start = Date.now();
    mock.method(systemClock, "now", () => start + (Date.now() - start) * 200);
  });

  test("an OVHcloud pool or cluster that was deleted outside comes back", async (t) => {
    const { cloud, stack, wanted, cluster } = await ovhScenario(t);
    wanted.pool = { desiredNodes: 1 };
    await stack.run("up");
    cluster().pools.clear();
    assert.deepEqual((await stack.run("up")).changes, ["create ovh.KubeNodePool:pool"]);
    cloud.clusters.clear();
    assert.deepEqual((await stack.run("up")).changes, ["create ovh.Kube:cluster", "create ovh.KubeNodePool:pool"]);
  });

  test("a TKE pool or cluster that was deleted outside comes back, and kept machines are reported", async (t) => {
    const { cloud, stack, wanted } = await tencentScenario(t);
    wanted.group = { DesiredCapacity: 1 };
    await stack.run("up");
    cloud.pools()[0].remove(true);
    const { changes, said } = await stack.run("up");
    assert.deepEqual(changes, ["create tencent.NodePool:pool"]);
    assert.match(said, /Machines outlive the pool: ins-/);
    cloud.clusters.clear();
    assert.equal((await stack.run("up")).counts.create, 2);
  });

  for (const [name, scenario, create] of [
    ["OVHcloud", ovhScenario, /POST \/kube$/],
    ["TKE", tencentScenario, /^CreateCluster$/],
  ]) {
    test(`a create that never reached ${name} is made once, by the next run`, async (t) => {
      const { cloud, stack, wanted } = await scenario(t);
      wanted.pool = null;
      cloud.interfere(create, "lose-request");
      await stack.refused("up", /did not answer/);
      await stack.run("up");
      assert.equal(cloud.clusters.size, 1);
    });
  }
});
