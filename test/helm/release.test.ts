// Settle beside helm, which is the judge of every record.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { secret } from "../../src/index.ts";
import { Chart } from "../../src/providers/helm/index.ts";
import { Command } from "../../src/providers/local/index.ts";
import { removeFromState } from "../../src/stack/operations.ts";
import { openStore } from "../state/helpers.ts";
import { needs, startKube } from "../support/index.ts";
import { chartFiles, configMap, definition, setUp } from "./support.ts";

const hook = (name: string, event: string) => configMap(name, "", { "helm.sh/hook": event });
const FILES = {
  "main.yaml": configMap("main", 'v: "{{ .Values.v }}", {{ with .Values.extra }}extra: {{ . }}{{ end }}'),
  "more.yaml": `{{ if .Values.more }}\n${configMap("more")}{{ end }}`,
  "secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: { name: key }\ndata: { key: {{ randAlphaNum 20 | b64enc }} }",
  "install.yaml": hook("installed", "post-install"),
  "upgrade.yaml": hook("upgraded", "pre-upgrade"),
  "delete.yaml": hook("deleted", "pre-delete"),
};

/** Leaves a chart as 0.1.0 would have. */
async function withoutRecord(project) {
  const store = await openStore({ projectDir: project.dir, env: project.env } as any, "test");
  const memo: any = store.records.find(({ kind }) => kind === "memo");
  const { record: _, ...value } = memo.value;
  await store.write({ put: [{ ...memo, value }] });
  await store.close();
  await project.up();
}

describe("a chart's release", { ...needs("kube", "helm"), concurrency: 3 }, () => {
  let kube;
  before(async () => {
    kube = await startKube();
  });

  async function scene(files: object = FILES) {
    const setting = await setUp(kube, chartFiles("app", files as any));
    const { helm, get, project } = setting;
    return {
      ...setting,
      chart: project.path("app"),
      history: async () =>
        JSON.parse(await helm("history", "app", "-o", "json")).map((it) => `${it.revision} ${it.status}`),
      objects: async () => {
        const { items } = await get("configmaps,secrets");
        return items.filter(({ metadata }) => metadata.name !== "kube-root-ca.crt");
      },
    };
  }
  const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

  test("helm lists, shows, upgrades and uninstalls what Settle installed", async () => {
    const { project, app, helm, chart, history, get, objects } = await scene({
      ...FILES,
      "count.yaml": configMap("count", '"n": "{{ .Release.Revision }} {{ .Release.IsUpgrade }}"'),
      "NOTES.txt": "Revision {{ .Release.Revision }}, {{ .Values.word | upper }} and {{ randAlpha 12 }} end",
    });
    const values = (v) => ({ values: { v, word: secret("hunter2-word") } });
    const notesOf = ({ events }) => events.flatMap(({ type, message }) => (type === "log" ? message : []));
    assert.deepEqual(notesOf(await project.up(app(values(1)))), ["Revision 1, [secret] and [secret] end"]);
    assert.match(notesOf(await project.up(app(values(2))))[0], /^Revision 2,/);
    assert.equal((await get("configmap", "count")).data.n, "2 true");
    assert.deepEqual((await project.preview()).actions, []);

    assert.deepEqual(
      JSON.parse(await helm("list", "-o", "json")).map(({ chart, status }) => [chart, status]),
      [["app-1.0.0", "deployed"]],
    );
    assert.deepEqual(await history(), ["1 superseded", "2 deployed"]);
    assert.deepEqual(JSON.parse(await helm("get", "values", "app", "-o", "json")), { v: 2, word: "hunter2-word" });
    assert.ok((await helm("get", "manifest", "app")).includes((await get("secret", "key")).data.key));

    await helm("upgrade", "app", chart, "--reuse-values", "--set", "v=3");
    assert.deepEqual(
      [(await get("configmap", "main")).data.v, (await get("configmap", "count")).data.n],
      ["3", "3 true"],
    );
    await helm("rollback", "app", "1");
    assert.equal((await get("configmap", "main")).data.v, "1");
    await helm("uninstall", "app");
    assert.deepEqual(namesOf(await objects()), ["deleted", "installed", "upgraded"]);
  });

  for (const how of ["auto", "true"]) {
    test(`what helm changes is drift, and up undoes it (server-side: ${how})`, async () => {
      const { project, app, helm, chart, history, get, objects, kubectl } = await scene();
      await project.up(app({ values: { v: 1 } }));
      const { key } = (await get("secret", "key")).data;
      const flags = how === "true" ? ["--server-side=true", "--force-conflicts"] : [];
      await helm("upgrade", "app", chart, "--set", "v=2,extra=x,more=true", "--no-hooks", ...flags);
      const drifted = (await project.preview(undefined, { of: "refresh" })).plan.steps.filter(({ drift }) => drift);
      assert.deepEqual(drifted.map(({ address }) => address.replace(/:.*/, "")).sort(), [
        "app/helm.Release",
        "app/k8s.ConfigMap",
        "app/k8s.Secret",
      ]);

      const repair = await project.up();
      assert.equal(repair.diagnostics.find(({ code }) => code === "left-by-helm").detail, "ConfigMap more");
      assert.deepEqual(
        [(await get("configmap", "main")).data, (await get("secret", "key")).data.key],
        [{ v: "1" }, key],
      );
      assert.deepEqual(await history(), ["1 superseded", "2 superseded", "3 deployed"]);
      assert.deepEqual((await project.preview()).actions, []);

      // Made again by helm, with another UID.
      await helm("upgrade", "app", chart, "--set", "v=1,more=true", "--no-hooks", ...flags);
      await kubectl("delete", "configmap", "main");
      await helm("rollback", "app", "3", "--no-hooks");
      await project.up();
      assert.deepEqual((await project.preview()).actions, []);
      await helm("upgrade", "app", chart, "--set", "v=1,more=true", "--no-hooks", ...flags);

      // As helm would, it takes the object that is marked as the release's.
      await project.up(app({ values: { v: 1, more: true } }));
      await project.destroy();
      assert.deepEqual(namesOf(await objects()), ["deleted"]);
    });
  }

  test("import takes a release over without a write, and state rm hands it back", async () => {
    const group = `take${Date.now()}.example.com`;
    const { project, app, helm, chart, history, get, objects, namespace, kubectl } = await scene({
      ...FILES,
      "crds/a.yaml": definition(group),
    });
    await helm("install", "app", chart, "--set", "v=1,extra=x,more=true");
    await kubectl("delete", "configmap", "installed");
    const installed = await objects();
    const values = { v: 1, extra: "x", more: true };
    assert.match((await project.attempt("up", app({ values }))).errors, new RegExp(`import: "${namespace}/app"`));

    const taking = (given) => app({ values: given }, { import: `${namespace}/app` });
    assert.deepEqual((await project.up(taking(values))).actions, []);
    assert.deepEqual(await objects(), installed);
    for (const program of [taking(values), app({ values })])
      assert.equal((await project.preview(program)).plan.pending, false);

    await project.up(app({ values: { v: 2 } }));
    assert.deepEqual([(await get("configmap", "main")).data, await get("configmap", "more")], [{ v: "2" }, undefined]);
    assert.deepEqual(await history(), ["1 superseded", "2 deployed"]);

    await removeFromState({ cwd: project.dir, env: project.env }, { addresses: ["app"] });
    await project.up(() => {});
    await helm("upgrade", "app", chart, "--set", "v=3");
    assert.equal((await get("configmap", "main")).data.v, "3");
    await helm("uninstall", "app");
    assert.deepEqual(namesOf(await objects()), ["deleted", "upgraded"]);
  });

  test("import with other values is an upgrade that keeps the password", async () => {
    const { project, app, helm, chart, get, namespace, history } = await scene();
    const taking = app({ values: { v: 2 } }, { import: `${namespace}/app` });
    assert.match((await project.attempt("up", taking)).errors, /There is no Helm release/);
    await helm("install", "app", chart, "--set", "v=1,extra=x");
    const [before, ran] = [await get("secret", "key"), await get("configmap", "installed")];
    await project.up(taking);
    assert.deepEqual(
      [(await get("configmap", "main")).data, (await get("secret", "key")).data],
      [{ v: "2" }, before.data],
    );
    assert.deepEqual(await get("configmap", "installed"), ran);
    assert.ok(await get("configmap", "upgraded"));
    assert.ok((await helm("get", "manifest", "app")).includes(before.data.key));
    assert.deepEqual(await history(), ["1 superseded", "2 deployed"]);
    assert.equal((await project.preview()).plan.pending, false);
  });

  test("a release that somebody installed again under the name is neither changed nor deleted", async () => {
    const { project, app, helm, chart, objects } = await scene({ "main.yaml": FILES["main.yaml"] });
    await project.up(app());
    await helm("uninstall", "app");
    await helm("install", "app", chart);
    const theirs = await objects();
    assert.match((await project.attempt("up")).errors, /this stack did not install it/);
    await project.destroy();
    assert.deepEqual(await objects(), theirs);
  });

  test("another stack cannot take it, and a chart that is renamed keeps it", async () => {
    const { project, app, objects, connect, namespace } = await scene();
    await project.up(app());
    const installed = await objects();
    const other = await setUp(kube, chartFiles("app", FILES));
    assert.match((await other.project.attempt("up", other.app({ namespace }))).errors, /already exists/);
    // A deferred chart is remembered before its objects are refused, and that must not make them its own.
    const deferred = () =>
      other.app({ namespace, values: { v: new Command("v", { create: "echo 1" }).stdout }, skipHooks: true })();
    for (const _ of [1, 2]) assert.match((await other.project.attempt("up", deferred)).errors, /already exists/);
    await other.project.destroy();
    const renamed = await project.up(
      () => void new Chart("new", { chart: "./app", releaseName: "app" }, { provider: connect() }),
    );
    assert.deepEqual([renamed.actions, await objects()], [[], installed]);
  });

  test("a chart from before releases were recorded plans clean, and gains its record at the next upgrade", async () => {
    const { project, app, kubectl, history, helm, objects } = await scene({ "main.yaml": FILES["main.yaml"] });
    await project.up(app());
    await withoutRecord(project);
    assert.deepEqual(
      (await objects()).map(({ metadata }) => [metadata.name, metadata.labels]),
      [["main", undefined]],
    );
    assert.equal((await project.preview()).plan.pending, false);

    await project.up(app({ values: { v: 2 } }));
    assert.deepEqual(await history(), ["2 deployed"]);
    await helm("uninstall", "app");
    assert.doesNotMatch(await kubectl("get", "configmaps"), /main/);
  });

  test("such a chart leaves an unrelated release of its name alone", async () => {
    const { project, app, history, helm } = await scene({ "main.yaml": FILES["main.yaml"] });
    await project.up(app());
    await withoutRecord(project);
    project.write(chartFiles("theirs", { "a.yaml": configMap("theirs") }));
    await helm("install", "app", project.path("theirs"));
    await project.up(app({ values: { v: 2 } }));
    await project.destroy();
    assert.deepEqual(await history(), ["1 deployed"]);
  });

  test("ten revisions are kept, and a namespace that does not exist only loses the record", async () => {
    const { project, app, history, namespace } = await scene({
      "main.yaml": FILES["main.yaml"].replace('"name"', '"namespace":"{{ .Values.ns }}","name"'),
    });
    for (let v = 1; v <= 11; v++) await project.up(app({ values: { v, ns: namespace } }));
    assert.deepEqual([(await history()).length, (await history())[0]], [10, "2 superseded"]);
    const { diagnostics } = await project.up(app({ namespace: "absent", values: { ns: namespace } }));
    assert.deepEqual(
      diagnostics.map(({ code }) => code),
      ["release-not-recorded"],
    );
    assert.equal((await project.preview()).plan.pending, false);
    await project.destroy();
  });
});
