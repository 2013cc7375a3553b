import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { before, describe, test } from "node:test";
import { secret } from "../../src/index.ts";
import { Chart } from "../../src/providers/helm/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { Command } from "../../src/providers/local/index.ts";
import { eventually, manualDeadline, needs, program, searchPath, startKube } from "../support/index.ts";
import { chartFiles, configMap, definition, serveCharts, setUp } from "./support.ts";

const secretOf = (name: string, value: string) =>
  `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\ndata:\n  key: ${value}\n`;
const TWO_MAPS = chartFiles("app", {
  "a.yaml": configMap("a", "v: {{ .Values.v | default 1 | quote }}"),
  "b.yaml": `{{- if ne (toString .Values.v) "drop" }}\n${configMap("b", 'v: "1"')}{{- end }}`,
});

describe("helm.Chart", needs("kube", "helm"), () => {
  let kube;
  before(async () => {
    kube = await startKube();
  });

  describe("on a live cluster", { concurrency: 3 }, () => {
    test("each object has its own diff, and one deleted or edited by hand is reported and repaired", async () => {
      const { project, app, get, kubectl, actionsOf } = await setUp(kube, TWO_MAPS);
      assert.deepEqual(actionsOf(await project.up(app())), [
        "create app/k8s.ConfigMap:a",
        "create app/k8s.ConfigMap:b",
      ]);
      await kubectl("delete", "configmap", "a");
      await kubectl("patch", "configmap", "b", "-p", '{"data":{"v":"edited"}}');

      const repair = await project.up();
      assert.deepEqual(actionsOf(repair), ["create app/k8s.ConfigMap:a", "update app/k8s.ConfigMap:b"]);
      const { drift } = repair.plan.steps.find(({ action }) => action === "update");
      assert.deepEqual(
        drift.map(({ path, after }) => [path, after]),
        [[["data", "v"], "edited"]],
      );
      assert.equal((await get("configmap", "b")).data.v, "1");

      const upgrade = await project.up(app({ values: { v: "drop" } }));
      assert.deepEqual(actionsOf(upgrade), ["delete app/k8s.ConfigMap:b", "update app/k8s.ConfigMap:a"]);
      await project.destroy();
      assert.equal(await get("configmap", "a"), undefined);
    });

    test("an unknown value defers the chart, deletes nothing, and a delete found later needs approval", async () => {
      const { project, app, get, actionsOf } = await setUp(kube, TWO_MAPS);
      await project.up(app());
      const fed = () => app({ values: { v: new Command("word", { create: "echo drop" }).stdout } })();

      const preview = await project.preview(fed);
      assert.deepEqual(preview.plan.steps.find(({ kind }) => kind === "scope").waitingFor, ["local.Command:word"]);
      assert.deepEqual(
        actionsOf(preview).filter((line) => !line.startsWith("deferred")),
        ["create local.Command:word"],
      );

      assert.equal((await project.attempt("up")).ok, false);
      assert.equal((await get("configmap", "a")).data.v, "drop");
      assert.ok(await get("configmap", "b"));
      assert.deepEqual(actionsOf(await project.up()), ["delete app/k8s.ConfigMap:b"]);
    });

    test("random values stay until the inputs change, and then the plan says which will be rolled", async () => {
      const { project, app, get, actionsOf } = await setUp(kube, {
        ...chartFiles("app", {
          "rolled.yaml": secretOf("rolled", "{{ randAlphaNum 20 | b64enc }}"),
          "kept.yaml": `{{- $old := lookup "v1" "Secret" .Release.Namespace "kept" }}
${secretOf("kept", "{{ if $old }}{{ $old.data.key }}{{ else }}{{ randAlphaNum 20 | b64enc }}{{ end }}")}`,
          "./.helmignore": "notes.txt",
        }),
      });
      await project.up(app());
      const keyOf = async (name) => (await get("secret", name)).data.key;
      const first = [await keyOf("rolled"), await keyOf("kept")];

      // Neither an ignored file, a rewritten one, nor an unrelated definition is a change of inputs.
      project.write({ "app/notes.txt": "hello", "app/Chart.yaml": project.read("app/Chart.yaml") });
      await kube.kubectl(["create", "-f", "-"], JSON.stringify(definition(`x${Date.now()}.example.com`)));
      assert.deepEqual(actionsOf(await project.up()), []);

      const upgrade = await project.preview(app({ values: { v: 2 } }), { out: "plan" });
      assert.deepEqual(actionsOf(upgrade), ["update app/k8s.Secret:rolled"]);
      assert.match(
        upgrade.diagnostics.find(({ code }) => code === "chart-unstable").detail,
        /^Secret rolled: data.key$/,
      );
      await project.up(undefined, { plan: "plan" });
      assert.notEqual(await keyOf("rolled"), first[0]);
      assert.equal(await keyOf("kept"), first[1]);
      assert.deepEqual(actionsOf(await project.preview()), []);
    });

    test("capabilities are the cluster's, and a chart that asks about one follows it", async () => {
      const group = `caps${Date.now()}.example.com`;
      const has = (version) => `{{ .Capabilities.APIVersions.Has "${version}" | quote }}`;
      const data = `kube: {{ .Capabilities.KubeVersion.Version }}, kind: ${has("apps/v1/Deployment")}, widgets: ${has(`${group}/v1`)}`;
      const { project, app, get } = await setUp(kube, chartFiles("app", { "a.yaml": configMap("a", data) }));
      await project.up(app());
      const { gitVersion } = JSON.parse(await kube.kubectl(["get", "--raw", "/version"]));
      assert.deepEqual((await get("configmap", "a")).data, { kube: gitVersion, kind: "true", widgets: "false" });

      await kube.kubectl(["create", "-f", "-"], JSON.stringify(definition(group)));
      await eventually("the new group", async () => (await kube.kubectl(["api-versions"])).includes(group));
      await project.up();
      assert.equal((await get("configmap", "a")).data.widgets, "true");
    });

    test("a refresh does not warn of an object that is not waited for", async () => {
      const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
      const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec };
      const { project, app } = await setUp(kube, chartFiles("app", { "web.yaml": service }));
      for (const waitFor of [false, "spec.clusterIP", () => true]) {
        await project.up(app({}, { objectOptions: () => ({ waitFor }) }));
        assert.deepEqual((await project.attempt("refresh")).diagnostics, []);
      }
      await project.up(app({}, { objectOptions: () => ({ waitFor: "status.absent" }) }));
      assert.match((await project.attempt("refresh")).diagnostics[0].summary, /^Not ready: status.absent/);
    });

    test("a chart that looks into the cluster is rendered only after what it depends on", async () => {
      const data = 'v: {{ dig "data" "v" "missing" (lookup "v1" "ConfigMap" .Release.Namespace "first") }}';
      const { project, get, connect } = await setUp(kube, chartFiles("app", { "a.yaml": configMap("a", data) }));
      await project.up(() => {
        const provider = connect();
        const first = new k8s.ConfigMap("first", { metadata: { name: "first" }, data: { v: "found" } }, { provider });
        new Chart("app", { chart: "./app" }, { provider, dependsOn: [first] });
      });
      assert.equal((await get("configmap", "a")).data.v, "found");
    });

    test("crds/ come first and stay, a kept object stays, and a new install takes both back", async () => {
      const group = `own${Date.now()}.example.com`;
      const widget = { apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "w" } };
      const { project, app, get, actionsOf } = await setUp(
        kube,
        chartFiles("app", {
          "crds/widgets.yaml": definition(group),
          "w.yaml": `{{- if .Capabilities.APIVersions.Has "${group}/v1/Widget" }}\n${JSON.stringify(widget)}\n{{- end }}`,
          "kept.yaml": configMap("kept", "", { "helm.sh/resource-policy": "keep" }),
        }),
      );
      await project.up(app());
      assert.ok(await get(`widgets.${group}`, "w"));
      assert.deepEqual(actionsOf(await project.preview()), []);
      const { uid } = (await get("configmap", "kept")).metadata;

      await project.destroy();
      assert.deepEqual((await get(`widgets.${group}`))?.items ?? [], []);
      await project.up();
      assert.equal((await get("configmap", "kept")).metadata.uid, uid);
      assert.deepEqual(actionsOf(await project.preview()), []);
    });

    test("a subchart's definitions are installed by a chart that cannot render without the cluster", async () => {
      const group = `sub${Date.now()}.example.com`;
      const uid = '{{ (required "no cluster" (lookup "v1" "Namespace" "" "default").metadata).uid }}';
      const { project, app, get } = await setUp(kube, {
        ...chartFiles("app", { "a.yaml": configMap("a", `uid: "${uid}"`) }),
        "app/charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0",
        "app/charts/sub/crds/widgets.yaml": JSON.stringify(definition(group)),
      });
      await project.up(app());
      assert.ok(await get("crd", `widgets.${group}`));
    });

    test("a chart stays until the objects of one that depends on it are gone", async () => {
      const group = `held${Date.now()}.example.com`;
      const metadata = { name: "w", finalizers: ["example.com/cleanup"] };
      const { project, get, kubectl, connect } = await setUp(kube, {
        ...chartFiles("operator", { "crd.yaml": definition(group), "controller.yaml": configMap("controller") }),
        ...chartFiles("app", { "w.yaml": { apiVersion: `${group}/v1`, kind: "Widget", metadata } }),
      });
      const both = (timeouts) => () => {
        const provider = connect();
        const operator = new Chart("operator", { chart: "./operator" }, { provider });
        new Chart("app", { chart: "./app" }, { provider, dependsOn: [operator], timeouts });
      };
      const deadline = manualDeadline();
      await project.up(both({ delete: deadline.duration }));
      const onEvent = ({ type, detail }) =>
        type === "progress" && /example.com\/cleanup/.test(detail) && deadline.expire();
      assert.match((await project.attempt("destroy", undefined, { onEvent })).errors, /example.com\/cleanup/);
      assert.ok(await get("configmap", "controller"));
      assert.deepEqual((await get(`widgets.${group}`, "w")).metadata.finalizers, metadata.finalizers);

      await kubectl("patch", `widgets.${group}`, "w", "--type=merge", "-p", '{"metadata":{"finalizers":null}}');
      await project.destroy();
      assert.equal(await get("configmap", "controller"), undefined);
    });

    test("a secret value is in no argument, file or event, however the chart transforms it", async () => {
      const canary = "canary-5d1e9b";
      const data =
        "url: {{ printf `db://%s@host` .Values.db.password | b64enc }}, loud: {{ upper .Values.db.password }}, open: shown";
      // Notes helm's arguments and environment.
      const spy = `#!/bin/sh\necho "$@" >> "$HOME/helm-saw"\nenv >> "$HOME/helm-saw"\nexec ${program("helm")} "$@"\n`;
      const { project, app, get } = await setUp(kube, {
        ...chartFiles("app", { "a.yaml": configMap("a", data) }),
        "bin/helm": spy,
      });
      chmodSync(project.path("bin/helm"), 0o755);
      project.env.PATH = `${project.path("bin")}:${searchPath}`;

      const { events } = await project.up(() => app({ values: { db: { password: secret(canary) } } })());
      const live = (await get("configmap", "a")).data;
      assert.equal(live.loud, canary.toUpperCase());
      assert.match(JSON.stringify(events), /shown/);
      assert.equal(project.filesHolding("--values=-").length, 1);
      for (const text of [canary, live.url, live.loud]) {
        assert.ok(!JSON.stringify(events).includes(text));
        assert.deepEqual(project.filesHolding(text), []);
      }
    });

    test("values files merge as in helm, however they were saved", async () => {
      const { project, app, get } = await setUp(kube, {
        ...chartFiles("app", {
          "a.yaml": configMap("a", "v: {{ toJson .Values | quote }}"),
          "./values.yaml": "dropped: 1\nmap: { own: 1 }",
        }),
        "my vàlues/one.yaml": Buffer.from("\ufeffmap: { a: é, b: 1 }\r\nflag: yes\r\nlist: [1, 2]\r\n", "utf16le"),
        "two.yaml": "\ufeffmap: { b: 2 }\nlist: [3]\n",
      });
      const values = { dropped: null, map: { c: "a\u2028b 😀 {{ x }}" } };
      await project.up(app({ valuesFiles: ["my vàlues/one.yaml", "two.yaml"], values }));
      assert.deepEqual(JSON.parse((await get("configmap", "a")).data.v), {
        flag: true,
        list: [3],
        map: { own: 1, a: "é", b: 2, c: values.map.c },
      });
    });

    test("charts come from a repository or a registry, and an exact version is fetched once", async () => {
      const { project, app, get } = await setUp(kube);
      const versions = ["1.0.0", "1.1.0"];
      for (const version of versions) {
        project.write(chartFiles("web", { "a.yaml": configMap("a", "v: {{ .Chart.Version }}") }, version));
        await kube.helm(["package", project.path("web"), "-d", project.path("repo")]);
      }
      await kube.helm(["repo", "index", project.path("repo")]);
      const { host, close } = await serveCharts(versions.map((version) => project.path(`repo/web-${version}.tgz`)));
      const versionAfter = async (inputs) => {
        await project.up(app(inputs));
        return (await get("configmap", "a")).data.v;
      };

      const ranged = { chart: "web", repo: `http://${host}/charts`, version: "^1.0" };
      assert.equal(await versionAfter(ranged), "1.1.0");
      assert.match(
        (await project.attempt("preview", app({ ...ranged, version: "9.0.0" }))).errors,
        /9\.0\.0.* not found/,
      );
      assert.equal(
        await versionAfter({ chart: `oci://${host}/charts/web`, version: "1.0.0", plainHttp: true }),
        "1.0.0",
      );
      close();
      assert.deepEqual((await project.preview()).actions, []);
      const { outcome, counts } = await project.attempt("preview", app(ranged));
      assert.deepEqual([outcome, counts.delete], ["could-not-ask", 0]);
    });

    test("mistakes get a clear error", async () => {
      const { project, app, connect, namespace } = await setUp(kube, {
        ...TWO_MAPS,
        ...chartFiles("broken", { "a.yaml": '{{ required "give a host" .Values.host }}' }),
        ...chartFiles("typo", { "a.yaml": configMap("a").replace("ConfigMap", "ConfigMapp") }),
        "list.yaml": "- a",
      });
      const member = (kind, id) => () => ({
        it: new Chart("app", { chart: "./app" }, { provider: connect() }).object(kind, id),
      });
      for (const [wrong, message] of [
        [app({ chart: "./nowhere" }), /nothing at .*nowhere/],
        [app({ chart: "./broken" }), /templates\/a.yaml.*give a host/],
        [app({ chart: "./typo" }), /no kind ConfigMapp.*Did you mean "ConfigMap"/s],
        [app({ value: {} }), /Did you mean "values"/],
        [app({ valuesFiles: ["list.yaml"] }), /list.yaml must hold a map/],
        [app({ releaseName: "My App" }), /cannot be the name of a release/],
        [app({ repo: "http://me:pw@127.0.0.1:1" }), /cannot hold a secret/],
        [member("v1/ConfigMap", `${namespace}/aa`), new RegExp(`Did you mean "${namespace}/a"`)],
        [member("v1/Configmap", `${namespace}/a`), /Did you mean "v1\/ConfigMap"/],
      ]) {
        assert.match((await project.attempt("preview", wrong)).errors, message);
      }
      project.env.PATH = project.dir;
      assert.match((await project.attempt("preview", app())).errors, /no helm on PATH/);
    });
  });

  test("with the API server down, a chart is neither deleted nor unchanged", async (t) => {
    const { project, app } = await setUp(kube, TWO_MAPS);
    await project.up(app());
    await kube.stopApi();
    if (process.env.SETTLE_TEST_KUBE) t.after(() => kube.startApi());
    for (const command of ["up", "refresh", "destroy"]) {
      const { outcome, counts } = await project.attempt(command);
      assert.deepEqual([outcome, counts.held, counts.delete, counts.same], ["could-not-ask", 3, 0, 0], command);
    }
  });
});
