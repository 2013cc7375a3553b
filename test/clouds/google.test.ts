// The real google provider, against the simulated Compute Engine, Kubernetes Engine and Pub/Sub.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs } from "../support/index.ts";
import { codesOf, renamable, resultsOf } from "../terraform/rigs/scripted.ts";
import { each } from "../terraform/rigs/stack.ts";
import { declareGoogle } from "./google-program.ts";
import { googleIds, googleScenario } from "./google-scenario.ts";

const ids = googleIds("app");

describe("google, on a simulator", { ...needs("hashicorp/google"), concurrency: true }, () => {
  test("seven types are created, left alone, updated and destroyed", async (t) => {
    const { google, stack } = await googleScenario(t, declareGoogle);
    const { objects } = google;
    await stack.converge();
    assert.deepEqual(google.listing(), Object.values(ids).sort());

    const { actions } = await stack.edit({ edition: 2 }).converge();
    assert.deepEqual(actions, each("update", "app-network app-subnet app-disk app-group app-pool app-topic"));
    const [network, subnet, disk, , group, , topic] = Object.values(ids).map((id) => objects.get(id));
    const nodes = objects.get(objects.ids().find((id) => id.endsWith("app-pool-grp"))!);
    assert.deepEqual([network.routingConfig.routingMode, subnet.privateIpGoogleAccess], ["GLOBAL", true]);
    assert.deepEqual([disk.labels.edition, topic.labels.edition, group.targetSize, nodes.targetSize], ["2", "2", 2, 2]);

    // The simulator refuses to delete what is in use, so this also judges the order.
    objects.linger(/app-group$/, 5);
    await stack.run("destroy");
    assert.deepEqual(google.listing(), []);
    assert.deepEqual(
      google.proxy.callsTo(({ reply }) => reply?.status === 400),
      [],
    );
  });

  test("machines are waited for, renames are moves, and another project is refused", async (t) => {
    const { google, stack } = await googleScenario(t, renamable(declareGoogle));
    google.compute.bootReads = 4;
    const created = await stack.run("up");
    const waited = created.events
      .filter(({ phase, detail }) => phase === "waiting" && detail)
      .map(({ detail }) => detail);
    assert.deepEqual(waited.sort(), [
      "its instances are not all running",
      "nodes are still changing in europe-west1-b",
    ]);
    assert.deepEqual([resultsOf(created)["app-group"], resultsOf(created)["app-pool"]], ["verified", "verified"]);

    const before = google.objects.changes.length;
    assert.deepEqual((await stack.edit({ suffix: "-renamed" }).converge()).actions, {});
    const { errors } = await stack.edit({ provider: { project: "another" } }).attempt("destroy");
    assert.deepEqual([codesOf(errors), google.objects.changes.length], [["provider-identity-changed"], before]);
  });

  test("what failed creates left is not lost, and a delete that lingers is waited for", async (t) => {
    const { google, stack } = await googleScenario(t, declareGoogle);
    const { objects } = google;
    stack.project.write({ "settle.yaml": "markCreates: true\n" });
    // The provider returns the pool with its error, and forgets the disk.
    objects.failCreate(/app-pool$/, { code: "GCE_STOCKOUT", message: "The zone is out of machines" });
    objects.failCreate(/app-disk$/, { code: "INTERNAL_ERROR", message: "The disk broke" });
    const { errors } = await stack.attempt("up");
    assert.deepEqual(errors.map(({ address }) => address).sort(), [
      "google_compute_disk:app-disk",
      "google_container_node_pool:app-pool",
    ]);
    assert.ok(objects.get(ids.disk) && objects.get(ids.pool).status === "ERROR");

    objects.linger(/app-topic$/, 2);
    await stack.run("destroy");
    assert.deepEqual(google.listing(), []);
  });
});
