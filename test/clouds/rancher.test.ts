// The real rancher2 provider and the shipped rules, against the simulated Rancher.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { nodeTemplateType } from "../../examples/rancher-destroy/node-template.ts";
import { defineRule, terraform } from "../../src/providers/terraform/index.ts";
import { readiness } from "../../src/providers/terraform/rules/rancher2-nodes.ts";
import { shown } from "../simulators/rancher/echoes.ts";
import { RANCHER_TOKEN, type RancherOptions, startRancher } from "../simulators/rancher/index.ts";
import { CLUSTER_V2 } from "../simulators/rancher/world.ts";
import { overTls, selfSigned } from "../simulators/tls.ts";
import { eventually, needs } from "../support/index.ts";
import { Scenario, whenDone, whenWaiting } from "./scenario.ts";

const ALL_ROLES = { etcd: true, control_plane: true, worker: true };
const CREDENTIAL = { name: "aws", amazonec2_credential_config: [{ access_key: "access", secret_key: "the-secret" }] };

async function scenario(t, declare, options: RancherOptions = {}) {
  const rancher = await startRancher(options);
  t.after(rancher.close);
  const stack = new Scenario();
  const connection = { api_url: rancher.url, token_key: RANCHER_TOKEN };
  stack.program = () => declare(terraform("rancher/rancher2", connection), connection);
  const nodes = (state?: string) => rancher.world.all("node").filter((node) => !state || node.state === state).length;
  return { rancher, stack, nodes, connection };
}

/** The report's shape. `pools` gives each pool's settings by name, and may be changed between runs. */
function withPools(pools) {
  return (rancher, { api_url: url, token_key: token }) => {
    const credential = rancher.resource("rancher2_cloud_credential", "aws", CREDENTIAL);
    const NodeTemplate = nodeTemplateType({ url, token });
    const template = new NodeTemplate("template", { name: "nodes", cloudCredentialId: credential.id });
    const cluster = rancher.resource("rancher2_cluster", "cluster", { name: "main" });
    for (const [name, settings] of Object.entries(pools)) {
      const place = { cluster_id: cluster.id, node_template_id: template.id };
      rancher.resource("rancher2_node_pool", name, { name, hostname_prefix: `${name}-`, ...place, ...settings });
    }
    rancher.resource("rancher2_cluster_sync", "sync", { cluster_id: cluster.id });
  };
}

test("a cordoned node whose removal is slow is waited for, and has not failed", () => {
  const node = { type: "node", unschedulable: true, transitioning: "error" };
  assert.equal(readiness([shown({ ...node, state: "removing" })], 0).status, "pending");
  assert.equal(readiness([shown({ ...node, state: "provisioning" })], 1).status, "failed");
});

describe("Rancher", { ...needs("rancher/rancher2"), concurrency: true }, () => {
  test("with the rules off and no retry, destroy fails with the 405", async (t) => {
    const { rancher, stack } = await scenario(t, (...args) => {
      for (const type of ["cluster", "node_pool", "cluster_sync"]) defineRule(`rancher2_${type}`, { extends: false });
      withPools({ all: { quantity: 3, ...ALL_ROLES } })(...args);
    });
    await stack.run("up");
    // Real machines take minutes to go.
    rancher.faults.frozen = true;
    const thaw = whenDone("template", () => Object.assign(rancher.faults, { frozen: false }));
    await stack.refused("destroy", /405: Template is in use by a node\./, thaw);
  });

  test("with the rules, everything is ready when its nodes are, and one destroy meets no refusal", async (t) => {
    const { rancher, stack, nodes } = await scenario(t, withPools({ all: { quantity: 3, ...ALL_ROLES } }), {
      faults: { frozen: true },
    });
    const activeWhenDone = {};
    const { progress } = await stack.run("up", {
      onEvent({ type, address = "", detail }) {
        if (address.includes("node_pool") && detail === "0/3 nodes ready") rancher.faults.frozen = false;
        if (type === "done" && /cluster|pool/.test(address)) activeWhenDone[address.split(":")[1]] = nodes("active");
      },
    });
    assert.deepEqual(activeWhenDone, { cluster: 3, all: 3, sync: 3 }, progress);
    await stack.assertSettled();

    await stack.run("destroy");
    assert.deepEqual(rancher.leftovers(), []);
    assert.deepEqual(rancher.world.removals.slice(-2), ["nodeTemplate", "cloudCredential"]);
    assert.equal(rancher.count(/DELETE .*nodetemplates/i), 1);
  });

  test("roles may be split over pools; a worker pool can go, but not the last etcd pool", async (t) => {
    const control = { etcd: true, control_plane: true };
    const pools = { control, workers: { worker: true, quantity: 2 } };
    const { rancher, stack, nodes } = await scenario(t, withPools(pools));
    await stack.run("up");
    assert.equal(nodes("active"), 3);

    delete pools.control;
    await stack.refused("up", /last etcd pool of the cluster main, which stays/);
    pools.control = { ...control, etcd: false };
    await stack.refused("preview", /last etcd pool/);
    assert.equal(rancher.count(/DELETE|PUT/), 0);

    // The pool's record goes at once, and its nodes only when they are let go.
    pools.control = control;
    delete pools.workers;
    rancher.faults.frozen = true;
    const thaw = whenWaiting(/2 nodes remain/, () => Object.assign(rancher.faults, { frozen: false }));
    await stack.run("up", thaw);
    assert.equal(nodes(), 1);
  });

  test("a node that fails ends the run with Rancher's reason, and the next run waits for the same pool", async (t) => {
    const faults = { nodeFailure: "InstanceLimitExceeded" };
    const { rancher, stack, nodes } = await scenario(t, withPools({ all: ALL_ROLES }), { faults });
    await stack.refused("up", /all-1 failed: InstanceLimitExceeded/);
    rancher.faults.nodeFailure = undefined;
    await stack.run("up");
    assert.deepEqual([nodes("active"), rancher.count(/POST .*nodepools/i)], [1, 1]);
  });

  test("a cordoned node counts only while it is up", async (t) => {
    const pools = { all: ALL_ROLES };
    const { rancher, stack, nodes } = await scenario(t, withPools(pools));
    await stack.run("up");
    const [node] = rancher.world.all("node");
    Object.assign(node, { unschedulable: true, state: "unavailable" });
    pools.all = { ...ALL_ROLES, drain_before_delete: true };
    const recover = whenWaiting(/0\/1 nodes ready/, () => Object.assign(node, { state: "active" }));
    assert.ok((await stack.run("up", recover)).changes.includes("update rancher2_node_pool:all"));
    assert.equal(nodes("active"), 1);
  });

  test("a 403 is not 'gone'", async (t) => {
    const { rancher, stack } = await scenario(t, withPools({ all: ALL_ROLES }));
    await stack.run("up");
    rancher.faults.forbidden = ["nodePool", "cloudCredential"];
    const { outcome, counts } = await stack.refused("up", /403.*does not tell whether it exists/);
    assert.deepEqual([outcome, counts.create], ["could-not-ask", 0]);

    // The provider takes the 403 for a delete that is done. The pool must stay in state all the same.
    const timeout = new AbortController();
    const stop = whenWaiting(/could not ask/, () => timeout.abort());
    assert.equal((await stack.attempt("destroy", { refresh: false, signal: timeout.signal, ...stop })).ok, false);
    assert.ok(rancher.leftovers().includes("cloudCredential"));

    rancher.faults.forbidden = [];
    await stack.run("destroy");
    assert.deepEqual(rancher.leftovers(), []);
  });

  test("a limited user's 403 counts as gone for a cluster that was just deleted and is in no list", async (t) => {
    const edge = (provider) =>
      void provider.resource(
        "rancher2_cluster",
        "edge",
        { name: "edge" },
        { rule: { ready: () => ({ status: "ready" }) } },
      );
    const { rancher, stack } = await scenario(t, edge, { faults: { limitedUser: true } });
    await stack.run("up");
    await stack.run("destroy");
    assert.deepEqual(rancher.leftovers(), []);
  });

  test("one etcd pool of two can go, even if it still reads as active after its delete", async (t) => {
    const pools = { all: ALL_ROLES, extra: { etcd: true } };
    const { stack, nodes } = await scenario(t, withPools(pools), { faults: { activeReadsAfterDelete: 1 } });
    await stack.run("up");
    delete pools.extra;
    assert.match((await stack.run("up")).progress, /unexpected state 'active'/);
    assert.equal(nodes(), 1);
  });

  test("a slow start is waited for, and a credential that others use is parked until they let go", async (t) => {
    const { rancher, stack } = await scenario(
      t,
      (provider) => {
        for (const name of ["shared", "free"])
          provider.resource("rancher2_cloud_credential", name, { ...CREDENTIAL, name });
      },
      { faults: { pingFailures: 1 } },
    );
    await stack.run("up");
    const { world } = rancher;
    const { id } = world.all("cloudCredential").find(({ name }) => name === "shared");
    const template = world.create("nodeTemplate", { name: "theirs", cloudCredentialId: id });
    const metadata = { name: "theirs", namespace: "fleet-default" };
    const cluster = world.create(CLUSTER_V2, { metadata, spec: { cloudCredentialSecretName: id } });

    let progress = "";
    const destroying = stack.run("destroy", { onEvent: ({ detail = "" }) => (progress += detail) });
    const until = (what, condition) => Promise.race([eventually(what, condition), destroying]);
    await until("the 405", () => progress.includes("referenced by node template") && world.removals.length === 1);
    world.remove(template);
    await until("the 422", () => progress.includes("referenced by provisioning cluster"));
    world.remove(cluster);
    await destroying;
    assert.deepEqual(rancher.leftovers(), []);
  });

  test("a cluster_v2 is ready when its machines are, cordoned or not, and its credential outlives them", async (t) => {
    const pool = { name: "all", quantity: 2, etcd_role: true, control_plane_role: true, worker_role: true };
    const { rancher, stack, nodes } = await scenario(
      t,
      (provider) => {
        const credential = provider.resource("rancher2_cloud_credential", "aws", CREDENTIAL);
        const place = { ami: "ami-1", region: "r", security_group: ["g"], subnet_id: "s", vpc_id: "v", zone: "a" };
        const machine = { generate_name: "nodes", amazonec2_config: [place] };
        const { kind, name } = provider.resource("rancher2_machine_config_v2", "nodes", machine);
        // Named only on the pool, where Rancher does not guard it.
        const links = { cloud_credential_secret_name: credential.id, machine_config: [{ kind, name }] };
        provider.resource("rancher2_cluster_v2", "cluster", {
          name: "main",
          kubernetes_version: "v1.32.5+rke2r1",
          rke_config: [{ machine_pools: [{ ...pool, ...links }] }],
        });
      },
      { faults: { frozen: true } },
    );
    const thawAt = (detail) => whenWaiting(detail, () => Object.assign(rancher.faults, { frozen: false }));
    await stack.run("up", thawAt(/0\/2 nodes ready/));
    assert.equal(nodes("active"), 2);

    // Nodes that are out of service on purpose do not hold up a change.
    const [cordoned, drained] = rancher.world.all("node");
    Object.assign(cordoned, { unschedulable: true });
    Object.assign(drained, { unschedulable: true, drained: true });
    Object.assign(pool, { quantity: 3 });
    rancher.faults.frozen = true;
    assert.deepEqual((await stack.run("up", thawAt(/2\/3 nodes ready/))).changes, [
      "update rancher2_cluster_v2:cluster",
    ]);
    assert.equal(nodes("active"), 3);

    pool.etcd_role = false;
    await stack.refused("preview", /last etcd nodes/);
    await stack.run("destroy");
    assert.deepEqual([rancher.leftovers(), rancher.world.removals.at(-1)], [[], "cloudCredential"]);
  });

  test("the rules trust what the provider is told to trust, and nothing else", needs("openssl"), async (t) => {
    const declare = (provider) => void provider.resource("rancher2_cloud_credential", "aws", CREDENTIAL);
    const { rancher, stack, connection } = await scenario(t, declare);
    const identity = await selfSigned();
    connection.api_url = `https://127.0.0.1:${await overTls(t, identity, rancher.listener)}`;
    await stack.refused("up", /self-signed certificate/);
    connection.ca_certs = identity.cert;
    await stack.run("up");
    Object.assign(connection, { ca_certs: undefined, insecure: true });
    await stack.run("destroy");
    assert.deepEqual(rancher.leftovers(), []);
  });

  test("another Rancher is not taken for an empty one", async (t) => {
    const declare = (provider) => void provider.resource("rancher2_cloud_credential", "aws", CREDENTIAL);
    const { stack, connection } = await scenario(t, declare);
    await stack.run("up");
    const other = await startRancher();
    t.after(other.close);
    connection.api_url = other.url;
    await stack.refused("up", /Rancher installation/);
    assert.deepEqual(other.leftovers(), []);
  });
});
