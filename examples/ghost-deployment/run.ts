import assert from "node:assert/strict";
import { Example, eventually, requireLab, run, say, startKube } from "../../test/support/index.ts";
import { cliPath } from "../../test/support/project.ts";

requireLab("kube-node");
const kube = await startKube({ node: true, fresh: true });
const example = new Example(import.meta.url, { env: { KUBECONFIG: kube.path } });
const program = example.read("infra.ts");
const inShop = (kind: string, name: string) => kube.get(kind, name, "-n", "shop");
const addresses = async () => (await example.ok(["state", "list"])).stdout.trim().split("\n");

say("One run makes the shop, and ends when its pod answers and its migration has finished.");
await example.ok(["up", "--yes"]);
assert.equal((await inShop("deployment", "web")).status.readyReplicas, 1);

say("The Job's TTL removes it, and somebody deletes the Deployment. Refresh drops the Deployment and keeps the Job.");
await eventually("the TTL", async () => !(await inShop("job", "migrate")));
await kube.kubectl(["delete", "deployment", "web", "-n", "shop"]);
await example.ok(["refresh", "--yes", "--target", "k8s.Deployment:web"]);
await example.ok(["refresh", "--yes"]);
const kept = await addresses();
assert.ok(!kept.includes("k8s.Deployment:web"));

say("A plain up brings the Deployment back, and does not run the migration again.");
assert.match((await example.ok(["up", "--yes"])).output, /Deployment:web/);
assert.equal(await inShop("job", "migrate"), undefined);

say("A new selector means a replacement. The run is killed after its delete, and the edit is taken back.");
const hold = (finalizers: string[]) =>
  kube.kubectl([
    "patch",
    "deployment",
    "web",
    "-n",
    "shop",
    "--type=merge",
    "-p",
    JSON.stringify({ metadata: { finalizers } }),
  ]);
await hold(["example.test/hold"]);
example.write({ "infra.ts": program.replace('app: "web"', 'app: "storefront"') });
const doomed = example.spawn(["up", "--yes"]);
await eventually("the delete", async () => (await inShop("deployment", "web")).metadata.deletionTimestamp);
doomed.child.kill("SIGKILL");
await doomed.finished;
await hold([]);
await eventually("the Deployment to go", async () => !(await inShop("deployment", "web")));
example.write({ "infra.ts": program });
await example.ok(["up", "--yes"]);
assert.equal((await inShop("deployment", "web")).status.readyReplicas, 1);

say("A rename that would replace the protected Secret is refused before anything changes.");
example.write({ "infra.ts": program.replace('"orders",', '"order-db",') });
const refused = await example.run(["up", "--yes"]);
assert.equal(refused.code, 1);
assert.match(refused.output, /aliases/);
example.write({ "infra.ts": program });
await example.ok(["preview", "--detailed-exitcode"]);

say("Every address can be pasted into a shell, and a wrong one gets the nearest.");
const job = kept.find((address) => address.includes("migrate"));
const inShell = (address?: string) =>
  run("sh", ["-c", `"$0" "$1" state show ${address}`, process.execPath, cliPath], {
    cwd: example.dir,
    env: example.env,
  });
assert.equal((await inShell(job)).code, 0);
assert.ok((await example.run(["state", "show", "k8s.Job:shop-migrat"])).output.includes(String(job)));

say("With the API server down, nothing is called unchanged and nothing is dropped.");
await kube.stopApi();
const blind = await example.run(["refresh", "--yes"]);
assert.equal(blind.code, 3);
assert.equal((await addresses()).length, kept.length + 1);
await kube.startApi();

say("Once the protection is lifted, one destroy removes everything.");
example.write({ "infra.ts": program.replace("protect: true", "protect: false") });
await example.ok(["up", "--yes"]);
await example.ok(["destroy", "--yes"]);
assert.equal(await kube.get("namespace", "shop"), undefined);
