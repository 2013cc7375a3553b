// Proves the simulator with the real rancher2 provider, run by OpenTofu.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually, needs, openTofu } from "../../support/index.ts";
import { RANCHER_TOKEN, startRancher } from "./index.ts";

const CREDENTIAL = `
resource "rancher2_cloud_credential" "aws" {
  name = "aws"
  amazonec2_credential_config {
    access_key = "access"
    secret_key = "secret"
  }
}`;

async function setUp(t, resources) {
  const rancher = await startRancher();
  t.after(rancher.close);
  const provider = `provider "rancher2" {\n api_url = "${rancher.url}"\n token_key = "${RANCHER_TOKEN}"\n}\n`;
  const tofu = await openTofu(["rancher/rancher2"], { "main.tf": provider + resources(rancher) });
  async function refusalToDelete(path) {
    const headers = { authorization: `Bearer ${RANCHER_TOKEN}` };
    const { status, message } = await (await fetch(rancher.url + path, { method: "DELETE", headers })).json();
    return `${status} ${message}`;
  }
  return { rancher, tofu, refusalToDelete };
}

describe("the Rancher simulator, called by rancher2", {
  ...needs("tofu", "rancher/rancher2"),
  concurrency: true,
}, () => {
  test("holds the last etcd nodes, and so their template, until the cluster is deleted", async (t) => {
    let template = "";
    let credential = "";
    const { rancher, tofu, refusalToDelete } = await setUp(t, ({ world }) => {
      credential = world.create("cloudCredential", { name: "aws" }).id;
      template = world.create("nodeTemplate", { name: "nodes", cloudCredentialId: credential }).id;
      return `
        resource "rancher2_cluster" "main" { name = "main" }
        resource "rancher2_node_pool" "all" {
          cluster_id       = rancher2_cluster.main.id
          name             = "all"
          hostname_prefix  = "node-"
          node_template_id = "${template}"
          quantity         = 3
          etcd             = true
          control_plane    = true
          worker           = true
        }
        resource "rancher2_cluster_sync" "main" { cluster_id = rancher2_node_pool.all.cluster_id }`;
    });
    const nodes = () => rancher.world.all("node");
    await tofu.apply();
    await eventually("three nodes", () => nodes().filter((node) => node.state === "active").length === 3);
    assert.equal(await refusalToDelete(`/v3/nodeTemplates/${template}`), "405 Template is in use by a node pool.");
    assert.equal(
      await refusalToDelete(`/v3/cloudCredentials/${credential}`),
      "405 Cloud credential is currently referenced by node template nodes",
    );

    await tofu.apply("-destroy", "-target=rancher2_node_pool.all");
    for (let round = 0; round < 100; round++) rancher.world.tick();
    assert.equal(nodes().length, 3);
    assert.equal(await refusalToDelete(`/v3/nodeTemplates/${template}`), "405 Template is in use by a node.");

    await tofu.apply("-destroy");
    assert.deepEqual(rancher.leftovers(), ["cloudCredential", "nodeTemplate"]);
  });

  test("takes a cluster_v2 through create, an empty plan and destroy", async (t) => {
    const { rancher, tofu, refusalToDelete } = await setUp(
      t,
      () => `${CREDENTIAL}
        resource "rancher2_machine_config_v2" "nodes" {
          generate_name = "nodes"
          amazonec2_config {
            ami            = "ami-1"
            region         = "us-east-1"
            security_group = ["nodes"]
            subnet_id      = "subnet-1"
            vpc_id         = "vpc-1"
            zone           = "a"
          }
        }
        resource "rancher2_cluster_v2" "main" {
          name                         = "main"
          kubernetes_version           = "v1.32.5+rke2r1"
          cloud_credential_secret_name = rancher2_cloud_credential.aws.id
          rke_config {
            machine_pools {
              name               = "all"
              quantity           = 3
              etcd_role          = true
              control_plane_role = true
              worker_role        = true
              machine_config {
                kind = rancher2_machine_config_v2.nodes.kind
                name = rancher2_machine_config_v2.nodes.name
              }
            }
          }
        }`,
    );
    await tofu.apply();
    await tofu.ok(["plan", "-no-color", "-detailed-exitcode"]);
    assert.equal(
      await refusalToDelete(`/v3/cloudCredentials/${rancher.world.all("cloudCredential")[0].id}`),
      "422 Cloud credential is currently referenced by provisioning cluster main",
    );
    await tofu.apply("-destroy");
    assert.deepEqual(rancher.leftovers(), []);
  });
});
