// The real kubernetes, helm and kubectl providers, on a real cluster.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { terraform } from "../../src/providers/terraform/index.ts";
import { chartFiles, configMap, definition } from "../helm/support.ts";
import { images, type Kube, needs, startKube } from "../support/index.ts";
import { codesOf, resultsOf } from "./rigs/scripted.ts";
import { TestStack } from "./rigs/stack.ts";

const SOURCES = ["hashicorp/kubernetes", "hashicorp/helm", "hashicorp/kubectl"];

const deployment = (name: string, image: string) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, namespace: "default" },
  spec: {
    selector: { matchLabels: { name } },
    template: { metadata: { labels: { name } }, spec: { containers: [{ name, image }] } },
  },
});

describe("Terraform's providers for Kubernetes", needs("kube-node", ...SOURCES), () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube({ node: true, fresh: true });
  });
  const manifest = (name, manifest, options?) =>
    terraform("hashicorp/kubernetes").resource("kubernetes_manifest", name, { manifest }, options);
  const stackOf = (settings, program) =>
    new TestStack<any>({ config_path: kube.path, ...settings }, (now) => {
      const { config_path } = now;
      for (const source of ["hashicorp/kubernetes", "hashicorp/kubectl"]) terraform(source, { config_path });
      terraform("hashicorp/helm", { kubernetes: { config_path } });
      program(now);
    });
  function withRelease(name: string, files, program = (_settings) => {}) {
    const stack = stackOf({}, (now) => {
      terraform("hashicorp/helm").resource("helm_release", name, { name, chart: "./chart" });
      program(now);
    });
    stack.project.write(chartFiles("chart", files));
    return stack;
  }

  test("a definition and its object are made in one run", async () => {
    const widget = { apiVersion: "one.test/v1", kind: "Widget", metadata: { name: "w", namespace: "default" } };
    const stack = stackOf({}, () =>
      manifest("widget", widget, { dependsOn: [manifest("crd", definition("one.test"))] }),
    );
    assert.deepEqual((await stack.converge()).actions, { crd: "create", widget: "deferred" });
    assert.ok(await kube.get("widgets.one.test", "w"));
  });

  test("a Deployment is done when its pods run, and fails with their reason", async () => {
    const stack = stackOf({ image: images.httpd }, ({ image }) => {
      manifest("web", deployment("web", image));
      const yaml_body = JSON.stringify(deployment("other", images.httpd));
      terraform("hashicorp/kubectl").resource("kubectl_manifest", "other", { yaml_body });
    });
    assert.deepEqual(resultsOf(await stack.run("up")), { web: "verified", other: "verified" });
    assert.equal((await kube.get("deployment", "web")).status.readyReplicas, 1);
    const { errors } = await stack.edit({ image: images.unpullable }).attempt("up");
    assert.match(JSON.stringify(errors), /ErrImagePull|ImagePullBackOff/);
  });

  test("an object that is deleted inside a release is noticed", async () => {
    const stack = withRelease("inner", { "a.yaml": configMap("inner"), "b.yaml": deployment("inner", images.httpd) });
    assert.deepEqual(resultsOf(await stack.run("up")), { inner: "verified" });
    await kube.kubectl(["delete", "configmap", "inner"]);
    assert.match(JSON.stringify((await stack.run("preview")).diagnostics), /inner is missing/);
  });

  test("another cluster is refused, and an outage forgets nothing", async () => {
    const stack = withRelease("pinned", { "a.yaml": configMap("pinned") }, () => {
      const map = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" } });
      manifest("map", map("by-kubernetes"));
      terraform("hashicorp/kubectl").resource("kubectl_manifest", "map", {
        yaml_body: JSON.stringify(map("by-kubectl")),
      });
    });
    await stack.run("up");
    const other = await startKube({ fresh: true });
    const { errors } = await stack.edit({ config_path: other.path }).attempt("destroy");
    assert.deepEqual(codesOf(errors), Array(3).fill("provider-identity-changed"));

    await stack.edit({ config_path: other.path }).run("up", { rebind: errors.map(({ address }) => address) });
    await other.stopApi();
    assert.equal((await stack.attempt("destroy")).outcome, "could-not-ask");
    await other.startApi();
    assert.equal((await stack.run("destroy")).counts.delete, 3);
    assert.equal(await other.get("configmap", "pinned"), undefined);
    await other.stop();
  });
});
