import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { Chart } from "../../src/providers/helm/index.ts";
import { Command } from "../../src/providers/local/index.ts";
import { eventually, images, needs, startKube } from "../support/index.ts";
import { chartFiles, configMap, setUp } from "./support.ts";

const hook = (events: string, policy?: string, weight?: number) => ({
  "helm.sh/hook": events,
  ...(policy && { "helm.sh/hook-delete-policy": policy }),
  ...(weight && { "helm.sh/hook-weight": String(weight) }),
});

function job(name: string, annotations: object, script = "true", pod = {}) {
  const containers = [{ name: "main", image: images.busybox, command: ["sh", "-c", script] }];
  const spec = { restartPolicy: "Never", terminationGracePeriodSeconds: 0, containers, ...pod };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, annotations },
    spec: { backoffLimit: 0, template: { spec } },
  };
}

const MAIN = configMap("main", "v: {{ .Values.v | default 1 | quote }}");

describe("a chart's hooks", { ...needs("kube-node", "helm"), concurrency: 6 }, () => {
  let kube;
  before(async () => {
    kube = await startKube({ node: true });
  });

  /** What happened to the namespace's ConfigMaps since the last call, by the API server's own account. */
  async function history(namespace: string) {
    const path = `/api/v1/namespaces/${namespace}/configmaps`;
    let version = JSON.parse(await kube.kubectl(["get", "--raw", path])).metadata.resourceVersion;
    return async () => {
      // A watch ends by the clock, so only one that got as far as this marker has told everything.
      for (const verb of ["create", "delete"]) await kube.kubectl(["-n", namespace, verb, "configmap", "the-end"]);
      const watch = `${path}?watch=1&timeoutSeconds=1&resourceVersion=${version}`;
      const events = await eventually("the whole history", async () => {
        const lines = (await kube.kubectl(["get", "--raw", watch])).split("\n").filter(Boolean);
        const seen = lines.map((line) => JSON.parse(line));
        return seen.some(({ type, object }) => type === "DELETED" && object.metadata.name === "the-end") && seen;
      });
      version = events.at(-1).object.metadata.resourceVersion;
      const signs = { ADDED: "+", MODIFIED: "~", DELETED: "-" };
      return events
        .map(({ type, object }) => signs[type] + object.metadata.name)
        .filter((line) => !/kube-root|the-end/.test(line));
    };
  }

  test("run by event, weight and delete policy, in the order that helm itself runs them", async () => {
    const marker = (name, ...rest) => [`${name}.yaml`, configMap(name, "", hook(...rest))];
    const files = chartFiles("app", {
      "main.yaml": MAIN,
      ...Object.fromEntries([
        marker("a-late", "pre-install, pre-upgrade", undefined, 10),
        marker("b-early", "pre-install", "hook-succeeded", -5),
        marker("c-middle", "pre-install,pre-rollback", undefined, 2),
        marker("installed", "post-install"),
        marker("upgraded", "post-upgrade", "hook-succeeded"),
        marker("leaving", "pre-delete", "hook-succeeded"),
        marker("left", "post-delete"),
        marker("tested", "test"),
      ]),
    });
    const { project, app, namespace } = await setUp(kube, files);
    const peer = (await setUp(kube)).namespace;
    const [ours, theirs] = [await history(namespace), await history(peer)];
    const helm = (...args) => kube.helm([...args, "-n", peer]);

    const { plan } = await project.up(app());
    const { notes } = plan.steps.find(({ address }) => address === "app/helm.Hooks:pre-install");
    assert.deepEqual(
      notes,
      ["b-early", "c-middle", "a-late"].map((name) => `runs ConfigMap ${namespace}/${name}`),
    );
    assert.deepEqual((await project.up()).actions, []);
    await project.up(app({ values: { v: 2 } }));
    await project.destroy();

    await helm("install", "app", project.path("app"));
    await helm("upgrade", "app", project.path("app"), "--set", "v=2");
    await helm("uninstall", "app");
    const [seen, expected] = await Promise.all([ours(), theirs()]);
    assert.ok(expected.includes("+left"));
    // helm leaves the remains of install and upgrade hooks behind for ever.
    const remains = ["-installed", "-a-late", "-c-middle"];
    const afterUpgrade = seen.indexOf("-upgraded");
    assert.deepEqual(
      seen.filter((line, at) => at <= afterUpgrade || !remains.includes(line)),
      expected,
    );
    assert.deepEqual(
      seen.slice(afterUpgrade).filter((line) => remains.includes(line)),
      remains,
    );
  });

  test("a failed Job stops the chart with its log, and the fixed install runs it again", async () => {
    const { project, app, get } = await setUp(
      kube,
      chartFiles("app", {
        "account.yaml": {
          apiVersion: "v1",
          kind: "ServiceAccount",
          metadata: { name: "hook", annotations: hook("pre-install", "hook-succeeded", -1) },
        },
        "job.yaml": job(
          "migrate",
          hook("pre-install", "hook-succeeded,hook-failed"),
          "echo no schema; exit {{ .Values.code }}",
          {
            serviceAccountName: "hook",
          },
        ),
        "main.yaml": MAIN,
      }),
    );
    assert.match((await project.attempt("up", app({ values: { code: 3 } }))).errors, /Job .*\/migrate.*no schema/s);
    assert.equal(await get("configmap", "main"), undefined);
    await eventually("the failed Job to go", async () => !(await get("job", "migrate")));

    await project.up(app({ values: { code: 0 } }));
    assert.ok(await get("configmap", "main"));
    assert.deepEqual([await get("job", "migrate"), await get("serviceaccount", "hook")], [undefined, undefined]);
  });

  test("an interrupted Job is waited for again, not started twice", async () => {
    const gated = job("migrate", hook("pre-install"), "true", {
      volumes: [{ name: "gate", configMap: { name: "gate" } }],
    });
    gated.spec.template.spec.containers[0].volumeMounts = [{ name: "gate", mountPath: "/gate" }];
    const { project, app, get, kubectl } = await setUp(
      kube,
      chartFiles("app", { "job.yaml": gated, "main.yaml": MAIN }),
    );
    const controller = new AbortController();
    const onEvent = ({ detail }) => /completions/.test(detail) && controller.abort();
    assert.equal((await project.attempt("up", app(), { signal: controller.signal, onEvent })).outcome, "interrupted");
    const { uid } = (await get("job", "migrate")).metadata;

    await kubectl("create", "configmap", "gate");
    await project.up();
    const { metadata, status } = await get("job", "migrate");
    assert.deepEqual([metadata.uid, status.succeeded], [uid, 1]);
  });

  test("a failed upgrade hook leaves every object as it was, and is not forgotten by the next run", async () => {
    const { project, app, get, kubectl } = await setUp(
      kube,
      chartFiles("app", {
        "check.yaml": configMap("taken", "", hook("pre-upgrade")),
        "main.yaml": MAIN,
        "old.yaml": `{{- if not .Values.v }}\n${configMap("old")}{{- end }}`,
      }),
    );
    await project.up(app());
    await kubectl("create", "configmap", "taken");
    for (const _ of [1, 2]) {
      assert.match(
        (await project.attempt("up", app({ values: { v: 2 } }))).errors,
        /already exists, and is not a hook/,
      );
      assert.equal((await get("configmap", "main")).data.v, "1");
      assert.ok(await get("configmap", "old"));
    }
    await kubectl("delete", "configmap", "taken");
    await project.up();
    assert.equal(await get("configmap", "old"), undefined);
  });

  test("upgrade hooks run in a deferred chart without further approval", async () => {
    const files = chartFiles("app", {
      "hook.yaml": configMap("hook", "v: {{ .Values.v }}", hook("pre-upgrade")),
      "main.yaml": MAIN,
    });
    const { project, app, get } = await setUp(kube, files);
    for (const word of ["one", "two", "three"]) {
      await project.up(() => app({ values: { v: new Command("word", { create: `echo ${word}` }).stdout } })());
    }
    assert.equal((await get("configmap", "hook")).data.v, "three");
  });

  test("a delete hook runs only when the chart is deleted, and its failure keeps the chart", async () => {
    const bye = `{{- if not .Values.v }}\n${configMap("bye", "", hook("pre-delete"))}{{- end }}`;
    const { project, app, get, kubectl, connect } = await setUp(
      kube,
      chartFiles("app", { "bye.yaml": bye, "main.yaml": MAIN }),
    );
    await project.up(app());
    await project.up(app({ values: { v: 2 } }));
    await project.up(() => void new Chart("moved", { chart: "./app", releaseName: "app" }, { provider: connect() }));
    assert.equal(await get("configmap", "bye"), undefined);

    await kubectl("create", "configmap", "bye");
    assert.match((await project.attempt("destroy")).errors, /ConfigMap .*\/bye/);
    assert.ok(await get("configmap", "main"));
    await kubectl("delete", "configmap", "bye");
    await project.up();
    assert.equal(await get("configmap", "bye"), undefined);

    await project.up(() => void connect());
    assert.deepEqual([!!(await get("configmap", "bye")), await get("configmap", "main")], [true, undefined]);
  });

  test("an unsupported hook is an error, unless hooks are skipped", async () => {
    const files = chartFiles("app", { "hook.yaml": configMap("hook", "", hook("pre-instal")), "main.yaml": MAIN });
    const { project, app, actionsOf } = await setUp(kube, files);
    assert.match((await project.attempt("preview", app())).errors, /pre-instal, which is not.*mean "pre-install"/s);
    assert.deepEqual(actionsOf(await project.preview(app({ skipHooks: true }))), ["create app/k8s.ConfigMap:main"]);
  });

  test("the chart that `helm create` makes comes out as `helm install` makes it, with its pods ready", async () => {
    const { project, app, get, namespace } = await setUp(kube);
    const peer = await setUp(kube);
    await kube.helm(["create", project.path("app")]);
    const values = { image: { repository: images.httpd.split(":")[0], tag: "1" }, service: { port: 8080 } };
    await project.up(app({ values }));
    assert.equal((await get("deployment", "app")).status.readyReplicas, 1);
    await kube.helm(["install", "app", project.path("app"), "-n", peer.namespace, "-f", "-"], JSON.stringify(values));

    const listed = async (list) =>
      (await list("deployments,services,serviceaccounts,configmaps,jobs")).items.map(({ kind, metadata, spec }) => {
        const { clusterIP: _, clusterIPs: __, ...rest } = spec ?? {};
        return [kind, metadata.name, metadata.labels, rest];
      });
    assert.deepEqual(await listed(get), await listed(peer.get));
    assert.deepEqual((await project.preview()).actions, []);
    assert.equal(await kube.get("pod", "app-test-connection", "-n", namespace), undefined);
  });
});
