// What a chart must never lose.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { Chart } from "../../src/providers/helm/index.ts";
import { Manifests } from "../../src/providers/kubernetes/index.ts";
import { answerStatus, startFront, workload } from "../kubernetes/support.ts";
import { needs, startKube } from "../support/index.ts";
import { chartFiles, configMap, definition, setUp } from "./support.ts";

const PASSWORD = "apiVersion: v1\nkind: Secret\nmetadata: { name: key }\ndata: { key: {{ randAlphaNum 20 | b64enc }} }";

describe("a chart", { ...needs("kube", "helm"), concurrency: 3 }, () => {
  let kube;
  before(async () => {
    kube = await startKube();
  });

  test("is never rendered as if a version that gave no answer had no kinds", async () => {
    const front = await startFront(kube);
    const asks = '{{ if .Capabilities.APIVersions.Has (printf "%s/%s" "policy/v1" "PodDisruptionBudget") }}';
    const files = chartFiles("app", { "a.yaml": `${asks}\n${configMap("a")}{{ end }}`, "key.yaml": PASSWORD });
    const { project, app, get } = await setUp(kube, files, {}, { server: front.server });
    await project.up(app());
    const before = await get("configmaps,secrets");
    const silence = (path, code = 503) => {
      front.intercept = ({ url }, outgoing) => url!.split("?")[0] === path && answerStatus(outgoing, code);
    };
    for (const code of [503, 404]) {
      silence("/apis/policy/v1", code);
      assert.deepEqual((await project.up(app())).actions, []);
      assert.equal((await project.attempt("up", app({ values: { v: 2 } }))).outcome, "could-not-ask");
    }
    front.intercept = ({ url }, outgoing) => url!.endsWith("/secrets/key") && outgoing.writeHead(404).end();
    assert.equal((await project.attempt("up", undefined, { refresh: false })).outcome, "could-not-ask");
    assert.deepEqual(await get("configmaps,secrets"), before);

    // As when the metrics API is down, and this upgrade may be its cure.
    silence("/apis/autoscaling/v2");
    await project.up();
    assert.ok(await get("configmap", "a"));
    front.intercept = undefined;
    assert.deepEqual((await project.preview()).actions, []);
  });

  test("replaces a claim only when --replace names it", async () => {
    const spec = {
      storageClassName: "{{ .Values.class }}",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    };
    const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec };
    const { project, app, get } = await setUp(kube, chartFiles("app", { "claim.yaml": claim }));
    const program = (name) => app({ values: { class: name } }, { objectOptions: () => ({ waitFor: false }) });
    await project.up(program("slow"));
    const before = await get("pvc", "data");
    const [{ code, next }] = (await project.attempt("up", program("fast"))).diagnostics;
    assert.deepEqual([code, await get("pvc", "data")], ["would-lose-data", before]);

    const { plan } = await project.up(undefined, { replace: [next.commands[0].split(" ").at(-1)] });
    assert.equal(plan.steps.find(({ action }) => action === "replace").destroysData, true);
    assert.equal((await get("pvc", "data")).spec.storageClassName, "fast");
  });

  test("registers a webhook after the workloads that it would lock out, and removes it before them", async () => {
    const inNamespace = { matchLabels: { "kubernetes.io/metadata.name": "{{ .Release.Namespace }}" } };
    const rules = [
      { operations: ["CREATE", "DELETE"], apiGroups: ["apps"], apiVersions: ["v1"], resources: ["deployments"] },
    ];
    const webhook = {
      name: "a.example.com",
      clientConfig: { url: "https://127.0.0.1:1" },
      rules,
      namespaceSelector: inNamespace,
    };
    const files = chartFiles("app", {
      "a.yaml": {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: "{{ .Release.Namespace }}" },
        webhooks: [{ ...webhook, sideEffects: "None", admissionReviewVersions: ["v1"] }],
      },
      "web.yaml": { apiVersion: "apps/v1", kind: "Deployment", ...workload("web", {}, { replicas: 0 }) },
    });
    const { project, app, get, namespace } = await setUp(kube, files);
    await project.up(app());
    const [gate, server] = [
      await kube.get("validatingwebhookconfiguration", namespace),
      await get("deployment", "web"),
    ];
    assert.ok(Number(gate.metadata.resourceVersion) > Number(server.metadata.resourceVersion));
    await project.destroy();
    assert.equal(await get("deployment", "web"), undefined);
  });

  test("warns of a stale definition, upgrades it under crds: apply, and never deletes it", async () => {
    const group = `stale${Date.now()}.example.com`;
    const crd: any = definition(group);
    const { project, app } = await setUp(kube, chartFiles("app", { "crds/a.yaml": crd }));
    const warnings = async (program) => (await project.up(program)).diagnostics.map(({ code }) => code);
    const columns = async () => (await kube.get("crd", `widgets.${group}`)).spec.versions[0].additionalPrinterColumns;
    assert.deepEqual([await warnings(app()), await warnings(app())], [[], []]);

    for (const name of ["First", "Second"]) {
      const before = await columns();
      crd.spec.versions[0].additionalPrinterColumns = [{ name, type: "string", jsonPath: ".spec.a", priority: 0 }];
      // No double holds this bound.
      crd.spec.versions[0].schema.openAPIV3Schema.properties = { size: { type: "integer", maximum: "BOUND" } };
      project.write(
        chartFiles("app", { "crds/a.yaml": JSON.stringify(crd).replace('"BOUND"', "9223372036854775000") }),
      );
      assert.deepEqual([await warnings(app()), await columns()], [["stale-definition"], before]);
      assert.deepEqual([await warnings(app({ crds: "apply" })), (await columns())[0].name], [[], name]);
      assert.deepEqual((await project.preview()).actions, []);
    }
    await project.destroy();
    assert.deepEqual([await warnings(app({ crds: "apply" })), (await columns())[0].name], [[], "Second"]);
  });

  test("lets its definitions move to Manifests, and two charts share one", async () => {
    const group = `moved${Date.now()}.example.com`;
    const { project, connect, actionsOf } = await setUp(kube, chartFiles("app", { "crds/a.yaml": definition(group) }));
    const charts = (provider, skipCrds) =>
      ["a", "b"].map((name) => new Chart(name, { chart: "./app", skipCrds }, { provider }));
    await project.up(() => void charts(connect(), false));
    assert.deepEqual((await project.preview()).actions, []);
    const { uid } = (await kube.get("crd", `widgets.${group}`)).metadata;
    const moved = await project.up(() => {
      const provider = connect();
      charts(provider, true);
      new Manifests("crds", { files: "app/crds" }, { provider });
    });
    assert.deepEqual(
      actionsOf(moved).map((line) => line.split(" ")[0]),
      ["forget"],
    );
    assert.equal((await kube.get("crd", `widgets.${group}`)).metadata.uid, uid);
  });

  test("gives its objects and hooks to transforms, and keeps its order", async () => {
    const files = chartFiles("app", {
      "a.yaml": configMap("a"),
      "hook.yaml": configMap("hook", "", { "helm.sh/hook": "pre-install" }),
    });
    const { project, app, get } = await setUp(kube, files);
    const mark = ({ type, address, inputs }) => ({
      inputs: { ...inputs, data: { type, address } },
      options: { dependsOn: [] },
    });
    const { plan } = await project.up(app({}, { transforms: [mark] }));
    for (const name of ["a", "hook"]) {
      const { data, metadata } = await get("configmap", name);
      assert.deepEqual(data, { type: "k8s.ConfigMap", address: `app/k8s.ConfigMap:${metadata.namespace}.${name}` });
    }
    assert.deepEqual(plan.steps.find(({ address }) => address.endsWith(".a")).dependencies, [
      "app/helm.Hooks:pre-install",
    ]);
  });
});
