import assert from "node:assert/strict";
import { startTencent, TENCENT_KEYS } from "../../test/simulators/tencent/index.ts";
import { Example, say } from "../../test/support/index.ts";

const cloud = await startTencent({ faults: { listingsWithOrphans: 3 } });
const example = new Example(import.meta.url, {
  env: {
    TENCENTCLOUD_REGION: "ap-guangzhou",
    TENCENTCLOUD_SECRET_ID: TENCENT_KEYS.secretId,
    TENCENTCLOUD_SECRET_KEY: TENCENT_KEYS.secretKey,
  },
});
const running = async () => (await example.outputs()).nodes.filter((node: string) => node.endsWith("running")).length;

say("TKE is simulated here. It calls a pool `normal` before it has a machine; `up` waits for the nodes.");
await example.ok(["config", "set", "tencent:endpoint", cloud.url]);
await example.ok(["up", "--yes"]);
assert.equal(await running(), 3);

say("Grow the pool to five when only one more machine is in stock. The run fails early, with the cloud's reason.");
cloud.faults.stock = 1;
await example.ok(["config", "set", "size", "5"]);
const failed = await example.run(["up", "--yes"]);
assert.equal(failed.code, 1);
assert.match(failed.output, /sold\s+out/);

say("Stock returns. The next `up` goes on waiting for the same pool.");
cloud.faults.stock = 10;
await example.ok(["up", "--yes"]);
assert.deepEqual([await running(), cloud.count(/CreateClusterNodePool/)], [5, 1]);

say("The pool's record goes before its machines do. `destroy` waits for the machines.");
await example.ok(["destroy", "--yes"]);
assert.deepEqual([cloud.clusters.size, cloud.loose.size], [0, 0]);
await cloud.close();
