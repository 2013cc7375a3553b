import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { type Kube, needs, startKube } from "../support/index.ts";
import { scene, startFront, whenWaiting, workload } from "./support.ts";

const patching =
  (data: object, options?: object, name = "auth") =>
  () =>
    void new k8s.Patch(name, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "auth" }, data }, options);

describe("k8s.Patch", { ...needs("kube"), concurrency: 6 }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  async function withAuth() {
    const setting = await scene(kube);
    const make = () => setting.kubectl("create", "configmap", "auth", "--from-literal=roles=nodes");
    return { ...setting, make, data: async () => (await setting.get("configmaps", "auth"))?.data };
  }

  test("waits for its object, keeps its own fields true, and gives up only those", async () => {
    const { project, make, data, patch, get } = await withAuth();
    await project.up(patching({ users: "a", groups: "g" }), whenWaiting(/does not exist yet/, make));
    assert.deepEqual(await data(), { roles: "nodes", users: "a", groups: "g" });

    await patch("configmaps", "auth", { data: { roles: "more" } });
    assert.deepEqual((await project.preview()).actions, []);
    await patch("configmaps", "auth", { data: { users: "edited" } });
    assert.deepEqual((await project.up()).actions, ["update k8s.Patch:auth"]);
    await project.up(patching({ users: "b" }));
    assert.deepEqual((await project.up(patching({ users: "b" }, {}, "renamed"))).actions, []);
    assert.deepEqual(await data(), { roles: "more", users: "b" });

    await project.destroy();
    assert.deepEqual(await data(), { roles: "more" });
    assert.doesNotMatch(JSON.stringify((await get("configmaps", "auth")).metadata), /settle/);
  });

  test("takes another's field only by force, and puts it back", async () => {
    const { project, make, data } = await withAuth();
    await make();
    assert.match((await project.attempt("up", patching({ roles: "mine" }))).errors, /belongs to "kubectl-create"/);
    for (const letGo of [() => project.destroy(), () => project.up(patching({ users: "a" }))]) {
      await project.up(patching({ roles: "mine" }, { force: true }));
      assert.equal((await data()).roles, "mine");
      await letGo();
      assert.equal((await data()).roles, "nodes");
    }
    await project.destroy();
    assert.deepEqual(await data(), { roles: "nodes" });
  });

  test("two on one object keep apart, and an object that is made again is patched again", async () => {
    const { project, make, data, remove } = await withAuth();
    await make();
    await project.up(() => void [patching({ a: "1" }, {}, "a")(), patching({ b: "1" }, {}, "b")()]);
    await project.up(patching({ a: "1" }, {}, "a"));
    assert.deepEqual(await data(), { roles: "nodes", a: "1" });
    await remove("configmaps", "auth");
    await make();
    await project.up();
    assert.deepEqual(await data(), { roles: "nodes", a: "1" });
    await remove("configmaps", "auth");
    await project.destroy();
    assert.equal(await data(), undefined);
  });

  test("reaches a new namespace's default account, and one container of a workload", async () => {
    const { project, namespace, get } = await scene(kube);
    const web = { apiVersion: "apps/v1", kind: "Deployment", ...workload("web", { image: "old" }, { replicas: 0 }) };
    await kube.kubectl(["-n", namespace, "create", "-f", "-"], JSON.stringify(web));
    const space = () =>
      void new k8s.Namespace("new", { metadata: { name: `${namespace}-new` } }, { retainOnDelete: true });
    await project.up(() => {
      space();
      const metadata = { name: "default", namespace: `${namespace}-new` };
      new k8s.Patch("pull", {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata,
        imagePullSecrets: [{ name: "pull" }],
      });
      const containers = [
        { name: "main", image: "new" },
        { name: "side", image: "side" },
      ];
      new k8s.Patch("web", { ...web, spec: { template: { spec: { containers } } } }, { force: true });
    });
    const seen = async () => [
      (await kube.get("serviceaccount", "default", "-n", `${namespace}-new`)).imagePullSecrets,
      (await get("deployments", "web")).spec.template.spec.containers.map(({ image }) => image),
    ];
    assert.deepEqual(await seen(), [[{ name: "pull" }], ["new", "side"]]);
    assert.deepEqual((await project.preview()).actions, []);
    await project.up(space);
    assert.deepEqual(await seen(), [undefined, ["old"]]);
  });

  test("one whose reply was lost is found again, with what it overwrote", async () => {
    const { project, make, data, namespace } = await withAuth();
    await make();
    const front = await startFront(kube);
    front.intercept = async ({ method, url }, outgoing, forward) =>
      method === "PATCH" && !url!.includes("dryRun") && (await forward()) && outgoing.destroy();
    const provider = () => new k8s.Provider("front", { server: front.server, namespace });
    await project.up(() => patching({ roles: "mine" }, { force: true, provider: provider() })());
    front.intercept = undefined;
    assert.deepEqual(await data(), { roles: "mine" });
    await project.destroy();
    assert.deepEqual(await data(), { roles: "nodes" });
  });
});
