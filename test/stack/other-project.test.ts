import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, Project, startPostgres } from "../support/index.ts";

const NETWORK = 'import { secret } from "settle-iac"; export const vpc = "vpc-1", token = secret("canary-91f2");';
const reading = (state, stack = "dev") => ({
  "settle.yaml": "name: app",
  "infra.ts": `import { stackOutput } from "settle-iac";
const state = ${state};
export const vpc = stackOutput("${stack}", "vpc", { state }), token = stackOutput("${stack}", "token", { state });
export const extra = stackOutput("${stack}", "extra", { state, optional: true }).apply((value) => value ?? "none");`,
});

async function expectOutputs(app) {
  assert.doesNotMatch((await app.ok(["up", "--yes"])).output, /canary/);
  assert.deepEqual(JSON.parse((await app.ok(["output", "--json"])).stdout), {
    vpc: "vpc-1",
    token: "[secret]",
    extra: "none",
  });
}

test("outputs are read from another project's folder", async () => {
  const network = new Project({ "settle.yaml": "name: network", "infra.ts": NETWORK });
  await network.ok(["up", "--yes"]);
  await expectOutputs(new Project(reading(JSON.stringify(network.dir))));

  for (const [files, message] of [
    [reading(JSON.stringify(network.dir), "prod"), /"prod" has no state/],
    [reading('"../nowhere"'), /There is no folder/],
    [reading("process.env.UNSET"), /state must be a URL or a folder/],
    [reading('"https://user:hunter2@127.0.0.1:1/"'), /other project's state is not a state URL/],
  ]) {
    const { code, output } = await new Project(files).run(["preview"]);
    assert.match(output, message);
    assert.doesNotMatch(output, /hunter2/);
    assert.equal(code, 1);
  }
});

test("outputs are read from another project's state URL, and not from this one's", needs("postgres"), async () => {
  const postgres = await startPostgres();
  const [theirs, ours] = [await postgres.newDatabase(), await postgres.newDatabase()];
  await new Project({ "settle.yaml": `name: network\nstate: ${theirs}`, "infra.ts": NETWORK }).ok(["up", "--yes"]);
  await expectOutputs(new Project(reading(JSON.stringify(theirs)), { env: { SETTLE_STATE: ours } }));
});
