import assert from "node:assert/strict";
import { OVH_KEYS, OVH_PROJECT, startOvh } from "../../test/simulators/ovh/index.ts";
import { Example, say } from "../../test/support/index.ts";

const cloud = await startOvh();
const example = new Example(import.meta.url, { env: { OVH_ENDPOINT: cloud.endpoint } });

say("OVHcloud is simulated here. The keys go into the stack's config, encrypted.");
await example.ok(["config", "set", "serviceName", OVH_PROJECT]);
for (const [name, value] of Object.entries(OVH_KEYS)) {
  await example.ok(["config", "set", "--secret", `ovh:${name}`, value]);
}

say("The first preview sends no lookup, and says what the lookup waits for.");
await example.ok(["preview"]);
assert.equal(cloud.count(/node/), 0);

say("One `up` makes the cluster and the pool, and then looks up the nodes.");
await example.ok(["up", "--yes"]);
const names = cloud.nodes().map((node) => node.name);
assert.equal(names.length, 2);
assert.deepEqual((await example.outputs()).nodeNames, names.sort());
assert.deepEqual(example.filesHolding(OVH_KEYS.applicationSecret), []);

say("Now that nothing is pending, a preview reads the nodes at once and finds no change.");
await example.ok(["preview", "--detailed-exitcode"]);

await example.ok(["destroy", "--yes"]);
assert.equal(cloud.clusters.size, 0);
await cloud.close();
