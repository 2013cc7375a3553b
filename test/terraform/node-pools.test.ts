// The rules for the tencentcloud and ovh providers. Their binaries are not in the lab, so a scripted provider plays each,
// with the attributes that their sources declare.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { FakeProvider } from "./rigs/fake-provider.ts";
import { resultsOf } from "./rigs/scripted.ts";
import { TestStack } from "./rigs/stack.ts";

const [string, number, bool] = ["string", "number", "bool"].map((type) => ({ type }));
const computed = (field) => ({ ...field, computed: true });
const waits = ({ events }) =>
  events.filter(({ phase, detail }) => phase === "waiting" && detail).map(({ detail }) => detail);

describe("tencentcloud_kubernetes_node_pool", { concurrency: 2 }, () => {
  const [source, type] = ["tencentcloudstack/tencentcloud", "tencentcloud_kubernetes_node_pool"];
  const NODE = ["instance_id", "instance_state", "failed_reason", "node_pool_id", "autoscaling_group_id"];

  /** Each reading of the cluster's nodes gives the next of `script`, which lists their states. */
  function pool(inputs: object, script: string[][]) {
    const fields = { cluster_id: string, desired_capacity: number, scale_tolerance: number };
    const dataSources = {
      tencentcloud_kubernetes_cluster_instances: {
        cluster_id: { ...string, required: true },
        filters: { nesting: "list", block: { name: string, values: { type: ["set", "string"] } } },
        instance_set: computed({
          type: ["list", ["object", Object.fromEntries(NODE.map((name) => [name, "string"]))]],
        }),
      },
    };
    const fake = new FakeProvider(
      { ...fields, wait_node_ready: bool, delete_keep_instance: bool },
      { source, type, dataSources },
    );
    fake.on.apply = ({ planned_state }, usual) => {
      if (planned_state) planned_state.id = "cls-1#np-1";
      return usual();
    };
    fake.on.readData = ({ config }) => {
      const states = script.length > 1 ? script.shift()! : script[0];
      const node = (state, n) => [`ins-${n}`, state, "no stock", "np-1", "asg-1"].map((value, at) => [NODE[at], value]);
      return { state: { ...config, instance_set: states.map((state, n) => Object.fromEntries(node(state, n))) } };
    };
    const program = () =>
      void terraform(source).resource(type, "pool", { cluster_id: "cls-1", desired_capacity: 2, ...inputs });
    return { fake, stack: new TestStack({}, program, { env: fake.env }) };
  }

  test("is ready when its nodes run, and gone when they have left", async () => {
    const script = [[], ["running", "initializing"], ["running", "running"]];
    const { fake, stack } = pool({ delete_keep_instance: false }, script);
    const created = await stack.run("up");
    assert.deepEqual(
      [waits(created), resultsOf(created)],
      [["0/2 nodes ready", "1/2 nodes ready"], { pool: "verified" }],
    );
    assert.deepEqual(fake.take("readData")[0].config.filters[0], { name: "nodepool-id", values: ["np-1"] });

    script.push(["running"], []);
    const deleted = await stack.run("destroy");
    assert.deepEqual([waits(deleted).length, resultsOf(deleted), script], [1, { pool: "verified" }, [[]]]);
  });

  test("fails with a node's reason, and the next run waits for the same pool", async () => {
    const script = [["running", "failed"]];
    const { fake, stack } = pool({}, script);
    assert.match((await stack.attempt("up")).errors[0].summary, /ins-1 failed: no stock/);
    script[0] = ["running", "running"];
    await stack.run("up");
    assert.equal(fake.take("apply").length, 1);

    script[0] = [];
    assert.match(resultsOf(await stack.run("destroy")).pool, /its machines are kept/);
  });

  test("respects a tolerance, and an opt-out", async () => {
    assert.deepEqual(resultsOf(await pool({ scale_tolerance: 50 }, [["running", "failed"]]).stack.run("up")), {
      pool: "verified",
    });
    assert.deepEqual(resultsOf(await pool({ wait_node_ready: false }, [[]]).stack.run("up")), { pool: "read back" });
  });
});

describe("ovh_cloud_project_kube_nodepool", { concurrency: 2 }, () => {
  const [source, type] = ["ovh/ovh", "ovh_cloud_project_kube_nodepool"];

  /** Each read gives the next of `script`: the pool's status, and how many nodes are available. */
  function pool(script: [string, number][]) {
    const counts = { available_nodes: computed(number), up_to_date_nodes: computed(number) };
    const fake = new FakeProvider({ desired_nodes: number, status: computed(string), ...counts }, { source, type });
    fake.on.read = (_, usual) => {
      const [status, nodes] = script.length > 1 ? script.shift()! : script[0];
      return { new_state: { ...usual().new_state, status, available_nodes: nodes, up_to_date_nodes: nodes } };
    };
    return new TestStack({}, () => void terraform(source).resource(type, "pool", { desired_nodes: 2 }), {
      env: fake.env,
    });
  }

  test("is ready when its nodes are, and not when it says READY", async () => {
    const result = await pool([
      ["READY", 0],
      ["UPSCALING", 1],
      ["READY", 2],
    ]).run("up");
    assert.deepEqual(waits(result), ["0/2 nodes ready", "the pool is UPSCALING; 1/2 nodes ready"]);
    assert.deepEqual(resultsOf(result), { pool: "verified" });
  });

  test("fails on the ERROR that the provider takes for success", async () => {
    assert.match((await pool([["ERROR", 0]]).attempt("up")).errors[0].summary, /the pool is ERROR/);
  });
});
