// The real google provider, against the simulated Compute Engine, Kubernetes Engine and Pub/Sub.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needs } from "../support/index.ts";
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
});
