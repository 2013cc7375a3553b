import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { interpolate, secret } from "../../src/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { type Kube, needs, startKube } from "../support/index.ts";
import { api, configMap, definition, progressOf, scene, whenWaiting } from "./support.ts";

const APP = `# Zoë's shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
  creationTimestamp: null
spec:
  replicas: 0
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {labels: *labels}
    spec:
      automountServiceAccountToken: no
      containers: [{name: main, image: none}]
      volumes: [{name: v, configMap: {name: b, defaultMode: 0644}}]
status: {}
---
# nothing here
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
- apiVersion: v1
  kind: ConfigMapList
  items:
  - {metadata: {name: b, uid: exported, resourceVersion: "7"}, data: {day: 2024-01-02, who: Zoë}}
...
`;

describe("manifests and custom kinds", { ...needs("kube"), concurrency: true }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  test("YAML is read as people write it, and as kubectl would", async () => {
    const json = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" } });
    const { project, get } = await scene(kube, {
      "my k8s/app.yaml": APP,
      "my k8s/c.json": json,
      "my k8s/README.md": "#",
    });
    const { actions, outputs, events } = await project.up(() => ({
      ip: new k8s.Manifests("app", { files: "my k8s" }).object("v1/Service", "web").spec.clusterIP,
    }));
    const made = ["ConfigMap:b", "ConfigMap:c", "Deployment:web", "Service:web"];
    assert.deepEqual(
      actions,
      made.map((name) => `create app/k8s.${name}`),
    );
    assert.equal(outputs.ip, (await get("services", "web")).spec.clusterIP);
    assert.deepEqual((await get("configmaps", "b")).data, { day: "2024-01-02", who: "Zoë" });
    assert.equal((await get("deployments", "web")).spec.template.spec.volumes[0].configMap.defaultMode, 0o644);
    const at = (type, name) => events.findIndex((event) => event.type === type && event.address === `app/k8s.${name}`);
    assert.ok(at("done", "ConfigMap:b") < at("progress", "Deployment:web"), "a Deployment waits for what it mounts");

    project.write({ "my k8s/app.yaml": Buffer.from(`\uFEFF${APP.replaceAll("\n", "\r\n")}`, "utf16le") });
    project.remove("my k8s/c.json");
    assert.deepEqual((await project.up()).actions, ["delete app/k8s.ConfigMap:c"]);
  });

  test("a mistake is shown at its line, and deletes nothing", async () => {
    const good = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    const { project, get } = await scene(kube, { "app.yaml": good });
    await project.up(() => void new k8s.Manifests("app", { files: ["app.yaml"] }));
    const cases: [string, RegExp, number][] = [
      ["# a\nkind: ConfigMap\n", /no apiVersion/, 2],
      ["a: [1\n", /as YAML/, 2],
      ["\n\napiVersion: v1\nkind: ConfigMap\n", /has no name/, 3],
      [`${good}---\n${good}`, /app\/k8s.ConfigMap:a/, 5],
      [`${good}---\n${good.replace("name: a", "name: b")}dta: {}\n`, /dta: field not declared/, 5],
      [good.replace("a}", "a, annotations: {settle-iac/waitfor: x}}"), /Did you mean "wait-for"/, 1],
    ];
    for (const [text, expected, line] of cases) {
      project.write({ "app.yaml": text });
      const { errors, diagnostics } = await project.attempt("up");
      assert.match(errors, expected);
      assert.deepEqual([diagnostics[0]?.position?.file, diagnostics[0]?.position?.line], ["app.yaml", line], text);
    }
    project.write({ "app.yaml": "" });
    assert.equal((await project.preview()).diagnostics[0]?.summary, "app.yaml holds no object");
    project.remove("app.yaml");
    assert.match((await project.attempt("up")).errors, /There is no file app.yaml/);
    assert.ok(await get("configmaps", "a"));
  });

  test("an object that is not among them is an error that suggests the near name", async () => {
    const { project } = await scene(kube);
    const program = () => ({ a: new k8s.Manifests("app", { yaml: APP }).object("v1/Service", "wbe").spec });
    assert.match((await project.attempt("preview", program)).errors, /"wbe".*Did you mean "web"/s);
  });

  test("unknown text defers them, and secret text stays secret", async () => {
    const { project, get } = await scene(kube);
    const program = () => {
      const { uid } = configMap("first").metadata;
      const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: second}";
      new k8s.Manifests("app", { yaml: interpolate`${head}\ndata: {uid: "${uid}", key: ${secret("canary-91b2")}}` });
    };
    assert.deepEqual((await project.preview(program)).actions, [
      "create k8s.ConfigMap:first",
      "deferred k8s.Manifests:app",
    ]);
    assert.doesNotMatch(JSON.stringify([await project.up(), await project.preview()]), /canary-91b2/);
    assert.equal((await get("configmaps", "second")).data.key, "canary-91b2");
  });

  function widget(group: string, metadata: object = {}, options?: any, version = "v1") {
    const manifest = { apiVersion: `${group}/${version}`, kind: "Widget", metadata: { name: "w", ...metadata } };
    return new k8s.Object("w", { ...manifest, spec: { size: 9007199254740993n } }, options);
  }

  test("a namespace, a definition and its object go up in one run, and down in one", async () => {
    const { project, namespace: base } = await scene(kube);
    const [namespace, group] = [`${base}-own`, `${base}.test`];
    const program = () => {
      widget(group, { namespace });
      new k8s.CustomResourceDefinition("widgets", definition(group));
      new k8s.Namespace("own", { metadata: { name: namespace } });
    };
    const { plan } = await project.preview(program);
    assert.match(
      String(plan?.steps.find(({ address }) => address === `k8s.${group}.Widget:w`)?.notes),
      /not yet validated/,
    );
    assert.equal((await project.up()).counts.create, 3);
    assert.match(
      await kube.kubectl(["get", "--raw", `/apis/${group}/v1/namespaces/${namespace}/widgets/w`]),
      /9007199254740993/,
    );
    assert.deepEqual((await project.preview()).actions, []);
    const { errors } = await project.attempt("up", () => void widget(group, { namespace }));
    assert.match(errors, /Deleting Namespace .* would also delete objects that this stack keeps\nWidget /);
    assert.match(errors, /Deleting CustomResourceDefinition .* would also delete/);
    const { events } = await project.destroy(program);
    assert.equal(events.find((event) => event.type === "done").address, `k8s.${group}.Widget:w`);
  });

  test("a namespace is not destroyed around an object that is retained", async () => {
    const { project, namespace: base } = await scene(kube);
    const name = `${base}-own`;
    await project.up(() => {
      const namespace = new k8s.Namespace("own", { metadata: { name } }).metadata.name;
      new k8s.Secret("kept", { metadata: { name: "kept", namespace } }, { retainOnDelete: true });
    });
    assert.match((await project.attempt("destroy")).errors, /would also delete objects that this stack keeps\nSecret /);
    assert.match(await kube.kubectl(["get", "namespace", name, "-o", "jsonpath={.status.phase}"]), /Active/);
  });

  test("the provider's own namespace is made before what falls into it", async () => {
    const { project, namespace: base } = await scene(kube);
    const { outputs } = await project.up(() => {
      const provider = new k8s.Provider("main", { kubeconfig: "kubeconfig", namespace: `${base}-own` });
      const { id } = configMap("a", {}, { provider });
      new k8s.Namespace("own", { metadata: { name: `${base}-own` } }, { provider });
      return { id };
    });
    assert.equal(outputs.id, `${base}-own/a`);
  });

  test("a kind that nothing could supply fails the plan", async () => {
    const { project } = await scene(kube);
    const { errors } = await project.attempt("preview", () => {
      new k8s.Object("a", { apiVersion: "apps/v1", kind: "Deploymnet", metadata: { name: "a" } });
      new k8s.Object("b", { apiVersion: "extensions/v1beta1", kind: "Ingress", metadata: { name: "b" } });
    });
    assert.match(errors, /no kind Deploymnet in apps\/v1\nDid you mean "Deployment"/);
    assert.match(errors, /It serves Ingress in networking.k8s.io\/v1/);
  });

  test("a retired version is not taken for a deleted object, but a deleted definition is", async () => {
    const { project, namespace } = await scene(kube);
    const group = `${namespace}.test`;
    const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const { spec, metadata } = definition(group);
    const versions = (served) => [
      { ...spec.versions[0], name: "v2" },
      { ...spec.versions[0], storage: false, served },
    ];
    await api(kube, "POST", definitions, { metadata, spec: { ...spec, versions: versions(true) } });
    await kube.kubectl(["wait", "--for=condition=Established", `crd/${metadata.name}`]);
    const program = (version) => () => ({ uid: widget(group, {}, {}, version).metadata.uid });
    const { outputs } = await project.up(program("v1"));

    await api(kube, "PATCH", `${definitions}/${metadata.name}`, { spec: { versions: versions(false) } });
    const moved = await project.up(program("v2"));
    assert.deepEqual([moved.actions, moved.outputs], [[`update k8s.${group}.Widget:w`], outputs]);
    await kube.kubectl(["delete", "crd", metadata.name]);
    assert.deepEqual((await project.attempt("refresh")).actions, [`forget k8s.${group}.Widget:w`]);
  });

  test("a custom object is ready when its definition's Ready column, or the user's condition, says so", async () => {
    const { project, namespace } = await scene(kube);
    const group = `${namespace}.test`;
    const column = { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
    const report = (status) =>
      api(kube, "PATCH", `/apis/${group}/v1/namespaces/${namespace}/widgets/w/status`, { status });
    const program = (labels, options) => () => {
      const version = { additionalPrinterColumns: [column], subresources: { status: {} } };
      new k8s.CustomResourceDefinition("widgets", definition(group, version));
      return { phase: widget(group, { labels }, options).status.phase };
    };
    const becomeReady = () => report({ phase: "Up", conditions: [{ type: "Ready", status: "True" }] });
    assert.equal(
      (await project.up(program({}, {}), whenWaiting(/no Ready condition/, becomeReady))).outputs.phase,
      "Up",
    );

    const serve = whenWaiting(/status.phase/, () => report({ phase: "Serving" }));
    const served = await project.up(program({ a: "b" }, { waitFor: "status.phase=Serving" }), serve);
    assert.deepEqual([served.outputs.phase, progressOf(served)], ["Serving", "status.phase is not Serving yet"]);
    const waitFor = ({ status }) => ({ status: "failed", detail: `still ${status.phase}` });
    assert.match((await project.attempt("up", program({ a: "c" }, { waitFor }))).errors, /still Serving/);
  });
});
